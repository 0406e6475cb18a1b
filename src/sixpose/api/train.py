"""`sixpose train`."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sixpose.api import parts
from sixpose.api.arguments import Names, choose_objects
from sixpose.api.staging import Distance, drawing_camera, list_backgrounds, read_distance
from sixpose.data.layouts import open_dataset
from sixpose.errors import SixposeError, check_choice, needs_extra
from sixpose.files import PathLike, refuse_overwriting
from sixpose.geometry import Camera
from sixpose.geometry.simplify import simplified
from sixpose.methods.base import Recipe
from sixpose.methods.registry import Method
from sixpose.progress import console
from sixpose.render.views import Views
from sixpose.runtime.manifest import Manifest
from sixpose.training.budget import Budget, Precision
from sixpose.training.data import TrainingData


def train(
    *,
    out: PathLike,
    mesh: parts.Meshes | None = None,
    camera: Camera | PathLike | None = None,
    rectified: bool = False,
    units: parts.PerMesh = None,
    up: parts.PerMesh = None,
    color: parts.PerMesh = None,
    symmetries: parts.PerMesh = None,
    distance: Distance | None = None,
    backgrounds: PathLike | None = None,
    grey: bool = False,
    dataset: PathLike | None = None,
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
    """Train one model, write it to `out`, and describe it.

    It learns either the objects in `mesh` files, for a `camera`, or some `objects` of a `dataset`: from the training
    split, or with `mesh_only` from the meshes and the camera alone. `units`, `up`, `color` and `symmetries` are as
    for `inspect`. Where there is no real frame, `distance` is the nearest and the farthest that the objects will be
    in mm, `backgrounds` is a folder of photographs without them, and `grey` trains for a camera with no colour.

    `minutes` is the wall time from this call to the file. `steps`, instead, is given to each network. `settings`
    changes the recipe by dotted key. A killed run goes on from its last checkpoint when called again with the same
    arguments.
    """
    started = time.monotonic()
    budget, chosen = Budget(minutes, steps, seed, threads, precision), Method.named(method)
    check_choice("views", views or "any", Views)
    if bool(mesh) == (dataset is not None):
        raise SixposeError("give either --mesh with --camera, or --dataset")
    rendered = bool(mesh) or mesh_only
    if mesh:
        _refuse("--dataset", objects=objects)
    else:
        _refuse("--mesh", camera=camera, rectified=rectified, units=units, up=up, color=color, symmetries=symmetries)
    if not rendered:
        _refuse("--mesh or --mesh-only", distance=distance, backgrounds=backgrounds)

    defaults = chosen.recipe(recipe).for_meshes() if rendered else chosen.recipe(recipe)
    recipe_settings = (defaults.for_grey() if grey else defaults).changed(settings or {})
    if rendered and recipe_settings.uses_real_frames:
        raise SixposeError("these settings need real frames, and training from the meshes alone has none")
    if dataset is not None:
        source = open_dataset(Path(dataset))
        data = (TrainingData.of_meshes if rendered else TrainingData.split)(
            source, choose_objects(source, objects), views
        )
    elif not mesh or camera is None:
        raise SixposeError("--mesh needs --camera: a calibration file of the camera that will see the object")
    else:
        refuse_overwriting(Path(out), *parts.mesh_paths(mesh), None if isinstance(camera, Camera) else camera)
        lens, models = drawing_camera(camera, rectified), parts.read_parts(mesh, units, up, color, symmetries)
        console.print("\n".join(map(parts.describe_part, models)))
        data = TrainingData(None, [simplified(model) for model in models], [], [], views or "any", lens)
    if rendered:
        distances, photos = read_distance(distance, data.models, data.camera), list_backgrounds(backgrounds)
        data = replace(data, distances=distances, backgrounds=photos, spans=recipe_settings.mesh_spans)
    with needs_extra("train"):
        from sixpose.methods.job import Job

        sheet = Path(out).with_name(f"{Path(out).name}.jpg") if rendered else None
        return Job(chosen, recipe, recipe_settings, data, budget).train(Path(out), started, sheet)


def _refuse(needed: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value]:
        raise SixposeError(f"--{given[0]} goes with {needed}")
