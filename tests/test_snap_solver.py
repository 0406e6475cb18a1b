"""From detections to poses, with a perfect network."""

from dataclasses import replace

import numpy as np
import pytest
from bop_samples import CAMERA, at, brick
from snap_samples import detection, perfect_solver

from sixpose.geometry import Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.metrics.errors import add
from sixpose.render.shapes import toy

BLACK = np.zeros((480, 640, 3), np.uint8)
MODELS = [replace(toy(), id=7), brick(2)]
TOY = MODELS[0]


def place(x, y, seed=0):
    return Pose(random_rotation(np.random.default_rng(seed)), at(x, y, 900).t)


def solve(monkeypatch, placed, detections):
    solver, batches = perfect_solver(monkeypatch, MODELS, placed, detections, CAMERA)
    found = sorted(solver.solve(BLACK, CAMERA), key=lambda each: each.pose.t[0])
    assert [each.object_id for each in found] == [model.id for model, _ in placed]
    for each, (model, pose) in zip(found, placed, strict=True):
        assert add(each.pose, pose, model) < 0.03 * model.diameter
    return found, batches


def test_several_objects_and_copies_go_through_the_network_as_one_batch(monkeypatch):
    placed = [(MODELS[i % 2], place(x, 300 * (i % 2) - 150, i)) for i, x in enumerate(range(-440, 441, 220))]
    found, batches = solve(monkeypatch, placed, [detection(*each, CAMERA) for each in placed])
    assert batches == [5]
    for each in found:
        # Off the axis, a pose is least sure along its own ray.
        loosest = np.linalg.eigh(each.covariance[3:, 3:])[1][:, -1]
        assert abs(loosest @ each.pose.t) / np.linalg.norm(each.pose.t) > 0.99


def test_a_copy_that_is_detected_twice_is_reported_once(monkeypatch):
    pose = place(0, 0)
    solve(monkeypatch, [(TOY, pose)], [detection(TOY, pose, CAMERA, off=(x, 0)) for x in (-15, 15)])


@pytest.mark.parametrize("error", [{"off": (12, 0)}, {"zoom": 1.25}])
def test_a_poor_aim_gets_a_second_look(monkeypatch, error):
    pose = place(100, 50)
    assert solve(monkeypatch, [(TOY, pose)], [detection(TOY, pose, CAMERA, **error)])[1] == [1, 1]


@pytest.mark.parametrize(("true_score", "batches"), [(0.4, [1]), (0.15, [1, 2])])
def test_faint_detections_are_tried_only_while_the_object_is_not_found(monkeypatch, true_score, batches):
    pose = place(0, 0)
    false = [detection(TOY, place(x, 200), CAMERA, score) for x, score in ((-300, 0.3), (300, 0.2))]
    assert solve(monkeypatch, [(TOY, pose)], [*false, detection(TOY, pose, CAMERA, true_score)])[1] == batches


def test_no_detection_needs_no_network(monkeypatch):
    assert solve(monkeypatch, [], []) == ([], [])
