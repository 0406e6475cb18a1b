"""The study that the manual publishes. It goes on where it stopped, and keeps each run's rows in docs/results/.

    python benchmarks/study.py data/lm data/lmo FOLDER [RUN ...] [--methods A,B] [--objects A,B]
    python benchmarks/study_tables.py

Budgets are the steps that `pace.py` measured on two AVX2 cores, so that any machine trains the same models. A model's
rows replace its earlier ones as soon as it is scored, so the study can be done a part at a time.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import sixpose
from sixpose.files import read_json, write_json
from sixpose.methods.estimator import Estimator
from sixpose.methods.registry import Method
from sixpose.runtime.model_file import read_model
from sixpose.study.cells import Cell
from sixpose.study.conditions import Condition
from sixpose.study.plan import Plan, Subject
from sixpose.study.records import Protocol, Row

ROWS = Path(__file__).parents[1] / "docs/results"
HOUR = {
    "snap": {"fit.steps": 6400, "detector.fit.steps": 7700},
    "pvnet": {"fit.steps": 10_600},
    "efficientpose": {"fit.steps": 13_900},
    "aae": {"fit.steps": 9400, "detector.fit.steps": 9800},
}
PHOTOS_ALONE = {"samples.rendered": 0, "samples.fused": 0, "samples.real_backgrounds": 1, "samples.real": 0.9}
UNMOVED = {"samples.roll": 0, "samples.scale": (1, 1)}
NOISE = "salt-pepper:0.01,salt-pepper:0.05,gaussian:20"


class Run(NamedTuple):
    methods: str
    corrupt: str = "clean"
    changes: dict[str, Any] | None = None
    protocol: Protocol = "held-out"
    objects: str = "cat"
    minutes: int = 20
    solving: dict[str, Any] | None = None
    """Changes that training does not depend on, with which the same weights are scored."""

    def settings(self, method: str) -> dict[str, Any]:
        return {key: steps * self.minutes // 60 for key, steps in HOUR[method].items()} | (self.changes or {})


RUNS = {
    "study": Run(",".join(HOUR), "all", objects="ape,cat", minutes=60),
    "efficientpose": Run("efficientpose", f"{NOISE},background"),
    "efficientpose-no-noise": Run("efficientpose", NOISE, {"samples.colour": "randaugment-no-noise"}),
    "efficientpose-photos": Run("efficientpose", "background", PHOTOS_ALONE),
    "efficientpose-photos-unmoved": Run("efficientpose", "background", PHOTOS_ALONE | UNMOVED),
    "pvnet": Run("pvnet", NOISE),
    "pvnet-noise": Run("pvnet", NOISE, {"samples.colour": "randaugment", "samples.colour_chance": 0.4}),
    "pvnet-plain-pnp": Run("pvnet", solving={"uncertainty": False}),
    "in-scene": Run("efficientpose", protocol="in-scene"),
}


def rows_of(plan: Plan, run: Run, method: str, name: str) -> list[Row]:
    rows = sixpose.compare(
        dataset=plan.dataset,
        occlusion=plan.occlusion,
        out=plan.out,
        methods=method,
        objects=name,
        protocol=run.protocol,
        corrupt=run.corrupt,
        corrupt_limit=200,
        settings={f"{method}.{key}": value for key, value in run.settings(method).items()},
        precision="float32",
    ).rows
    return solved_anew(plan, run, rows[0]) if run.solving else rows


def solved_anew(plan: Plan, run: Run, row: Row) -> list[Row]:
    trained = Method.named(row.method).recipe("budget").changed(run.settings(row.method))
    files = {path: read_model(path) for path in plan.out.glob(f"models/{row.method}-{row.object_id}-*.sixpose")}
    path = next(path for path, each in files.items() if each.manifest.settings == trained.model_dump(mode="json"))
    settings = trained.changed(run.solving).model_dump(mode="json")
    estimator = Estimator(replace(files[path], manifest=files[path].manifest.model_copy(update={"settings": settings})))
    cells = [Cell(estimator, path, test, "detector") for test in plan.tests(Subject((row.object_id,)))]
    return [each for cell in cells for each in cell.outcome(plan.out / "scores").rows]


def keep(path: Path, rows: list[Row]) -> None:
    replaced = {(row.method, row.object) for row in rows}
    earlier = [Row.model_validate(row) for row in read_json(path)] if path.exists() else []
    rows = [*(row for row in earlier if (row.method, row.object) not in replaced), *rows]
    rows.sort(key=lambda row: (list(HOUR).index(row.method), row.object_id))
    write_json(path, [row.model_dump(mode="json") for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("dataset", "occlusion", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    parser.add_argument("--methods")
    parser.add_argument("--objects")
    given = parser.parse_args()
    plan = Plan(given.dataset, given.occlusion, given.folder, "budget", "held-out", (Condition(),), None, None)
    for title in given.runs:
        run = RUNS[title]
        methods, names = given.methods or run.methods, given.objects or run.objects
        for method, name in product(methods.split(","), names.split(",")):
            keep(ROWS / f"{title}.json", rows_of(plan, run, method, name))


if __name__ == "__main__":
    main()
