"""Tables as plain data, and how figures are written in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sixpose.report import scores
from sixpose.study.records import Row


@dataclass(frozen=True)
class Cell:
    """A figure, or a dash where there is none."""

    text: str = "–"
    details: tuple[str, ...] = ()
    """Small print, a line each."""
    note: str | None = None
    """A footnote on the figure."""
    interval: tuple[float, float] | None = None
    """Of the figure, at 95%."""


@dataclass(frozen=True)
class Column:
    """A column of a table. Neighbours with the same `group` share a heading above their own."""

    title: str
    group: str = ""
    published: bool = False


@dataclass(frozen=True)
class Line:
    """A row of a table."""

    title: str
    cells: list[Cell]
    is_mean: bool = False


@dataclass(frozen=True)
class Table:
    """A table whose first column, headed `corner`, holds the titles of its lines."""

    corner: str
    columns: list[Column]
    lines: list[Line]

    @property
    def notes(self) -> list[str]:
        """The footnotes of its cells, each once."""
        return scores.distinct(cell.note for line in self.lines for cell in line.cells if cell.note)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The shared headings and how many columns each spans; empty if there are none."""
        names = [column.group for column in self.columns if column.group]
        return [(name, names.count(name)) for name in scores.distinct(names)]


def accuracy_cell(rows: Sequence[Row], entrant: scores.Entrant) -> Cell:
    """An entrant's mean accuracy in `rows`, which says so if it lacks objects that others have."""
    own = scores.by(rows, entrant)
    if not own:
        return Cell()
    accuracy = scores.accuracy(own)
    scored, wanted = len(scores.objects(own)), len(scores.objects(rows))
    coverage = f" ({scored} of {wanted} objects)" if scored < wanted else ""
    frames, seeds = sum({row.object: row.frames for row in own}.values()), len(own) // scored
    counts = f"{frames:,} frame{'' if frames == 1 else 's'}" + f", {seeds} seeds" * (seeds > 1)
    return Cell(
        f"{accuracy.value:.1f}{coverage}",
        (f"{accuracy.low:.1f}–{accuracy.high:.1f}", counts),
        interval=(accuracy.low, accuracy.high),
    )


def number_cell(value: float | None, decimals: int = 1) -> Cell:
    """A number, or a dash for None."""
    return Cell() if value is None else Cell(f"{value:,.{decimals}f}")
