import struct

import numpy as np
import pytest
from bop_samples import refused
from hypothesis import given
from hypothesis import strategies as st
from part_samples import bracket, saved, textured_box

from sixpose.data.meshes import read_mesh
from sixpose.geometry.polygons import triangulated

OUTLINE = [(60, 0), (60, 10), (10, 10), (10, 50), (0, 50), (0, 0)]
VERTICES = [(x, y, z) for z in (0, 20) for x, y in OUTLINE]
FACES = [[0, 5, 4, 3, 2, 1], [6, 7, 8, 9, 10, 11], *([i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6] for i in range(6))]
ROWS = [" ".join(map(str, row)) for row in [*VERTICES, *([len(face), *face] for face in FACES)]]
PLY = (
    "ply\nformat {} 1.0\ncomment by hand\nelement vertex 12\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 8\nproperty list uchar int vertex_index\nend_header\n"
)


def binary(order):
    faces = b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in FACES)
    return np.array(VERTICES, f"{order}f4").tobytes() + faces


def area(corners):
    return np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1).sum() / 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ply", (PLY.format("ascii") + "\n".join(ROWS)).encode()),
        ("a.ply", PLY.format("binary_little_endian").encode() + binary("<")),
        ("a.ply", PLY.format("binary_big_endian").replace("\n", "\r\n").encode() + binary(">")),
        ("a.off", "\n".join(["OFF", "# an angle", "12 8 0", *ROWS]).encode()),
        (
            "a.obj",
            "\n".join(
                [*(f"v {row}" for row in ROWS[:12]), *("f " + " ".join(str(i - 12) for i in f) for f in FACES)]
            ).encode(),
        ),
    ],
)
def test_concave_and_mixed_faces_keep_their_area(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    model = read_mesh(tmp_path / name)
    assert area(model.vertices[model.faces]) == pytest.approx(2 * 1000 + 220 * 20)


@given(radii=st.lists(st.floats(1, 9), min_size=4, max_size=14))
def test_triangles_cover_a_star_exactly(radii):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    star = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * np.array(radii)[:, None]
    [triangles] = triangulated(star, [range(len(star))])
    assert area(star[np.array(triangles)]) == pytest.approx(np.cross(star, np.roll(star, -1, axis=0))[:, 2].sum() / 2)


def test_off_colours(tmp_path):
    (tmp_path / "a.off").write_text(
        "\n".join(["COFF", "12 8 0", *(f"{row} 1 0 0.5 1" for row in ROWS[:12]), *ROWS[12:]])
    )
    assert read_mesh(tmp_path / "a.off").mean_colour == pytest.approx([255, 0, 127])


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "off"])
def test_truncated_files_are_refused_and_padding_is_not(tmp_path, kind):
    path, content = tmp_path / f"a.{kind[:3]}", bracket().export(file_type=kind)
    content = content.encode() if isinstance(content, str) else content
    path.write_bytes(content + b"\n")
    assert len(read_mesh(path).faces) == len(bracket().faces)
    path.write_bytes(content[:-100])
    with refused(path, "truncated"):
        read_mesh(path)


@pytest.mark.parametrize(
    "line", ["map_Kd sub\\{}", "map_Kd C:\\Users\\me\\{}", "map_Kd -s 1 1 1 -clamp on {}", "# größe\r\nmap_Kd {}"]
)
def test_a_texture_is_found_however_its_material_names_it(tmp_path, line):
    path = saved(textured_box(), tmp_path / "box.obj")
    [library], [texture], expected = tmp_path.glob("*.mtl"), tmp_path.glob("*.png"), read_mesh(path).mean_colour
    library.write_bytes(
        library.read_text().replace(f"map_Kd {texture.name}", line.format(texture.name)).encode("latin-1")
    )
    assert read_mesh(path).mean_colour == pytest.approx(expected)
    texture.unlink()
    with refused(path, "is missing"):
        read_mesh(path)
    assert read_mesh(path, colours=False).mean_colour is None
