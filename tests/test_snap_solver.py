"""From detections to poses, with a perfect network."""

from dataclasses import replace

import numpy as np
import pytest
from bop_samples import CAMERA, at, brick
from snap_samples import detection, perfect_solver

from sixpose.geometry import Estimate, Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.metrics.errors import add
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.shapes import toy
from sixpose.render.views import view_from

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


def test_the_search_goes_on_while_faint_detections_give_copies(monkeypatch):
    poses = [place(x, 0, i) for i, x in enumerate(range(-400, 401, 200))]
    found = [detection(TOY, pose, CAMERA, 0.44 - 0.04 * i) for i, pose in enumerate(poses)]
    false = [detection(TOY, place(x, 300), CAMERA, 0.2) for x in range(-400, 401, 100)]
    solver, batches = perfect_solver(monkeypatch, MODELS, [(TOY, p) for p in poses], found + false, CAMERA, patience=2)
    assert (len(solver.solve(BLACK, CAMERA)), sum(batches)) == (5, 7)


def test_known_poses_cost_no_crop(monkeypatch):
    placed = [(TOY, place(-200, 0)), (TOY, place(200, 0, 1))]
    solver, batches = perfect_solver(monkeypatch, MODELS, placed, [detection(*each, CAMERA) for each in placed], CAMERA)
    known = solver.refine(BLACK, CAMERA, [(TOY.id, place(-198, 3))])
    assert (len(known), len(solver.search(BLACK, CAMERA, known)), batches) == (1, 2, [1, 1])


@pytest.mark.parametrize("seed", range(4))
def test_a_box_stands_in_for_the_detector(monkeypatch, seed):
    pose = place(150, -80, seed)
    solver, _ = perfect_solver(monkeypatch, MODELS, [(TOY, pose)], [], CAMERA)
    [found] = solver.solve(BLACK, CAMERA, {TOY.id: [TOY.box(pose, CAMERA)]})
    assert add(found.pose, pose, TOY) < 0.03 * TOY.diameter


@pytest.mark.parametrize(("roll", "batches"), [(10, [1]), *((roll, [1, 7, 1]) for roll in (100, 180, -80))])
def test_crops_are_turned_for_a_network_that_knows_only_upright_objects(monkeypatch, roll, batches):
    pose = Pose(view_from(1, 0.4, np.radians(roll)), [0, 0, 900])
    solver, taken = perfect_solver(
        monkeypatch, MODELS, [(TOY, pose)], [detection(TOY, pose, CAMERA)], CAMERA, levels=True
    )
    [found] = solver.solve(BLACK, CAMERA)
    assert (found.score > 0.5, taken) == (True, batches)
    [again] = solver.refine(BLACK, CAMERA, [(TOY.id, found.pose)])
    assert (again.score > 0.5, taken) == (True, [*batches, 1, 2])  # Its own turn, and one to each side.


def test_a_mesh_far_from_its_origin_gives_poses_in_its_own_frame(monkeypatch):
    far, shift = replace(TOY, vertices=TOY.vertices + 5000), Pose(np.eye(3), [-5000] * 3)
    pose = place(50, 50) @ shift
    solver, _ = perfect_solver(monkeypatch, [far], [(far, pose)], [detection(far, pose, CAMERA)], CAMERA)
    assert add(solver.solve(BLACK, CAMERA)[0].pose, pose, far) < 0.03 * far.diameter


def test_one_copy_leads_to_those_of_its_colour_that_the_detector_missed(monkeypatch):
    red, scene = brick(colors=np.tile(np.uint8([200, 60, 40]), (8, 1))), Scene.on(BLACK + 120)
    poses = [place(x, x / 3, i) for i, x in enumerate((-300, 0, 300))]
    for pose in poses:
        scene.draw(Instance(red, pose, CAMERA), Lighting.random(np.random.default_rng(0)))
    solver, _ = perfect_solver(
        monkeypatch, [red], [(red, p) for p in poses], [detection(red, poses[0], CAMERA)], CAMERA, alike=2
    )
    assert len(solver.solve(scene.image, CAMERA)) == 3


@pytest.mark.parametrize(("copy_score", "scores"), [(0, [0.7, 0.5, 0.35, 0.3]), (0.75, [0.7, 0.5, 0.3])])
def test_a_further_copy_must_fit_about_as_well_as_the_best_where_it_shows(monkeypatch, copy_score, scores):
    solver, _ = perfect_solver(monkeypatch, MODELS, [], [], CAMERA, copy_score=copy_score)
    seen = [
        Estimate(TOY.name, TOY.id, score, place(x, 0), visible_fraction=visible)
        for score, x, visible in ((0.7, -400, 1), (0.5, -150, 1), (0.35, 150, 1), (0.3, 400, 0.4))
    ]
    monkeypatch.setattr(solver._looker, "follow", lambda *_: seen)
    assert [each.score for each in solver.solve(BLACK, CAMERA)] == scores
