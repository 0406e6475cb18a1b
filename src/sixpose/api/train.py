"""`sixpose train`."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sixpose.api.arguments import Names, check_choice, choose_objects
from sixpose.data.bop import Dataset
from sixpose.errors import SixposeError, needs_extra
from sixpose.files import PathLike
from sixpose.methods.base import Recipe
from sixpose.methods.registry import Method
from sixpose.render.views import Views
from sixpose.runtime.manifest import Manifest
from sixpose.training.budget import Budget, Precision
from sixpose.training.data import TrainingData


def train(
    *,
    dataset: PathLike,
    out: PathLike,
    objects: Names | None = None,
    mesh_only: bool = False,
    method: str = "snap",
    recipe: Recipe = "budget",
    settings: Mapping[str, Any] | None = None,
    views: Views | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    precision: Precision = "auto",
) -> Manifest:
    """Train one model of some objects on a dataset's training split, write it to `out`, and describe it.

    With `mesh_only` it uses the dataset's meshes and camera, and no frame. `minutes` is the wall time from this
    call to the file. `steps`, instead, is given to each network. `settings` changes the recipe by dotted key. A
    killed run goes on from its last checkpoint when called again with the same arguments.
    """
    started = time.monotonic()
    budget, chosen = Budget(minutes, steps, seed, threads, precision), Method.named(method)
    defaults = chosen.recipe(recipe)
    recipe_settings = (defaults.for_meshes() if mesh_only else defaults).changed(settings or {})
    if mesh_only and recipe_settings.uses_real_frames:
        raise SixposeError("these settings need real frames, and training from the meshes alone has none")
    check_choice("views", views or "any", Views)
    source = Dataset(Path(dataset))
    data = (TrainingData.of_meshes if mesh_only else TrainingData.split)(source, choose_objects(source, objects), views)
    with needs_extra("train"):
        from sixpose.methods.job import Job

        return Job(chosen, recipe, recipe_settings, data, budget).train(Path(out), started)
