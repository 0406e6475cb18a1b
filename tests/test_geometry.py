from dataclasses import replace

import cv2
import numpy as np
import pytest
from bop_samples import CAMERA, at, brick, random_pose
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from sixpose.errors import SixposeError
from sixpose.geometry import Camera, Pose, rotations
from sixpose.geometry.object_model import diameter_of

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@given(rngs)
def test_poses_compose_and_invert_as_their_matrices(rng):
    a, b = random_pose(rng), random_pose(rng)
    a = Pose(a.R * 1.005, a.t)  # As in Occlusion LineMOD, the transpose is not the inverse.
    points = rng.normal(0, 50, (5, 3))
    assert_allclose((a @ b).matrix, a.matrix @ b.matrix, atol=1e-9)
    assert_allclose(a.inverse().apply(a.apply(points)), points, atol=1e-9)
    assert_allclose(a.turned(b.R).apply(points), a.apply(points) @ b.R.T, atol=1e-9)
    assert_allclose(Pose.placing(points[0], points[1], b.R).apply(points[0]), points[1], atol=1e-9)


def test_finite_poses():
    assert at().is_finite
    assert not at(np.inf).is_finite
    assert not Pose(np.full((3, 3), np.nan), np.zeros(3)).is_finite


@given(rngs)
def test_projection_is_opencvs_and_rays_undo_it(rng):
    points = random_pose(rng).apply(brick().vertices)
    pixels = CAMERA.project(points)
    assert_allclose(pixels, cv2.projectPoints(points, np.zeros(3), np.zeros(3), CAMERA.K, None)[0][:, 0])
    assert_allclose(CAMERA.rays(pixels) * points[:, 2:], points, atol=1e-9)
    assert_allclose(CAMERA.window(10, 20, 64, 64).project(points), pixels - (10, 20), atol=1e-9)


def test_resized_camera_sees_the_rays_of_the_resized_image():
    def rays(camera):
        return camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))))

    assert_allclose(rays(CAMERA.resized(160, 96)), cv2.resize(rays(CAMERA), (160, 96)), atol=1e-6)


def test_camera_follows_an_image_of_its_own_shape_only():
    assert CAMERA.for_image(np.zeros((240, 320))) == CAMERA.resized(320, 240)
    assert Camera.from_matrix(CAMERA.K).for_image(np.zeros((480, 640))) == CAMERA
    with pytest.raises(SixposeError, match="480×640 but the camera is calibrated for 640×480"):
        CAMERA.for_image(np.zeros((640, 480)))


@pytest.mark.parametrize("change", [{"fx": 0}, {"fy": -1}, {"fx": np.inf}, {"cy": np.nan}])
def test_impossible_camera_is_refused(change):
    with pytest.raises(SixposeError, match="focal"):
        replace(CAMERA, **change)


@given(rngs, st.integers(2, 60), st.booleans())
def test_diameter_equals_brute_force(rng, count, flat):
    points = rng.normal(0, 50, (count, 3)) * (1, 1, not flat)
    assert diameter_of(points) == pytest.approx(pdist(points).max())


@given(rngs)
def test_box_holds_every_projected_vertex(rng):
    model, pose = replace(brick(), vertices=rng.normal(0, 30, (100, 3))), random_pose(rng)
    pixels = CAMERA.project(pose.apply(model.vertices))
    assert_allclose(model.box(pose, CAMERA), [*pixels.min(axis=0), *pixels.max(axis=0)])


def test_centre_and_outward_normals():
    model = replace(brick(), vertices=brick().vertices + 500)
    assert model.centre.tolist() == [500, 500, 500]
    assert_allclose(np.linalg.norm(model.normals, axis=1), 1)
    assert np.array_equal(np.sign(model.normals), np.sign(brick().vertices))


@given(rngs, st.floats(0, 3.14))
def test_axis_angle_is_rodrigues_formula(rng, angle):
    vector = rotations.random_rotation(rng)[0] * angle
    R = rotations.axis_angle_to_matrix(vector)
    assert_allclose(R, cv2.Rodrigues(vector)[0], atol=1e-12)
    assert_allclose(rotations.matrix_to_axis_angle(R), vector, atol=1e-9)
    assert rotations.angle_between(R, np.eye(3)) == pytest.approx(angle, abs=1e-7)


@given(rngs)
def test_other_forms_give_the_rotation_back(rng):
    R = rotations.random_rotation(rng)
    assert_allclose(R @ R.T, np.eye(3), atol=1e-12)
    assert_allclose(rotations.columns_to_matrix(3 * R.T[:2].ravel()), R, atol=1e-12)
    assert_allclose(rotations.nearest_rotation(R * (2, 1, -0.1)), R, atol=1e-12)


@pytest.mark.parametrize("axis", range(3))
def test_about_axis_is_right_handed(axis):
    assert_allclose(rotations.about_axis(axis, 0.3), cv2.Rodrigues(np.eye(3)[axis] * 0.3)[0], atol=1e-12)


@given(rngs)
def test_toward_is_the_smallest_turn_onto_a_ray(rng):
    ray = random_pose(rng).t
    R, unit = rotations.toward(ray), ray / np.linalg.norm(ray)
    assert_allclose(R @ R.T, np.eye(3), atol=1e-12)
    assert_allclose(R[:, 2], unit)
    assert rotations.angle_between(R, np.eye(3)) == pytest.approx(np.arccos(unit[2]), abs=1e-7)


def test_random_rotations_are_uniform():
    rng = np.random.default_rng(0)
    sample = np.array([rotations.random_rotation(rng) for _ in range(2000)])
    assert np.abs(sample.mean(axis=0)).max() < 0.05
    angles = rotations.angle_between(sample, np.eye(3))
    assert angles.mean() == pytest.approx(np.pi / 2 + 2 / np.pi, abs=0.05)
