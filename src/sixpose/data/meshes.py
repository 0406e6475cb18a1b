"""Mesh files."""

import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from sixpose.data import mesh_mending as mending
from sixpose.data.images import read_image, write_image
from sixpose.errors import SixposeError, describe, needs_extra
from sixpose.files import read_bytes, write_bytes
from sixpose.geometry import ObjectModel
from sixpose.geometry.object_model import diameter_of
from sixpose.limits import LARGEST, check_bytes, check_faces, check_pixels

MAX_BYTES = 600_000_000
"""The largest mesh file that is read."""
STEP = (".step", ".stp")
FORMATS = (".ply", ".obj", ".stl", ".off", ".glb", ".gltf", *STEP)


def read_mesh(
    path: Path, object_id: int = 1, name: str | None = None, diameter: float | None = None, colours: bool = True
) -> ObjectModel:
    """The mesh in a file of one of the `FORMATS`. Its numbers are taken as mm; those of a STEP file come in metres.

    The name defaults to the file's stem, and the diameter (mm) is measured unless given. Vertices are neither
    merged nor reordered, since ADD averages over them. Only a texture's seams split them, if the file gives
    texture coordinates for the corners of faces. Without `colours` it is bare, and needs no other file.
    """
    check_bytes(path, MAX_BYTES, "a mesh")
    content = read_bytes(path)
    if not content:
        raise SixposeError(f"{path}: the file is empty")
    check_faces(path, _stated_faces(path.suffix.lower(), content))
    plain = mending.bare_triangles(content) if path.suffix.lower() == ".ply" else None
    if plain is None:
        mesh, header = _parse(path, content, colours)
    vertices, faces = plain or (np.asarray(mesh.vertices), np.asarray(mesh.faces))
    if not len(faces):
        raise SixposeError(f"{path}: no faces; the file is truncated, or is not a surface mesh")
    check_faces(path, len(faces))
    if not (finite := (np.abs(vertices) < LARGEST).all(axis=1)).all():
        raise SixposeError(f"{path}: vertex {np.argmin(finite)} is not finite")
    if (strays := faces[(faces < 0) | (faces >= len(vertices))]).size:
        raise SixposeError(f"{path}: a face uses vertex {strays[0]}, but there are {len(vertices)} vertices")
    if not np.ptp(vertices, axis=0).any():
        raise SixposeError(f"{path}: all vertices are at one point")
    size = diameter or diameter_of(vertices)
    return ObjectModel(
        object_id,
        name or path.stem,
        vertices,
        faces,
        size,
        **(_appearance(path, mesh, header) if colours and not plain else {}),
    )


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


def _stated_faces(suffix: str, content: bytes) -> int:
    """No more than the triangles of a whole file, found without parsing it."""
    if suffix == ".stl":
        count = int.from_bytes(content[80:84], "little")
        return count if len(content) >= 84 + 50 * count else content.count(b"endfacet")
    if suffix == ".obj":
        return content.count(b"\nf ")
    stated = re.search(rb"(?m)^(?:element face|\w*OFF\s+\d+)[ \t]+(\d{1,18})\s", content[:4096])
    return int(stated[1]) if stated else 0


def _check_scene(path: Path, scene: Any) -> None:
    """Before parts are copied to each of their places, and textures are decoded."""
    import trimesh

    placed = [scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry]
    meshes = [part for part in placed if isinstance(part, trimesh.Trimesh)]
    check_faces(path, sum(len(part.faces) for part in meshes))
    for image in filter(None, (_texture(part.visual) for part in meshes)):
        check_pixels(path, *image.size)
        image.load()


def _parse(path: Path, content: bytes, textures: bool) -> tuple[Any, bytes]:
    """A file's mesh, and its header if it is a PLY."""
    import trimesh  # Slow to import, and predicting does without it.

    if path.suffix.lower() not in FORMATS:
        raise SixposeError(f"{path}: a mesh's name must end in its format: {', '.join(FORMATS)}")
    kind, materials = path.suffix.lower()[1:], mending.Materials(path)
    if path.suffix.lower() in STEP:
        kind, content = "glb", _tessellated(path, content)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if kind == "off":
                kind, content = "ply", mending.off_as_ply(content)
            header = content.partition(b"end_header")[0] if kind == "ply" else b""
            menders: dict[str, Callable[[bytes], bytes]] = {
                "stl": mending.mended_stl,
                "obj": mending.mended_obj,
                "ply": partial(mending.mended_ply, header=header),
            }
            scene = trimesh.load_scene(
                io.BytesIO(menders[kind](content) if kind in menders else content),
                file_type=kind,
                resolver=materials,
                process=False,
                fix_texture=b" texcoord" in header,
                skip_materials=bool(header) or not textures,  # trimesh only logs that a PLY's texture is missing.
            )
            _check_scene(path, scene)
            parts = list(scene.geometry.values()) if header else scene.dump()
            mesh = _joined([part for part in parts if isinstance(part, trimesh.Trimesh)], kind)
    except Exception as error:  # trimesh's parsers raise whatever the damage happens to cause.
        if isinstance(error, SixposeError) and str(path) in str(error):
            raise
        raise SixposeError(f"{path}: truncated or damaged mesh: {describe(error)}") from error
    if materials.missing:
        raise SixposeError(f"{path}: its texture {materials.missing[0]} is missing; put it beside it, or give --color")
    return mesh, header


def _tessellated(path: Path, content: bytes) -> bytes:
    """A STEP file's solids as GLB."""
    with needs_extra("step"):
        import cascadio

    if b"END-ISO-10303-21" not in content:
        raise SixposeError(f"{path}: truncated, or not a STEP file")
    return cascadio.load(content, tol_linear=0.05, tol_angular=0.2)


def _joined(parts: list[Any], kind: str) -> Any:
    """One mesh of a file's parts. Plain materials become colours, unless another part has a texture."""
    import trimesh

    textured = [_texture(part.visual) is not None for part in parts]
    for part, has_texture in zip(parts, textured, strict=True):
        if has_texture and len(parts) > 1:  # trimesh packs textures into one only if their materials are alike.
            part.visual = trimesh.visual.TextureVisuals(part.visual.uv, _material(_texture(part.visual)))
        if has_texture or kind == "ply":
            continue
        colours = _plain_colours(part)
        if colours is not None and kind in ("glb", "gltf") and part.visual.kind == "texture":
            colours = (255 * (colours / 255) ** (1 / 2.2)).astype(np.uint8)  # A glTF material's are linear light.
        if any(textured):
            image = Image.new("RGB", (4, 4), (170,) * 3 if colours is None else tuple(map(int, colours.mean(axis=0))))
            part.visual = trimesh.visual.TextureVisuals(np.full((len(part.vertices), 2), 0.5), _material(image))
        else:
            part.visual = trimesh.visual.ColorVisuals(part, vertex_colors=colours)
    return parts[0] if len(parts) == 1 else trimesh.util.concatenate(parts) if parts else trimesh.Trimesh()


def _material(image: Image.Image) -> Any:
    import trimesh

    return trimesh.visual.material.SimpleMaterial(image, diffuse=(255, 255, 255, 255))


def _plain_colours(part: Any) -> np.ndarray | None:
    """RGB (V, 3) uint8 of a part with no texture, or None if it is bare."""
    visual = part.visual
    if visual.kind != "texture":
        if visual.kind == "face":
            part.unmerge_vertices()  # So that each face keeps its own colour up to its edges.
        return None if visual.kind is None else np.array(part.visual.vertex_colors[:, :3])
    if "color" in visual.vertex_attributes:
        colours = np.asarray(visual.vertex_attributes["color"])[:, :3]
        return (colours * 255.0 / (np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1)).astype(np.uint8)
    return np.tile(np.array(visual.material.main_color[:3], np.uint8), (len(part.vertices), 1))


def _texture(visual: Any) -> Any:
    if visual.kind != "texture" or visual.uv is None:
        return None
    image = getattr(visual.material, "image", None) or getattr(visual.material, "baseColorTexture", None)
    # trimesh makes up a grey one for a mesh that has texture coordinates alone.
    return None if image is None or (image.size == (2, 2) and image.getcolors()[0][0] == 4) else image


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
    return {"uv": uv, "texture": np.array(_texture(visual).convert("RGB"))}
