"""The errors of a true instance and an estimate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path

import numpy as np

from sixpose.data.catalog import vsd_tolerance
from sixpose.data.depth import read_depth
from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Camera, Frame, ObjectModel, Pose
from sixpose.metrics import errors


@dataclass(frozen=True, eq=False)
class PoseErrors:
    """A true instance and its estimate. Each error is computed when first read; a miss's are infinite."""

    frame: Frame = field(repr=False)
    annotation: Annotation = field(repr=False)
    model: ObjectModel = field(repr=False)
    estimate: Pose | None
    dataset: str = field(default="", repr=False)

    @property
    def scene_id(self) -> int:
        """Of the frame."""
        return self.frame.scene_id

    @property
    def image_id(self) -> int:
        """Of the frame."""
        return self.frame.image_id

    @property
    def object_id(self) -> int:
        """Of the instance."""
        return self.annotation.object_id

    @property
    def truth(self) -> Pose:
        """The true pose."""
        return self.annotation.pose

    @property
    def camera(self) -> Camera:
        """Of the frame."""
        return self.frame.camera

    @property
    def add(self) -> float:
        """ADD, mm."""
        return self._in_space[0]

    @cached_property
    def adi(self) -> float:
        """ADD-S, mm."""
        return math.inf if self.estimate is None else _number(errors.add_s(self.estimate, self.truth, self.model))

    @property
    def add_or_s(self) -> float:
        """ADD(-S), mm."""
        return self.adi if self.model.symmetric else self.add

    @property
    def mssd(self) -> float:
        """MSSD, mm."""
        return self._in_space[1]

    @property
    def mspd(self) -> float:
        """MSPD, px."""
        return self._in_image[1]

    @property
    def proj(self) -> float:
        """The projection error, px."""
        return self._in_image[0]

    @cached_property
    def re(self) -> float:
        """The rotation error, degrees."""
        return math.inf if self.estimate is None else errors.rotation_error(self.estimate, self.truth)

    @cached_property
    def te(self) -> float:
        """The translation error, mm."""
        return math.inf if self.estimate is None else errors.translation_error(self.estimate, self.truth)

    @cached_property
    def vsd(self) -> np.ndarray:
        """VSD (10,), from 0 to 1, at tolerances of 0.05 to 0.5 diameters. The frame must have a depth image."""
        if self.estimate is None:
            return np.full(len(errors.TAUS), math.inf)
        if self.frame.depth_path is None:
            raise SixposeError(f"{self.frame.path}: VSD needs a depth image, and this frame has none")
        depth = _depth(self.frame.depth_path, self.frame.depth_scale, self.frame)
        surface = import_module("sixpose.metrics.vsd")  # Slow to import, and most scoring does without it.
        return surface.vsd(self.estimate, self.truth, self.model, self.camera, depth, vsd_tolerance(self.dataset))

    @cached_property
    def _in_space(self) -> tuple[float, ...]:
        return self._distances(None)

    @cached_property
    def _in_image(self) -> tuple[float, ...]:
        return self._distances(self.camera)

    def _distances(self, camera: Camera | None) -> tuple[float, ...]:
        if self.estimate is None:
            return math.inf, math.inf
        return tuple(map(_number, errors.distances(self.estimate, self.truth, self.model, camera)))


Measure = Callable[[PoseErrors], float]


def _number(value: float) -> float:
    """A vertex at depth 0 has no projection."""
    return math.inf if math.isnan(value) else value


@lru_cache(1)
def _depth(path: Path, scale: float, frame: Frame) -> np.ndarray:
    depth = read_depth(path, scale)
    if depth.shape != (frame.camera.height, frame.camera.width):
        raise SixposeError(f"{path}: the depth image is not the size of its frame")
    return depth
