"""The study: every method on every object under every condition."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sixpose.errors import DivergedError, SixposeError
from sixpose.methods.base import MethodSettings
from sixpose.methods.estimator import Estimator, load
from sixpose.methods.job import Job
from sixpose.methods.registry import Method
from sixpose.progress import console
from sixpose.study.cells import Cell, Outcome
from sixpose.study.conditions import Condition
from sixpose.study.evaluation import Exam
from sixpose.study.records import Boxes, Difference, Role, Study

CONDITIONS: dict[Role, list[Condition]] = {
    "main": [
        Condition(),
        *(Condition("salt-pepper", amount) for amount in (0.004, 0.01, 0.05)),
        Condition("background"),
    ],
    "occlusion": [Condition()],
}
"""The review's, and a replaced background, which takes the marker board away."""


def run_study(jobs: Sequence[Job], exams: Mapping[int, Mapping[Role, Exam]], folder: Path) -> Study:
    """Train each job's model of one object, and score it on that object's exams.

    Models and scores stay in the folder under a digest of their inputs, so what is finished is never repeated
    or overwritten. A job that diverges is named in the study, and does not stop the others.
    """
    # Reading every input now finds a damaged one in seconds, and not after hours of training.
    _ = [job.digest for job in jobs], [exam.digest for by_role in exams.values() for exam in by_role.values()]
    outcomes: list[Outcome] = []
    failures, differences = [], {}
    for job in jobs:
        [model] = job.data.models
        try:
            estimator = _trained(job, folder / "models")
        except DivergedError as error:
            failures.append(f"{job.method} on {model.name}: {error}")
            continue
        if job.method.recipe("paper") != job.method.recipe("budget"):  # A method with one recipe has no paper.
            differences[str(job.method)] = _differences(job.method, estimator.settings)
        boxes: list[Boxes] = ["truth", "detector"] if estimator.solver.rests_on_boxes else ["detector"]
        outcomes += [
            Cell(estimator, exam, role, condition, given).outcome(folder / "scores")
            for given in boxes
            for role, exam in exams[model.id].items()
            for condition in CONDITIONS[role]
        ]
    return Study(
        rows=[outcome.row for outcome in outcomes],
        examples=[example for outcome in outcomes for example in outcome.examples],
        differences=differences,
        failures=failures,
    )


def _trained(job: Job, folder: Path) -> Estimator:
    [model] = job.data.models
    path = folder / f"{job.method}-{model.id}-{job.digest[:8]}.sixpose".replace(":", "-")
    with suppress(SixposeError):
        estimator = load(path, threads=job.budget.threads)
        console.print(f"{job.method} on {model.name} is already trained: {path}")
        return estimator
    console.print(f"Training {job.method} on {model.name}")
    job.train(path)
    return load(path, threads=job.budget.threads)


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
