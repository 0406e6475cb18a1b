"""What a model file says about itself."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from sixpose.errors import SixposeError
from sixpose.limits import LARGEST

FORMAT_VERSION = 1


def check_format(stated: Any, newest: int) -> Any:
    """A stored record's fields, unless they are of a newer format, which may have other fields."""
    version = stated.get("format_version") if isinstance(stated, dict) else None
    if isinstance(version, int) and version > newest:
        raise SixposeError(f"has format version {version}, and this sixpose reads up to {newest}; upgrade sixpose")
    return stated


class Record(BaseModel):
    """Stored data."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ObjectRecord(Record):
    """An object that the model knows. The diameter is in mm."""

    id: int
    name: str
    diameter: float = Field(gt=1 / LARGEST, lt=LARGEST)
    symmetric: bool


class RenderRecord(Record):
    """How the model did on rendered frames that it had not seen. Photographs are harder."""

    frames: int
    found: int
    """Within one diameter."""
    correct: int
    """With an ADD under a tenth of the diameter, up to symmetry."""
    median_mm: float | None
    """Of the found centres from the true ones."""
    median_degrees: float | None


class DataRecord(Record):
    """What the model was trained on."""

    dataset: str
    real_frames: int
    """Photographs that training drew on; 0 for renders only."""
    views: str
    validation_frames: int
    validation_error: float | None
    """The median ADD(-S) over diameter on frames held out of training; None if most were missed."""
    split: str | None = None
    """How the training frames were chosen, if there were any."""
    test_frames: list[tuple[int, int, int]] = []
    """The marks of the frames that the `in-scene` protocol took from a test split. It is never scored on them."""
    renders: RenderRecord | None = None
    """Of a model that had no real frame."""
    adapted_from: str | None = None
    """The `job` of the model whose own poses were the frames' labels, if they were."""


class TrainingRecord(Record):
    """What training cost."""

    recipe: str
    minutes: float
    """Wall time from the command's start to the export's end."""
    steps: int
    samples: int
    """Training pictures seen; each tile of a mosaic counts."""
    sampling_share: float
    """The share of training time that was spent waiting for samples."""
    seed: int
    precision: str
    hardware: str
    parameters: int


class Manifest(Record):
    """The `manifest.json` of a model file."""

    format_version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    sixpose_version: str
    method: str
    """As given to `--method`."""
    settings: dict[str, Any]
    objects: list[ObjectRecord]
    data: DataRecord
    training: TrainingRecord
    backbones: dict[str, str]
    """The licence of each set of pretrained weights that training started from."""
    job: str
    """A digest of all that decided the training: data, method, settings, budget and seed."""
    graph_precision: Literal["float32", "int8"] = "float32"
    """Of the ONNX graphs. The weights beside them are always in float32."""

    @field_validator("objects")
    @classmethod
    def _each_once(cls, objects: list[ObjectRecord]) -> list[ObjectRecord]:
        if not 0 < len(objects) == len({each.id for each in objects}):
            raise ValueError("there must be one or more, each with an id of its own")
        return objects
