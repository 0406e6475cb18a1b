"""A study's rows, picked by method and condition and averaged over objects."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, TypeVar

from sixpose.study.records import Boxes, Example, Role, Row

CLEAN = "clean"

T = TypeVar("T", bound=Hashable)


class Entrant(NamedTuple):
    """A method with one source of boxes: a column of a table, a line in a plot."""

    method: str
    boxes: Boxes

    @classmethod
    def of(cls, record: Row | Example) -> "Entrant":
        """Whose record this is."""
        return cls(record.method, record.boxes)

    @property
    def label(self) -> str:
        """Its name for readers."""
        return f"{self.method} (true boxes)" if self.boxes == "truth" else self.method


@dataclass(frozen=True)
class Accuracy:
    """ADD(-S) recall and its 95% interval, in percent."""

    value: float
    low: float
    high: float


def accuracy(rows: Sequence[Row]) -> Accuracy:
    """The mean over `rows`, of which there must be at least one.

    Objects are scored independently, so the distances to their intervals' ends add in quadrature. One row
    keeps its own interval.
    """
    mean = fmean(row.add_recall for row in rows)
    below = math.hypot(*(row.add_recall - row.add_interval[0] for row in rows)) / len(rows)
    above = math.hypot(*(row.add_interval[1] - row.add_recall for row in rows)) / len(rows)
    return Accuracy(100 * mean, 100 * max(mean - below, 0.0), 100 * min(mean + above, 1.0))


def frame_ms(rows: Sequence[Row]) -> float:
    """Milliseconds from decoded image to poses: the mean of the rows' medians."""
    return fmean(row.ms_per_frame for row in rows)


def distinct(values: Iterable[T]) -> list[T]:
    """Each value once, in order of first appearance."""
    return list(dict.fromkeys(values))


def entrants(rows: Sequence[Row]) -> list[Entrant]:
    """Methods in the study's order, each with its own boxes first and true boxes second."""
    methods = distinct(row.method for row in rows)
    return sorted({Entrant.of(row) for row in rows}, key=lambda one: (methods.index(one.method), one.boxes))


def objects(rows: Sequence[Row]) -> list[str]:
    """Object names, by id."""
    return distinct(row.object for row in sorted(rows, key=lambda row: row.object_id))


def under(rows: Sequence[Row], role: Role, condition: str = CLEAN) -> list[Row]:
    """The rows of one dataset under one condition."""
    return [row for row in rows if row.role == role and row.condition == condition]


def by(rows: Sequence[Row], entrant: Entrant) -> list[Row]:
    """The rows of one entrant."""
    return [row for row in rows if Entrant.of(row) == entrant]


def on(rows: Sequence[Row], object_name: str) -> list[Row]:
    """The rows of one object."""
    return [row for row in rows if row.object == object_name]


def split_condition(condition: str) -> tuple[str, str]:
    """The kind and the amount in `kind:amount`. The amount is empty if there is none."""
    kind, _, amount = condition.partition(":")
    return kind, amount


def condition_label(condition: str) -> str:
    """A condition's name for readers."""
    return " ".join(split_condition(condition)).strip().capitalize()


def corruptions(rows: Sequence[Row]) -> list[str]:
    """The conditions other than clean, by kind and then by amount."""

    def order(condition: str) -> tuple[str, float]:
        kind, amount = split_condition(condition)
        return kind, float(amount) if re.fullmatch(r"\d*\.?\d+(e-?\d+)?", amount) else math.inf

    return sorted(distinct(row.condition for row in rows if row.condition != CLEAN), key=order)
