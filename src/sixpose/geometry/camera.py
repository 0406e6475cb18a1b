"""The pinhole camera."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sixpose.errors import SixposeError, about_file
from sixpose.files import PathLike
from sixpose.geometry.calibration import read_calibration


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, with pixel centres at integers.

    A width and height of 0 mean that the size is not known. `distortion` holds OpenCV's coefficients. The maths
    here ignores them: distortion is removed from a frame, or from each crop, before a pose is solved.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    width: int = 0
    height: int = 0
    distortion: tuple[float, ...] = ()
    fisheye: bool = False
    """Whether `distortion` is the four coefficients of OpenCV's fisheye model."""

    def __post_init__(self) -> None:
        if not (self.fx > 0 and self.fy > 0 and np.isfinite([self.fx, self.fy, self.cx, self.cy]).all()):
            raise SixposeError("a camera needs positive focal lengths and a finite principal point")
        if len(self.distortion) not in ((4,) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            counts = "a fisheye has 4" if self.fisheye else "OpenCV's model has 4, 5, 8, 12 or 14"
            raise SixposeError(f"{len(self.distortion)} distortion coefficients; {counts}")
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)))

    @classmethod
    def from_matrix(
        cls, K: np.ndarray, width: int = 0, height: int = 0, distortion: tuple[float, ...] = (), fisheye: bool = False
    ) -> Camera:
        """The camera of an intrinsic matrix (3, 3)."""
        fx, _, cx, _, fy, cy = (float(value) for value in np.ravel(K)[:6])
        return cls(fx, fy, cx, cy, width, height, distortion, fisheye)

    @classmethod
    def read(cls, path: PathLike, *, rectified: bool = False) -> Camera:
        """Read BOP's `camera.json`, an OpenCV or ROS calibration file, or a 3×3 text matrix.

        `rectified` takes a ROS file's projection matrix, which describes the images that ROS has undistorted.
        """
        values = read_calibration(Path(path), rectified)
        with about_file(path):
            return cls.from_matrix(*values)

    @property
    def pinhole(self) -> Camera:
        """This camera without its lens distortion."""
        return replace(self, distortion=(), fisheye=False)

    @property
    def K(self) -> np.ndarray:
        """The intrinsic matrix, (3, 3)."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """fx, fy, cx and cy in px, as the floats that compiled code takes."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    @property
    def focal(self) -> float:
        """The geometric mean of the focal lengths, px."""
        return float((self.fx * self.fy) ** 0.5)

    def project(self, points: np.ndarray) -> np.ndarray:
        """The pixels (..., 2) of camera-frame points (..., 3)."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """The points at depth 1 (..., 3) under pixels (..., 2)."""
        xy = (np.asarray(pixels, np.float64) - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.concatenate([xy, np.ones_like(xy[..., :1])], axis=-1)

    def resized(self, width: int, height: int) -> Camera:
        """The camera of this one's image after `cv2.resize` to that size."""
        x, y = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return Camera(self.fx * x, self.fy * y, cx, cy, width, height, self.distortion, self.fisheye)

    def window(self, left: float, top: float, width: int, height: int) -> Camera:
        """The camera of a crop whose first pixel is this one's (left, top)."""
        return Camera(self.fx, self.fy, self.cx - left, self.cy - top, width, height, self.distortion, self.fisheye)

    def for_image(self, image: np.ndarray) -> Camera:
        """This camera at the size of an image (H, W, ...), which must have the calibrated shape."""
        height, width = image.shape[:2]
        if not self.width and not (0.3 < self.cx / width < 0.7 and 0.3 < self.cy / height < 0.7):
            raise SixposeError(
                f"the image is {width}×{height}, and the camera's principal point ({self.cx:g}, {self.cy:g}) is far "
                "from its middle; give the calibration the width and height that it was made at"
            )
        if not self.width or (width, height) == (self.width, self.height):
            return replace(self, width=width, height=height)
        if abs(width * self.height - height * self.width) > max(self.width, self.height):
            raise SixposeError(
                f"the image is {width}×{height} but the camera is calibrated for {self.width}×{self.height}"
            )
        return self.resized(width, height)
