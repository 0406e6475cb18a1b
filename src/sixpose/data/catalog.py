"""The LineMOD objects, the figures that the review published for them, and BOP's rules for single datasets.

All of it stands in `catalog.json`. An accuracy there is a list in the order of `conditions`, which ends
where the review has no more figures.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sixpose.files import read_json

Benchmark = Literal["linemod", "occlusion"]

_TABLE = read_json(Path(__file__).with_name("catalog.json"))

REVIEW: str = _TABLE["review"]
"""The citation of the review."""
REVIEW_HARDWARE: str = _TABLE["hardware"]
"""What the review's times were measured on."""
AVERAGE = "average"
"""In place of an object's name: the review's average over all objects."""

_ACCURACY = {entry["name"]: entry["accuracy"] for entry in _TABLE["objects"]} | {AVERAGE: _TABLE["average"]}


@dataclass(frozen=True)
class KnownObject:
    """One of LineMOD's objects, as BOP publishes it."""

    id: int
    name: str
    diameter: float
    """mm."""
    symmetric: bool
    """Whether ADD(-S) means ADD-S for it."""


OBJECTS = [KnownObject(*(entry[key] for key in ("id", "name", "diameter", "symmetric"))) for entry in _TABLE["objects"]]
TRAINS_ON_TEST_FRAMES: list[str] = _TABLE["trains_on_test_frames"]
"""The BOP datasets whose only photographs are their test split's."""
LINEMOD_K = np.reshape(_TABLE["camera"], (3, 3)).astype(np.float64)


def recognise(object_id: int, diameter: float, rounding: float = 0.01) -> KnownObject | None:
    """The LineMOD object with that id and diameter (mm). Other datasets use the same ids."""
    return next(
        (o for o in OBJECTS if o.id == object_id and math.isclose(o.diameter, diameter, abs_tol=rounding)), None
    )


def named(name: str) -> KnownObject | None:
    """The LineMOD object that a folder of that name holds."""
    return next((each for each in OBJECTS if each.name == _TABLE["other_names"].get(name.lower(), name.lower())), None)


def symmetries(known: KnownObject) -> np.ndarray:
    """BOP's discrete symmetries (S, 4, 4) of an object, in BOP's model frame, mm."""
    entry = next(entry for entry in _TABLE["objects"] if entry["id"] == known.id)
    return np.reshape(entry.get("symmetries", []), (-1, 4, 4))


def vsd_tolerance(dataset: str) -> float:
    """How far behind the measured depth a surface is still visible in a BOP dataset of that name, mm."""
    return _TABLE["vsd_tolerance"].get(dataset.lower(), _TABLE["vsd_tolerance"]["usual"])


def most_detections(dataset: str) -> int:
    """The estimates of one image that count in 6D detection on a BOP dataset of that name."""
    return _TABLE["most_detections"].get(dataset.lower(), _TABLE["most_detections"]["usual"])


def published_accuracy(method: str, object_name: str, dataset: Benchmark, condition: str) -> float | None:
    """The review's ADD(-S) recall in percent, as printed, or None if it has none.

    `method` is `pvnet`, `efficientpose` (φ0), `efficientpose:3` or `aae`. `condition` is `clean`, or
    `salt-pepper:` with 0.004, 0.01 or 0.05.
    """
    figures = _ACCURACY.get(object_name, {}).get(dataset, {}).get(method, [])
    return dict(zip(_TABLE["conditions"], figures, strict=False)).get(condition)


def published_note(method: str, object_name: str, dataset: Benchmark, condition: str) -> str | None:
    """What is wrong with the figure that `published_accuracy` gives, if it looks misprinted."""
    wanted = {"method": method, "object": object_name, "dataset": dataset, "condition": condition}
    notes = (note for note in _TABLE["misprints"] if wanted.items() <= note.items())
    return next(("A misprint; the right figure is {corrected}. {why}".format(**note) for note in notes), None)


def misprints() -> list[list[str]]:
    """Of each in the review: where it is, what is printed, what is right, and why."""
    keys = "method", "object", "dataset", "condition"
    return [
        [
            ", ".join(note[key] for key in keys),
            f"{published_accuracy(*map(note.get, keys)):.2f}",
            note["corrected"],
            note["why"],
        ]
        for note in _TABLE["misprints"]
    ] + _TABLE["other_misprints"]


def published_network_ms(method: str) -> float | None:
    """The review's time for one forward pass, ms, on `REVIEW_HARDWARE`."""
    return _TABLE["network_ms"].get(method)
