import numpy as np
from bop_samples import CAMERA, random_pose
from hypothesis import given
from hypothesis import strategies as st

from sixpose.geometry import Pose
from sixpose.geometry.pnp import solve_pnp


@given(st.integers(0, 10**6), st.sampled_from([0, 5000]))
def test_exact_pixels_give_the_pose_wherever_the_origin_is(seed, origin):
    rng = np.random.default_rng(seed)
    points, near = rng.normal(0, 50, (9, 3)) + origin, random_pose(rng)
    pose = Pose.placing(np.full(3, origin), near.t, near.R)
    found = solve_pnp(points, CAMERA.project(pose.apply(points)), CAMERA)
    np.testing.assert_allclose(found.apply(points), pose.apply(points), atol=1e-3)


@given(st.integers(0, 10**6))
def test_a_point_may_be_wrong_along_the_direction_that_it_is_unsure_of(seed):
    rng = np.random.default_rng(seed)
    points, pose = rng.normal(0, 50, (9, 3)), random_pose(rng)
    pixels, covariances = CAMERA.project(pose.apply(points)), np.tile(np.eye(2), (9, 1, 1))
    for i, slip in enumerate(rng.normal(0, 15, (3, 2))):
        pixels[i] += slip
        covariances[i] += 1e4 * np.outer(slip, slip)
    weighed, plain = (solve_pnp(points, pixels, CAMERA, given) for given in (covariances, None))
    assert np.linalg.norm(weighed.t - pose.t) < 0.1 < np.linalg.norm(plain.t - pose.t)


def test_degenerate_input_has_no_pose():
    points = np.random.default_rng(0).normal(0, 50, (9, 3))
    assert solve_pnp(points, np.zeros((9, 2)), CAMERA) is None
    assert solve_pnp(points, np.full((9, 2), np.nan), CAMERA) is None
    assert solve_pnp(points[:3], points[:3, :2], CAMERA) is None
