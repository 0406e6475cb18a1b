"""`sixpose evaluate`."""

from pathlib import Path

from sixpose.data.layouts import open_dataset
from sixpose.data.results import write_results
from sixpose.errors import SixposeError, check_choice
from sixpose.files import PathLike, check_writable, refuse_overwriting
from sixpose.methods.estimator import Runtime, load
from sixpose.study.conditions import Condition
from sixpose.study.evaluation import Evaluation, Exam, run_exam
from sixpose.study.records import Boxes
from sixpose.training.budget import check_seed


def evaluate(
    model: PathLike,
    dataset: PathLike,
    *,
    split: str | None = None,
    targets: PathLike | None = None,
    corrupt: str = "clean",
    limit: int | None = None,
    boxes: Boxes = "detector",
    results: PathLike | None = None,
    min_score: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    runtime: Runtime = "onnx",
) -> Evaluation:
    """Score and time a model on the test frames of the objects that it knows.

    `corrupt` is a condition such as `salt-pepper:0.05` or `background`, drawn from `seed`. `limit` takes that many
    frames, evenly spaced. `boxes="truth"` gives the true boxes to a method that can start from boxes. `results` is
    a BOP results file to write. `min_score` and `runtime` are as for `predict`, and `split` and `targets` as for
    `score`. If the dataset withholds its true poses, there are results and no scores.
    """
    check_choice("boxes", boxes, Boxes)
    check_seed(seed)
    condition, source, estimator = (
        Condition.parse(corrupt),
        open_dataset(Path(dataset), split),
        load(model, runtime=runtime, threads=threads, min_score=min_score),
    )
    if boxes == "truth" and not estimator.solver.takes_boxes:
        raise SixposeError(f"{model}: {estimator.manifest.method} finds objects by itself, and takes no boxes")
    listed, seen = None if targets is None else Path(targets), estimator.manifest.data.test_frames
    exam = Exam.of(source, list(estimator.models.values()), limit, listed, seen)
    if exam is None:
        known = ", ".join(f"{m.name} (id {m.id}, {m.diameter:.0f} mm)" for m in estimator.models.values())
        raise SixposeError(f"{dataset}: no test target is an object that {model} knows: {known}")
    if not exam.targets and (results is None or boxes == "truth" or condition.needs_labels):
        raise SixposeError(
            f"{dataset}: the test split has no true poses (scene_gt.json); give --results alone, for a file to submit"
        )
    if results is not None:
        refuse_overwriting(Path(results), model, targets)
        check_writable(Path(results))
    evaluation = run_exam(estimator, exam, condition, boxes, seed)
    if results is not None:
        write_results(Path(results), evaluation.results)
    return evaluation
