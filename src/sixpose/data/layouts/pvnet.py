"""singleshotpose's LINEMOD, which has corners and no poses, and PVNet's, which adds poses. Both are in metres."""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from sixpose.data.catalog import LINEMOD_K
from sixpose.data.dataset import Dataset
from sixpose.data.layouts import listed
from sixpose.errors import SixposeError
from sixpose.files import read_text
from sixpose.geometry import Annotation, Camera, Frame, ObjectModel, Pose
from sixpose.geometry.pnp import solve_pnp

SIGNS = (-1, -1, 1)


def recognise(root: Path) -> Dataset | None:
    """One object's folder, or a folder of them."""
    folders = listed.object_folders(root, lambda folder: (folder / "JPEGImages").is_dir())
    objects, scenes = {}, []
    for folder, object_id, name in listed.identified(folders):
        objects[object_id] = name, listed.mesh_reader(mesh_in(folder), object_id, name, 1000, SIGNS)
        scenes.append(listed.Scene(object_id, folder, partial(_frames, folder, object_id, objects[object_id][1])))
    layout = "PVNet's LINEMOD" if any((folder / "pose").is_dir() for folder in folders) else "singleshotpose"
    return listed.ListedDataset(root, layout, objects, scenes) if folders else None


def mesh_in(folder: Path) -> Path:
    """The mesh that is named as its folder is, or else the only one."""
    named, meshes = folder / f"{folder.resolve().name}.ply", list(folder.glob("*.ply"))
    return meshes[0] if len(meshes) == 1 else named


def _frames(folder: Path, object_id: int, mesh: Callable[[], ObjectModel]) -> list[Frame]:
    images, masks = listed.numbered(folder / "JPEGImages"), listed.numbered(folder / "mask")
    poses, labels = listed.numbered(folder / "pose", ".npy"), listed.numbered(folder / "labels", ".txt")
    camera, frames = listed.sized(_intrinsics(folder), images), []
    if not poses:
        ends = zip(mesh().vertices.min(axis=0), mesh().vertices.max(axis=0), strict=True)
        points = np.array([(0, 0, 0), *product(*ends)])
    for number in images.keys() & (poses or labels).keys():
        pose = listed.read_metre_pose(poses[number]) if poses else _solved(labels[number], points, camera)
        frames.append(
            Frame(object_id, number, images[number], camera, (Annotation(object_id, pose, mask=masks.get(number)),))
        )
    return frames


def _solved(label: Path, points: np.ndarray, camera: Camera) -> Pose:
    """From the pixels of the model's origin and of its box's corners."""
    pixels = listed.read_numbers(label, 19)[1:].reshape(9, 2) * (camera.width, camera.height)
    # Some labelling tools put the box's middle first, so the corners decide.
    pose = solve_pnp(points[1:], pixels[1:], camera)
    if (
        pose is None
        or np.abs(camera.project(pose.apply(points[1:])) - pixels[1:]).max() > 0.1 * np.ptp(pixels, axis=0).max()
    ):
        raise SixposeError(f"{label}: its corners are not those of the mesh's box, as this camera would see them")
    return pose


def _intrinsics(folder: Path) -> np.ndarray:
    """From singleshotpose's `.data` file, in the folder or in the project's `cfg`; or else LineMOD's."""
    name = folder.resolve().name
    for path in [*folder.glob("*.data"), *folder.resolve().parent.parent.glob(f"cfg/{name}.data")]:
        values = dict(re.findall(r"(?m)^\s*(fx|fy|u0|v0)\s*=\s*(\d{1,9}(?:\.\d*)?)\s*$", read_text(path)))
        if len(values) == 4:
            if not (float(values["fx"]) and float(values["fy"])):
                raise SixposeError(f"{path}: fx and fy must be positive")
            return np.array([[values["fx"], 0, values["u0"]], [0, values["fy"], values["v0"]], [0, 0, 1]], np.float64)
    return LINEMOD_K
