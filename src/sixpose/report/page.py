"""The report: one HTML file that needs no script and no network."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

import jinja2

from sixpose import files
from sixpose.data import review
from sixpose.report import formats, plots, published, scores, tables
from sixpose.study.conditions import KINDS
from sixpose.study.records import Example, Rank, Role, Row, Study


def write_report(study: Study, path: Path) -> None:
    """Write the study as a self-contained web page, and beside it each table and plot as files of its own."""
    rows = study.rows
    objects, named_tables, named_plots = scores.objects(rows), tables.by_name(rows), plots.by_name(rows)
    differences = {method: tables.differences(changed) for method, changed in study.differences.items()}
    has_published = any(published.accuracy([row]) is not None for row in rows)
    write_page(
        path,
        "report.html",
        methods=scores.distinct(row.method for row in rows),
        objects=objects,
        datasets={role: _dataset_names(rows, role) for role in get_args(Role)},
        protocols={row.protocol for row in rows},
        seeds=len({row.training.seed for row in rows if row.training}),
        failures=study.failures,
        tables=named_tables,
        plots=list(named_plots.values()),
        noise_by_object={name: tables.accuracy_by_noise(scores.on(rows, name)) for name in objects},
        amounts={kind: KINDS[kind].meaning for kind in named_plots if kind in KINDS},
        misprints=tables.misprints(),
        gallery=_gallery(study.examples),
        differences=differences,
        has_true_boxes=any(row.boxes == "truth" for row in rows),
        has_background=any(row.condition == "background" for row in rows),
        has_published=has_published,
        has_linemod=published.has_linemod_objects(rows),
        review=review.REVIEW,
        review_hardware=review.REVIEW_HARDWARE,
    )
    named_tables |= {f"differences-{re.sub(r'[^a-z0-9]', '-', name)[:40]}": each for name, each in differences.items()}
    named_tables |= {"misprints": tables.misprints()} if has_published else {}
    contents = {f"plots/{name}.svg": plot.file for name, plot in named_plots.items() if name in (*KINDS, "time")}
    for suffix, write in formats.FORMATS.items():
        contents |= {f"tables/{name}{suffix}": write(table) for name, table in named_tables.items() if table.lines}
    _replace_files(path.parent, contents)


def _replace_files(folder: Path, contents: Mapping[str, str]) -> None:
    """Write texts by their paths, and remove those of the last report, which would pass for this one's."""
    record = folder / "tables" / ".written"
    stale = set(files.read_text(record).split()) - contents.keys() if record.exists() else set()
    for path in [*folder.glob("tables/*"), *folder.glob("plots/*")]:
        if path.relative_to(folder).as_posix() in stale:
            with files.writing(path):
                path.unlink()
    for name, text in contents.items():
        files.write_bytes(folder / name, text.encode(errors="replace"))
    files.write_bytes(record, "\n".join(contents).encode())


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
        strip += [example] * all(each.rank != example.rank for each in strip)  # The first seed's.
        strip.sort(key=lambda one: get_args(Rank).index(one.rank))
    return gallery
