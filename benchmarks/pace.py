"""The steps that each network of a recipe takes in an hour here, so that a faster machine can be held to them.

    python benchmarks/pace.py data/lm cat pvnet efficientpose aae snap
    python benchmarks/pace.py data/lmo all snap --mesh-only

Each network trains for a few steps, of which the later half are timed. Run it on idle cores.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

import sixpose
from sixpose.methods.aae.training import CODEBOOK_SHARE
from sixpose.methods.registry import Method
from sixpose.training.step import Stepper
from sixpose.training.task import Sample


def seconds_a_step(method: str, steps: int, **options: object) -> dict[str, float]:
    """By network."""
    ends, step = defaultdict(list), Stepper.__call__

    def timed(self: Stepper, pieces: Sequence[Sample]) -> float:
        loss = step(self, pieces)
        ends[self._task.name].append(time.perf_counter())
        return loss

    Stepper.__call__ = timed
    with tempfile.TemporaryDirectory() as folder:
        few_views = {"subdivisions": 0} if method == "aae" else {}
        sixpose.train(method=method, steps=steps, settings=few_views, out=Path(folder, "model"), **options)
    Stepper.__call__ = step
    return {name: fmean(np.diff(own[steps // 2 :])) for name, own in ends.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("objects")
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--mesh-only", action="store_true")
    parser.add_argument("--steps", type=int, default=80)
    arguments = parser.parse_args()
    options = {"dataset": arguments.dataset, "objects": None if arguments.objects == "all" else arguments.objects}
    for method in arguments.methods:
        recipe = Method.named(method).recipe("budget")
        detector = getattr(recipe.for_meshes() if arguments.mesh_only else recipe, "detector_share", 0)
        rest = (1 - detector) * (1 - CODEBOOK_SHARE * (method == "aae"))
        paces = seconds_a_step(method, arguments.steps, mesh_only=arguments.mesh_only, **options)
        for name, seconds in paces.items():
            share = detector if name == "detector" else rest
            print(f"{method} {name}: {1000 * seconds:.0f} ms a step, {3600 * share / seconds:.0f} steps", flush=True)


if __name__ == "__main__":
    main()
