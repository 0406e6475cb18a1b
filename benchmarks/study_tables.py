"""Fill the tables of docs/results.md from the rows in docs/results/. Each stands between two comments.

python benchmarks/study_tables.py
"""

import re
from dataclasses import replace
from pathlib import Path

from sixpose.files import read_json, read_text, write_bytes
from sixpose.report import scores, tables
from sixpose.report.cells import Cell, Column, Line, Table, accuracy_cell
from sixpose.report.formats import to_markdown
from sixpose.study.records import Role, Row

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "results.md"
Test = tuple[Role, str]
CLEAN: dict[str, Test] = {"Clean": ("main", "clean")}
OCCLUSION: dict[str, Test] = {"Occlusion": ("occlusion", "clean")}
BACKGROUND: dict[str, Test] = {"Background replaced": ("main", "background")}
NOISE: dict[str, Test] = {
    scores.condition_label(name): ("main", name) for name in ("salt-pepper:0.01", "salt-pepper:0.05", "gaussian:20")
}
QUESTIONS = {
    "noise": (
        CLEAN | NOISE,
        {
            "efficientpose": "EfficientPose, with noise",
            "efficientpose-no-noise": "EfficientPose, without",
            "pvnet-noise": "PVNet, with noise",
            "pvnet": "PVNet, without",
        },
    ),
    "board": (
        CLEAN | BACKGROUND | OCCLUSION,
        {
            "efficientpose": "Photographs, renders and cut-outs",
            "efficientpose-photos": "Photographs alone, with 6D augmentation",
            "efficientpose-photos-unmoved": "Photographs alone, without",
        },
    ),
    "uncertainty": (CLEAN | OCCLUSION, {"pvnet": "With covariances", "pvnet-plain-pnp": "Plain PnP"}),
}


def rows_of(run: str) -> list[Row]:
    return [Row.model_validate(row) for row in read_json(DOCS / f"results/{run}.json")]


def accuracy(rows: list[Row]) -> Cell:
    [entrant] = scores.entrants(rows)
    return accuracy_cell(rows, entrant)


def question(tests: dict[str, Test], runs: dict[str, str]) -> Table:
    """A line for each of the runs that has been done."""
    lines = [
        Line(title, [accuracy(scores.under(rows_of(run), *test)) for test in tests.values()])
        for run, title in runs.items()
        if (DOCS / f"results/{run}.json").exists()
    ]
    return Table("Cat, ADD", list(map(Column, tests)), lines)


def in_scene() -> Table:
    rows, protocols = scores.under(rows_of("in-scene"), "occlusion"), ("held-out", "in-scene")
    lines = [
        Line(
            scores.Entrant(method, "detector", "held-out").label,
            [accuracy([row for row in rows if (row.method, row.protocol) == (method, each)]) for each in protocols],
        )
        for method in scores.distinct(row.method for row in rows)
    ]
    return Table("Cat on Occlusion, ADD", [Column("Trained on LineMOD"), Column("Trained in the scene")], lines)


def turned(table: Table) -> Table:
    """Its columns as lines."""
    titles = [f"{each.group}, published" if each.published else each.group or each.title for each in table.columns]
    lines = [Line(title, [line.cells[i] for line in table.lines]) for i, title in enumerate(titles)]
    return Table("Method", [Column(line.title) for line in table.lines], lines)


def ours(table: Table) -> Table:
    """Without the published columns."""
    kept = [i for i, column in enumerate(table.columns) if not column.published]
    lines = [replace(line, cells=[line.cells[i] for i in kept]) for line in table.lines]
    return Table(table.corner, [table.columns[i] for i in kept], lines)


def table_named(name: str) -> Table:
    if name in QUESTIONS:
        return question(*QUESTIONS[name])
    if name == "in-scene":
        return in_scene()
    table = tables.by_name(rows_of("study"))[name]
    return turned(table) if name in ("accuracy", "occlusion") else ours(table)


def filled(page: str) -> str:
    return re.sub(
        r"<!-- table: ([\w-]+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- table: {found[1]} -->\n\n{to_markdown(table_named(found[1]))}\n<!-- end -->",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    write_bytes(PAGE, filled(read_text(PAGE)).encode())
