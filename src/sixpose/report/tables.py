"""The report's tables. One without lines is left off the page."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from sixpose.report import published, scores
from sixpose.report.cells import Cell, Column, Line, Table, accuracy_cell, number_cell
from sixpose.study.records import Difference, Role, Row, Training


def accuracy_by_object(rows: Sequence[Row], role: Role) -> Table:
    """Accuracy on one dataset's clean frames: a line for each object, and their mean."""
    tested = scores.under(rows, role)
    lines = [(name, scores.on(tested, name)) for name in scores.objects(tested)]
    return _comparison("Object", lines, with_mean=len(lines) > 1)


def accuracy_by_noise(rows: Sequence[Row]) -> Table:
    """Accuracy, as a mean over objects: a line for clean frames and one for each corruption."""
    corruptions = scores.corruptions(rows)
    conditions = [scores.CLEAN, *corruptions] if corruptions else []
    lines = [(scores.condition_label(name), scores.under(rows, "main", name)) for name in conditions]
    return _comparison("Condition", lines, with_mean=False)


def run_time(rows: Sequence[Row]) -> Table:
    """Milliseconds a clean frame, for the networks alone and end to end."""
    clean = scores.under(rows, "main")
    timed = {entrant: scores.by(clean, entrant) for entrant in scores.entrants(clean)}
    compared = any(published.network_ms(own) is not None for own in timed.values())
    beside = [Column("Published, network alone", published=True)] if compared else []
    columns = [Column("Network alone"), *beside, Column("End to end"), Column("Timed on")]

    lines = []
    for entrant, own in timed.items():
        cells = [number_cell(fmean(row.network_ms for row in own))]
        cells += [number_cell(published.network_ms(own), 2) for _ in beside]
        cells += [number_cell(scores.frame_ms(own)), _listed(row.hardware for row in own)]
        lines.append(Line(entrant.label, cells))
    return Table("Method", columns, lines)


def other_metrics(rows: Sequence[Row], role: Role) -> Table:
    """The scores besides ADD(-S) on one dataset's clean frames, as means over objects."""
    metrics: dict[str, Callable[[Row], float | None]] = {
        "2D projection, %": lambda row: 100 * row.projection_recall,
        "5 cm 5°, %": lambda row: 100 * row.recall_5cm_5deg,
        "Rotation error, °": lambda row: row.median_rotation_error,
        "Translation error, mm": lambda row: row.median_translation_error,
    }
    tested = scores.under(rows, role)
    lines = []
    for entrant in scores.entrants(tested):
        own = scores.by(tested, entrant)
        cells = [Cell(f"{sum(row.found for row in own):,} of {sum(row.targets for row in own):,}")]
        for metric in metrics.values():
            values = [value for value in map(metric, own) if value is not None]
            cells.append(number_cell(fmean(values) if values else None))
        lines.append(Line(entrant.label, cells))
    return Table("Method", [Column(title) for title in ("Found", *metrics)], lines)


def training(rows: Sequence[Row]) -> Table:
    """How each method was trained, with a range where its objects differ."""
    facts: dict[str, Callable[[list[Training]], Cell]] = {
        "Recipe": lambda runs: _listed(run.recipe for run in runs),
        "Minutes": lambda runs: _range([run.minutes for run in runs], 1),
        "Steps": lambda runs: _range([run.steps for run in runs]),
        "Samples seen": lambda runs: _range([run.samples for run in runs]),
        "Real frames": lambda runs: _range([run.real_frames for run in runs]),
        "Training frames": lambda runs: _listed(run.split or "–" for run in runs),
        "Saw impulse noise": lambda runs: _listed("yes" if run.impulse_noise else "no" for run in runs),
        "Saw Gaussian noise": lambda runs: _listed("yes" if run.gaussian_noise else "no" for run in runs),
        "Parameters": lambda runs: _range([run.parameters for run in runs]),
        "Precision": lambda runs: _listed(run.precision for run in runs),
        "Hardware": lambda runs: _listed(run.hardware for run in runs),
        "Seed": lambda runs: _listed(str(run.seed) for run in runs),
    }
    methods = scores.distinct(row.method for row in rows)
    runs = [[row.training for row in rows if row.method == method] for method in methods]
    lines = [Line(title, [fact(own) for own in runs]) for title, fact in facts.items()]
    return Table("Method", [Column(method) for method in methods], lines)


def differences(changed: Sequence[Difference]) -> Table:
    """One method's settings that differ from its paper's."""
    lines = [Line(one.setting, [Cell(one.paper), Cell(one.used), Cell(one.meaning)]) for one in changed]
    return Table("Setting", [Column("Paper"), Column("This study"), Column("Meaning")], lines)


def _comparison(corner: str, tests: list[tuple[str, list[Row]]], with_mean: bool) -> Table:
    """A column for each entrant, with the published one beside it where the review has a figure."""
    everything = [row for _, tested in tests for row in tested]
    reviewed = {scores.Entrant.of(row) for row in everything if published.accuracy([row]) is not None}
    entrants = scores.entrants(everything)

    columns = []
    for entrant in entrants:
        columns.append(Column("Ours", entrant.label) if reviewed else Column(entrant.label))
        if entrant in reviewed:
            columns.append(Column("Published", entrant.label, published=True))

    def cells(tested: list[Row]) -> list[Cell]:
        line = []
        for entrant in entrants:
            line.append(accuracy_cell(tested, entrant))
            if entrant in reviewed:
                line.append(_published_cell(scores.by(tested, entrant)))
        return line

    lines = [Line(title, cells(tested)) for title, tested in tests]
    if with_mean:
        lines.append(Line("Mean", cells(everything), is_mean=True))
    return Table(corner, columns, lines)


def _published_cell(rows: Sequence[Row]) -> Cell:
    figure = published.accuracy(rows)
    return Cell() if figure is None else Cell(f"{figure:.2f}", note=published.note(rows))


def _listed(values: Iterable[str]) -> Cell:
    return Cell("; ".join(scores.distinct(values)))


def _range(values: Sequence[float], decimals: int = 0) -> Cell:
    return Cell("–".join(scores.distinct(f"{end:,.{decimals}f}" for end in (min(values), max(values)))))
