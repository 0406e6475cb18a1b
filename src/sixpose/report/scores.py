"""A study's rows, picked by method and condition and averaged over objects."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtrit

from sixpose.metrics.intervals import mean_interval
from sixpose.study.conditions import KINDS
from sixpose.study.records import Boxes, Example, Origin, Role, Row

CLEAN = "clean"

T = TypeVar("T", bound=Hashable)


class Entrant(NamedTuple):
    """A method with one protocol and one source of boxes: a column of a table, a line in a plot."""

    method: str
    boxes: Boxes
    protocol: Origin

    @classmethod
    def of(cls, record: Row | Example) -> "Entrant":
        """Whose record this is."""
        return cls(record.method, record.boxes, record.protocol)

    @property
    def label(self) -> str:
        """Its name for readers."""
        marks = [self.protocol] * (self.protocol != "held-out") + ["true boxes"] * (self.boxes == "truth")
        return f"{self.method} ({', '.join(marks)})" if marks else self.method


@dataclass(frozen=True)
class Accuracy:
    """ADD(-S) recall and its 95% interval, in percent."""

    value: float
    low: float
    high: float


def accuracy(rows: Sequence[Row]) -> Accuracy:
    """The mean over `rows`, of which there must be at least one.

    Objects are scored independently, so the distances to their intervals' ends add in quadrature. One row keeps
    its own interval. Seeds share their frames, so more of them never narrow it: their own spread is added.
    """
    means, below, above = zip(*(_over_seeds(on(rows, name)) for name in objects(rows)), strict=True)
    low, high = mean_interval(means, below, above)
    return Accuracy(100 * fmean(means), 100 * low, 100 * high)


def _over_seeds(rows: Sequence[Row]) -> tuple[float, float, float]:
    """One object's mean recall, and how far its interval reaches below and above."""
    recalls = [row.add_recall for row in rows]
    mean, (low, high) = fmean(recalls), np.mean([row.add_interval for row in rows], axis=0)
    spread = stdtrit(len(rows) - 1, 0.975) * stdev(recalls) / len(rows) ** 0.5 if len(rows) > 1 else 0
    return mean, math.hypot(mean - low, spread), math.hypot(high - mean, spread)


def mean_of(values: Iterable[float | None]) -> float | None:
    """Of those that are known; None if none is."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def frame_ms(rows: Sequence[Row]) -> float | None:
    """Milliseconds from decoded image to poses: the mean of the rows' medians."""
    return mean_of(row.ms_per_frame for row in rows)


def timed(rows: Sequence[Row]) -> list[Row]:
    """The rows whose times stand for a method: those of the main dataset's clean frames."""
    return [row for row in under(rows, "main") if row.ms_per_frame is not None]


def distinct(values: Iterable[T]) -> list[T]:
    """Each value once, in order of first appearance."""
    return list(dict.fromkeys(values))


def entrants(rows: Sequence[Row]) -> list[Entrant]:
    """Methods in the study's order, each with its own boxes first and true boxes second."""
    methods = distinct(row.method for row in rows)
    return sorted(
        {Entrant.of(row) for row in rows}, key=lambda one: (methods.index(one.method), one.protocol, one.boxes)
    )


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


def amount_of(condition: str, kind: str) -> float:
    """Where a condition lies along a kind's amounts, which run from mild to strong, or from dark to bright."""
    neutral, amount = KINDS[kind].neutral if kind in KINDS else 0, split_condition(condition)[1]
    if not re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", amount):
        return 0 if condition == CLEAN else math.inf
    return neutral - float(amount) if neutral else float(amount)


def corruptions(rows: Sequence[Row]) -> list[str]:
    """The conditions other than clean, by kind and then by amount."""

    def order(condition: str) -> tuple[str, float]:
        kind, _ = split_condition(condition)
        return kind, amount_of(condition, kind)

    return sorted(distinct(row.condition for row in rows if row.condition != CLEAN), key=order)
