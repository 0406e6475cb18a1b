"""The page that shows why one or two results files score as they do."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from sixpose.data.images import read_image
from sixpose.draw.overlay import close_up
from sixpose.imaging.sensor import to_jpeg
from sixpose.metrics import scores as metrics
from sixpose.metrics.errors import twin_errors
from sixpose.metrics.labels import FORMS
from sixpose.metrics.scores import Difference, PoseErrors, Scores
from sixpose.report.cells import Cell, Column, Line, Table, number_cell
from sixpose.report.page import write_page
from sixpose.report.plots import Plot, curves

TITLES = {key: FORMS[key][0] for key in ("add_recall", "add_auc", "ar", "ar_vsd", "ar_mssd", "ar_mspd", "ap")}
VISIBLE = np.array([0, 0.3, 0.5, 0.7, 0.9, 1.0])
WORST = 9
Named = Mapping[str, Scores]


def write_score_report(path: Path, dataset: str, named: Named, differences: Mapping[str, Difference]) -> None:
    """Write a self-contained web page, whole or not at all. `differences` are the first results' less the second's."""
    parts = {name: _parts(scores.errors) for name, scores in named.items()}
    write_page(
        path,
        "score.html",
        dataset=dataset,
        names=list(named),
        targets=next(iter(named.values())).targets,
        headline=_headline(named, differences),
        differences=differences,
        by_object={name: _by_object(scores) for name, scores in named.items()},
        recall_plots=[
            _recall_curve(named, "ADD(-S)", "diameters", metrics.relative_add, 0.5),
            _recall_curve(named, "MSSD", "diameters", metrics.relative_mssd, 0.5),
            _recall_curve(named, "MSPD", "px at a width of 640", metrics.scaled_mspd, 50),
            *_by_visibility(named),
        ],
        parts=_parts_table(parts),
        part_plots=[
            _shares(title, label, {name: np.abs(each[:, i]) for name, each in parts.items()}, most, "Found poses, %")
            for i, (title, label, most) in enumerate(
                [("Depth", "Error, mm", 100), ("Sideways", "Error, mm", 100), ("Rotation", "Error, degrees", 45)]
            )
        ],
        worst={name: _worst(scores.errors) for name, scores in named.items()},
    )


def _percent(share: float | None) -> Cell:
    return number_cell(None if share is None else 100 * share)


def _headline(named: Named, differences: Mapping[str, Difference]) -> Table:
    lines = []
    for key, title in TITLES.items():
        cells = [_percent(getattr(scores, key)) for scores in named.values()]
        if change := differences.get(key):
            interval = "{:+.1f} to {:+.1f}".format(*(100 * end for end in change.interval))
            verdict = "beyond chance" if change.beyond_chance else "within chance"
            cells.append(Cell(f"{100 * change.difference:+.1f}", (interval, verdict)))
        lines.append(Line(title, cells + [Cell()] * (bool(differences) and not change)))
    rest = [Cell()] * bool(differences)
    lines.append(Line("Targets with a pose", [number_cell(each.found, 0) for each in named.values()] + rest))
    lines.append(Line("Seconds an image", [number_cell(each.seconds_per_image, 3) for each in named.values()] + rest))
    return Table("", [*map(Column, named), *[Column("First less second")] * bool(differences)], lines)


def _by_object(scores: Scores) -> Table:
    names = {pair.object_id: pair.model.name for pair in scores.errors}
    keys = [key for key in TITLES if getattr(scores, key) is not None]
    lines = [
        Line(names[i], [number_cell(own["targets"], 0), *(_percent(own[key]) for key in keys)])
        for i, own in scores.per_object.items()
    ]
    return Table("Object", [Column("Targets"), *(Column(TITLES[key]) for key in keys)], lines)


def _recall_curve(named: Named, title: str, unit: str, measure: Callable[[PoseErrors], float], most: float) -> Plot:
    errors = {name: np.array([measure(pair) for pair in scores.errors]) for name, scores in named.items()}
    return _shares(f"Recall against {title}", f"Threshold, {unit}", errors, most, "Targets, %")


def _shares(title: str, x_label: str, errors: Mapping[str, np.ndarray], most: float, y_label: str) -> Plot:
    """The share of the errors that are below each threshold."""
    x = np.linspace(0, most, 101)
    lines = {name: (x, 100 * np.searchsorted(np.sort(each), x) / max(len(each), 1)) for name, each in errors.items()}
    return curves(title, x_label, y_label, lines)


def _by_visibility(named: Named) -> list[Plot]:
    shares = np.array([pair.annotation.visible_fraction for pair in next(iter(named.values())).errors], np.float64)
    if np.isnan(shares).any():
        return []
    bins = np.digitize(shares, VISIBLE[1:-1])
    groups = [bins == each for each in np.unique(bins)]
    x = np.array([shares[group].mean() for group in groups])
    lines = {
        name: (x, np.array([100 * scores.credits["add_recall"][group].mean() for group in groups]))
        for name, scores in named.items()
    }
    return [curves("Recall against visible fraction", "Visible fraction", "ADD(-S) recall, %", lines, marked=True)]


def _parts(errors: Sequence[PoseErrors]) -> np.ndarray:
    """(found, 3): the centre's error along the line of sight, signed, and across it, in mm; the angle in degrees."""
    rows = []
    for pair in errors:
        if pair.estimate is not None:
            _, shift, degrees = twin_errors(pair.estimate, pair.truth, pair.model)
            centre = pair.truth.apply(pair.model.centre)
            ray = centre / max(np.linalg.norm(centre), 1e-9)
            rows.append((shift @ ray, np.linalg.norm(np.cross(shift, ray)), degrees))
    return np.array(rows).reshape(-1, 3)


def _parts_table(parts: Mapping[str, np.ndarray]) -> Table:
    titles = "Depth, mm", "Sideways, mm", "Rotation, degrees", "Too far by, mm"
    medians = [
        np.median(np.c_[np.abs(each), each[:, 0]], axis=0) if len(each) else [None] * 4 for each in parts.values()
    ]
    lines = [Line(title, [number_cell(each[i]) for each in medians]) for i, title in enumerate(titles)]
    return Table("Median", list(map(Column, parts)), lines)


def _worst(errors: Sequence[PoseErrors]) -> list[tuple[PoseErrors, bytes]]:
    """The worst poses whose images are there, taking the objects in turn."""
    found = sorted(
        (pair for pair in errors if pair.estimate and pair.estimate.t[2] > 0),
        key=lambda pair: -metrics.relative_add(pair),
    )
    ranks: dict[int, int] = {}
    turns = []
    for pair in found:
        ranks[pair.object_id] = ranks.get(pair.object_id, 0) + 1
        turns += [(ranks[pair.object_id], pair)] if ranks[pair.object_id] <= WORST and pair.frame.path.is_file() else []
    return [
        (pair, to_jpeg(close_up(read_image(pair.frame.path), pair.model, pair.truth, pair.estimate, pair.camera)))
        for _, pair in sorted(turns, key=lambda turn: turn[0])[:WORST]
        if pair.estimate is not None
    ]
