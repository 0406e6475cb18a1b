"""LineMOD as Hinterstoisser et al. published it: meshes in mm, and translations in cm."""

from functools import partial
from pathlib import Path

from sixpose.data.catalog import LINEMOD_K
from sixpose.data.dataset import Dataset
from sixpose.data.layouts import listed
from sixpose.geometry import Annotation, Frame, Pose

SIGNS = (-1, 1, -1)


def recognise(root: Path) -> Dataset | None:
    """One object's folder, or a folder of them."""
    folders = listed.object_folders(root, lambda folder: any(folder.glob("data/rot*.rot")))
    objects, scenes = {}, []
    for folder, object_id, name in listed.identified(folders):
        if (folder / "mesh.ply").exists() or not (folder / "OLDmesh.ply").exists():
            mesh = listed.mesh_reader(folder / "mesh.ply", object_id, name, 1, SIGNS)
        else:
            matrix = listed.read_numbers(folder / "transform.dat", 24, skip=1)[1::2].reshape(3, 4)
            mesh = listed.mesh_reader(
                folder / "OLDmesh.ply", object_id, name, 1, SIGNS, Pose(matrix[:, :3], 1000 * matrix[:, 3])
            )
        objects[object_id] = name, mesh
        scenes.append(listed.Scene(object_id, folder, partial(_frames, folder / "data", object_id)))
    return listed.ListedDataset(root, "original LineMOD", objects, scenes) if folders else None


def _frames(folder: Path, object_id: int) -> list[Frame]:
    images, depths, frames = listed.numbered(folder), listed.numbered(folder, ".dpt"), []
    camera = listed.sized(LINEMOD_K, images)
    for number, rotation in listed.numbered(folder, ".rot").items():
        if number in images:
            t = 10 * listed.read_numbers(folder / f"tra{number}.tra", 3, skip=1)
            truth = Annotation(object_id, listed.checked_pose(rotation, listed.read_numbers(rotation, 9, skip=1), t))
            frames.append(Frame(object_id, number, images[number], camera, (truth,), depths.get(number)))
    return frames
