"""Camera calibration files. Every format becomes a mapping of fields, which one function then reads."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from sixpose.errors import SixposeError, describe
from sixpose.files import read_text
from sixpose.limits import LARGEST, check_bytes, check_pixels

MAX_BYTES = 20_000_000
"""The largest calibration file that is read. OpenCV's may list every detected corner."""

# Field names are compared in lower case, without underscores or spaces.
_MATRIX_FIELDS = ("cameramatrix", "k", "camk", "mtx", "intrinsicmatrix")
_PROJECTION_FIELDS = ("projectionmatrix", "p", "projection")
_SIZE_FIELDS = ("imagesize", "resolution", "cameraresolution")
_MODEL_FIELDS = ("distortionmodel", "cameramodel", "model")
_DISTORTION_FIELD = re.compile(r"d|coeffs|dist(ortion)?(coef\w*|param\w*)?")
_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_OPENCV_MODELS = ("", "none", "pinhole", "opencv", "plumbbob", "rationalpolynomial", "radtan", "brownconrady")
_FISHEYE = re.compile("fisheye|equidistant|kannala")
_FISHEYE_REACH, _LARGEST_TANGENTIAL = 1.1, 0.02
"""No fisheye's corners are this few focal lengths from the middle, and no ordinary lens has a larger p1 or p2."""
_FORMATS = "BOP's camera.json, an OpenCV or ROS calibration file, or a 3×3 matrix as text"


def read_calibration(path: Path, rectified: bool = False) -> tuple[np.ndarray, int, int, tuple[float, ...], bool]:
    """K (3, 3), width and height (0 if the file has none), distortion coefficients, and whether those are a fisheye's.

    The file is BOP's `camera.json`, OpenCV's FileStorage (YAML, XML or JSON), ROS's calibration file or a dump of
    its `camera_info`, or nine numbers as text. Its content tells which, not its name.
    """
    check_bytes(path, MAX_BYTES, "a calibration file")
    try:
        fields = {_plain(key): value for key, value in _parse("\n".join(read_text(path).splitlines())).items()}
        K = _matrix(_rectified(fields) if rectified else fields)
        lens = ((), False) if rectified else _lens(fields, K)
        K, width, height = _region(fields, K)
    except (ValueError, RecursionError) as error:
        raise SixposeError(f"{path}: {describe(error)}") from error
    check_pixels(path, width, height)
    return K, width, height, *lens


def _parse(text: str) -> dict[str, Any]:
    if text.lstrip().startswith(("{", "//")):
        return _parse_json(text)
    if text.lstrip().startswith("<"):
        return _parse_xml(text.lstrip())
    if re.search(r"^\[image\]", text, re.MULTILINE):  # ROS's ost.txt: each name stands above its numbers.
        return dict(re.findall(r"^([a-z ]+)\n([-+.\deE\s]+)$", text, re.MULTILINE))
    if len(re.findall(r"^[^#\n]*:", text, re.MULTILINE)) > 1:
        return _parse_yaml(text)
    return {"K": _parse_matrix_text(text)}


def _parse_json(text: str) -> dict[str, Any]:
    try:
        return json.loads(re.sub(r"(?m)(^|[ \t])//[^\"\n]*$", "", text))  # OpenCV writes comments.
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from error


def _parse_xml(text: str) -> dict[str, Any]:
    from xml.etree import ElementTree

    try:
        nodes = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(f"not valid XML: {error}") from error
    contents = {node.tag.rpartition("}")[2]: node.findtext("{*}data", node.text) for node in nodes}
    return {tag: (content or "").strip('" \t\r\n') for tag, content in contents.items()}


def _parse_yaml(text: str) -> dict[str, Any]:
    from sixpose.yaml_text import parse_yaml  # Slow to import.

    # OpenCV's "%YAML:1.0" is not YAML. Of the many documents that `rostopic echo` writes, the first is read.
    fields = parse_yaml(re.sub(r"^%YAML.*", "", text, flags=re.MULTILINE))
    return fields if isinstance(fields, dict) else {}


def _parse_matrix_text(text: str) -> list[str]:
    text = re.sub(r"[#%].*", "", text).replace("−", "-")
    # A title or a name may come first, as in "K = np.array([[...".
    text = re.sub(r"\A(\s*[A-Za-z][^\n=:\[]*[\n=:\[])+", "", text)
    text = re.sub(r"[][();|\"']", " ", text)
    # A comma parts two numbers, or is a decimal comma: only one of these gives nine.
    for words in (text.replace(",", " ").split(), text.replace(",", ".").split()):
        if len(words) == 9:
            return words
    raise ValueError(f"no camera matrix of 9 numbers; the file must be {_FORMATS}")


def _matrix(fields: dict[str, Any]) -> np.ndarray:
    name = next((name for name in _MATRIX_FIELDS if name in fields), None)
    if name:
        values = _numbers("the camera matrix", fields[name])
    elif fields.keys() & {"fx", "fy", "cx", "cy"}:
        fx, fy, cx, cy = (_number(fields, name) for name in ("fx", "fy", "cx", "cy"))
        values = [fx, _number(fields, "skew", 0), cx, 0, fy, cy, 0, 0, 1]
    else:
        raise ValueError(f"no camera_matrix, K, or fx, fy, cx and cy; the file must be {_FORMATS}")
    if len(values) != 9:
        raise ValueError(f"the camera matrix has {len(values)} numbers instead of 9")
    K = np.array(values, np.float64).reshape(3, 3)
    if not K.any():
        raise ValueError("the camera matrix is all 0: the camera has not been calibrated")
    if K[2, :2].any() and not K[:2, 2].any():
        raise ValueError("the camera matrix is transposed: cx and cy belong in the last column")
    if not np.allclose([K[1, 0], *K[2]], [0, 0, 0, 1], atol=1e-6):
        raise ValueError("the camera matrix must have the form [fx 0 cx; 0 fy cy; 0 0 1]")
    if abs(K[0, 1]) > 0.01:  # Less moves no pixel by a visible amount.
        raise ValueError(f"the camera has a skew of {K[0, 1]:g}, which is not supported; calibrate without it")
    if min(K[0, 0], K[1, 1]) <= 1 / LARGEST:
        raise ValueError("the focal lengths must be positive")
    return K


def _rectified(fields: dict[str, Any]) -> dict[str, Any]:
    name = next((name for name in _PROJECTION_FIELDS if name in fields), "")
    values = _numbers("the projection matrix", fields.get(name))
    if len(values) != 12:
        raise ValueError("no projection matrix P of 12 numbers, which describes rectified images")
    return {"k": np.reshape(values, (3, 4))[:, :3].tolist()}


def _region(fields: dict[str, Any], K: np.ndarray) -> tuple[np.ndarray, int, int]:
    """K, width and height of the part of the sensor that a ROS camera sends."""
    roi = fields.get("roi")
    roi = {_plain(key): value for key, value in roi.items()} if isinstance(roi, dict) else {}
    if not any(_size(roi)):
        return K, *_size(fields)
    return K - np.outer([_number(roi, "xoffset", 0), _number(roi, "yoffset", 0), 0], [0, 0, 1]), *_size(roi)


def _size(fields: dict[str, Any]) -> tuple[int, int]:
    width, height = (_number(fields, f"image{side}", _number(fields, side, 0)) for side in ("width", "height"))
    pair = next((_numbers(name, fields[name]) for name in _SIZE_FIELDS if name in fields), [])
    width, height = pair if len(pair) == 2 and not width else (width, height)
    if (width or height) and not all(side >= 1 and side % 1 == 0 for side in (width, height)):
        raise ValueError(f"width and height must both be positive whole numbers, not {width:g} and {height:g}")
    return int(width), int(height)


def _lens(fields: dict[str, Any], K: np.ndarray) -> tuple[tuple[float, ...], bool]:
    stated = {name: _plain(fields[name]) for name in _MODEL_FIELDS if isinstance(fields.get(name), str)}
    flags = [str(fields[name]).lower() for name in ("fisheye", "fisheyemodel") if name in fields]
    # The other fields may hold a product's name, so there only a fisheye counts.
    fisheye = any(map(_FISHEYE.search, stated.values())) or bool({"1", "true"} & set(flags))
    if not fisheye and stated.get("distortionmodel", "") not in _OPENCV_MODELS:
        raise ValueError(
            f"the {fields['distortionmodel']} lens model is not supported; "
            "undistort the images and give their camera matrix"
        )
    if name := next(filter(_DISTORTION_FIELD.fullmatch, fields), None):
        values = _numbers("the distortion", fields[name])
    elif unread := [name for name in fields if re.search("radial|tangential", name)]:
        raise ValueError(f"{unread[0]} is not read; give distortion_coefficients in OpenCV's order: k1, k2, p1, p2, k3")
    else:
        values = [_number(fields, name, 0) for name in (("k1", "k2", "k3", "k4") if fisheye else _COEFFICIENTS)]
        values = values if any(values[5:]) else values[:5]
    if fisheye:
        return tuple(values if any(values[4:]) else [*values, 0, 0, 0, 0][:4]), True
    if len(values) == 4 and any(values) and not (stated.get("distortionmodel") or flags):
        reach = np.hypot(K[0, 2] / K[0, 0], K[1, 2] / K[1, 1])
        if reach > _FISHEYE_REACH or np.abs(values[2:]).max() > _LARGEST_TANGENTIAL:
            raise ValueError(
                "4 distortion coefficients may be a fisheye's; add distortion_model: equidistant if they are, "
                "or distortion_model: plumb_bob if they are k1, k2, p1 and p2"
            )
    return tuple(values) if any(values) else (), False


def _number(fields: dict[str, Any], name: str, default: float | None = None) -> float:
    values = _numbers(name, fields.get(name))
    if len(values) == 1:
        return values[0]
    if values or default is None:
        raise ValueError(f"{name} must be one number" if values else f"{name} is missing")
    return default


def _numbers(name: str, value: Any) -> list[float]:
    """The numbers in a field: one, a list, a list of rows, a text, or a matrix with its `data`."""
    if isinstance(value, dict):
        value = {_plain(key): content for key, content in value.items()}.get("data", value)
    if value is None:
        return []
    rows = value.split() if isinstance(value, str) else value if isinstance(value, list) else [value]
    numbers = []
    for item in (item for row in rows for item in (row if isinstance(row, list) else [row])):
        try:
            numbers.append(float(item))
        except (ValueError, TypeError, OverflowError):
            shown = repr(item[:30]) if isinstance(item, str) else "something else"
            raise ValueError(f"{name} must hold numbers, not {shown}") from None
    if not (np.abs(numbers) < LARGEST).all():
        raise ValueError(f"{name} has a number that is not finite, or is too large")
    return numbers


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
