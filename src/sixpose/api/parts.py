"""The options that the commands which start from mesh files share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sixpose.api.arguments import read_camera
from sixpose.data.images import list_images
from sixpose.data.parts import read_part
from sixpose.errors import SixposeError
from sixpose.files import PathLike
from sixpose.geometry import Camera, ObjectModel

Meshes = PathLike | Sequence[PathLike]
PerMesh = str | Path | Sequence[str | Path] | None
"""One value for all the meshes, or one for each."""
Distance = str | tuple[float, float]
MOST_MESHES, MOST_BACKGROUNDS = 64, 500
SMALLEST_SPAN = 12
"""An object that appears fewer px across than this cannot be told from anything."""


def read_parts(mesh: Meshes, units: PerMesh, up: PerMesh, color: PerMesh, symmetries: PerMesh) -> list[ObjectModel]:
    """The objects, named as their files are and numbered from 1. Files such as BOP's `obj_000006.ply` keep their id."""
    paths = mesh_paths(mesh)
    if not 0 < len(paths) <= MOST_MESHES:
        raise SixposeError(f"give from 1 to {MOST_MESHES} meshes, not {len(paths)}")
    names = [path.stem.casefold() for path in paths]
    if repeated := [path for path, name in zip(paths, names, strict=True) if names.count(name) > 1]:
        raise SixposeError(f"{repeated[0]} and {repeated[1]} would be objects of one name; rename one of them")
    ids = [int(named[1]) for name in names if (named := re.fullmatch(r"obj_(\d{1,6})", name))]
    ids = ids if len(set(ids)) == len(paths) else list(range(1, len(paths) + 1))
    given = {"units": units, "up": up, "color": color, "symmetries": symmetries}
    options = [_for_each(name, values, len(paths)) for name, values in given.items()]
    return [read_part(*each) for each in zip(paths, ids, *options, strict=True)]


def mesh_paths(mesh: Meshes) -> list[Path]:
    """One path or several, as a list."""
    return [Path(each) for each in mesh] if isinstance(mesh, Sequence) and not isinstance(mesh, str) else [Path(mesh)]


def describe_part(model: ObjectModel) -> str:
    """One line: its size, its colours and its symmetries."""
    size = " × ".join(f"{side:.4g}" for side in model.vertices.max(axis=0) - model.vertices.min(axis=0))
    colours = (
        "bare, so any colour" if model.mean_colour is None else "coloured" if model.texture is None else "textured"
    )
    counts = {"discrete": len(model.symmetries_discrete), "continuous": len(model.symmetries_continuous)}
    symmetries = " and ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "none"
    return (
        f"{model.name}: {size} mm, {model.diameter:.5g} mm across; {len(model.faces):,} triangles; {colours}; "
        f"symmetries: {symmetries}"
    )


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


def _for_each(name: str, values: PerMesh, count: int) -> list[str | None]:
    given: list[str | None] = [str(each) for each in ([values] if isinstance(values, str | Path) else values or ())]
    if len(given) not in (0, 1, count):
        raise SixposeError(
            f"give {name} once for all the meshes, or once for each of the {count}, not {len(given)} times"
        )
    return given if len(given) == count else (given or [None]) * count
