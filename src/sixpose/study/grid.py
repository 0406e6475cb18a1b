"""One task of the study: a method on its objects, under every condition."""

from pathlib import Path

from sixpose.errors import SixposeError, describe
from sixpose.methods.base import MethodSettings
from sixpose.methods.estimator import Estimator, load
from sixpose.methods.job import Job
from sixpose.methods.registry import Method
from sixpose.progress import console
from sixpose.study.cells import Cell
from sixpose.study.plan import Plan, Task
from sixpose.study.records import Boxes, Difference, Study


def run_task(plan: Plan, task: Task) -> Study:
    """Train a model and score it. A failure is named in the result, so that it stops no other task.

    Models and scores stay in the study's folder under a digest of their inputs, so what is finished is never
    repeated or overwritten.
    """
    try:
        return _run(plan, task)
    except Exception as error:
        console.print(f"{task.label} failed: {describe(error)}")
        return Study(failures=[f"{task.label}: {describe(error)}"])


def _run(plan: Plan, task: Task) -> Study:
    method = Method.named(task.method)
    job = Job(
        method, plan.recipe, method.module("settings").Settings(**task.settings), plan.data(task.subject), task.budget
    )
    objects = "scene" if job.data.in_scene else job.data.models[0].id
    path = plan.out / "models" / f"{method}-{objects}-{job.digest[:8]}.sixpose".replace(":", "-")
    estimator = _trained(job, path, task.label)
    boxes: list[Boxes] = ["truth", "detector"] if estimator.solver.rests_on_boxes else ["detector"]
    cells = [Cell(estimator, path, test, given) for given in boxes for test in plan.tests(task.subject)]
    has_paper = method.recipe("paper") != method.recipe("budget")
    differences = Study(differences={str(method): _differences(method, estimator.settings)} if has_paper else {})
    return Study.joined([differences, *(cell.outcome(plan.out / "scores") for cell in cells)])


def _trained(job: Job, path: Path, label: str) -> Estimator:
    try:
        estimator = load(path, threads=job.budget.threads)
    except SixposeError:
        console.print(f"Training {label}")
        job.train(path)
        return load(path, threads=job.budget.threads)
    console.print(f"{label} is already trained: {path}")
    job.tidy(path)
    return estimator


def _differences(method: Method, settings: MethodSettings) -> list[Difference]:
    pairs = zip(method.recipe("paper").flattened(), settings.flattened(), strict=True)
    changed = [(key, meaning, _show(paper), _show(used)) for (key, paper, meaning), (_, used, _) in pairs]
    fixed = [("(every recipe)", *departure) for departure in method.module("settings").DEPARTURES]
    return [Difference(setting=k, meaning=m, paper=a, used=b) for k, m, a, b in changed + fixed if a != b]


def _show(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_show, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3g}" if isinstance(value, float) else "none" if value is None else str(value)
