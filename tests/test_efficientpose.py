from dataclasses import replace

import numpy as np
import pytest
import torch
from bop_samples import brick, random_pose
from hypothesis import given, settings
from hypothesis import strategies as st
from method_samples import parts_with, true_scene

from sixpose.data.images import read_image
from sixpose.geometry import Camera, Pose
from sixpose.geometry.rotations import about_axis, matrix_to_axis_angle, nearest_rotation, toward
from sixpose.methods.efficientpose.loss import Loss
from sixpose.methods.efficientpose.network import EfficientPose
from sixpose.methods.efficientpose.settings import recipe
from sixpose.methods.efficientpose.solver import NETWORK, Solver
from sixpose.methods.efficientpose.targets import IGNORED, anchor_targets
from sixpose.methods.efficientpose.training import fitted_camera
from sixpose.metrics.errors import add
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.shapes import toy
from sixpose.training.data import TrainingData
from sixpose.training.samples import SceneMaker

CAMERA = Camera(500, 510, 250, 200, 512, 384)
TOY = toy()
recipes = pytest.mark.parametrize("name", ["budget", "paper"])


def encode_rotation(R, chosen):
    if chosen.rotation == "axis-angle":
        return matrix_to_axis_angle(nearest_rotation(R)) / np.pi
    return R.T[:2].ravel()


def true_outputs(targets, chosen):
    positive = (targets["classes"][0] == 1).any(axis=1)
    rotations = np.array([encode_rotation(R.astype(float), chosen) for R in targets["rotation"]])
    outputs = [np.where(targets["classes"] == 1, 20, -20).astype(np.float32)]
    for rows in (targets["box"], rotations, targets["translation"]):
        outputs.append(np.zeros((1, len(positive), rows.shape[1]), np.float32))
        outputs[-1][0, positive] = rows
    return outputs


def scene_of(*placed, camera=CAMERA):
    scene = Scene.on(np.zeros((camera.height, camera.width, 3), np.uint8))
    for model, pose in placed:
        scene.draw(Instance(model, pose, camera), Lighting(1, np.zeros((0, 5))))
    return scene


def solve_with_true_targets(scene, models, chosen, working, image, camera):
    outputs = true_outputs(anchor_targets(scene.padded(chosen.multiple), models, working, chosen), chosen)
    return Solver(parts_with(chosen, models, NETWORK, lambda _: outputs, working)).solve(image, camera)


@recipes
def test_true_targets_give_the_pose_on_linemod(linemod, name):
    chosen = recipe(name, "")
    for object_id in linemod.object_ids:
        data = TrainingData.split(linemod, [object_id])
        fitted = fitted_camera(data.camera, chosen.input_size) if chosen.input_size else None
        working, [model] = SceneMaker(data, data.models, chosen.samples, 0, fitted).camera, data.models
        for frame in data.validation:
            scene = true_scene(linemod, frame, working)
            [found] = solve_with_true_targets(scene, [model], chosen, working, read_image(frame.path), frame.camera)
            assert add(found.pose, frame.annotations[0].pose, model) < 0.01 * model.diameter


@recipes
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_true_targets_give_several_objects_and_copies_wherever_their_origins_are(name, seed):
    rng = np.random.default_rng(seed)
    far = replace(brick(7), vertices=brick().vertices + 900)
    placed = [
        (model, Pose.placing(model.centre, np.array([x, 30, 900]), random_pose(rng).R))
        for model, x in ((TOY, -250), (far, 0), (TOY, 250))
    ]
    scene = scene_of(*placed)
    found = solve_with_true_targets(scene, [TOY, far], recipe(name, ""), CAMERA, scene.image, CAMERA)
    assert len(found) == 3
    for model, pose in placed:
        assert min(add(each.pose, pose, model) for each in found if each.object_id == model.id) < 0.1


def test_zooming_divides_the_depth_as_in_the_papers_6d_augmentation():
    chosen, zoomed = recipe("paper", ""), replace(CAMERA, fx=1.25 * 500, fy=1.25 * 510)
    scene = scene_of((TOY, Pose(np.eye(3), [60, -40, 1000])), camera=zoomed).padded(512)
    targets = anchor_targets(scene, [TOY], CAMERA, chosen)
    np.testing.assert_allclose(targets["centre"][0], [60, -40, 800], atol=1e-3)
    np.testing.assert_allclose(targets["translation"][:, 2], 0.8, atol=1e-6)


def test_a_class_that_a_photograph_does_not_label_is_ignored_except_on_another_object():
    scene = scene_of((TOY, Pose(np.eye(3), [0, 0, 900])))
    scene.labelled = frozenset([TOY.id])
    classes = anchor_targets(scene, [TOY, brick(7)], CAMERA, recipe("budget", ""))["classes"][0]
    np.testing.assert_array_equal(classes[:, 1], np.where(classes[:, 0] == 1, 0, IGNORED))
    assert {0, 1} <= set(classes[:, 0])


def distance_between(model, chosen, truth, predicted):
    """The transformation loss at one anchor that is positive for both poses."""
    targets, guess = (
        anchor_targets(scene_of((model, pose)).padded(chosen.multiple), [model], CAMERA, chosen)
        for pose in (truth, predicted)
    )
    both = (targets["classes"] == 1)[..., 0] & (guess["classes"] == 1)[..., 0]
    batch = {k: torch.tensor(v[both[targets["classes"][..., 0] == 1]]) for k, v in targets.items() if k != "classes"}
    _, _, rotations, translations = (torch.tensor(output[both]) for output in true_outputs(guess, chosen))
    return Loss(chosen, [model]).transformation(rotations, translations, batch)[0].item()


@recipes
def test_the_transformation_loss_is_add_in_millimetres(name):
    chosen = recipe(name, "").changed({"split_loss": 0, "loss_points": 2000})
    truth = Pose(toward(np.array([0.2, 0.1, 1])) @ about_axis(0, 2), [180, 90, 900])
    predicted = Pose(truth.R @ about_axis(2, 0.1), [186, 90, 925])
    assert distance_between(TOY, chosen, truth, truth) < 0.01
    assert distance_between(TOY, chosen, truth, predicted) == pytest.approx(add(predicted, truth, TOY), rel=0.03)


@recipes
def test_a_symmetric_object_is_not_blamed_for_a_half_turn(name):
    chosen, truth = recipe(name, ""), Pose(about_axis(0, 0.7), [0, 0, 700])
    turned = Pose(truth.R @ about_axis(2, np.pi), truth.t)
    assert distance_between(brick(symmetric=True), chosen, truth, turned) < 0.01
    assert distance_between(brick(), chosen, truth, turned) > 50


@pytest.mark.parametrize(("changes", "reaches"), [({}, False), ({"groups": 4}, True), ({"pooling_px": 0}, True)])
def test_the_budget_network_pools_nothing_over_the_whole_picture(changes, reaches):
    torch.manual_seed(0)
    network = EfficientPose(recipe("budget", "").changed(changes), 1, pretrained=False)
    images = torch.rand(1, 32, 4096, 3).mul(255).requires_grad_()
    network(images)  # Untrained, it needs statistics that keep its signal alive.
    network.eval()(images)[3][0, 0].sum().backward()
    assert images.grad[:, :, :64].any()
    assert images.grad[:, :, -256:].any() == reaches
