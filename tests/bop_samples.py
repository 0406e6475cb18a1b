"""Small objects and datasets for the tests of reading and scoring."""

import itertools
import json
from contextlib import contextmanager

import numpy as np
import pytest

from sixpose.data.bop_writer import write_dataset
from sixpose.data.layouts import open_dataset
from sixpose.errors import SixposeError
from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.rotations import random_rotation

CAMERA = Camera(500, 510, 319.5, 239.5, 640, 480)
HALF_TURN = np.diag([-1.0, -1, 1, 1])


def brick(object_id=1, name="brick", **fields):
    """A box of 40 × 80 × 80 mm, whose diameter is 120 mm."""
    vertices = np.array(list(itertools.product((-20, 20), (-40, 40), (-40, 40))))
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    return ObjectModel(object_id, name, vertices, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]), 120, **fields)


def at(x=0.0, y=0.0, z=1000.0):
    return Pose(np.eye(3), [x, y, z])


def random_pose(rng):
    return Pose(random_rotation(rng), rng.uniform([-200, -200, 600], [200, 200, 1200]))


def make_dataset(root, frames, models=None, camera=CAMERA):
    """A dataset whose test split has a black image for each list of annotations."""
    image = np.zeros((camera.height, camera.width, 3), np.uint8)
    write_dataset(root, models or [brick()], {"test": [(image, camera, labels) for labels in frames]})
    return open_dataset(root)


@contextmanager
def editing_json(path):
    content = json.loads(path.read_text())
    yield content
    path.write_text(json.dumps(content))


@contextmanager
def refused(path, cause):
    """Expect an error of one line that names the file and the cause."""
    with pytest.raises(SixposeError, match=cause) as caught:
        yield
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)
