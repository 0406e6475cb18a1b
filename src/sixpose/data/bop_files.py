"""The JSON files of BOP's layout: what each must hold, under BOP's own keys."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError, model_validator

from sixpose.errors import SixposeError, describe
from sixpose.files import read_json
from sixpose.limits import LARGEST, LARGEST_ID, MAX_PIXELS, check_bytes

Content = TypeVar("Content")

MAX_BYTES = 500_000_000
"""The largest JSON or YAML file of a dataset."""

Id = Annotated[int, Field(ge=0, lt=LARGEST_ID)]
Number = Annotated[float, Field(allow_inf_nan=False, gt=-LARGEST, lt=LARGEST)]
Vector = Annotated[list[Number], Field(min_length=3, max_length=3)]
Box = Annotated[list[Number], Field(min_length=4, max_length=4)]
Matrix3 = Annotated[list[Number], Field(min_length=9, max_length=9)]
Matrix4 = Annotated[list[Number], Field(min_length=16, max_length=16)]

_NO_BOX: list[float] = [-1, -1, -1, -1]


class ContinuousSymmetry(BaseModel):
    """Every turn about an axis through the point `offset`."""

    axis: Vector
    offset: Vector


class Symmetries(BaseModel):
    """The turns that leave an object looking the same."""

    symmetries_discrete: list[Matrix4] = []
    symmetries_continuous: list[ContinuousSymmetry] = []

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """As `ObjectModel` holds them."""
        axes = [(symmetry.axis, symmetry.offset) for symmetry in self.symmetries_continuous]
        if not all(any(axis) for axis, _ in axes):
            raise SixposeError("has a symmetry axis of 0")
        return np.array(self.symmetries_discrete).reshape(-1, 4, 4), np.array(axes).reshape(-1, 2, 3)


class ModelInfo(Symmetries):
    """An object in `models_info.json`. `name`, `symmetric` and `up` are this package's additions."""

    diameter: Annotated[Number, Field(gt=1 / LARGEST)]
    name: str | None = None
    symmetric: bool | None = None
    up: Vector = [0, 0, 1]


class ImageSize(BaseModel):
    """The size in `camera.json`, px; 0 if it is not stated."""

    width: NonNegativeInt = 0
    height: NonNegativeInt = 0

    @model_validator(mode="after")
    def _within_limit(self) -> "ImageSize":
        if max(self.width, 1) * max(self.height, 1) > MAX_PIXELS:
            raise ValueError(f"width × height is larger than the limit of {MAX_PIXELS // 10**6} megapixels")
        return self


class SceneCamera(ImageSize):
    """An image in `scene_camera.json`."""

    cam_K: Matrix3
    depth_scale: Annotated[Number, Field(ge=0)] = 1


class Truth(BaseModel):
    """An instance in `scene_gt.json`."""

    obj_id: Id
    cam_R_m2c: Matrix3
    cam_t_m2c: Vector


class TruthInfo(BaseModel):
    """An instance in `scene_gt_info.json`."""

    bbox_obj: Box = _NO_BOX
    visib_fract: Number | None = None


class TargetEntry(BaseModel):
    """An entry of a targets file. BOP 2024's name only a frame."""

    scene_id: NonNegativeInt
    im_id: NonNegativeInt
    obj_id: NonNegativeInt | None = None
    inst_count: PositiveInt | None = None


def read_checked(path: Path, shape: type[Content]) -> Content:
    """The content of a JSON file, which must have the given type."""
    check_bytes(path, MAX_BYTES, "a JSON file")
    return checked(path, read_json(path), shape)


def checked(path: Path, content: object, shape: type[Content]) -> Content:
    """What was read from a file, which must have the given type."""
    try:
        return _adapter(cast(Any, shape)).validate_python(content)
    except ValidationError as error:
        raise SixposeError(f"{path}: {describe(error)}") from error


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def mesh_name(object_id: int) -> str:
    """The name of an object's file in `models/`."""
    return f"obj_{object_id:06d}.ply"


def box_from_bop(box: list[float]) -> np.ndarray | None:
    """(left, top, right, bottom) in px from BOP's (x, y, w, h), or None from its four -1s.

    BOP's box holds pixels x to x + w, rendered so that pixel i samples the coordinate i + 0.5.
    """
    x, y, width, height = box
    return None if box == _NO_BOX else np.array([x, y, x + width + 1, y + height + 1], np.float64)


def box_to_bop(box: np.ndarray | None) -> list[float]:
    """The inverse of `box_from_bop`, rounded to whole pixels."""
    if box is None:
        return _NO_BOX
    left, top, right, bottom = (round(float(edge)) for edge in box)
    return [left, top, max(right - left - 1, 0), max(bottom - top - 1, 0)]
