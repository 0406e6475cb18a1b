"""From one crop's maps to a pose."""

from dataclasses import replace

import numpy as np
import pytest
from bop_samples import random_pose
from hypothesis import given, settings
from hypothesis import strategies as st
from snap_samples import look_at, seen_through, true_maps

from sixpose.geometry import Pose
from sixpose.geometry.rotations import axis_angle_to_matrix
from sixpose.methods.snap.fitting import fit_pose
from sixpose.methods.snap.residuals import RESIDUAL, outline_rows, point_rows
from sixpose.methods.snap.settings import Settings
from sixpose.metrics.errors import add
from sixpose.render.outline import outline
from sixpose.render.shapes import toy

TOY = toy()
seeds = st.integers(0, 10**6)


def crop_of(seed, model=TOY):
    rng = np.random.default_rng(seed)
    placed = random_pose(rng)
    pose = Pose.placing(model.centre, placed.t, placed.R)
    return seen_through(look_at(model, pose, rng.normal(0, (5, 5, 30))), model, pose)


def fitted(truth, maps, snaps=3):
    return fit_pose(truth.model, maps, truth.camera, Settings(snaps=snaps))


def test_true_maps_give_the_pose_with_no_bias():
    truths = [crop_of(seed) for seed in range(30)]
    found = [fitted(truth, true_maps(truth)).pose for truth in truths]
    assert max(add(pose, truth.pose, TOY) for pose, truth in zip(found, truths, strict=True)) < 0.02 * TOY.diameter
    errors = np.array([pose.t - truth.pose.t for pose, truth in zip(found, truths, strict=True)])
    # Half a pixel would be 0.6 mm to one side, or 1% of the depth.
    assert np.abs(errors.mean(axis=0)) == pytest.approx([0, 0, 0], abs=0.5)
    assert np.abs(errors[:, :2].mean(axis=0)).max() < 0.03


@settings(max_examples=10)
@given(seeds)
def test_the_outline_mends_the_depth_that_shrunken_points_give(seed):
    truth = crop_of(seed)
    maps = true_maps(truth)
    maps.points[:3] *= 0.96
    alone, snapped = (fitted(truth, maps, snaps).pose.t[2] / truth.pose.t[2] - 1 for snaps in (0, 3))
    assert alone < -0.03
    assert abs(snapped) < 0.003


@settings(max_examples=10)
@given(seeds)
def test_a_guessed_outline_gives_way_to_a_sure_one(seed):
    truth = crop_of(seed)
    maps = true_maps(truth)
    maps.outline[0, :, 40:] += 2
    maps.outline[1, :, 40:] = np.log(3)
    assert add(fitted(truth, maps).pose, truth.pose, TOY) < 0.04 * TOY.diameter


@settings(max_examples=10)
@given(seeds)
def test_the_score_falls_and_the_covariance_grows_as_the_maps_get_worse(seed):
    truth = crop_of(seed)
    good, unsure = fitted(truth, true_maps(truth)), fitted(truth, true_maps(truth, 0.1, 2))
    at_odds = fitted(truth, true_maps(truth)._replace(outline=true_maps(truth).outline[:, ::-1, ::-1].copy()))
    assert 1 >= good.score > 0.8
    assert 0 <= unsure.score < 0.6 * good.score
    assert at_odds is None or at_odds.score < 0.8 * good.score
    np.testing.assert_allclose(good.covariance, good.covariance.T, atol=1e-9)
    assert np.linalg.eigvalsh(good.covariance).min() > 0
    assert (np.diag(unsure.covariance) > np.diag(good.covariance)).all()
    assert good.covariance[5, 5] > 4 * good.covariance[3, 3]


def test_pose_and_covariance_are_of_the_users_own_origin():
    shift = np.array([3000.0, -1000, 500])
    near, far = crop_of(1), crop_of(1, replace(TOY, vertices=TOY.vertices + shift))
    here, there = (fitted(truth, true_maps(truth)) for truth in (near, far))
    assert add(there.pose, far.pose, far.model) < 0.02 * TOY.diameter
    errors = np.random.default_rng(0).multivariate_normal(np.zeros(6), here.covariance, 20_000)
    errors[:, 3:] += np.cross(errors[:, :3], here.pose.R @ -shift)
    scale = np.sqrt(np.outer(np.diag(there.covariance), np.diag(there.covariance)))
    np.testing.assert_allclose(np.cov(errors.T) / scale, there.covariance / scale, atol=0.05)


@given(seeds, st.sampled_from([0, 1e-3, 1, 1e3, 1e30, np.nan]))
def test_any_maps_give_a_sound_pose_or_none(seed, scale):
    truth, rng = crop_of(0), np.random.default_rng(seed)
    maps = true_maps(truth)
    for each in maps:
        each[rng.integers(len(each)) :] = scale * rng.standard_normal(each.shape[1:])
    with np.errstate(all="ignore"):
        found = fitted(truth, maps)
    assert found is None or (found.pose.is_finite and np.isfinite(found.covariance).all() and 0 <= found.score <= 1)


def test_rows_hold_the_derivatives_of_their_residuals():
    truth = crop_of(2)
    arms = (outline(TOY, truth.pose, truth.camera) - TOY.centre) @ truth.pose.R.T
    pixels, ones = np.ones((len(arms), 2)), np.ones(len(arms))
    slope = np.float32([2 * (0.6 * np.arange(64) + 0.8 * np.arange(64)[:, None]), np.zeros((64, 64))])

    def rows(step):
        moved = arms @ axis_angle_to_matrix(step[:3]).T, truth.centre + step[3:], truth.camera.fx
        return np.vstack([point_rows(*moved, pixels, ones), outline_rows(*moved, slope)])

    for k, step in enumerate(1e-4 * np.eye(6)):
        change = (rows(step) - rows(-step))[:, RESIDUAL] / 2e-4
        np.testing.assert_allclose(rows(0 * step)[:, k], change, atol=0.01)


def test_a_prior_that_fits_the_outline_mostly_wins_over_points_that_mislead():
    right = np.zeros(2)
    for truth in map(crop_of, range(10)):
        turned = Pose.placing(TOY.centre, truth.centre, np.diag([-1.0, -1, 1]) @ truth.pose.R)
        maps = true_maps(truth)._replace(points=true_maps(replace(truth, pose=turned), point_spread=0.3).points)
        found = [fit_pose(TOY, maps, truth.camera, Settings(), prior) for prior in (None, (truth.pose.R, truth.centre))]
        right += [add(each.pose, truth.pose, TOY) < 0.05 * TOY.diameter for each in found]
    assert right[0] == 0
    assert right[1] >= 7
