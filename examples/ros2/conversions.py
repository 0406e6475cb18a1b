"""Between ROS 2's messages and sixpose's types. It reads and fills messages by their fields, and imports no ROS.

Both have the same camera axes (ROS's optical frame) and put pixel centres at integers.
"""

from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from sixpose import Camera, Estimate, ObjectModel, SixposeError

METRES_PER_MM = 0.001
ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    # OpenCV names a pattern by the second and third pixels of its second row.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
"""The bytes of a pixel, and the conversion to RGB."""


def image_to_rgb(image: Any) -> np.ndarray:
    """The pixels (H, W, 3) uint8 RGB of a `sensor_msgs/Image`, whose rows may be padded."""
    if image.encoding not in ENCODINGS:
        raise SixposeError(f"the encoding {image.encoding!r} is not one of {', '.join(ENCODINGS)}")
    (channels, conversion), data = ENCODINGS[image.encoding], np.frombuffer(image.data, np.uint8)
    if not 0 < image.width * channels <= image.step or not 0 < image.height * image.step == data.size:
        raise SixposeError(
            f"{data.size} bytes are not {image.width}×{image.height} px of {image.encoding} in rows of {image.step}"
        )
    rows = data.reshape(image.height, image.step)[:, : image.width * channels]
    pixels = rows.reshape(image.height, image.width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def info_to_camera(info: Any) -> Camera:
    """The camera of the raw images that a `sensor_msgs/CameraInfo` goes with, after its region and binning."""
    if not info.k[0]:
        raise SixposeError("the camera has not been calibrated: its CameraInfo has no K")
    fisheye = info.distortion_model == "equidistant"
    distortion = tuple(info.d) if fisheye or any(info.d) else ()
    if distortion and not fisheye and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise SixposeError(f"the lens model {info.distortion_model!r} is not supported")
    whole, roi = Camera.from_matrix(info.k, info.width, info.height, distortion, fisheye), info.roi
    across, down = info.binning_x or 1, info.binning_y or 1
    width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
    if not width or not height:
        raise SixposeError("the CameraInfo has no width or height")
    return whole.window(roi.x_offset, roi.y_offset, width * across, height * down).resized(width, height)


def covariance_to_ros(covariance: np.ndarray | None) -> list[float]:
    """From (6, 6) of rotation in rad and then position in mm, to 36 of position in m and then rotation in rad.

    Both turn about the camera's fixed axes. With no covariance it is all 0, which ROS takes for unknown.
    """
    if covariance is None:
        return [0.0] * 36
    order, scale = [3, 4, 5, 0, 1, 2], np.repeat([METRES_PER_MM, 1], 3)
    return (covariance[np.ix_(order, order)] * np.outer(scale, scale)).ravel().tolist()


def fill_detection(detection: Any, result: Any, estimate: Estimate, model: ObjectModel) -> None:
    """Describe an estimate in a new `vision_msgs/Detection3D`, with a new `ObjectHypothesisWithPose` as its result.

    The result's pose is that of the mesh's own frame. The box is the mesh's bounding box, about its own centre.
    """
    pose, box = estimate.pose, detection.bbox
    result.hypothesis.class_id, result.hypothesis.score = estimate.object, float(estimate.score)
    _fill_pose(result.pose.pose, pose.R, pose.t)
    result.pose.covariance = covariance_to_ros(estimate.covariance)
    _fill_pose(box.center, pose.R, pose.apply(model.centre))
    box.size.x, box.size.y, box.size.z = (METRES_PER_MM * np.ptp(model.vertices, axis=0)).tolist()
    detection.results = [result]
    detection.id = "" if estimate.track_id is None else str(estimate.track_id)


def _fill_pose(pose: Any, R: np.ndarray, mm: np.ndarray) -> None:
    place, turn = pose.position, pose.orientation
    place.x, place.y, place.z = (METRES_PER_MM * mm).tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(R).as_quat().tolist()
