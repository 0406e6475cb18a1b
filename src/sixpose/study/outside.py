"""Methods that ran elsewhere, and enter a study as results files."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from sixpose.data.results import Result, image_seconds, read_results
from sixpose.errors import SixposeError
from sixpose.geometry import ObjectModel
from sixpose.metrics.checks import check_overlap, check_units, subject
from sixpose.metrics.scores import score_results
from sixpose.study.cells import scored
from sixpose.study.plan import Plan, Subject, Test
from sixpose.study.records import Study

Entry = tuple[Test, ObjectModel]


def score_outside(plan: Plan, subjects: Sequence[Subject], files: Sequence[tuple[str, Path]]) -> Study:
    """Score each named file on the study's clean frames, for the objects that it has any pose of."""
    entries: dict[tuple[str, int], Entry] = {}
    for each in subjects if files else ():
        for test in (test for test in plan.tests(each) if test.condition.kind == "clean"):
            for model in plan.data(each).models:
                entries.setdefault((test.role, model.id), (test, model))
    parts, sources = [], dict[tuple[str, str, int], Path]()
    for name, path in files:
        results = read_results(path)
        for test, model in _about(path, results, list(entries.values())):
            if (name, test.role, model.id) in sources:
                raise SixposeError(f"{path}: {sources[name, test.role, model.id]} already gives {name}'s {model.name}")
            sources[name, test.role, model.id] = path
            check_units(path, score_results(test.exam.dataset, results, test.exam.of_object(model.id).targets).errors)
            parts.append(scored(test, model, results, _facts(name, results)))
    return Study.joined(parts)


def _about(path: Path, results: Sequence[Result], entries: Sequence[Entry]) -> list[Entry]:
    """The entries that a file has rows about. Datasets that share ids are told apart by the file's name."""
    targets = [[each for each in test.exam.dataset.targets() if each.object_id == model.id] for test, model in entries]
    check_overlap(path, results, [target for own in targets for target in own], "this study")
    rows = set(map(subject, results))
    touched = [
        (entry, common)
        for entry, own in zip(entries, targets, strict=True)
        if (common := rows & set(map(subject, own)))
    ]
    if sum(len(common) for _, common in touched) == len(set().union(*(common for _, common in touched))):
        return [entry for entry, _ in touched]
    names = list(dict.fromkeys(test.exam.dataset.name for (test, _), _ in touched))
    stated = [name for name in names if re.search(rf"_{re.escape(name)}-test", path.stem, re.IGNORECASE)]
    if len(stated) != 1:
        raise SixposeError(f"{path}: its ids fit both {' and '.join(names)}; name it as in method_{names[0]}-test.csv")
    return [entry for entry, _ in touched if entry[0].exam.dataset.name in stated]


def _facts(name: str, results: Sequence[Result]) -> dict[str, object]:
    times = image_seconds(results)
    return {
        "method": name,
        "boxes": "detector",
        "protocol": "outside",
        "ms_per_frame": 1000 * median(times) if times and min(times) > 0 else None,
        "network_ms": None,
        "hardware": "elsewhere, as its results file says",
        "training": None,
    }
