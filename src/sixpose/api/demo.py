"""`sixpose demo`."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from sixpose.api.compare import Comparison, compare
from sixpose.errors import needs_extra
from sixpose.files import PathLike, claimed, remove_drafts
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
    with needs_extra("study"):  # Before the time that drawing takes.
        import_module("sixpose.study.grid")
    with claimed(Path(out) / "toy"):
        console.print(f"Drawing the demo's datasets in {Path(out)}")
        dataset, occlusion = write_toy_datasets(Path(out))
        for folder in [*dataset.glob("**/"), *occlusion.glob("**/")]:
            remove_drafts(folder)
        return compare(dataset=dataset, occlusion=occlusion, out=out, **asdict(budget))
