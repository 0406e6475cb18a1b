"""A user's own mesh file as an object: its units, its way up, its colours and its symmetries."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ImageColor

from sixpose.data.bop_files import Symmetries, read_checked
from sixpose.data.meshes import STEP, read_mesh
from sixpose.errors import SixposeError, about_file, check_choice
from sixpose.geometry import ObjectModel
from sixpose.geometry.object_model import diameter_of

UNITS = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
GLTF = (".glb", ".gltf")
LIKELY, POSSIBLE = (5, 5000), (1, 20_000)
"""The diameters that are taken, mm: in a format's usual units, and in units that the user names."""
VIVID = 0.4
"""A mesh of one colour whose saturation is less than this has its CAD program's default, not the part's."""
LARGEST_TEXTURE = 1024


def read_part(
    path: Path,
    object_id: int = 1,
    units: str | None = None,
    up: str | None = None,
    color: str | None = None,
    symmetries: str | None = None,
) -> ObjectModel:
    """The object in a mesh file, in mm and in the file's own frame.

    `units` is mm, cm, m or in. `up` is an axis such as +z. `color` is a CSS colour, R,G,B, or `any` to ignore the
    file's. `symmetries` is `auto`, `none`, or a JSON file with BOP's two keys.
    """
    kind = path.suffix.lower()
    direction, scale = _direction(up or ("+y" if kind in GLTF else "+z")), _scale(path, units)
    mesh = read_mesh(path, object_id, diameter=1, colours=color is None)
    used, faces = np.unique(mesh.faces, return_inverse=True)
    vertices = mesh.vertices[used] * scale
    model = replace(
        mesh,
        vertices=vertices,
        faces=faces.reshape(-1, 3),
        diameter=diameter_of(vertices),
        colors=None if mesh.colors is None else mesh.colors[used],
        uv=None if mesh.uv is None else mesh.uv[used],
        up=direction,
    )
    _check_size(path, model, scale, POSSIBLE if units or kind in STEP else LIKELY)
    return _symmetric(_welded(_coloured(model, color, trusted=kind not in STEP)), symmetries or "auto")


def _direction(up: str) -> np.ndarray:
    if not (named := re.fullmatch(r"([+-]?)([xyz])", up.strip().lower())):
        raise SixposeError(f"unknown way up {up!r}; choose from +x, -x, +y, -y, +z, -z")
    return np.eye(3)["xyz".index(named[2])] * (-1 if named[1] == "-" else 1) + 0.0


def _scale(path: Path, units: str | None) -> float:
    """From the numbers that the mesh's reader gives to mm."""
    name = (units or ("m" if path.suffix.lower() in GLTF else "mm")).strip().lower()
    name = "in" if name in ("inch", "inches") else name
    check_choice("units", name, UNITS)
    return UNITS["m" if path.suffix.lower() in STEP else name]


def _check_size(path: Path, model: ObjectModel, scale: float, limits: tuple[float, float]) -> None:
    if np.abs(model.face_vectors).sum() < 1e-9 * model.diameter**2:
        raise SixposeError(f"{path}: its faces have no area")
    if not limits[0] <= model.diameter <= limits[1]:
        sizes = {name: model.diameter / scale * each for name, each in UNITS.items()}
        hints = [f"--units {name} ({mm:.4g} mm)" for name, mm in sizes.items() if POSSIBLE[0] <= mm <= POSSIBLE[1]]
        advice = "give " + " or ".join(hints) if hints and path.suffix.lower() not in STEP else "rescale the mesh"
        raise SixposeError(f"{path}: it would be {model.diameter:.4g} mm across, so its units are wrong; {advice}")


def _coloured(model: ObjectModel, color: str | None, trusted: bool) -> ObjectModel:
    bare = replace(model, colors=None, uv=None, texture=None)
    if color is not None:
        text = color.strip().lower()
        return bare if text == "any" else replace(bare, colors=np.tile(_colour(text), (len(model.vertices), 1)))
    if (
        model.mean_colour is None
        or not trusted
        or (model.is_plain and np.ptp(model.mean_colour) <= VIVID * model.mean_colour.max())
    ):
        return bare
    if model.texture is not None and (shrink := max(model.texture.shape) / LARGEST_TEXTURE) > 1:
        from sixpose.imaging.warps import resize  # Slow to import, and few meshes need it.

        height, width = (max(1, round(side / shrink)) for side in model.texture.shape[:2])
        return replace(model, texture=resize(model.texture, width, height))
    return model


def _colour(text: str) -> np.ndarray:
    spelt = f"rgb({text})" if re.fullmatch(r"[\d\s]+,[\d\s]+,[\d\s]+", text) else re.sub(r"^(?=[\da-f]{6}$)", "#", text)
    try:
        channels = ImageColor.getrgb(spelt)[:3]
    except ValueError:
        channels = (256, 0, 0)
    if max(channels) > 255:
        raise SixposeError(f"unknown colour {text!r}; give a name such as red, #RRGGBB, R,G,B from 0 to 255, or any")
    return np.array(channels, np.uint8)


def _welded(model: ObjectModel) -> ObjectModel:
    """With one vertex for those that are alike in every way: an STL file repeats each for every face."""
    extras = [each for each in (model.colors, model.uv) if each is not None]
    rows = np.ascontiguousarray(np.column_stack([model.vertices, *extras]) + 0.0)
    _, first, same = np.unique(rows.view(f"V{8 * rows.shape[1]}").ravel(), return_index=True, return_inverse=True)
    if len(first) == len(rows):
        return model
    colors, uv = (None if each is None else each[first] for each in (model.colors, model.uv))
    return replace(model, vertices=model.vertices[first], faces=same[model.faces], colors=colors, uv=uv)


def _symmetric(model: ObjectModel, symmetries: str) -> ObjectModel:
    if symmetries.lower() == "none":
        return model
    if symmetries.lower() == "auto":
        from sixpose.geometry.symmetry import with_symmetries  # Slow to import.

        return with_symmetries(model)
    stated = read_checked(Path(symmetries), Symmetries)
    with about_file(symmetries):
        if not stated.model_fields_set:
            raise SixposeError("it has neither symmetries_discrete nor symmetries_continuous")
        discrete, continuous = stated.arrays()
        turns, moved = discrete[:, :3, :3], discrete[:, :3] @ np.append(model.centre, 1) - model.centre
        if not np.allclose(turns @ turns.swapaxes(1, 2), np.eye(3), atol=0.02) or (np.linalg.det(turns) < 0).any():
            raise SixposeError("each of symmetries_discrete must be a rotation and a shift, as 16 numbers row by row")
        beside = np.cross(continuous[:, 1] - model.centre, continuous[:, 0])
        beside /= np.linalg.norm(continuous[:, :1], axis=2)
        if np.abs(np.r_[moved, beside]).max(initial=0) > model.diameter / 2:
            raise SixposeError(f"a symmetry moves {model.name} off itself; shifts and offsets are in mm, in its frame")
    symmetric = bool(len(discrete) or len(continuous))
    return replace(model, symmetric=symmetric, symmetries_discrete=discrete, symmetries_continuous=continuous)
