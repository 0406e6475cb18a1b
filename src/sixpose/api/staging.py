"""The options that say where objects are rendered: the camera, the distances and the backgrounds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sixpose.api.arguments import read_camera
from sixpose.data.images import list_images
from sixpose.errors import SixposeError
from sixpose.files import PathLike
from sixpose.geometry import Camera, ObjectModel

Distance = str | tuple[float, float]
MOST_BACKGROUNDS = 500
SMALLEST_SPAN = 12
"""An object that appears fewer px across than this cannot be told from anything."""


def drawing_camera(camera: Camera | PathLike, rectified: bool) -> Camera:
    """The pinhole camera to render for. One of unknown size is taken to have its principal point in the middle."""
    lens = read_camera(camera, rectified).pinhole
    if not lens.width:
        lens = replace(lens, width=round(2 * lens.cx + 1), height=round(2 * lens.cy + 1))
    if not (min(lens.width, lens.height) >= 32 and 0.05 < lens.focal / max(lens.width, lens.height) < 1000):
        place = "" if isinstance(camera, Camera) else f"{camera}: "
        raise SixposeError(
            f"{place}a focal length of {lens.focal:g} does not go with images of {lens.width}×{lens.height}; "
            "the camera's numbers must all be in pixels"
        )
    return lens


def read_distance(
    distance: Distance | None, models: Sequence[ObjectModel], camera: Camera
) -> tuple[float, float] | None:
    """The nearest and farthest depth in mm, from `MIN:MAX` or a pair."""
    if distance is None:
        return None
    try:
        near, far = map(float, distance.split(":") if isinstance(distance, str) else distance)
    except ValueError:
        near = far = 0
    if not 0 < near <= far < float("inf"):
        raise SixposeError(f"the distance must be MIN:MAX in mm, such as 400:1200, not {distance!r}")
    for model in models:
        if near < 0.75 * model.diameter:
            raise SixposeError(
                f"{model.name} is {model.diameter:.4g} mm across, and cannot be {near:g} mm away; distances are in mm"
            )
        if (span := camera.focal * model.diameter / far) < SMALLEST_SPAN:
            raise SixposeError(
                f"at {far:g} mm {model.name} is {span:.2g} px across, and it needs {SMALLEST_SPAN} or more"
            )
    return near, far


def list_backgrounds(folder: PathLike | None) -> list[Path]:
    """The photographs in a folder and in the folders inside it, or a spread of them."""
    if folder is None:
        return []
    paths = list_images(Path(folder))
    paths += [path for inner in sorted(Path(folder).glob("[!.]*/")) if inner.is_dir() for path in list_images(inner)]
    if not paths:
        raise SixposeError(f"{folder}: no images in this folder")
    return paths[:: 1 + len(paths) // MOST_BACKGROUNDS]
