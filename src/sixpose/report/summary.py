"""The headline table, for the report, the terminal and the README. Needs neither matplotlib nor jinja2."""

from collections.abc import Sequence

from sixpose.report import scores
from sixpose.report.cells import Column, Line, Table, accuracy_cell, number_cell
from sixpose.study.records import Row

MOST_CORRUPTIONS = 5
"""With more, the headline has only the last amount of each kind."""


def headline(rows: Sequence[Row]) -> Table:
    """For each method, ADD(-S) recall in percent under each condition, and milliseconds a frame."""
    tests = [("Clean", scores.under(rows, "main")), ("Occlusion", scores.under(rows, "occlusion"))]
    names = scores.corruptions(rows)
    if len(names) > MOST_CORRUPTIONS:
        names = list({scores.split_condition(name)[0]: name for name in names}.values())
    tests += [(scores.condition_label(name), scores.under(rows, "main", name)) for name in names]
    tests = [(title, tested) for title, tested in tests if tested]

    lines = []
    for entrant in scores.entrants(rows):
        timed = scores.by(scores.timed(rows), entrant)
        cells = [accuracy_cell(tested, entrant) for _, tested in tests]
        lines.append(Line(entrant.label, [*cells, number_cell(scores.frame_ms(timed))]))
    return Table("Method", [*(Column(f"{title}, %") for title, _ in tests), Column("Time, ms")], lines)


def summary_table(rows: Sequence[Row]) -> list[list[str]]:
    """The headline table as text, header first: ADD(-S) recall in percent, and milliseconds a frame.

    Figures are means over objects. Conditions that the study lacks have no column.
    """
    table = headline(rows)
    header = [table.corner, *(column.title for column in table.columns)]
    return [header, *([line.title, *(cell.text for cell in line.cells)] for line in table.lines)]
