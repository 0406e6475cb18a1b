"""`sixpose compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sixpose.api.arguments import Names, choose_objects, split_names
from sixpose.data.dataset import Dataset
from sixpose.data.layouts import open_dataset
from sixpose.errors import SixposeError, needs_extra
from sixpose.files import PathLike, check_writable, write_json
from sixpose.geometry import ObjectModel
from sixpose.methods.base import MethodSettings, Recipe
from sixpose.methods.registry import BUILT_IN, Method
from sixpose.study.evaluation import Exam
from sixpose.study.records import Role, Row
from sixpose.training.budget import Budget, Precision
from sixpose.training.data import TrainingData


@dataclass(frozen=True)
class Comparison:
    """A finished study."""

    rows: list[Row]
    """As in `results.json`."""
    results: Path
    report: Path


def compare(
    *,
    dataset: PathLike,
    out: PathLike,
    occlusion: PathLike | None = None,
    methods: str | Sequence[str] | None = None,
    objects: Names | None = None,
    recipe: Recipe = "budget",
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    limit: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    precision: Precision = "auto",
) -> Comparison:
    """Train each method on each object, score them alike, and write `results.json` and `report.html` in `out`.

    Each model gets the whole budget. `occlusion` is a second dataset, which is only tested on. `limit` takes
    that many frames of each test set, evenly spaced. `settings` changes recipes by `METHOD.KEY`. Run again, it
    skips the work that is finished.
    """
    budget, folder = Budget(minutes, steps, seed, threads, precision), Path(out)
    names = list(BUILT_IN) if methods is None else split_names("methods", methods)
    recipes = _recipes([Method.named(name) for name in names], recipe, settings or {})
    main, second = open_dataset(Path(dataset)), None if occlusion is None else open_dataset(Path(occlusion))
    data = [TrainingData.split(main, [object_id]) for object_id in choose_objects(main, objects)]
    exams = {each.models[0].id: _exams(each.models[0], main, second, limit) for each in data}
    if second and not any("occlusion" in by_role for by_role in exams.values()):
        raise SixposeError(f"{second.root}: no test target is one of the study's objects")
    results, report = folder / "results.json", folder / "report.html"
    check_writable(results)
    with needs_extra("study"):
        from sixpose.methods.job import Job
        from sixpose.report.page import write_report
        from sixpose.study.grid import run_study

    jobs = [Job(method, recipe, chosen, each, budget) for each in data for method, chosen in recipes.items()]
    study = run_study(jobs, exams, folder)
    if study.rows:
        write_json(results, [row.model_dump(mode="json") for row in study.rows])
        write_report(study, report)
    if study.failures:
        raise SixposeError("; ".join(study.failures) + (f"; the rest is in {report}" if study.rows else ""))
    return Comparison(study.rows, results, report)


def _recipes(methods: Sequence[Method], recipe: Recipe, settings: Mapping[str, Any]) -> dict[Method, MethodSettings]:
    changes: dict[str, dict[str, Any]] = {str(method): {} for method in methods}
    for dotted, value in settings.items():
        name, _, key = dotted.partition(".")
        if name not in changes:
            raise SixposeError(f"the setting {dotted!r} must begin with a method: {', '.join(changes)}")
        changes[name][key] = value
    return {method: method.recipe(recipe).changed(changes[str(method)]) for method in methods}


def _exams(model: ObjectModel, main: Dataset, second: Dataset | None, limit: int | None) -> dict[Role, Exam]:
    plain, hidden = Exam.of(main, [model], limit), Exam.of(second, [model], limit) if second else None
    if plain is None:
        raise SixposeError(f"{main.root}: no test target is {model.name}")
    for exam in filter(None, (plain, hidden)):
        if not exam.targets:
            raise SixposeError(f"{exam.dataset.root}: the test split has no true poses (scene_gt.json)")
    return {"main": plain, "occlusion": hidden} if hidden else {"main": plain}
