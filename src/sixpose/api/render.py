"""`sixpose render`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sixpose.api import parts
from sixpose.api.staging import Distance, drawing_camera, list_backgrounds, read_distance
from sixpose.data.bop_writer import LabelledImage, write_dataset
from sixpose.data.folders import new_folder
from sixpose.data.images import read_image
from sixpose.errors import SixposeError, check_choice
from sixpose.files import PathLike
from sixpose.geometry import Annotation, Camera, ObjectModel
from sixpose.geometry.simplify import simplified
from sixpose.progress import console, progress_bar
from sixpose.render.frames import Studio
from sixpose.render.views import Views
from sixpose.render.workshop import Workshop
from sixpose.training.budget import check_seed

MOST_FRAMES, MOST_COPIES = 200_000, 50
OCCLUDED = 0.2


def render_dataset(
    *,
    mesh: parts.Meshes,
    camera: Camera | PathLike,
    out: PathLike,
    frames: int = 200,
    test_frames: int | None = None,
    copies: int = 1,
    views: Views = "any",
    rectified: bool = False,
    units: parts.PerMesh = None,
    up: parts.PerMesh = None,
    color: parts.PerMesh = None,
    symmetries: parts.PerMesh = None,
    distance: Distance | None = None,
    backgrounds: PathLike | None = None,
    seed: int = 0,
) -> Path:
    """Write a synthetic dataset in BOP's layout, with masks, and return its folder.

    `train/` gets `frames` and `test/` gets `test_frames`, by default a tenth as many. Each shows that many `copies`
    of every object, as far as there is room, without lens distortion. The other options are `train`'s.
    """
    check_seed(seed)
    check_choice("views", views, Views)
    counts = {"train": frames, "test": -(-frames // 10) if test_frames is None else test_frames}
    if min(counts.values()) < 0 or not 0 < sum(counts.values()) <= MOST_FRAMES:
        raise SixposeError(f"render writes from 1 to {MOST_FRAMES:,} frames, not {frames} and {counts['test']}")
    if not 1 <= copies <= MOST_COPIES:
        raise SixposeError(f"copies must be from 1 to {MOST_COPIES}, not {copies}")
    lens, models = drawing_camera(camera, rectified), parts.read_parts(mesh, units, up, color, symmetries)
    distances, photos = read_distance(distance, models, lens), list_backgrounds(backgrounds)
    console.print("\n".join(map(parts.describe_part, models)))
    drawn, splits = [simplified(model) for model in models] * copies, {}
    for index, (split, count) in enumerate(counts.items(), 1):
        stream = seed + index * 2**32  # Past the seeds that training takes, so no background is among its own.
        clutter = Workshop(stream, photos, read_image, stock=min(256, 16 + count))
        if count:
            splits[split] = _images(Studio(lens, views, clutter, distances), drawn, stream, count, split)
    with new_folder(Path(out), "render", *parts.mesh_paths(mesh), camera, backgrounds) as folder:
        write_dataset(folder, models, splits)
    return Path(out)


def _images(
    studio: Studio, models: Sequence[ObjectModel], seed: int, count: int, split: str
) -> Iterator[LabelledImage]:
    with progress_bar(f"rendering {split}") as show:
        for index in range(count):
            rng = np.random.default_rng([seed, index])
            order = [models[i] for i in rng.permutation(len(models))]
            scene = studio.frame(rng, studio.arrange(rng, order, gap=0.6), OCCLUDED)
            truths = [Annotation(each.model.id, each.pose, box=each.box) for each in scene.instances]
            yield LabelledImage(scene.image, studio.camera, truths, scene.labels)
            show((index + 1) / count, f"{index + 1} frames")
