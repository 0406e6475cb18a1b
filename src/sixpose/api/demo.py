"""`sixpose demo`."""

from dataclasses import asdict
from pathlib import Path

from sixpose.api.compare import Comparison, compare
from sixpose.files import PathLike
from sixpose.progress import console
from sixpose.study.toy_dataset import write_toy_datasets
from sixpose.training.budget import Budget

DEMO_MINUTES = 1.5


def demo(
    *,
    out: PathLike = "demo",
    minutes: float | None = None,
    steps: int | None = None,
    threads: int | None = None,
) -> Comparison:
    """Run the study on generated pictures of the built-in object, by default with 90 seconds for each method."""
    budget = Budget(DEMO_MINUTES if minutes is None and steps is None else minutes, steps, threads=threads)
    console.print(f"Drawing the demo's datasets in {Path(out)}")
    dataset, occlusion = write_toy_datasets(Path(out))
    return compare(dataset=dataset, occlusion=occlusion, out=out, **asdict(budget))
