"""PVNet's OCCLUSION_LINEMOD. Its own models are point clouds, so the meshes are those of the LINEMOD beside it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from sixpose.data import catalog
from sixpose.data.dataset import Dataset
from sixpose.data.layouts import listed
from sixpose.data.layouts.pvnet import SIGNS, mesh_in
from sixpose.errors import SixposeError
from sixpose.files import read_text
from sixpose.geometry import Annotation, Frame, ObjectModel, Pose

SCENE = 2
FLIP, CYCLE = np.diag([1.0, -1, -1]), np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]])
"""From OpenGL's camera axes to OpenCV's, and from a mesh's axes to its point cloud's."""
Objects = dict[int, tuple[str, Callable[[], ObjectModel]]]


def recognise(root: Path) -> Dataset | None:
    """The folder that holds `RGB-D`."""
    if not (root / "RGB-D" / "rgb_noseg").is_dir():
        return None
    names = sorted(
        {path.name.lower() for kind in ("poses", "blender_poses") for path in root.glob(f"{kind}/*/") if path.is_dir()}
    )
    objects: Objects = {}
    for folder, (object_id, name) in zip(names, listed.identities(names), strict=True):
        mesh = mesh_in(root.resolve().parent / "LINEMOD" / folder)
        if not mesh.is_file():
            raise SixposeError(
                f"{root}: it has no meshes, and needs PVNet's LINEMOD folder beside it: {mesh} is missing"
            )
        objects[object_id] = name, listed.mesh_reader(mesh, object_id, name, 1000, SIGNS)
    if not objects:
        raise SixposeError(f"{root}: no poses/ or blender_poses/ folder of any object")
    scene = listed.Scene(SCENE, root, partial(_frames, root, objects))
    return listed.ListedDataset(root, "OCCLUSION_LINEMOD", objects, [scene], share=0)


def _frames(root: Path, objects: Objects) -> list[Frame]:
    images, depths = (listed.numbered(root / "RGB-D" / name) for name in ("rgb_noseg", "depth_noseg"))
    camera, annotations = listed.sized(catalog.LINEMOD_K, images), defaultdict(list)
    for object_id, (name, mesh) in objects.items():
        masks = listed.numbered(_own(root / "masks", name))
        for number, pose in _poses(root, name, mesh):
            annotations[number].append(Annotation(object_id, pose, mask=masks.get(number)))
    return [Frame(SCENE, i, path, camera, tuple(annotations[i]), depths.get(i)) for i, path in images.items()]


def _poses(root: Path, name: str, mesh: Callable[[], ObjectModel]) -> Iterator[tuple[int, Pose]]:
    ready = listed.numbered(_own(root / "blender_poses", name), ".npy")
    yield from ((number, listed.read_metre_pose(path)) for number, path in ready.items())
    raw = {i: path for i, path in listed.numbered(_own(root / "poses", name), ".txt").items() if i not in ready}
    shift = None
    for number, path in raw.items():
        stated = re.search(r"rotation:(.*?)center:((?:\s+\S+){3})", read_text(path), re.DOTALL)
        if stated:  # An object that is not annotated has a file without them.
            shift = (
                _cloud_mean(_own(root / "models", name)) @ CYCLE - mesh().vertices.mean(axis=0)
                if shift is None
                else shift
            )
            numbers = listed.numbers_in(path, stated[1] + stated[2], 12)
            R = FLIP @ numbers[:9].reshape(3, 3) @ CYCLE
            yield number, listed.checked_pose(path, R, 1000 * FLIP @ numbers[9:] + R @ shift)


def _cloud_mean(folder: Path) -> np.ndarray:
    path = min(folder.glob("*.xyz"), default=folder / "001.xyz")
    rows = [line.split()[:3] for line in read_text(path).splitlines() if line.strip()]
    return 1000 * listed.numbers_in(path, " ".join(map(" ".join, rows)), 3 * max(len(rows), 1)).reshape(-1, 3).mean(
        axis=0
    )


def _own(folder: Path, name: str) -> Path:
    """An object's folder, in any letter case."""
    return next((path for path in folder.glob("*") if path.name.lower() == name), folder / name)
