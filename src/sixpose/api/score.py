"""Scoring a results file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sixpose.data.bop import Dataset, Target
from sixpose.data.results import Result, read_results
from sixpose.errors import SixposeError
from sixpose.files import PathLike, refuse_overwriting, write_bytes
from sixpose.metrics.scores import PoseErrors, Scores, score_results

_ERROR_COLUMNS = ("add", "adi", "mssd", "mspd", "proj", "re", "te")
_MM_PER_UNIT = {"metres": 1000, "centimetres": 10}


def score(
    results: PathLike, dataset: PathLike, *, targets: PathLike | None = None, errors: PathLike | None = None
) -> Scores:
    """Score the poses in a BOP results file against the test split of a dataset in BOP's layout.

    `targets` is a BOP 2019 targets file. It defaults to the dataset's own, or else to every test annotation.
    `errors` is a CSV file to write, with the errors of each target that has an estimate (mm, px, degrees).
    """
    path = Path(results)
    data = Dataset(Path(dataset))
    estimates = read_results(path)
    wanted = data.targets(None if targets is None else Path(targets))
    if errors is not None:
        refuse_overwriting(Path(errors), results, targets)
    _check_overlap(path, estimates, wanted, data.name)
    scores = score_results(data, estimates, wanted)
    _check_units(path, scores.errors)
    if errors is not None:
        _write_errors(Path(errors), scores.errors)
    return scores


def _check_overlap(path: Path, results: Sequence[Result], targets: Sequence[Target], dataset: str) -> None:
    if not results:
        raise SixposeError(f"{path}: no poses in this file")
    if not set(map(_subject, results)) & set(map(_subject, targets)):
        example = "scene {}, image {}, object {}".format
        raise SixposeError(
            f"{path}: no row is about a target of {dataset}: the first row has "
            f"{example(*_subject(results[0]))}, and the first target {example(*_subject(targets[0]))}"
        )


def _subject(item: Result | Target | PoseErrors) -> tuple[int, int, int]:
    return item.scene_id, item.image_id, item.object_id


def _check_units(path: Path, errors: Sequence[PoseErrors]) -> None:
    """Refuse translations that are short of the true ones by a unit's factor."""
    distances = [np.linalg.norm([pair.estimate.t, pair.truth.t], axis=1) for pair in errors if pair.estimate]
    estimated, true = np.median(distances, axis=0)
    for unit, factor in _MM_PER_UNIT.items():
        if true / 1.5 < estimated * factor < true * 1.5:
            raise SixposeError(
                f"{path}: the translations look like {unit} (median distance {estimated:.3g}, truly "
                f"{true:.0f} mm); multiply t by {factor} to get millimetres"
            )


def _write_errors(path: Path, errors: Sequence[PoseErrors]) -> None:
    rows = [["scene_id", "im_id", "obj_id", *_ERROR_COLUMNS]]
    for pair in errors:
        if pair.estimate is not None:
            rows.append([*map(str, _subject(pair)), *(f"{getattr(pair, name):.6f}" for name in _ERROR_COLUMNS)])
    write_bytes(path, "".join(",".join(row) + "\n" for row in rows).encode())
