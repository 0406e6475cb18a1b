"""The report's tables. One without lines is left off the page."""

from collections.abc import Callable, Iterable, Sequence

from sixpose.data import review
from sixpose.report import published, scores, summary
from sixpose.report.cells import Cell, Column, Line, Table, accuracy_cell, number_cell
from sixpose.study.records import Difference, Role, Row, Training


def by_name(rows: Sequence[Row]) -> dict[str, Table]:
    """Each table of a study, by the name of its file."""
    return {
        "summary": summary.headline(rows),
        "accuracy": accuracy_by_object(rows, "main"),
        "occlusion": accuracy_by_object(rows, "occlusion"),
        "conditions": accuracy_by_noise(rows),
        "run-time": run_time(rows),
        "cost": cost(rows),
        "metrics-main": other_metrics(rows, "main"),
        "metrics-occlusion": other_metrics(rows, "occlusion"),
        "training": training(rows),
    }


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
    clean = scores.timed(rows)
    timed = {entrant: scores.by(clean, entrant) for entrant in scores.entrants(clean)}
    compared = any(published.network_ms(own) is not None for own in timed.values())
    beside = [Column("Published, network alone", published=True)] if compared else []
    columns = [Column("Network alone"), *beside, Column("End to end"), Column("Timed on")]

    lines = []
    for entrant, own in timed.items():
        cells = [number_cell(scores.mean_of(row.network_ms for row in own))]
        cells += [number_cell(published.network_ms(own), 2) for _ in beside]
        cells += [number_cell(scores.frame_ms(own)), _listed(row.hardware for row in own)]
        lines.append(Line(entrant.label, cells))
    return Table("Method", columns, lines)


def cost(rows: Sequence[Row]) -> Table:
    """Milliseconds a clean frame by stage, and the size of what runs."""
    clean = [row for row in scores.timed(rows) if row.training]
    lines = []
    for entrant in scores.entrants(clean):
        own = scores.by(clean, entrant)
        detector, rest = (scores.mean_of(row.stage_ms.get(name) for row in own) for name in ("detector", "rest"))
        pose = scores.mean_of(
            sum(ms for name, ms in row.stage_ms.items() if name not in ("detector", "rest")) for row in own
        )
        runs = [row.training for row in own if row.training]
        sizes = (
            scores.mean_of(row.memory_mb for row in own),
            *(scores.mean_of(getattr(run, key) for run in runs) for key in ("parameters", "samples")),
        )
        lines.append(
            Line(
                entrant.label,
                [*map(number_cell, (detector or None, pose, rest)), *(number_cell(each, 0) for each in sizes)],
            )
        )
    titles = "Detector, ms", "Pose network, ms", "Resizing and solving, ms", "Memory, MB", "Parameters", "Samples seen"
    return Table("Method", list(map(Column, titles)), lines)


def misprints() -> Table:
    """The review's, as printed and as corrected."""
    lines = [
        Line(place, [Cell(printed), Cell(corrected), Cell(why)])
        for place, printed, corrected, why in review.misprints()
    ]
    return Table("Figure", [Column("Printed", published=True), Column("Corrected"), Column("Why")], lines)


def other_metrics(rows: Sequence[Row], role: Role) -> Table:
    """The scores besides ADD(-S) on one dataset's clean frames, as means over objects."""
    metrics: dict[str, Callable[[Row], float | None]] = {
        "2D projection, %": lambda row: 100 * row.projection_recall,
        "5 cm 5°, %": lambda row: 100 * row.recall_5cm_5deg,
        "MSSD recall, %": lambda row: _percent(getattr(row, "ar_mssd", None)),
        "MSPD recall, %": lambda row: _percent(getattr(row, "ar_mspd", None)),
        "Rotation error, °": lambda row: row.median_rotation_error,
        "Translation error, mm": lambda row: row.median_translation_error,
    }
    tested = scores.under(rows, role)
    lines = []
    for entrant in scores.entrants(tested):
        own = scores.by(tested, entrant)
        seeds = len(own) / len(scores.objects(own))
        found, targets = (
            sum(counts) / seeds for counts in zip(*((row.found, row.targets) for row in own), strict=True)
        )
        cells = [Cell(f"{found:,.0f} of {targets:,.0f}")]
        cells += [number_cell(scores.mean_of(map(metric, own))) for metric in metrics.values()]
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
    runs: dict[str, list[Training]] = {}
    for row in rows:
        if row.training:
            runs.setdefault(scores.Entrant(row.method, "detector", row.protocol).label, []).append(row.training)
    lines = [Line(title, [fact(own) for own in runs.values()]) for title, fact in facts.items()]
    return Table("Method", list(map(Column, runs)), lines)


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


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _listed(values: Iterable[str]) -> Cell:
    return Cell("; ".join(scores.distinct(values)))


def _range(values: Sequence[float], decimals: int = 0) -> Cell:
    return Cell("–".join(scores.distinct(f"{end:,.{decimals}f}" for end in (min(values), max(values)))))
