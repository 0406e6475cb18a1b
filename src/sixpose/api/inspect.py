"""`sixpose inspect`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sixpose.api import parts
from sixpose.data.bop_writer import model_info
from sixpose.data.dataset import Dataset
from sixpose.data.fit import misfits
from sixpose.data.images import read_image, write_image
from sixpose.data.layouts import open_dataset
from sixpose.data.meshes import FORMATS
from sixpose.draw.overlay import TRUTH, draw_outline, write_label
from sixpose.draw.sheets import fitted, views_sheet
from sixpose.draw.sheets import sheet as in_rows
from sixpose.errors import SixposeError
from sixpose.files import PathLike, refuse_overwriting
from sixpose.geometry import ObjectModel
from sixpose.runtime.model_file import read_model

SHEET_FRAMES = 16


def inspect(
    path: PathLike,
    *,
    units: str | None = None,
    up: str | None = None,
    color: str | None = None,
    symmetries: str | None = None,
    sheet: PathLike | None = None,
) -> dict[str, Any]:
    """Describe a mesh file, a dataset's folder or a model file, in JSON's types and in mm.

    A mesh is read as `train` reads it. `units` is mm, cm, m or in. `up` is an axis such as +z. `color` is a CSS
    colour, R,G,B, or `any` to ignore the file's. `symmetries` is `auto`, `none`, or a JSON file with BOP's
    `symmetries_discrete` and `symmetries_continuous`, such as this function's result. `sheet` is an image to write,
    of each object from eight sides, or of a dataset's labels on some of its frames. A dataset's `problems` are the
    ways in which its meshes, poses and camera do not fit together.
    """
    path = Path(path)
    picture: Callable[[], np.ndarray] | None = None
    if path.suffix.lower() in FORMATS and not path.is_dir():
        models = parts.read_parts(path, units, up, color, symmetries)
        facts = {"kind": "mesh"} | _object(models[0])
    elif units or up or color or symmetries:
        raise SixposeError(
            f"{path}: units, up, color and symmetries go with a mesh, whose name ends in {', '.join(FORMATS)}"
        )
    elif path.is_dir():
        dataset = open_dataset(path)
        models = [dataset.model(i) for i in dataset.object_ids]
        frames = {split: len(dataset.frames(split)) for split in dataset.splits}
        if dataset.lent:
            frames["test"] -= len(dataset.lent)
        facts = {"kind": "dataset", "name": dataset.name, "layout": dataset.layout, "frames": frames}
        facts["training_split"] = dataset.training_split if "train" in frames else None
        facts |= {"problems": misfits(dataset), "objects": list(map(_object, models))}
        picture = partial(_labels_sheet, dataset)
    else:
        content = read_model(path)
        models = list(content.models)
        facts = {"kind": "model"} | content.manifest.model_dump(mode="json") | {"objects": list(map(_object, models))}
    if sheet is not None:
        refuse_overwriting(Path(sheet), path)
        write_image(Path(sheet), picture() if picture else views_sheet(models))
    return facts


def _labels_sheet(dataset: Dataset) -> np.ndarray:
    frames, pictures = [frame for split in dataset.splits for frame in dataset.frames(split)], []
    for frame in frames[:: 1 + (len(frames) - 1) // SHEET_FRAMES]:
        pictures.append(fitted(read_image(frame.path), 480))
        camera = frame.camera.resized(*pictures[-1].shape[1::-1])
        for each in frame.annotations:
            draw_outline(pictures[-1], dataset.model(each.object_id), each.pose, camera, TRUTH, 1)
        write_label(pictures[-1], f"scene {frame.scene_id}, image {frame.image_id}", (4, 16))
    if not pictures:
        raise SixposeError(f"{dataset.root}: it has no frames to draw")
    return in_rows(pictures, 4)


def _object(model: ObjectModel) -> dict[str, Any]:
    none: dict[str, Any] = {"symmetries_discrete": [], "symmetries_continuous": []}
    counts = {"vertices": len(model.vertices), "triangles": len(model.faces)}
    return {"id": model.id, **none, **model_info(model), **counts, "summary": parts.describe_part(model)}
