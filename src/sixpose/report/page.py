"""The report: one HTML file that needs no script and no network."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import jinja2

from sixpose import files
from sixpose.data import catalog
from sixpose.report import plots, published, scores, summary, tables
from sixpose.study.records import Example, Rank, Role, Row, Study


def write_report(study: Study, path: Path) -> None:
    """Write the study as a self-contained web page, whole or not at all."""
    rows = study.rows
    objects = scores.objects(rows)
    write_page(
        path,
        "report.html",
        methods=scores.distinct(row.method for row in rows),
        objects=objects,
        datasets={role: _dataset_names(rows, role) for role in get_args(Role)},
        failures=study.failures,
        headline=summary.headline(rows),
        plots=[*plots.accuracy_against_noise(rows), *plots.accuracy_against_time(rows)],
        accuracy={role: tables.accuracy_by_object(rows, role) for role in get_args(Role)},
        noise=tables.accuracy_by_noise(rows),
        noise_by_object={name: tables.accuracy_by_noise(scores.on(rows, name)) for name in objects},
        run_time=tables.run_time(rows),
        other_metrics={role: tables.other_metrics(rows, role) for role in get_args(Role)},
        gallery=_gallery(study.examples),
        training=tables.training(rows),
        differences={method: tables.differences(changed) for method, changed in study.differences.items()},
        has_true_boxes=any(row.boxes == "truth" for row in rows),
        has_background=any(row.condition == "background" for row in rows),
        has_published=any(published.accuracy([row]) is not None for row in rows),
        has_linemod=published.has_linemod_objects(rows),
        review=catalog.REVIEW,
        review_hardware=catalog.REVIEW_HARDWARE,
    )


def write_page(path: Path, template: str, **values: object) -> None:
    """Fill a template, in which all text stays text, and write it whole or not at all."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sixpose.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    files.write_bytes(path, environment.get_template(template).render(**values).encode(errors="replace"))


def _dataset_names(rows: Sequence[Row], role: Role) -> str:
    return ", ".join(scores.distinct(row.dataset for row in rows if row.role == role))


def _gallery(examples: Sequence[Example]) -> dict[str, dict[tuple[str, str], list[Example]]]:
    """Examples by object, then by entrant's label and dataset, best first."""
    gallery: dict[str, dict[tuple[str, str], list[Example]]] = {}
    for example in examples:
        strips = gallery.setdefault(example.object, {})
        strip = strips.setdefault((scores.Entrant.of(example).label, example.dataset), [])
        strip.append(example)
        strip.sort(key=lambda one: get_args(Rank).index(one.rank))
    return gallery
