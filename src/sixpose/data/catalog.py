"""The LineMOD objects, and BOP's rules for single datasets, from `catalog.json`."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sixpose.files import read_json

TABLE = read_json(Path(__file__).with_name("catalog.json"))


@dataclass(frozen=True)
class KnownObject:
    """One of LineMOD's objects, as BOP publishes it."""

    id: int
    name: str
    diameter: float
    """mm."""
    symmetric: bool
    """Whether ADD(-S) means ADD-S for it."""


OBJECTS = [KnownObject(*(entry[key] for key in ("id", "name", "diameter", "symmetric"))) for entry in TABLE["objects"]]
TRAINS_ON_TEST_FRAMES: list[str] = TABLE["trains_on_test_frames"]
"""The BOP datasets whose only photographs are their test split's."""
LINEMOD_K = np.reshape(TABLE["camera"], (3, 3)).astype(np.float64)


def recognise(object_id: int, diameter: float, rounding: float = 0.01) -> KnownObject | None:
    """The LineMOD object with that id and diameter (mm). Other datasets use the same ids."""
    return next(
        (o for o in OBJECTS if o.id == object_id and math.isclose(o.diameter, diameter, abs_tol=rounding)), None
    )


def named(name: str) -> KnownObject | None:
    """The LineMOD object that a folder of that name holds."""
    return next((each for each in OBJECTS if each.name == TABLE["other_names"].get(name.lower(), name.lower())), None)


def symmetries(known: KnownObject) -> np.ndarray:
    """BOP's discrete symmetries (S, 4, 4) of an object, in BOP's model frame, mm."""
    entry = next(entry for entry in TABLE["objects"] if entry["id"] == known.id)
    return np.reshape(entry.get("symmetries", []), (-1, 4, 4))


def vsd_tolerance(dataset: str) -> float:
    """How far behind the measured depth a surface is still visible in a BOP dataset of that name, mm."""
    return TABLE["vsd_tolerance"].get(dataset.lower(), TABLE["vsd_tolerance"]["usual"])


def most_detections(dataset: str) -> int:
    """The estimates of one image that count in 6D detection on a BOP dataset of that name."""
    return TABLE["most_detections"].get(dataset.lower(), TABLE["most_detections"]["usual"])
