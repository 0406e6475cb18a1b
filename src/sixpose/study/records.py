"""What a study leaves behind: the rows of results.json, and the rest of what its report shows."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from sixpose.runtime.manifest import check_format

ROW_FORMAT_VERSION = 1

Boxes = Literal["detector", "truth"]
Rank = Literal["best", "median", "worst"]
Protocol = Literal["held-out", "in-scene"]
Origin = Protocol | Literal["outside"]
"""How a model was trained, or that it came as a results file."""
Role = Literal["main", "occlusion"]


class _Record(BaseModel):
    # JPEG bytes are not UTF-8, which is pydantic's default for bytes in JSON.
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Training(_Record):
    """How a model was trained."""

    recipe: str
    """`budget` or `paper`."""
    minutes: float
    """Wall time spent."""
    steps: int
    samples: int
    """Training pictures seen."""
    seed: int
    precision: str
    hardware: str
    real_frames: int
    """Photographs in the training set; 0 means renders only."""
    split: str | None = None
    """How the training frames were chosen."""
    impulse_noise: bool
    """Whether it saw salt-and-pepper noise in training."""
    gaussian_noise: bool
    parameters: int


class Row(_Record):
    """One method on one object under one condition: a row of results.json. Further scores ride along."""

    model_config = ConfigDict(extra="allow")

    format_version: int = ROW_FORMAT_VERSION
    method: str
    object: str
    object_id: int
    linemod: bool
    """Whether it is LineMOD's object of that name, so that published figures apply."""
    dataset: str
    """The name of the dataset's folder."""
    role: Role
    condition: str
    """`clean`, or a corruption such as `salt-pepper:0.05`."""
    boxes: Boxes
    """`truth` if the method was given the true boxes."""
    protocol: Origin = "held-out"
    frames: int
    targets: int
    found: int
    add_recall: float
    """The share of targets with an ADD(-S) under 0.1 diameters, 0 to 1, like the other recalls."""
    add_interval: tuple[float, float]
    """The 95% interval of `add_recall`."""
    projection_recall: float
    recall_5cm_5deg: float
    median_rotation_error: float | None
    """Degrees."""
    median_translation_error: float | None
    """Millimetres."""
    ms_per_frame: float | None
    """The median from decoded image to poses."""
    network_ms: float | None
    """The median for the networks alone."""
    stage_ms: dict[str, float] = {}
    """The median of each network, and of the `rest`."""
    memory_mb: float | None = None
    """Of a process that has loaded the model and predicted. Only the clean row of the main dataset has it."""
    hardware: str
    """Where it was timed."""
    training: Training | None
    """None for an outside method, which may have no times either."""

    @model_validator(mode="before")
    @classmethod
    def _of_a_known_format(cls, stated: Any) -> Any:
        return check_format(stated, ROW_FORMAT_VERSION)


class Example(_Record):
    """The best, median or worst of the poses that a method found on a dataset's clean frames."""

    method: str
    object: str
    dataset: str
    boxes: Boxes
    protocol: Origin = "held-out"
    rank: Rank
    scene_id: int
    image_id: int
    error: float
    """ADD(-S) over the object's diameter."""
    jpeg: bytes
    """A 256×256 overlay: the true pose outlined in green, the estimate in magenta."""


class Difference(_Record):
    """A setting whose value in this study differs from the paper recipe's."""

    setting: str
    meaning: str
    paper: str
    used: str


class Study(_Record):
    """Everything that the report shows, or a part of it."""

    rows: list[Row] = []
    examples: list[Example] = []
    differences: dict[str, list[Difference]] = {}
    """By method."""
    failures: list[str] = []
    """One line for each job that failed."""

    @classmethod
    def joined(cls, parts: Sequence["Study"]) -> "Study":
        """All that the parts hold, in order."""
        return cls(
            rows=[row for part in parts for row in part.rows],
            examples=[example for part in parts for example in part.examples],
            differences={method: each for part in parts for method, each in part.differences.items()},
            failures=[failure for part in parts for failure in part.failures],
        )
