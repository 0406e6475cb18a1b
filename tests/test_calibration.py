import json

import cv2
import numpy as np
import pytest
from bop_samples import refused

from sixpose.geometry import Camera, calibration

DISTORTION = (-0.25, 0.125, 1e-05, 0.0, 0.5)
CAMERA = Camera(572.5, 573.5, 325.25, 242.0, 640, 480, DISTORTION)
BOP = {"fx": 572.5, "fy": 573.5, "cx": 325.25, "cy": 242, "width": 640, "height": 480, "depth_scale": 1}
MATRIX = "572.5 0 325.25\n0 573.5 242\n0 0 1\n"
ROS = """\
image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [572.5, 0, 325.25, 0, 573.5, 242, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.125, 1e-05, 0, 0.5]
projection_matrix:
  rows: 3
  cols: 4
  data: [500, 0, 320, 0, 0, 500, 240, 0, 0, 0, 1, 0]
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "camera"


def read(path, text):
    path.write_bytes(text.encode())
    return Camera.read(path)


@pytest.mark.parametrize("suffix", [".yaml", ".xml", ".json"])
@pytest.mark.parametrize("shape", [(5,), (1, 5), (5, 1)])
def test_files_that_opencv_writes(path, suffix, shape):
    storage = cv2.FileStorage(str(path.with_suffix(suffix)), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Mon 1 Jan 12:00:00")
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.writeComment("flags: +fix_aspectRatio")
    storage.write("fisheye_model", 0)
    storage.write("cameraMatrix", CAMERA.K)
    storage.write("distCoeffs", np.reshape(DISTORTION, shape))
    storage.release()
    assert Camera.read(path.with_suffix(suffix)) == CAMERA


@pytest.mark.parametrize(
    "text",
    [
        ROS,
        "\ufeff" + ROS.replace("\n", "\r\n"),
        ROS.replace("\n", "\r"),
        "%YAML:1.0\n" + ROS.replace("matrix:", "matrix: !!opencv-matrix"),
        f"height: 480\nwidth: 640\nD: {list(DISTORTION)}\nK: {CAMERA.K.ravel().tolist()}\n---\n" * 2,
        json.dumps(BOP | dict(zip(["k1", "k2", "p1", "p2", "k3"], DISTORTION, strict=True))),
        json.dumps({"mtx": CAMERA.K.tolist(), "dist": [DISTORTION], "Width": 640, "Height": "480"}),
    ],
)
def test_files_with_distortion(path, text):
    assert read(path, text) == CAMERA


def test_files_without_distortion(path):
    expected = Camera.from_matrix(CAMERA.K, 640, 480)
    assert read(path, json.dumps(BOP)) == read(path, "// left camera\n" + json.dumps(BOP)) == expected
    assert read(path, ROS.replace("-0.25, 0.125, 1e-05, 0, 0.5", "0, 0, 0, 0, 0")) == expected


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        MATRIX.replace(" ", ","),
        MATRIX.replace(" ", ";").replace(".", ","),
        f"# date: today\n# units: px\n{MATRIX}",
        f"Camera 2\n\nIntrinsics:\n{MATRIX}",
        "K = [572.5 0 325.25; 0 573.5 242; 0 0 1];",
        f"K = np.{CAMERA.K!r}",
        str(CAMERA.K),
        json.dumps(CAMERA.K.tolist()),
    ],
)
def test_text_matrices(path, text):
    assert read(path, text) == Camera.from_matrix(CAMERA.K)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no camera matrix"),
        (MATRIX[:-3], "no camera matrix"),
        (str(CAMERA.K.T), "transposed"),
        (MATRIX.replace("572.5 0", "572.5 1.5"), "skew of 1.5"),
        (MATRIX.replace("0 0 1", "0 0 2"), "must have the form"),
        (MATRIX.replace("572.5", "-572.5"), "positive"),
        (MATRIX.replace("242", "nan"), "not finite"),
        (MATRIX.replace("242", "cy"), "not 'cy'"),
        (ROS.replace("plumb_bob", "fov"), "fov lens model"),
        (ROS + "fisheye_model: 1", "a fisheye has 4"),
        (json.dumps(BOP | {"D": [0.1, 0, 0.1, 0]}), "may be a fisheye's"),
        (json.dumps(BOP | {"D": [0.1, 0, 0]}), "3 distortion coefficients"),
        (json.dumps(BOP | {"fy": None}), "fy is missing"),
        (json.dumps(BOP | {"height": None}), "width and height"),
        (json.dumps(BOP | {"fx": {"a": 1}}), "fx must hold numbers"),
        (json.dumps(BOP)[:-5], "not valid JSON"),
        (ROS[:130], "line 7: not valid YAML"),
        ("<opencv_storage>", "not valid XML"),
        ("a: 1\nb: 2", "no camera_matrix"),
    ],
)
def test_refusals(path, capfd, text, cause):
    with refused(path, cause):
        read(path, text)
    assert capfd.readouterr().err == ""


def test_missing_and_oversized_files(path, monkeypatch):
    with refused(path, "no such file"):
        Camera.read(path)
    monkeypatch.setattr(calibration, "MAX_BYTES", 10)
    with refused(path, "limit"):
        read(path, MATRIX)
