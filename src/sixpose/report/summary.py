"""The headline table, for the report, the terminal and the README. Needs neither matplotlib nor jinja2."""

from collections.abc import Sequence

from sixpose.report import scores
from sixpose.report.cells import Column, Line, Table, accuracy_cell, number_cell
from sixpose.study.records import Row


def headline(rows: Sequence[Row]) -> Table:
    """For each method, ADD(-S) recall in percent under each condition, and milliseconds a frame."""
    clean = scores.under(rows, "main")
    tests = [("Clean", clean), ("Occlusion", scores.under(rows, "occlusion"))]
    tests += [(scores.condition_label(name), scores.under(rows, "main", name)) for name in scores.corruptions(rows)]
    tests = [(title, tested) for title, tested in tests if tested]

    lines = []
    for entrant in scores.entrants(rows):
        timed = scores.by(clean, entrant)
        cells = [accuracy_cell(tested, entrant) for _, tested in tests]
        lines.append(Line(entrant.label, [*cells, number_cell(scores.frame_ms(timed) if timed else None)]))
    return Table("Method", [*(Column(f"{title}, %") for title, _ in tests), Column("Time, ms")], lines)


def summary_table(rows: Sequence[Row]) -> list[list[str]]:
    """The headline table as text, header first: ADD(-S) recall in percent, and milliseconds a frame.

    Figures are means over objects. Conditions that the study lacks have no column.
    """
    table = headline(rows)
    header = [table.corner, *(column.title for column in table.columns)]
    return [header, *([line.title, *(cell.text for cell in line.cells)] for line in table.lines)]
