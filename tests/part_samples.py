"""Parts as a CAD program would give them, as trimesh meshes in mm."""

import json
import sys
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image, ImageDraw

from sixpose.geometry import Camera, ObjectModel
from sixpose.geometry.object_model import diameter_of
from sixpose.geometry.rotations import random_rotation

CAMERA = Camera(600, 600, 319.5, 239.5, 640, 480)


def camera_file(path, camera=CAMERA):
    path.write_text(json.dumps({key: getattr(camera, key) for key in ("fx", "fy", "cx", "cy", "width", "height")}))
    return path


def solid(boxes, holes=()):
    """The surface of some boxes, less others. Each is its lowest and highest corner."""
    cuts = [np.unique(np.array([*boxes, *holes], float)[..., axis]) for axis in range(3)]
    middles = np.stack(np.meshgrid(*[(cut[1:] + cut[:-1]) / 2 for cut in cuts], indexing="ij"), axis=-1)

    def inside(some):
        return np.any([((middles > low) & (middles < high)).all(axis=-1) for low, high in some], axis=0)

    full, quads = np.pad(inside(boxes) & ~inside(holes), 1).astype(int), []
    for axis in range(3):
        across, along = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        steps = np.diff(full, axis=axis)
        for cell in np.argwhere(steps):
            first = cell - across - along
            corners = [first, first + across, first + across + along, first + along][:: -steps[tuple(cell)]]
            quads.append([[cut[i] for cut, i in zip(cuts, corner, strict=True)] for corner in corners])
    return trimesh.Trimesh(
        np.reshape(quads, (-1, 3)), trimesh.geometry.triangulate_quads(np.arange(4 * len(quads)).reshape(-1, 4))
    )


def bracket():
    """An angle with unequal legs, a slot, a window and a rib."""
    boxes = [((0, 0, 0), (90, 50, 6)), ((0, 0, 0), (6, 50, 55)), ((0, 8, 0), (30, 14, 28))]
    return solid(boxes, [((50, 26, -1), (78, 38, 7)), ((-1, 24, 30), (7, 42, 46))])


def hanger():
    """A second bracket, stepped, with two holes and a notch."""
    boxes = [((0, 0, 0), (45, 44, 7)), ((38, 0, 0), (45, 44, 42)), ((38, 0, 35), (78, 44, 42))]
    return solid(boxes, [((8, 6, -1), (20, 18, 8)), ((8, 26, -1), (20, 38, 8)), ((62, 10, 34), (79, 24, 43))])


def cylinder(sections=48):
    return trimesh.creation.cylinder(22, 85, sections=sections)


def textured_box(size=(90, 60, 35)):
    """A carton with another colour and other print on each side."""
    rng, box = np.random.default_rng(5), trimesh.creation.box(size)
    box.unmerge_vertices()
    image = Image.new("RGB", (384, 256))
    for side in range(6):
        face = Image.new("RGB", (128, 128), tuple(rng.integers(40, 250, 3).tolist()))
        for _ in range(4):
            x, y = rng.integers(0, 90, 2).tolist()
            ImageDraw.Draw(face).ellipse((x, y, x + 45, y + 30), tuple(rng.integers(0, 256, 3).tolist()))
        ImageDraw.Draw(face).text((20, 50), f"Side {side}", "black", font_size=28)
        image.paste(face, (side % 3 * 128, side // 3 * 128))
    normals = np.repeat(box.face_normals, 3, axis=0)
    axes, rows = np.abs(normals).argmax(axis=1), np.arange(len(normals))
    flat = (box.vertices / size + 0.5)[rows[:, None], (axes[:, None] + [1, 2]) % 3]
    uv = (0.02 + 0.96 * flat + np.column_stack([axes, normals.sum(axis=1) > 0])) / (3, 2)
    box.visual = trimesh.visual.TextureVisuals(uv, trimesh.visual.material.SimpleMaterial(image, diffuse=(255,) * 4))
    return box


def tilted(mesh, seed=0):
    """In any pose, far from its origin."""
    rng, matrix = np.random.default_rng(seed), np.eye(4)
    matrix[:3] = np.column_stack([random_rotation(rng), rng.uniform(-900, 900, 3)])
    return mesh.copy().apply_transform(matrix)


def as_model(mesh, **appearance):
    return ObjectModel(1, "part", mesh.vertices, mesh.faces, diameter_of(np.array(mesh.vertices)), **appearance)


def saved(mesh, path):
    """In the format's own units."""
    (mesh.copy().apply_scale(0.001) if path.suffix.lower() in (".glb", ".gltf") else mesh).export(path)
    return path


def step_block(path, size, unit=".MILLI."):
    """A STEP file of a box, in millimetres or with `unit="$"` in metres."""
    lines = []

    def add(text):
        lines.append(f"#{len(lines) + 1}={text};")
        return f"#{len(lines)}"

    def triple(kind, values):
        return add(f"{kind}('',({','.join(f'{float(value):.6f}' for value in values)}))")

    box, faces = solid([((0, 0, 0), size)]), []
    points = [triple("CARTESIAN_POINT", vertex) for vertex in box.vertices]
    for face, normal, corners in zip(box.faces, box.face_normals, box.triangles, strict=True):
        loop = add(f"POLY_LOOP('',({','.join(points[i] for i in face)}))")
        bound = add(f"FACE_OUTER_BOUND('',{loop},.T.)")
        axes = triple("DIRECTION", normal), triple("DIRECTION", corners[1] - corners[0])
        frame = add(f"AXIS2_PLACEMENT_3D('',{points[face[0]]},{axes[0]},{axes[1]})")
        plane = add(f"PLANE('',{frame})")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    body, length = add(f"FACETED_BREP('',{shell})"), add(f"(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({unit},.METRE.))")
    space = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({length}))REPRESENTATION_CONTEXT('',''))"
    )
    shape, use = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({body}),{space})"), add("APPLICATION_CONTEXT('design')")
    field, stage = add(f"PRODUCT_CONTEXT('',{use},'mechanical')"), add(f"PRODUCT_DEFINITION_CONTEXT('',{use},'design')")
    product = add(f"PRODUCT('block','block','',({field}))")
    version = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
    definition = add(f"PRODUCT_DEFINITION('','',{version},{stage})")
    owner = add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({owner},{shape})")
    header = "FILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    path.write_text(
        "\n".join(["ISO-10303-21;", "HEADER;", header, "ENDSEC;", "DATA;", *lines, "ENDSEC;", "END-ISO-10303-21;\n"])
    )
    return path


if __name__ == "__main__":  # For benchmarks/own_object.py.
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    shapes = {"bracket.stl": bracket(), "hanger.stl": hanger(), "cylinder.stl": cylinder(), "box.glb": textured_box()}
    for name, mesh in shapes.items():
        saved(mesh, folder / name)
    camera_file(folder / "camera.json")
