from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sixpose.errors import SixposeError
from sixpose.geometry import Camera
from sixpose.imaging.colour import Colour, augment_colour
from sixpose.imaging.noise import despeckle, salt_and_pepper, shake
from sixpose.imaging.warps import crop_square, refocus, reproject, undistort

CAMERA = Camera(200, 210, 81.3, 57.9, 160, 120)
GREY = np.full((300, 400, 3), 128, np.uint8)
POINT = np.array([60.0, -35, 500])


def spot(pixel, sigma=4):
    x, y = np.meshgrid(np.arange(160) - pixel[0], np.arange(120) - pixel[1])
    return np.rint(255 * np.exp(-(x * x + y * y) / (2 * sigma**2))).astype(np.uint8)[..., None].repeat(3, 2)


def centre_of(image):
    return np.average(np.argwhere(image[..., 0] >= 0)[:, ::-1], axis=0, weights=image[..., 0].ravel())


@given(st.floats(0.4, 2.5))
def test_a_resized_image_and_its_camera_agree_to_a_twentieth_of_a_pixel(zoom):
    like = Camera(200 * zoom, 190 * zoom, 0, 0)
    image, camera = refocus(spot(CAMERA.project(POINT)), CAMERA, like)
    np.testing.assert_allclose(centre_of(image), camera.project(POINT), atol=0.05)
    assert (camera.fx, camera.fy) == pytest.approx((like.fx, like.fy), rel=0.02)


def test_reprojecting_shows_what_the_other_camera_would_see():
    other = Camera(150, 150, 40.5, 70.25, 100, 100)
    image = reproject(spot(CAMERA.project(POINT)), CAMERA, other)
    np.testing.assert_allclose(centre_of(image), other.project(POINT), atol=0.05)


def test_undistorting_moves_a_point_to_its_pinhole_pixel():
    lens = Camera(200, 210, 81.3, 57.9, 160, 120, (-0.8, 0, 0, 0, 0))
    ray = np.array([0.25, -0.15])
    image, camera = undistort(spot(CAMERA.project(np.append(ray * (1 - 0.8 * ray @ ray), 1)), sigma=1.5), lens)
    np.testing.assert_allclose(centre_of(image), camera.project(np.append(ray, 1)), atol=0.2)
    assert not camera.distortion


def test_a_focal_length_in_other_units_is_refused_before_a_huge_resize():
    with pytest.raises(SixposeError, match="pixels"):
        refocus(GREY, Camera(4, 4, 200, 150, 400, 300), CAMERA)


@given(st.floats(40, 300))
def test_a_crop_is_centred(side):
    pixel = np.array([70.3, 55.6])
    np.testing.assert_allclose(centre_of(crop_square(spot(pixel), pixel, side, 64)), 31.5, atol=0.1)


def test_despeckling_mends_impulses_and_leaves_a_clean_picture_alone():
    clean = spot((80, 60), sigma=20)
    clean[20:40, 20:40] = 255
    np.testing.assert_array_equal(despeckle(clean), clean)
    noisy = salt_and_pepper(clean, np.random.default_rng(0), 0.05)
    before, after = (np.abs(each.astype(int) - clean).mean() for each in (noisy, despeckle(noisy)))
    assert after < before / 20


@given(st.integers(0, 10**6))
def test_motion_blur_spreads_a_spot_and_does_not_move_it(seed):
    sharp = spot((70, 50), sigma=1.5)
    shaken = shake(sharp, np.random.default_rng(seed), 5)
    assert shaken.max() < 0.8 * sharp.max()
    np.testing.assert_allclose(centre_of(shaken), (70, 50), atol=0.01)


@given(st.integers(0, 10**6), st.sampled_from(get_args(Colour)))
def test_colour_augmentation_is_seeded_and_leaves_its_input_alone(seed, colour):
    image = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    before = image.copy()
    first, again = (augment_colour(image, np.random.default_rng(seed), colour) for _ in range(2))
    assert (first.shape, first.dtype) == (image.shape, np.uint8)
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(image, before)
