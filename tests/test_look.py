from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sixpose.geometry import Camera
from sixpose.geometry.rotations import toward
from sixpose.imaging.look import Look, point_under

LENSES = st.sampled_from([(), (-0.3, 0.1, 0.002, -0.001, 0.0)])
CAMERA = Camera(300, 320, 165.3, 117.9, 320, 240)


def distorted(camera, points):
    lens = np.array(camera.distortion or (0.0,) * 4)
    return cv2.projectPoints(np.reshape(points, (-1, 3)), np.zeros(3), np.zeros(3), camera.K, lens)[0][:, 0]


@given(st.floats(-150, 150), st.floats(-100, 100), st.floats(50, 400), LENSES)
def test_a_look_shows_a_point_where_its_camera_projects_it(x, y, across, lens):
    camera, point = replace(CAMERA, distortion=lens), np.array([x, y, 500])
    offsets = np.stack(np.meshgrid(np.arange(320), np.arange(240)), axis=-1) - distorted(camera, point)
    spot = np.exp(-np.square(offsets).sum(axis=2) / 8).astype(np.float32)
    look = Look.at(point + np.array([4, -3, 10]), across, 64)
    picture = look.picture(spot, camera)
    centre = np.average(np.argwhere(np.ones((64, 64)))[:, ::-1], axis=0, weights=picture.ravel())
    pixels_of_the_frame = (centre - look.camera.project(look.turn @ point)) * camera.focal / look.camera.focal
    np.testing.assert_allclose(pixels_of_the_frame, 0, atol=0.06)


def test_a_look_is_as_wide_as_asked_anywhere_in_the_frame():
    point = np.array([400.0, -300, 500])
    look = Look.at(point, 100, 64)
    np.testing.assert_allclose(look.camera.project(look.turn @ point), 31.5)
    np.testing.assert_allclose(look.camera.project(look.turn @ point + (50, 0, 0)), (63.5, 31.5))


def test_a_large_object_is_not_aliased():
    stripes = np.tile(np.uint8([0, 255]), (240, 160))
    assert Look.at(np.array([0.0, 0, 500]), 300, 32).picture(stripes, CAMERA).std() < 15


@given(st.floats(-200, 200), st.floats(-150, 150), LENSES)
def test_a_detection_in_a_distorted_image_gives_the_objects_centre(x, y, lens):
    camera, centre = replace(CAMERA, distortion=lens), np.array([x, y, 500])
    facing = toward(centre) if lens else np.eye(3)  # Through a lens it is a ball, whose rim faces the camera.
    ends = distorted(camera, centre + 30 * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]]) @ facing.T)
    span = np.sqrt(np.linalg.det(ends[:2] - ends[2:]))
    assert point_under(camera, distorted(camera, centre)[0], span, 60) == pytest.approx(centre, abs=3)
