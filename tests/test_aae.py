from itertools import combinations

import numpy as np
import pytest
import torch
from bop_samples import CAMERA, HALF_TURN, brick
from hypothesis import given
from hypothesis import strategies as st
from method_samples import QUICK
from safetensors.torch import load

import sixpose
from sixpose.geometry import Pose
from sixpose.geometry.rotations import angle_between, random_rotation, toward
from sixpose.methods.aae.settings import recipe
from sixpose.methods.aae.solver import UNIT_CAMERA, Solver, place, unit_codes
from sixpose.methods.aae.training import bootstrapped_loss
from sixpose.methods.aae.views import CLEAN_LIGHTING, ViewMaker
from sixpose.methods.base import Parts, camera_arrays, object_network
from sixpose.metrics.errors import add, distances
from sixpose.render.shading import render
from sixpose.render.shapes import toy
from sixpose.render.views import view_grid
from sixpose.runtime.model_file import read_model

TOY = toy()
MAKER = ViewMaker(TOY, recipe("budget", ""), "any", 700, 0)


@given(st.integers(0, 10**6), st.sampled_from([(0, 0.4), (2, 0.005)]))
def test_the_right_view_and_the_true_box_give_the_pose(seed, case):
    rng, (refits, limit) = np.random.default_rng(seed), case
    R, centre = random_rotation(rng), rng.uniform([-250, -200, 700], [250, 200, 1200])
    truth = Pose(toward(centre) @ R, centre)
    view_box = TOY.box(Pose(R, [0, 0, 700]), UNIT_CAMERA)
    found = place(TOY, R, view_box, 700, TOY.box(truth, UNIT_CAMERA), refits)
    assert add(found, truth, TOY) < limit * TOY.diameter
    assert np.degrees(angle_between(found.R, truth.R)) < 1


def looked_up(model, rotations, chosen, **changes):
    """For each chosen rotation, a true pose off the axis and its estimates, with pixels for codes."""

    def encode(crops):
        return [crops[:, ::2, ::2].reshape(len(crops), -1).astype(np.float32)]

    settings, name = recipe("budget", "").changed(changes), object_network(model.id)
    maker = ViewMaker(model, settings, "any", 700, 0)
    pictures, boxes = zip(*(maker.render(R, CLEAN_LIGHTING) for R in rotations), strict=True)
    codes = unit_codes(encode(np.array(pictures)[:, 0, ..., :3])[0])
    book = {"codes": codes, "rotations": rotations, "boxes": np.array(boxes), "distance": np.array(700)}
    arrays = {f"{name}/{key}": value for key, value in book.items()} | camera_arrays("detector", CAMERA)
    solver = Solver(Parts(settings, [model], {name: encode, "detector": None}, arrays))
    for R in chosen:
        truth = Pose(toward(np.array([200, -100, 900])) @ R, [200, -100, 900])
        image = render(model, truth, CAMERA, CLEAN_LIGHTING, supersample=1)[0][..., :3].copy()
        yield truth, solver.solve(image, CAMERA, {model.id: [model.box(truth, CAMERA)]})


def test_the_lookup_finds_each_view_off_the_axis():
    rotations = view_grid(0, 6, "any")
    for truth, [found] in looked_up(TOY, rotations, rotations[::7]):
        assert add(found.pose, truth, TOY) < 0.01 * TOY.diameter


def test_the_best_views_of_a_symmetric_object_differ_by_more_than_a_symmetry():
    turns = np.array([HALF_TURN, np.diag([1.0, -1, -1, 1]), np.diag([-1.0, 1, -1, 1])])
    model, rng = brick(symmetric=True, symmetries_discrete=turns), np.random.default_rng(0)
    views = np.array([random_rotation(rng) for _ in range(6)])
    rotations = np.concatenate([views, *(views @ turn[:3, :3] for turn in turns)])
    for truth, found in looked_up(model, rotations, views[:3], best_views=3):
        assert distances(found[0].pose, truth, model)[1] < 0.02 * model.diameter
        assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
        assert [distances(a.pose, b.pose, model)[1] > 0.1 * model.diameter for a, b in combinations(found, 2)] == [
            True
        ] * 3


@given(st.integers(0, 10**6), st.floats(0.05, 1))
def test_the_bootstrapped_loss_and_its_gradient_are_those_of_the_largest_errors(seed, share):
    decoded = torch.rand(3, 8, 8, 3, generator=torch.Generator().manual_seed(seed)).requires_grad_()
    ours = bootstrapped_loss(decoded, torch.zeros(3, 8, 8, 3), share)
    plain = decoded.square().flatten(1).topk(round(share * 192)).values.mean()
    assert ours.item() == pytest.approx(plain.item(), rel=1e-5)
    gradients = [torch.autograd.grad(loss, decoded)[0] for loss in (ours, plain)]
    assert (~torch.isclose(*gradients)).sum() <= 3  # Each picture's threshold itself carries none.


def test_the_target_is_centred_on_black_and_the_input_is_not():
    randomised, clean = MAKER.training_pair(np.random.default_rng(0))
    seen = np.argwhere(clean.any(axis=2))
    np.testing.assert_allclose((seen.min(axis=0) + seen.max(axis=0)) / 2, 31.5, atol=1)
    assert np.ptp(seen, axis=0).max() == pytest.approx(64 / 1.2, abs=2)
    assert randomised[~clean.any(axis=2)].any()


def test_for_a_grey_camera_no_view_has_colour():
    maker = ViewMaker(TOY, recipe("budget", "").for_grey(), "any", 700, 0)
    [coded], _ = maker.render(np.eye(3), CLEAN_LIGHTING)
    for picture in (*maker.training_pair(np.random.default_rng(0)), coded[..., :3]):
        assert picture.any()
        assert not np.ptp(picture, axis=2).any()


def test_the_autoencoder_sees_no_photograph_and_thins_its_codebook_when_time_is_short(
    toy_folders, tmp_path, monkeypatch
):
    monkeypatch.delattr("sixpose.training.photos.read_image")
    photographic = "real", "fused", "real_backgrounds", "real_occluders", "repainted"
    manifest = sixpose.train(
        dataset=toy_folders[0],
        method="aae",
        settings=QUICK["aae"] | {"subdivisions": 4} | {f"detector.samples.{key}": 0 for key in photographic},
        minutes=0.05,
        out=tmp_path / "m",
    )
    assert manifest.data.real_frames == 0
    content = read_model(tmp_path / "m")
    assert manifest.settings["subdivisions"] == 1
    assert len(content.arrays["object-1/codes"]) == len(view_grid(1, manifest.settings["rolls"], "upright"))
    assert load(content.weights["object-1"])["convs.0.1.num_batches_tracked"] > 0
