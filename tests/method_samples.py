"""What the tests of the methods share."""

import sys
from dataclasses import replace
from subprocess import run

from sixpose.data.images import read_image
from sixpose.data.masks import visible_labels
from sixpose.imaging.warps import refocus
from sixpose.methods.base import Parts, camera_arrays
from sixpose.render.scene import Instance, Scene

QUICK = {
    "snap": {
        "fit.batch": 8,
        "samples.window": 64,
        "min_score": 0,
        "detector.fit.batch": 2,
        "detector.score_threshold": 0.005,
    },
    "pvnet": {"fit.batch": 2},
    "efficientpose": {"fit.batch": 1, "score_threshold": 0.005},
    "aae": {"fit.batch": 4, "subdivisions": 1, "rolls": 12, "detector.fit.batch": 1, "detector.score_threshold": 0.005},
}
STEPS = {"snap": 150, "pvnet": 60, "efficientpose": 3, "aae": 3}


def true_scene(dataset, frame, working):
    """A frame as a network with that working camera is given it, with its true instances."""
    image, camera = refocus(read_image(frame.path), frame.camera, working)
    labels = visible_labels(dataset, replace(frame, camera=camera))
    return Scene(image, labels, [Instance(dataset.model(a.object_id), a.pose, camera) for a in frame.annotations])


def parts_with(settings, models, name, network, working, **arrays):
    """A model whose network is a plain function."""
    named = {f"{name}/{key}": value for key, value in arrays.items()}
    return Parts(settings, models, {name: network}, camera_arrays(name, working) | named)


def command(*arguments):
    return run([sys.executable, "-m", "sixpose", *map(str, arguments)], capture_output=True, text=True, check=False)
