"""Refusing results that would score 0 for a reason that is not the method's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sixpose.data.dataset import Target, impossible_depth
from sixpose.data.results import Result
from sixpose.errors import SixposeError
from sixpose.metrics.pairs import PoseErrors

_UNITS = {"metres": (1000, 10), "centimetres": (10, 1.5)}
"""The mm in each, and the factor by which a method in that unit may be off."""


def check_overlap(path: Path, results: Sequence[Result], targets: Sequence[Target], dataset: str) -> None:
    """Refuse a file with no row about any target."""
    if not results:
        raise SixposeError(f"{path}: no poses in this file")
    if not set(map(subject, results)) & set(map(subject, targets)):
        example = "scene {}, image {}, object {}".format
        raise SixposeError(
            f"{path}: no row is about a target of {dataset}: the first row has "
            f"{example(*subject(results[0]))}, and the first target {example(*subject(targets[0]))}"
        )


def subject(item: Result | Target | PoseErrors) -> tuple[int, int, int]:
    """Its scene, image and object."""
    return item.scene_id, item.image_id, item.object_id


def check_units(path: Path, errors: Sequence[PoseErrors]) -> None:
    """Refuse translations that are short of the true ones by a unit's factor, and a dataset in mixed units."""
    first = errors[0]
    depth = np.median([pair.truth.apply(pair.model.centre)[2] for pair in errors if pair.object_id == first.object_id])
    if problem := impossible_depth(first.model, first.camera, float(depth)):
        raise SixposeError(f"{first.dataset}: {problem}")
    found = [(pair.estimate.t, pair.truth.t) for pair in errors if pair.estimate and pair.estimate.t.any()]
    estimated, true = np.median(np.linalg.norm(found, axis=2), axis=0) if found else (0, 0)
    for unit, (factor, slack) in _UNITS.items():
        if true / slack < estimated * factor < true * slack:
            raise SixposeError(
                f"{path}: the translations look like {unit} (median distance {estimated:.3g}, truly "
                f"{true:.0f} mm); multiply t by {factor} to get millimetres"
            )
