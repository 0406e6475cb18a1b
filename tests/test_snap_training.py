"""snap's crops, targets and loss."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from bop_samples import HALF_TURN, brick, random_pose
from hypothesis import given, settings
from hypothesis import strategies as st
from snap_samples import SIZE, look_at, seen_through, true_maps

from sixpose.geometry import Camera, Pose
from sixpose.geometry.rotations import about_axis
from sixpose.methods.snap.loss import Loss
from sixpose.methods.snap.settings import CROPS
from sixpose.methods.snap.targets import crop_targets
from sixpose.render.raster import rasterise
from sixpose.render.scene import Instance
from sixpose.training.crops import CropMaker

KINDS = ("real", "rendered", "fused", "empty")
ALL_VISIBLE = np.full((SIZE, SIZE), 255, np.uint8)


def maker(data, kind, **changes):
    plain = {"occlusion": 0, "truncation": 0} | {each: float(each == kind) for each in KINDS}
    return CropMaker(data, data.models, CROPS.changed(plain | changes), 0, 1.15)


def centre_of(weights):
    return np.average(np.argwhere(weights >= 0), axis=0, weights=weights.ravel())


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_crop_has_its_object_where_its_pose_says(toy_data, kind):
    crops, [model], offsets, areas = maker(toy_data, kind), toy_data.models, [], []
    for seed in range(40):
        image, visible, instance = crops.crop(np.random.default_rng(seed), model)
        assert image.shape == (SIZE, SIZE, 3)
        assert np.abs(instance.pixel - SIZE / 2).max() < SIZE / 4
        drawn = rasterise(model, instance.pose, instance.camera).mask
        offsets.append(centre_of(visible) - centre_of(drawn))
        areas.append(visible.sum() / 255 / drawn.sum())
    np.testing.assert_allclose(np.mean(offsets, axis=0), 0, atol=0.1)
    assert np.mean(areas) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    "changes",
    [
        {"occlusion": 1, "crowding": 1},
        {"occlusion": 1, "crowding": 0, "real_occluders": 1},
        {"occlusion": 1, "crowding": 0, "real_occluders": 0},
        {"truncation": 1},
    ],
)
def test_each_kind_of_occluder_hides_part_of_the_object_but_not_of_its_outline(toy_data, changes):
    crops, shares = maker(toy_data, "real", **changes), []
    for seed in range(20):
        targets = crop_targets(*crops.crop(np.random.default_rng(seed), toy_data.models[0])[1:])
        shares.append(4 * targets["visible"].sum() / (targets["distance"] < 0).sum())
    assert 0.4 < np.mean(shares) < 0.92


def test_the_distance_to_a_square_is_exact_at_the_cells_centres():
    # The brick's near face is 80 mm wide, and covers 64 px.
    pose, camera = Pose(about_axis(1, np.pi / 2), [0, 0, 1020]), Camera(800, 800, 63.5, 63.5, SIZE, SIZE)
    targets = crop_targets(ALL_VISIBLE, Instance(brick(), pose, camera))
    for line in (targets["distance"][32], targets["distance"][:, 32]):
        np.testing.assert_allclose(line[13:19], [5, 3, 1, -1, -3, -5], atol=0.04)
        np.testing.assert_allclose(line[45:51], [-5, -3, -1, 1, 3, 5], atol=0.04)
    assert targets["inside"].sum() == 16 * 16
    np.testing.assert_allclose(targets["points"][:, 8, 8] * 60, [20, -37.5, -37.5], atol=1e-3)


def loss_of(models, truth, said):
    """The loss of the maps that are true of `said`, in the last object's channels, when `truth` is true."""
    batch = {key: torch.tensor(value)[None] for key, value in crop_targets(ALL_VISIBLE, truth).items()}
    outputs = [torch.tensor(np.concatenate([*[0 * each] * (len(models) - 1), each]))[None] for each in true_maps(said)]
    return Loss(models)(outputs, batch | {"object": torch.tensor([len(models) - 1])}).item()


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.booleans())
def test_a_symmetric_twin_costs_nothing_but_only_for_a_symmetric_object(seed, continuous):
    shift = Pose(np.eye(3), [30, -20, 10])
    plain, turn = replace(brick(), vertices=shift.apply(brick().vertices)), Pose(HALF_TURN[:3, :3], np.zeros(3))
    twin = shift @ turn @ shift.inverse()
    fields = {"symmetries_continuous": np.array([[[0, 0, 1], shift.t]])} if continuous else {}
    symmetric = replace(plain, **fields or {"symmetries_discrete": twin.matrix[None]})
    pose = random_pose(np.random.default_rng(seed))
    truth, turned = (seen_through(look_at(plain, pose), plain, each) for each in (pose, pose @ twin))
    best = loss_of([plain], truth, truth)
    assert loss_of([plain, symmetric], truth, turned) == pytest.approx(best, abs=0.15)
    assert loss_of([symmetric, plain], truth, turned) > best + 2


def test_a_label_half_a_pixel_to_one_side_costs_less_than_one_that_much_too_large():
    model, pose = brick(), random_pose(np.random.default_rng(0))
    truth = seen_through(look_at(model, pose), model, pose)
    larger = replace(truth, camera=replace(truth.camera, fx=1.011 * truth.camera.fx, fy=1.011 * truth.camera.fy))
    best, aside, grown = (loss_of([model], truth, said) for said in (truth, truth.shifted(0.5, 0.5), larger))
    assert best < aside < best + 0.7 * (grown - best)


def test_a_crop_of_nothing_has_a_finite_loss(toy_data):
    _, visible, instance = maker(toy_data, "empty", rendered=1e-9).crop(np.random.default_rng(0), toy_data.models[0])
    assert (instance, visible.any()) == (None, False)
    assert np.isfinite(loss_of(toy_data.models, None, None))
