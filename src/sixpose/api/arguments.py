"""Checks that the commands' functions share."""

from collections.abc import Sequence

from sixpose.data.dataset import Dataset
from sixpose.errors import SixposeError
from sixpose.files import PathLike
from sixpose.geometry import Camera

Names = str | int | Sequence[str | int]


def split_names(what: str, names: Names) -> list[str]:
    """Names from a list, or from text with commas between them."""
    parts = str(names).split(",") if isinstance(names, str | int) else names
    found = [text for part in parts if (text := str(part).strip())]
    if not found:
        raise SixposeError(f"no {what} were named")
    return found


def choose_objects(dataset: Dataset, objects: Names | None) -> list[int]:
    """The ids of the objects named, or of all the dataset's."""
    return dataset.object_ids if objects is None else dataset.find_objects(split_names("objects", objects))


def read_camera(camera: Camera | PathLike, rectified: bool) -> Camera:
    """A camera, or the one in a calibration file."""
    if not isinstance(camera, Camera):
        return Camera.read(camera, rectified=rectified)
    if rectified:
        raise SixposeError("rectified needs a calibration file; or use Camera.read(path, rectified=True)")
    return camera
