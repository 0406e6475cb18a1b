import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bop_samples import refused
from hypothesis import given
from hypothesis import strategies as st
from test_calibration import BOP, CAMERA, ROS

from sixpose.errors import SixposeError
from sixpose.geometry import Camera
from sixpose.geometry.lens import straightened_box, taken_pixels, taken_rays
from sixpose.imaging.look import Look, point_under
from sixpose.imaging.warps import undistort

COEFFICIENTS = (-0.2, 0.05, 0.002, -0.001, 0.01, 0.02, 0.01, 0.003, 0.001, -0.002, 0.002, 0.001, 0.01, -0.02)
FISHEYE = Camera(260, 262, 318, 243, 640, 480, (0.03, -0.01, 0.004, -0.001), fisheye=True)
LENSES = [replace(CAMERA, distortion=COEFFICIENTS[:count]) for count in (4, 5, 8, 12, 14)] + [FISHEYE]
DUMP = """\
header:
  stamp: {sec: 17, nanosec: 5}
  frame_id: camera
height: 480
width: 640
distortion_model: equidistant
d: [0.03, -0.01, 0.004, -0.001]
k: [260, 0, 318, 0, 262, 243, 0, 0, 1]
r: [1, 0, 0, 0, 1, 0, 0, 0, 1]
p: [200, 0, 320, -12, 0, 201, 240, 0, 0, 0, 1, 0]
binning_x: 0
binning_y: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""
OST = """\
# oST version 5.0 parameters

[image]

width
640

height
480

[narrow_stereo]

camera matrix
572.5 0.0 325.25
0.0 573.5 242.0
0.0 0.0 1.0

distortion
-0.25 0.125 1e-05 0.0 0.5

projection
500 0 320 0
0 500 240 0
0 0 1 0
"""


def read(path, text, **options):
    (path / "camera").write_text(text)
    return Camera.read(path / "camera", **options)


@pytest.mark.parametrize("camera", LENSES[:-1])
def test_four_to_fourteen_coefficients(tmp_path, camera):
    assert (
        read(tmp_path, json.dumps({"K": camera.K.tolist(), "D": camera.distortion, "width": 640, "height": 480}))
        == camera
    )


def test_fisheyes_as_ros_and_opencv_state_them(tmp_path):
    assert read(tmp_path, DUMP * 2) == FISHEYE
    assert read(tmp_path, DUMP.replace("distortion_model: equidistant", "fisheye_model: 1")) == FISHEYE
    assert read(tmp_path, DUMP.replace("0.03, -0.01, 0.004, -0.001", "0, 0, 0, 0, 0")).fisheye
    with refused(tmp_path / "camera", "may be a fisheye's"):
        read(tmp_path, DUMP.replace("distortion_model: equidistant", ""))


def test_rectified_takes_the_projection_matrix(tmp_path):
    assert read(tmp_path, DUMP, rectified=True) == Camera(200, 201, 320, 240, 640, 480)
    assert (
        read(tmp_path, ROS, rectified=True)
        == read(tmp_path, OST, rectified=True)
        == Camera(500, 500, 320, 240, 640, 480)
    )
    with refused(tmp_path / "camera", "no projection matrix"):
        read(tmp_path, json.dumps(BOP), rectified=True)


def test_ros_text_files_regions_and_uncalibrated_cameras(tmp_path):
    assert read(tmp_path, OST) == CAMERA
    region = DUMP.replace(
        "x_offset: 0, y_offset: 0, height: 0, width: 0", "x_offset: 40, y_offset: 8, height: 300, width: 400"
    )
    assert read(tmp_path, region) == FISHEYE.window(40, 8, 400, 300)
    with refused(tmp_path / "camera", "not been calibrated"):
        read(tmp_path, DUMP.replace("260, 0, 318, 0, 262, 243, 0, 0, 1", ", ".join("0" * 9)))


@given(camera=st.sampled_from(LENSES), x=st.floats(60, 580), y=st.floats(60, 420))
def test_rays_and_pixels_undo_each_other(camera, x, y):
    assert taken_pixels(camera, 700 * taken_rays(camera, [(x, y)]))[0] == pytest.approx([x, y], abs=1e-3)


@pytest.mark.parametrize("camera", LENSES)
def test_a_look_and_an_undistorted_image_show_a_point_where_a_pinhole_would(camera):
    point = 600 * taken_rays(camera, [(500.0, 130.0)])[0]
    rows, columns = np.ogrid[:480, :640]
    image = np.uint8(255 * np.exp(-((columns - 500) ** 2 + (rows - 130) ** 2) / 18))

    def middle(picture):
        moments = cv2.moments(picture)
        return np.array([moments["m10"], moments["m01"]]) / moments["m00"]

    assert middle(Look.at(point, 100, 65).picture(image, camera)) == pytest.approx([32, 32], abs=0.05)
    straight, pinhole = undistort(image, camera)
    assert middle(straight) == pytest.approx(pinhole.project(point), abs=0.3)
    box = straightened_box(camera, np.array([498.0, 128, 502, 132]))
    assert (box[:2] + box[2:]) / 2 == pytest.approx(pinhole.project(point), abs=0.15)


@pytest.mark.parametrize("camera", LENSES)
def test_an_apparent_size_gives_the_distance_through_any_lens(camera):
    centre = 800 * taken_rays(camera, [(480.0, 330.0)])[0]
    rim = taken_pixels(
        camera, centre + 50 * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]) @ Look.at(centre, 1, 1).turn
    )
    span = np.sqrt(np.linalg.norm(rim[::2] - rim[1::2], axis=1).prod())
    assert point_under(camera, np.array([480.0, 330]), span, 100) == pytest.approx(centre, rel=0.01)


def test_a_calibration_with_no_size_is_refused_for_an_image_of_plainly_another(tmp_path):
    camera = Camera.from_matrix(CAMERA.K)
    assert camera.for_image(np.zeros((480, 640))).width == 640
    for shape in ((240, 320), (960, 1280)):
        with pytest.raises(SixposeError, match="far from its middle"):
            camera.for_image(np.zeros(shape))
    assert (
        read(tmp_path, json.dumps({"K": CAMERA.K.tolist(), "coeffs": CAMERA.distortion, "image_size": [640, 480]}))
        == CAMERA
    )
    with refused(tmp_path / "camera", "radialdistortion is not read"):
        read(tmp_path, json.dumps(BOP | {"radial_distortion": [-0.3, 0.1]}))
