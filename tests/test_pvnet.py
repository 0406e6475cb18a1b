import numpy as np
import pytest
import torch
from bop_samples import CAMERA
from hypothesis import given
from hypothesis import strategies as st
from method_samples import parts_with, true_scene

from sixpose.data.images import read_image
from sixpose.geometry import Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.methods.base import object_network
from sixpose.methods.pvnet.settings import recipe
from sixpose.methods.pvnet.solver import Solver
from sixpose.methods.pvnet.targets import choose_keypoints, field_targets
from sixpose.methods.pvnet.training import loss
from sixpose.methods.pvnet.voting import _hypothesise, vote
from sixpose.metrics.errors import add
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.shapes import toy
from sixpose.training.data import TrainingData
from sixpose.training.samples import SceneMaker


def errors_with_true_targets(data, name, random_share):
    settings, [model], rng = recipe(name, ""), data.models, np.random.default_rng(0)
    working = SceneMaker(data, [model], settings.samples, 0).camera
    keypoints, errors = choose_keypoints(model, settings.keypoints), []
    for frame in data.validation[:8]:
        scene = true_scene(data.dataset, frame, working).padded(32)
        mask, vectors = field_targets(scene, model.id, keypoints, settings.stride)
        vectors = vectors.reshape(-1, 2)
        spoiled = rng.random(len(vectors)) < random_share
        vectors[spoiled] = rng.standard_normal((spoiled.sum(), 2))
        field = np.zeros((18, *mask.shape), np.float32)
        field[:, mask] = vectors.reshape(-1, 18).T
        outputs = np.stack([~mask, mask])[None].astype(np.float32), field[None]
        parts = parts_with(
            settings, [model], object_network(model.id), lambda _, o=outputs: o, working, keypoints=keypoints
        )
        [found] = Solver(parts).solve(read_image(frame.path), frame.camera)
        errors.append(add(found.pose, frame.annotations[0].pose, model) / model.diameter)
    return errors


@pytest.mark.parametrize("name", ["budget", "paper"])
@pytest.mark.parametrize(("random_share", "limit"), [(0, 0.01), (0.3, 0.1)])
class TestTrueTargetsGiveThePose:
    def test_on_the_toy(self, toy_data, name, random_share, limit):
        assert max(errors_with_true_targets(toy_data, name, random_share)) < limit

    def test_on_linemod(self, linemod, name, random_share, limit):
        for object_id in linemod.object_ids:
            assert max(errors_with_true_targets(TrainingData.split(linemod, [object_id]), name, random_share)) < limit


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize(
    "places",
    [
        [(-300, -150, 900), (250, 100, 1000), (0, 200, 800)],
        [(0, 0, 1000), (70, 20, 850)],
        [(-590, 0, 900)],
    ],
    ids=["apart", "overlapping", "centre outside the image"],
)
def test_each_copy_is_found_once(places, noise):
    model, settings, rng = toy(), recipe("budget", ""), np.random.default_rng(1)
    scene, keypoints = Scene.on(np.zeros((480, 640, 3), np.uint8)), choose_keypoints(model, 8)
    truths = [Pose.placing(model.centre, np.array(place, float), random_rotation(rng)) for place in places]
    for truth in truths:
        scene.draw(Instance(model, truth, CAMERA), Lighting.random(rng))
    mask, vectors = field_targets(scene, model.id, keypoints, settings.stride)
    field = np.zeros((18, *mask.shape), np.float32)
    field[:, mask] = (vectors + rng.normal(0, noise, vectors.shape)).T
    outputs = np.stack([~mask, mask])[None].astype(np.float32), field[None]
    parts = parts_with(settings, [model], object_network(model.id), lambda _: outputs, CAMERA, keypoints=keypoints)
    found = Solver(parts).solve(scene.image, CAMERA)
    assert len(found) == len(truths)
    for truth in truths:
        assert min(add(each.pose, truth, model) for each in found) < (0.02 + 6 * noise) * model.diameter


def test_each_keypoint_is_the_farthest_from_the_centre_and_those_before_it():
    model = toy()
    *surface, centre = choose_keypoints(model, 8)
    np.testing.assert_array_equal(centre, model.centre)
    for i, point in enumerate(surface):
        earlier = np.array([centre, *surface[:i]])
        reach = np.linalg.norm(model.vertices[:, None] - earlier, axis=2).min(axis=1)
        assert np.linalg.norm(point - earlier, axis=1).min() == pytest.approx(reach.max())


@given(st.integers(0, 10**6))
def test_hypotheses_and_votes_equal_a_plain_twins(seed):
    rng = np.random.default_rng(seed)
    pixels, angles = rng.uniform(0, 50, (2, 200)), rng.uniform(0, 2 * np.pi, 200)
    vectors, pairs = np.array([np.cos(angles), np.sin(angles)]), rng.permutation(200)[:20].reshape(10, 2)
    [hypotheses], [shares] = _hypothesise(
        pixels.astype(np.float32), vectors[None].astype(np.float32), pairs[None], np.float32(0.9)
    )
    for (a, b), hypothesis, share in zip(pairs, hypotheses, shares, strict=True):
        reach = np.linalg.solve(np.c_[vectors[:, a], -vectors[:, b]], pixels[:, b] - pixels[:, a])[0]
        np.testing.assert_allclose(hypothesis, pixels[:, a] + reach * vectors[:, a], rtol=1e-2, atol=1e-2)
        offsets = hypothesis[:, None] - pixels
        cosines = (offsets * vectors).sum(axis=0) / np.linalg.norm(offsets, axis=0)
        assert share == pytest.approx((cosines > 0.9).mean(), abs=0.006)


def test_a_distant_keypoint_is_unsure_along_its_line_of_sight():
    rng = np.random.default_rng(0)
    pixels = rng.uniform(-20, 20, (2, 500))
    vectors = np.array([[120], [0]]) - pixels + rng.normal(0, 2, (2, 500))
    [mean], [covariance], _ = vote(pixels, vectors[None], recipe("budget", ""))
    np.testing.assert_allclose(mean, (120, 0), atol=5)
    assert covariance[0, 0] > 20 * covariance[1, 1]


@pytest.mark.parametrize("value", [0, 1, np.nan])
def test_a_field_that_points_nowhere_is_a_miss(toy_data, value):
    [model], frame, settings = toy_data.models, toy_data.frames[0], recipe("budget", "")
    outputs = np.stack([np.zeros((9, 9)), np.ones((9, 9))])[None], np.full((1, 18, 9, 9), value, np.float32)
    keypoints = choose_keypoints(model, 8)
    parts = parts_with(settings, [model], object_network(1), lambda _: outputs, frame.camera, keypoints=keypoints)
    assert Solver(parts).solve(read_image(frame.path), frame.camera) == []


def test_the_loss_is_the_papers():
    torch.manual_seed(0)
    logits, field, mask = torch.randn(2, 2, 4, 4), torch.randn(2, 18, 4, 4), torch.rand(2, 4, 4) < 0.5
    vectors = field.permute(0, 2, 3, 1)[mask] + 0.5
    expected = torch.nn.functional.cross_entropy(logits, mask.long()) + 0.5 * 0.5**2
    assert loss((logits, field), {"mask": mask, "vectors": vectors}, recipe("paper", "")) == pytest.approx(expected)
