"""`sixpose compare`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sixpose.api.arguments import Names, choose_objects, split_names
from sixpose.errors import SixposeError, check_choice, needs_extra
from sixpose.files import CANNOT_WRITE, PathLike, check_writable, claimed, remove_drafts, write_json
from sixpose.methods.base import MethodSettings, Recipe
from sixpose.methods.registry import BUILT_IN, Method
from sixpose.runtime.network import thread_count
from sixpose.study.conditions import USUAL, choose_conditions
from sixpose.study.evaluation import has_object
from sixpose.study.plan import Plan, Subject, Task
from sixpose.study.records import Protocol, Row, Study
from sixpose.training.budget import Budget, Precision

MOST_SEEDS, MOST_WORKERS = 100, 256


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
    protocol: Protocol = "held-out",
    corrupt: str | Sequence[str] | None = None,
    results: Mapping[str, PathLike | Sequence[PathLike]] | None = None,
    recipe: Recipe = "budget",
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    limit: int | None = None,
    corrupt_limit: int | None = None,
    seed: int = 0,
    seeds: int = 1,
    threads: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
    workers: int | None = None,
) -> Comparison:
    """Train each method on each object, score them alike, and write `results.json` and `report.html` in `out`.

    Each model gets the whole budget, once for each of `seeds` from `seed` up. `occlusion` is a second dataset, which
    is only tested on, unless the protocol is `in-scene`. `corrupt` names conditions, their kinds, or `all`. `limit`
    takes that many frames of each test set, evenly spaced, and `corrupt_limit` fewer for corrupted frames. `results`
    holds the results files of methods that ran elsewhere, by name. `settings` changes recipes by `METHOD.KEY`. The
    jobs run here in turn, or on the Dask cluster at `scheduler`, or on that many local `workers`. Run again, it skips
    the work that is finished.
    """
    check_choice("protocol", protocol, Protocol)
    if scheduler is not None and workers is not None:
        raise SixposeError("give a scheduler or a number of local workers, not both")
    if scheduler is not None and not scheduler.strip():
        raise SixposeError("the scheduler's address is empty")
    for name, count, most in (("seeds", seeds, MOST_SEEDS), ("workers", workers, MOST_WORKERS)):
        if count is not None and not 1 <= count <= most:
            raise SixposeError(f"{name} must be from 1 to {most}, not {count}")
    threads = max(1, thread_count(None) // workers) if workers and threads is None else threads
    budget = Budget(minutes, steps, seed, None if threads is None else thread_count(threads), precision)
    names = list(BUILT_IN) if methods is None else split_names("methods", methods)
    recipes = _recipes([Method.named(name) for name in names], recipe, settings or {})
    plan = Plan(
        Path(dataset).absolute(),
        None if occlusion is None else Path(occlusion).absolute(),
        Path(out).absolute(),
        recipe,
        protocol,
        tuple(choose_conditions(USUAL if corrupt is None else split_names("conditions", corrupt))),
        limit,
        corrupt_limit,
    )
    subjects, table, report = _subjects(plan, objects), Path(out) / "results.json", Path(out) / "report.html"
    tasks = [
        Task(str(method), chosen.model_dump(mode="json"), subject, replace(budget, seed=each), label)
        for each in range(seed, seed + seeds)
        for subject in subjects
        for method, chosen in recipes.items()
        for label in [f"{method} on {_title(plan, subject)}" + f", seed {each}" * (seeds > 1)]
    ]
    for path in (table, Path(out) / "tables/summary.csv", Path(out) / "plots/time.svg"):
        check_writable(path)
    with needs_extra("study"), claimed(table):
        from sixpose.report.page import write_report
        from sixpose.study.outside import score_outside

        remove_drafts(report.parent, report)
        for name in ("scores", "tables", "plots"):
            remove_drafts(Path(out) / name)
        outside = score_outside(plan, subjects, _named_files(results or {}))
        study = Study.joined([*_run(plan, tasks, scheduler, workers), outside])
        if table.exists() and (unwritten := [each for each in study.failures if CANNOT_WRITE in each]):
            # What a full disk leaves of a study must not take the place of a whole one.
            raise SixposeError(f"{unwritten[0]}; {table} and the report are as they were")
        if study.rows:
            write_json(table, [row.model_dump(mode="json") for row in study.rows])
            write_report(study, report)
    if study.failures:
        raise SixposeError("; ".join(study.failures) + (f"; the rest is in {report}" if study.rows else ""))
    return Comparison(study.rows, table, report)


def _run(plan: Plan, tasks: Sequence[Task], scheduler: str | None, workers: int | None) -> list[Study]:
    from sixpose.study.grid import run_task
    from sixpose.training.device import visible_gpus

    if scheduler is None and workers is None:
        return [run_task(plan, task) for task in tasks]
    from sixpose.study.cluster import run_on_cluster

    return run_on_cluster(plan, tasks, scheduler, workers, visible_gpus() if workers else [])


def _recipes(methods: Sequence[Method], recipe: Recipe, settings: Mapping[str, Any]) -> dict[Method, MethodSettings]:
    changes: dict[str, dict[str, Any]] = {str(method): {} for method in methods}
    for dotted, value in settings.items():
        name, _, key = dotted.partition(".")
        if name not in changes:
            raise SixposeError(f"the setting {dotted!r} must begin with a method: {', '.join(changes)}")
        changes[name][key] = value
    return {method: method.recipe(recipe).changed(changes[str(method)]) for method in methods}


def _subjects(plan: Plan, objects: Names | None) -> list[Subject]:
    """A model for each object, and under `in-scene` one for them all. Every input is read, so a bad one shows now."""
    if plan.protocol == "held-out":
        subjects = [Subject((each,)) for each in choose_objects(plan.main, objects)]
    else:
        inside = choose_objects(plan.scene, objects)
        outside = [i for i in inside if plan.occlusion and has_object(plan.main, plan.scene.eval_model(i))]
        subjects = [*(Subject((each,)) for each in outside), Subject(tuple(inside), "in-scene")]
    tests = [test for subject in subjects for test in plan.tests(subject)]
    if plan.occlusion and not any(test.role == "occlusion" for test in tests):
        raise SixposeError(f"{plan.occlusion}: no test target is one of the study's objects")
    _ = [plan.data(subject).digest for subject in subjects], [test.exam.digest for test in tests]
    return subjects


def _title(plan: Plan, subject: Subject) -> str:
    names = ", ".join(model.name for model in plan.data(subject).models)
    return f"{names} in their scene" if subject.protocol == "in-scene" else names


def _named_files(results: Mapping[str, PathLike | Sequence[PathLike]]) -> list[tuple[str, Path]]:
    lists = {name: [own] if isinstance(own, str | os.PathLike) else own for name, own in results.items()}
    return [(name, Path(path)) for name, own in lists.items() for path in own]
