from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from part_samples import CAMERA, as_model, bracket, solid

from sixpose.geometry import Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.imaging.sensor import develop
from sixpose.render.finish import Finish
from sixpose.render.room import Room
from sixpose.render.shading import Lighting, render
from sixpose.render.shadows import DIRECTIONS
from sixpose.render.shapes import toy
from sixpose.render.visibility import unhidden_shares

SMALL, BRACKET = CAMERA.resized(160, 120), as_model(bracket())
MATT = Finish(np.eye(3, 4), np.zeros((0, 8)), 0, 10, 0)


def one_lamp(direction):
    """Seen from straight above."""
    lamp = DIRECTIONS[(DIRECTIONS @ direction).argmax()]
    return Room(
        np.array([0.0, 0, -1]), lamp[None], np.ones((1, 3)), np.full((2, 3), 0.01), 0, np.zeros((12, 12, 3), np.float32)
    )


@given(seed=st.integers(0, 2**31))
def test_a_room_changes_no_outline(seed):
    rng = np.random.default_rng(seed)
    pose = Pose.placing(BRACKET.centre, np.array([10, 0, 250]), random_rotation(rng))
    picture = Room.random(rng, random_rotation(rng)[0]).photograph(BRACKET, pose, SMALL, Finish.random(rng, BRACKET))
    assert (picture[..., 3] == render(BRACKET, pose, SMALL, Lighting.random(rng))[0][..., 3]).all()
    assert (picture[..., :3] <= picture[..., 3:]).all() and picture[..., :3].any()


def test_a_wall_shades_the_side_away_from_the_lamp_on_the_part_and_on_the_table():
    part = as_model(solid([((-50, -40, 0), (50, 40, 10)), ((-3, -40, -30), (3, 40, 0))]))
    room, pose = one_lamp(np.array([1, 0, -1])), Pose(np.eye(3), [0, 0, 300])
    picture, shadow = room.photograph(part, pose, SMALL, MATT)[60, :, 0], room.shadow(part, pose, SMALL)[60]
    assert picture[72] < 0.5 * picture[88]
    assert picture[58] == pytest.approx(picture[88], abs=6)
    assert shadow[53] > 100 and not shadow[110:].any()


def test_a_bare_mesh_comes_in_any_colour_and_finish_and_a_coloured_one_near_its_own():
    rng = np.random.default_rng(0)

    def shown(model):
        finishes = [Finish.random(rng, model) for _ in range(200)]
        own = np.full(3, 170) if model.mean_colour is None else model.mean_colour
        return np.array([each.paint @ np.append(own, 1) for each in finishes]), np.array(
            [each.metal for each in finishes]
        )

    colours, metals = shown(BRACKET)
    assert np.bincount(colours.argmax(axis=1)).min() > 40 and 0.1 < (metals > 0).mean() < 0.4
    red = replace(BRACKET, colors=np.tile(np.uint8([200, 40, 40]), (len(BRACKET.vertices), 1)))
    assert (shown(red)[0].argmax(axis=1) == 0).all()


@given(seed=st.integers(0, 2**31))
def test_a_cameras_processing_moves_no_edge(seed):
    image = np.full((48, 48, 3), 60, np.uint8)
    image[13:33, 17:37] = (200, 150, 100)
    weights = develop(image, np.random.default_rng(seed)).mean(axis=2).clip(75, 135) - 75
    assert [np.average(axis, weights=weights) for axis in np.indices((48, 48))] == pytest.approx([22.5, 26.5], abs=0.3)


def test_the_frames_edge_and_nearer_objects_hide_a_share():
    block = as_model(solid([((-50, -50, -1), (50, 50, 1))]))
    placed = [(block, Pose(np.eye(3), t)) for t in ([0, 0, 1000], [45, 0, 900], [-533, 0, 1000])] + [
        (toy(), Pose(np.eye(3), [0, 9000, 900]))
    ]
    assert unhidden_shares(placed, CAMERA) == pytest.approx([0.44, 1, 0.5, 0], abs=0.04)
