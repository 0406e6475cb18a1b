"""DenseFusion's and EfficientPose's `Linemod_preprocessed`: BOP's frames, ids and mm, in YAML."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sixpose.data import catalog
from sixpose.data.bop_files import MAX_BYTES, SceneCamera, Truth, checked
from sixpose.data.dataset import Dataset
from sixpose.data.layouts import listed
from sixpose.errors import SixposeError, about_file, describe
from sixpose.files import read_text
from sixpose.geometry import Annotation, Frame
from sixpose.limits import check_bytes
from sixpose.yaml_text import parse_yaml


def recognise(root: Path) -> Dataset | None:
    """The whole folder, in which each scene labels its own object. Or one scene by itself, to test on the others."""
    alone = (root / "gt.yml").is_file() and root.resolve().name.isdecimal()
    folders = [root.resolve()] if alone else [p.parent for p in root.glob("data/*/gt.yml") if p.parent.name.isdecimal()]
    if not folders:
        return None
    own = {int(folder.name) for folder in folders}
    others = (
        {each.obj_id for row in _read(root / "gt.yml", dict[int, list[Truth]]).values() for each in row} - own
        if alone
        else set()
    )
    objects = {}
    for object_id in others or own:
        name = next((each.name for each in catalog.OBJECTS if each.id == object_id), str(object_id))
        mesh = folders[0].parent.parent / "models" / f"obj_{object_id:02d}.ply"
        objects[object_id] = name, listed.mesh_reader(mesh, object_id, name, 1, (1, 1, 1))
    scenes = [listed.Scene(int(f.name), f, partial(_frames, f, others or {int(f.name)})) for f in folders]
    return listed.ListedDataset(root, "Linemod_preprocessed", objects, scenes, 0 if others else listed.LINEMOD_SHARE)


def _frames(folder: Path, object_ids: set[int]) -> list[Frame]:
    images, depths, masks = (listed.numbered(folder / name) for name in ("rgb", "depth", "mask"))
    cameras, frames = _read(folder / "info.yml", dict[int, SceneCamera]), []
    size = listed.sized(np.eye(3), images)
    for number, truths in _read(folder / "gt.yml", dict[int, list[Truth]]).items():
        if number not in cameras:
            raise SixposeError(f"{folder / 'info.yml'}: no camera for frame {number}, which gt.yml lists")
        annotations = tuple(
            Annotation(
                each.obj_id,
                listed.checked_pose(folder / "gt.yml", np.array(each.cam_R_m2c), np.array(each.cam_t_m2c)),
                mask=masks.get(number) if each.obj_id == int(folder.name) else None,
            )
            for each in truths
            if each.obj_id in object_ids
        )
        if number in images:
            with about_file(f"{folder / 'info.yml'}: frame {number}"):
                camera = size.from_matrix(np.array(cameras[number].cam_K), size.width, size.height)
            frames.append(Frame(int(folder.name), number, images[number], camera, annotations, depths.get(number)))
    return frames


def _read(path: Path, shape: Any) -> Any:
    check_bytes(path, MAX_BYTES, "a YAML file")
    try:
        return checked(path, parse_yaml(read_text(path)), shape)
    except ValueError as error:
        raise SixposeError(f"{path}: {describe(error)}") from error
