"""The review's figures that correspond to a study's rows."""

from collections.abc import Sequence
from statistics import fmean

from sixpose.data import review
from sixpose.study.records import Boxes, Row

# The review gave AAE the true boxes, and left the other methods to find the object.
_REVIEW_BOXES: dict[str, Boxes] = {"aae": "truth"}
_IN_SCENE = "efficientpose"


def accuracy(rows: Sequence[Row]) -> float | None:
    """The published mean over the same objects as `rows`, in percent; None unless each has a figure."""
    figures = [review.published_accuracy(*_key(row)) for row in rows if _as_reviewed(row)]
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known and len(known) == len(rows) else None


def note(rows: Sequence[Row]) -> str | None:
    """What is known to be misprinted among the figures behind `accuracy(rows)`."""
    notes = ((row, review.published_note(*_key(row))) for row in rows if _as_reviewed(row))
    return " ".join(dict.fromkeys(f"{row.method} on {row.object}. {text}" for row, text in notes if text)) or None


def network_ms(rows: Sequence[Row]) -> float | None:
    """The published milliseconds for one entrant's network, if the review scored it on any of `rows`."""
    reviewed = any(accuracy([row]) is not None for row in rows)
    return review.published_network_ms(rows[0].method) if reviewed else None


def has_linemod_objects(rows: Sequence[Row]) -> bool:
    """Whether any object of the study is LineMOD's."""
    return any(row.linemod for row in rows)


def _as_reviewed(row: Row) -> bool:
    in_scene = row.protocol == "in-scene" and row.role == "occlusion" and row.method.startswith(_IN_SCENE)
    trained_alike = row.protocol == "held-out" or in_scene
    return row.linemod and trained_alike and row.boxes == _REVIEW_BOXES.get(row.method, "detector")


def _key(row: Row) -> tuple[str, str, review.Benchmark, str]:
    return row.method, row.object, "occlusion" if row.role == "occlusion" else "linemod", row.condition
