import json
import math
from dataclasses import replace

import numpy as np
import pytest
from bop_samples import CAMERA, HALF_TURN, at, brick, make_dataset, random_pose, refused
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import binomtest

from sixpose.data.dataset import Target
from sixpose.data.results import Result
from sixpose.geometry import Annotation, Pose
from sixpose.geometry.rotations import about_axis
from sixpose.metrics import errors
from sixpose.metrics.intervals import paired_interval, recall_interval
from sixpose.metrics.scores import score_results
from sixpose.metrics.vsd import vsd
from sixpose.render.raster import rasterise

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def cloud(rng, count=300, **fields):
    return replace(brick(**fields), vertices=rng.uniform(-40, 40, (count, 3)))


def skewed_pose(rng):
    pose = random_pose(rng)
    return Pose(pose.R + rng.normal(0, 0.005, (3, 3)), pose.t)


def scores_of(dataset, rows, targets=None):
    """Score rows of (image id, object id, score, pose)."""
    return score_results(dataset, [Result(1, *row) for row in rows], targets or dataset.targets())


def test_errors_of_a_shift():
    estimate, truth, model = at(3, 4), at(), brick()
    assert errors.add(estimate, truth, model) == errors.distances(estimate, truth, model)[1] == 5
    assert errors.add_s(estimate, truth, model) == errors.translation_error(estimate, truth) == 5
    near, far = np.hypot(3 * CAMERA.fx, 4 * CAMERA.fy) / np.array([960, 1040])
    assert errors.distances(estimate, truth, model, CAMERA)[1] == pytest.approx(near)
    assert errors.distances(estimate, truth, model, CAMERA)[0] == pytest.approx((near + far) / 2)


@given(rngs, st.floats(0, 180))
def test_rotation_error_holds_for_a_truth_that_is_not_orthonormal(rng, degrees):
    truth = skewed_pose(rng)
    estimate = truth.turned(about_axis(1, math.radians(degrees)))
    assert errors.rotation_error(estimate, truth) == pytest.approx(degrees, abs=1e-5)


@given(rngs)
def test_add_s_equals_brute_force(rng):
    model, estimate, truth = cloud(rng, rng.integers(1, 300)), skewed_pose(rng), skewed_pose(rng)
    expected = cdist(truth.apply(model.vertices), estimate.apply(model.vertices)).min(axis=1).mean()
    assert errors.add_s(estimate, truth, model) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_mssd_and_mspd_equal_trying_every_symmetry(seed):
    rng = np.random.default_rng(seed)
    offset, flip = np.array([5.0, -7, 0]), Pose(about_axis(0, np.pi), [0, -14, 3])
    model = cloud(rng, symmetries_discrete=flip.matrix[None], symmetries_continuous=np.array([[[0, 0, 2], offset]]))
    truth = skewed_pose(rng)
    estimate = Pose(random_pose(rng).R, truth.t + rng.normal(0, 10, 3))
    turns = [Pose.placing(offset, offset, about_axis(2, 2 * np.pi * step / 315)) for step in range(315)]
    twins = np.array([(truth @ each).apply(model.vertices) for turn in turns for each in (turn, turn @ flip)])
    points = estimate.apply(model.vertices)
    in_space = np.linalg.norm(twins - points, axis=2).max(axis=1).min()
    in_image = np.linalg.norm(CAMERA.project(twins) - CAMERA.project(points), axis=2).max(axis=1).min()
    assert errors.distances(estimate, truth, model)[1] == pytest.approx(in_space)
    assert errors.distances(estimate, truth, model, CAMERA)[1] == pytest.approx(in_image)


def test_a_symmetric_twin_is_correct_only_for_a_symmetric_object():
    twin, symmetric = at() @ Pose(HALF_TURN[:3, :3], np.zeros(3)), brick(symmetric=True)
    assert errors.add_or_s(twin, at(), brick()) == pytest.approx(math.hypot(40, 80))
    assert errors.add_or_s(twin, at(), symmetric) == 0
    assert errors.distances(twin, at(), brick(symmetries_discrete=HALF_TURN[None]))[1] == 0


def test_recall_is_a_mean_over_objects_and_average_recall_is_pooled(tmp_path):
    frames = [[Annotation(1, at()), Annotation(2, at())], [Annotation(1, at())], [Annotation(1, at())]]
    dataset = make_dataset(tmp_path, frames, [brick(), brick(2, "other")])
    scores = scores_of(dataset, [(0, 2, 1, at()), (1, 2, 1, at()), (9, 1, 1, at())])
    assert scores.add_recall_per_object == {1: 0, 2: 1}
    assert scores.add_recall == scores.projection_recall == scores.recall_5cm_5deg == 0.5
    assert scores.ar_mssd == scores.ar_mspd == 0.25
    assert (scores.targets, scores.found, scores.median_translation_error) == (4, 1, 0)
    assert [pair.add for pair in scores.errors] == [math.inf, 0, math.inf, math.inf]


@pytest.mark.parametrize(
    ("rows", "recall"),
    [
        ([(1, at(11.99))], 1),
        ([(1, at(12))], 0),
        ([(0.1, at()), (0.9, at(50))], 0),
        ([(0.5, at()), (0.5, at(50))], 1),
        ([(0.9, at(np.nan)), (0.5, at())], 1),
        ([(1, Pose(np.zeros((3, 3)), np.zeros(3)))], 0),
    ],
)
def test_only_the_best_scoring_estimate_counts_and_strictly(tmp_path, recwarn, rows, recall):
    scores = scores_of(make_dataset(tmp_path, [[Annotation(1, at())]]), [(0, 1, *row) for row in rows])
    assert scores.add_recall == recall
    assert json.loads(json.dumps(scores.to_json(), allow_nan=False)) == scores.to_json()
    assert not recwarn.list


def test_several_instances(tmp_path):
    truths = [Annotation(1, at(x), visible) for x, visible in [(-200, 0.05), (0, 0.9), (200, 0.5)]]
    dataset, two = make_dataset(tmp_path, [truths]), [Target(1, 0, 1, 2)]

    def placed(*xs):
        scores = scores_of(dataset, [(0, 1, -rank, at(x)) for rank, x in enumerate(xs)], two)
        return scores.add_recall, [pair.te for pair in scores.errors]

    assert placed(201, 2) == (1, [2, 1])
    assert placed(3, 1) == (0.5, [3, 199]), "an instance is matched once"
    assert placed(-200, 200, 0) == (0.5, [200, 0]), "the hidden instance is no target"
    assert placed(50, 1) == (0.5, [1, 150]), "a wrong estimate does not take a right one's instance"
    with refused(tmp_path, "no true poses"):
        scores_of(dataset, [], [Target(1, 0, 1, 4)])


def test_mspd_thresholds_scale_with_the_image_width(tmp_path):
    for width in (640, 1280):
        dataset = make_dataset(tmp_path / str(width), [[Annotation(1, at())]], camera=CAMERA.resized(width, 480))
        assert scores_of(dataset, [(0, 1, 1, at(23))]).ar_mspd == pytest.approx(0.8)  # 12 px at 640


def test_nothing_found(tmp_path):
    summary = scores_of(make_dataset(tmp_path, [[Annotation(1, at())]]), []).to_json()
    assert (summary["add_recall_per_object"], summary["found"]) == ({"1": 0}, 0)
    assert summary["median_rotation_error"] is summary["ar"] is None
    assert "errors" not in summary


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (0, 20), (7, 20), (200, 200)])
def test_interval_of_one_object_is_wilsons(hits, trials):
    expected = binomtest(hits, trials).proportion_ci(method="wilson")
    assert recall_interval([(hits, trials)]) == pytest.approx(tuple(expected), abs=1e-12)


def test_interval_of_a_mean_covers_95_percent():
    recalls, trials = np.array([0.05, 0.4, 0.6, 0.9]), np.array([20, 200, 50, 100])
    draws = np.random.default_rng(0).binomial(trials, recalls, (2000, 4))
    low, high = np.transpose([recall_interval(list(zip(hits, trials, strict=True))) for hits in draws])
    assert np.mean((low < recalls.mean()) & (recalls.mean() < high)) == pytest.approx(0.95, abs=0.02)


def test_detection_counts_false_poses_but_not_those_of_hidden_or_unlabelled_objects(tmp_path):
    frames = [
        [Annotation(1, at(), 1.0), Annotation(1, at(300), 0.05)],
        [Annotation(1, at(), 1.0)],
        [Annotation(2, at(), 1.0)],
    ]
    dataset = make_dataset(tmp_path, frames, [brick(), brick(2, "other")])
    right = [(0, 1, 0.8, at()), (1, 1, 0.5, at()), (2, 2, 0.5, at())]
    assert scores_of(dataset, [*right, (0, 1, 0.9, at(300)), (2, 1, 0.9, at())]).ap == 1
    scores = scores_of(dataset, [*right, (0, 1, 0.7, at(1))])
    assert scores.per_object[1]["ap"] == pytest.approx((51 + 50 * 2 / 3) / 101), (
        "a second pose of one instance is false"
    )
    assert scores.ap_mssd == pytest.approx((scores.per_object[1]["ap"] + 1) / 2)
    assert scores_of(dataset, [*right, *[(1, 2, 0.6, at())] * 100]).per_object[1]["ap"] == pytest.approx(51 / 101)


def test_the_auc_and_the_mean_time(tmp_path):
    dataset = make_dataset(tmp_path, [[Annotation(1, at())]] * 4)
    scores = scores_of(
        dataset, [(0, 1, 1, at(20), 1.0), (0, 1, 0, at(), 3.0), (1, 1, 1, at(60), 2.0), (2, 1, 1, at(500), 1.0)]
    )
    assert (scores.add_auc, scores.seconds_per_image) == pytest.approx(((0.8 + 0.4) / 4, 2))


def test_vsd_counts_only_what_the_depth_image_leaves_visible():
    model, nothing = brick(), np.zeros((480, 640), np.float32)
    assert vsd(at(z=1020), at(), model, CAMERA, nothing, 15)[[0, 2, 3, 9]] == pytest.approx([1, 1, 0, 0], abs=0.1)
    assert vsd(at(20), at(), model, CAMERA, nothing, 15) == pytest.approx([2 / 3] * 10, abs=0.03)
    hidden = np.where(rasterise(model, at(20), CAMERA).mask & rasterise(model, at(), CAMERA).mask, 0, 500).astype(
        np.float32
    )
    assert vsd(at(20), at(), model, CAMERA, hidden, 15).max() < 0.15
    assert (
        vsd(at(200), at(), model, CAMERA, nothing, 15).min()
        == vsd(at(z=-900), at(), model, CAMERA, nothing, 15).min()
        == 1
    )


@pytest.mark.parametrize("frames", [10, 200])
def test_a_paired_interval_holds_when_a_frames_targets_fail_together(frames):
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(frames), 4)
    draws = rng.choice([-1, 0, 1], (1000, frames), p=[0.1, 0.7, 0.2])[:, ids]
    low, high = np.transpose([paired_interval(each, np.full(len(ids), 1 / len(ids)), ids.tolist()) for each in draws])
    assert 0.93 < np.mean((low <= 0.1) & (high >= 0.1)) < 0.99


def test_a_small_steady_difference_is_beyond_chance():
    changes = np.random.default_rng(0).normal(0.005, 0.01, 200)
    low, high = paired_interval(changes, np.full(200, 1 / 200), range(200))
    assert 0.003 < low < 0.005 < high < 0.007
