"""Mesh files."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from sixpose.data.images import read_image, write_image
from sixpose.errors import SixposeError, describe
from sixpose.files import read_bytes, write_bytes
from sixpose.geometry import ObjectModel
from sixpose.geometry.object_model import diameter_of


def read_mesh(path: Path, object_id: int = 1, name: str | None = None, diameter: float | None = None) -> ObjectModel:
    """The mesh in a PLY file, or in another format that trimesh reads. Its numbers are taken as mm.

    The name defaults to the file's stem, and the diameter (mm) is measured unless given. Vertices are neither
    merged nor reordered, since ADD averages over them. Only a texture's seams split them, if the file gives
    texture coordinates for the corners of faces.
    """
    content = read_bytes(path)
    if not content:
        raise SixposeError(f"{path}: the file is empty")
    header = content.partition(b"end_header")[0] if path.suffix.lower() == ".ply" else b""
    mesh = _parse(path, content, header)
    vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    if not len(faces):
        raise SixposeError(f"{path}: no faces; the file is truncated, or is not a surface mesh")
    if not np.isfinite(vertices).all():
        raise SixposeError(f"{path}: vertex {np.argmin(np.isfinite(vertices).all(axis=1))} is not finite")
    if (strays := faces[(faces < 0) | (faces >= len(vertices))]).size:
        raise SixposeError(f"{path}: a face uses vertex {strays[0]}, but there are {len(vertices)} vertices")
    if not np.ptp(vertices, axis=0).any():
        raise SixposeError(f"{path}: all vertices are at one point")
    size = diameter or diameter_of(vertices)
    return ObjectModel(object_id, name or path.stem, vertices, faces, size, **_appearance(path, mesh, header))


def write_mesh(path: Path, model: ObjectModel) -> None:
    """Write a binary PLY file in mm, with normals. A texture goes beside it, as a PNG of the same stem."""
    header = ["ply", "format binary_little_endian 1.0"]
    groups = [("double", "<f8", "x y z", model.vertices), ("float", "<f4", "nx ny nz", model.normals)]
    if model.texture is not None and model.uv is not None:
        write_image(path.with_suffix(".png"), model.texture)
        header.append(f"comment TextureFile {path.stem}.png")
        groups.append(("float", "<f4", "texture_u texture_v", model.uv))
    elif model.colors is not None:
        groups.append(("uchar", "u1", "red green blue", model.colors))
    header.append(f"element vertex {len(model.vertices)}")
    header += [f"property {kind} {name}" for kind, _, names, _ in groups for name in names.split()]
    header += [f"element face {len(model.faces)}", "property list uchar int vertex_indices", "end_header\n"]
    vertices = np.hstack([_row_bytes(values, dtype) for _, dtype, _, values in groups])
    faces = np.insert(_row_bytes(model.faces, "<i4"), 0, 3, axis=1)
    write_bytes(path, "\n".join(header).encode() + vertices.tobytes() + faces.tobytes())


def _row_bytes(values: np.ndarray, dtype: str) -> np.ndarray:
    return np.ascontiguousarray(values, dtype).view(np.uint8)


def _parse(path: Path, content: bytes, header: bytes) -> Any:
    import trimesh  # Slow to import, and predicting does without it.

    kind = path.suffix.lower()[1:]
    if kind not in trimesh.exchange.load.mesh_formats():
        raise SixposeError(f"{path}: a mesh's name must end in its format, such as .ply, .obj, .stl or .glb")
    if b"format ascii" in header:
        _check_ascii_length(path, content, header)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return trimesh.load_mesh(
                io.BytesIO(content),
                file_type=kind,
                resolver=trimesh.resolvers.FilePathResolver(str(path)),
                process=False,
                fix_texture=b" texcoord" in header,
                skip_materials=bool(header),  # trimesh only logs that a PLY's texture is missing.
            )
    except Exception as error:  # trimesh's parsers raise whatever the damage happens to cause.
        raise SixposeError(f"{path}: truncated or damaged mesh: {describe(error)}") from error


def _check_ascii_length(path: Path, content: bytes, header: bytes) -> None:
    """Refuse a text PLY that ends early, of which trimesh would return a part."""
    elements = re.findall(rb"^element\s+(\w+)\s+(\d{1,18})", header, re.MULTILINE)
    promised = sum(int(count) for _, count in elements)
    rows = content[len(header) :].rstrip().splitlines()[1:]
    whole = len(rows)
    if rows and elements and elements[-1][0] == b"face":
        corners, *indices = rows[-1].split()
        whole -= corners.isdigit() and len(indices) < float(corners)
    if whole < promised:
        raise SixposeError(f"{path}: truncated mesh: {whole} of its {promised} vertices and faces are there")


def _appearance(path: Path, mesh: Any, header: bytes) -> dict[str, Any]:
    """`ObjectModel`'s `uv` and `texture`, or its `colors`, or nothing."""
    visual = mesh.visual
    if visual.kind in ("vertex", "face"):
        return {"colors": np.array(visual.vertex_colors[:, :3], np.uint8)}
    if visual.kind != "texture" or visual.uv is None:
        return {}
    uv = np.array(visual.uv, np.float64)
    if not np.isfinite(uv).all():
        raise SixposeError(f"{path}: a texture coordinate is not finite")
    if header:
        named = re.search(rb"^comment\s+TextureFile\s+(.*\S)", header, re.MULTILINE | re.IGNORECASE)
        if named:
            return {"uv": uv, "texture": read_image(path.parent / named[1].decode(errors="replace"))}
        colors = mesh.metadata["_ply_raw"]["vertex"]  # trimesh drops them when there are texture coordinates.
        if "red" in colors["properties"] and colors["length"] == len(uv):
            channels = [colors["data"][channel] for channel in ("red", "green", "blue")]
            return {"colors": np.column_stack(channels).astype(np.uint8)}
        return {}
    image = getattr(visual.material, "image", None) or getattr(visual.material, "baseColorTexture", None)
    return {} if image is None else {"uv": uv, "texture": np.array(image.convert("RGB"))}
