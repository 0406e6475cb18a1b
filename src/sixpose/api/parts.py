"""The options that the commands which start from mesh files share."""

import re
from collections.abc import Sequence
from pathlib import Path

from sixpose.data.parts import read_part
from sixpose.errors import SixposeError
from sixpose.files import PathLike
from sixpose.geometry import ObjectModel

Meshes = PathLike | Sequence[PathLike]
PerMesh = str | Path | Sequence[str | Path] | None
"""One value for all the meshes, or one for each."""
MOST_MESHES = 64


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


def _for_each(name: str, values: PerMesh, count: int) -> list[str | None]:
    given: list[str | None] = [str(each) for each in ([values] if isinstance(values, str | Path) else values or ())]
    if len(given) not in (0, 1, count):
        raise SixposeError(
            f"give {name} once for all the meshes, or once for each of the {count}, not {len(given)} times"
        )
    return given if len(given) == count else (given or [None]) * count
