"""PVNet's folder for a user's own object, in metres."""

from functools import partial
from pathlib import Path

from sixpose.data.dataset import Dataset
from sixpose.data.layouts import listed
from sixpose.geometry import Annotation, Camera, Frame

TRAINING_SHARE = 0.8
"""PVNet itself tests on its training frames."""


def recognise(root: Path) -> Dataset | None:
    """The folder that holds `model.ply`."""
    if not ((root / "model.ply").is_file() and (root / "pose").is_dir()):
        return None
    name = root.resolve().name
    objects = {1: (name, listed.mesh_reader(root / "model.ply", 1, name, 1000, None))}
    return listed.ListedDataset(
        root, "PVNet's custom", objects, [listed.Scene(1, root, partial(_frames, root))], TRAINING_SHARE
    )


def _frames(root: Path) -> list[Frame]:
    images, masks = listed.numbered(root / "rgb"), listed.numbered(root / "mask")
    camera = listed.sized(Camera.read(root / "camera.txt").K, images)
    return [
        Frame(1, number, images[number], camera, (Annotation(1, listed.read_metre_pose(path), mask=masks.get(number)),))
        for number, path in listed.numbered(root / "pose", ".npy").items()
        if number in images
    ]
