import numpy as np
import pytest
import trimesh
from bop_samples import brick, refused
from PIL import Image

from sixpose.data.images import write_image
from sixpose.data.meshes import read_mesh, write_mesh

RNG = np.random.default_rng(0)
COLORS = RNG.integers(0, 256, (8, 3), np.uint8)
TEXTURE = RNG.integers(0, 256, (4, 6, 3), np.uint8)
# The fifth vertex repeats the first, and no face uses it.
VERTICES = ["0 0 0", "30 0 0", "30 40 0", "0 40 0", "0 0 0"]


def text_ply(vertices=VERTICES, faces=("3 0 1 2", "3 0 2 3"), top="", vertex="", face=""):
    header = (
        f"ply\nformat ascii 1.0\n{top}element vertex {len(vertices)}\n"
        f"property float x\nproperty float y\nproperty float z\n{vertex}"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\n{face}end_header"
    )
    return "\n".join([header, *vertices, *faces]) + "\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "part.ply"


@pytest.mark.parametrize("looks", [{}, {"colors": COLORS}, {"uv": RNG.integers(0, 9, (8, 2)) / 8, "texture": TEXTURE}])
def test_round_trip(path, looks):
    model = brick(**looks)
    write_mesh(path, model)
    read = read_mesh(path)
    assert (read.name, read.diameter) == ("part", pytest.approx(120))
    for name in ("vertices", "faces", "colors", "uv", "texture"):
        assert np.array_equal(getattr(read, name), getattr(model, name)), name


@pytest.mark.parametrize(
    "text",
    [
        text_ply(),
        text_ply().rstrip(),
        text_ply().replace("\n", "\r\n"),
        text_ply().replace("vertex_indices", "vertex_index"),
        text_ply(faces=["4 0 1 2 3"]),
    ],
)
def test_vertices_stay_as_in_the_file(path, text):
    path.write_bytes(text.encode())
    model = read_mesh(path)
    assert np.array_equal(model.vertices, np.loadtxt(VERTICES))
    assert sorted(map(sorted, model.faces.tolist())) == [[0, 1, 2], [0, 2, 3]]


def test_colours_are_kept_beside_unused_texture_coordinates(path):
    names = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue", "s", "t"))
    path.write_text(text_ply([f"{vertex} 9 8 7 0 1" for vertex in VERTICES], vertex=names))
    assert read_mesh(path).colors.tolist() == [[9, 8, 7]] * 5


def test_texture_coordinates_of_corners_split_seams(path):
    write_image(path.with_name("my skin.png"), TEXTURE)
    faces = ["3 0 1 2 6 0 0 1 0 1 1", "3 0 2 3 6 .5 .5 1 1 0 1"]
    top, face = "comment TextureFile my skin.png\n", "property list uchar float texcoord\n"
    path.write_text(text_ply(faces=faces, top=top, face=face))
    model = read_mesh(path)
    assert model.uv[model.faces].ravel().tolist() == [0, 0, 1, 0, 1, 1, 0.5, 0.5, 1, 1, 0, 1]
    assert np.array_equal(model.texture, TEXTURE)


def test_missing_texture_is_named(path):
    write_mesh(path, brick(uv=np.zeros((8, 2)), texture=TEXTURE))
    path.with_suffix(".png").unlink()
    with refused(path.with_suffix(".png"), "no such file"):
        read_mesh(path)


@pytest.mark.parametrize("suffix", ["stl", "obj", "glb", "off"])
def test_other_formats(tmp_path, suffix):
    trimesh.Trimesh(brick().vertices, brick().faces).export(tmp_path / f"a.{suffix}")
    model = read_mesh(tmp_path / f"a.{suffix}")
    assert np.array_equal(model.vertices[model.faces], brick().vertices[brick().faces])


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_textures_of_other_formats(tmp_path, suffix):
    uv = np.linspace(0, 1, 16).reshape(8, 2)
    visual = trimesh.visual.TextureVisuals(uv=uv, image=Image.fromarray(TEXTURE))
    trimesh.Trimesh(brick().vertices, brick().faces, visual=visual).export(tmp_path / f"a.{suffix}")
    model = read_mesh(tmp_path / f"a.{suffix}")
    assert np.allclose(model.uv[model.faces], uv[brick().faces], atol=1e-6)
    assert np.array_equal(model.texture, TEXTURE)


@pytest.mark.parametrize("binary", [False, True])
def test_every_truncation_is_refused_quietly(path, capfd, caplog, binary):
    write_mesh(path, brick())
    content = path.read_bytes() if binary else text_ply().rstrip().encode()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with refused(path, "truncated|empty"):
            read_mesh(path)
    assert capfd.readouterr().err == ""
    assert not [record for record in caplog.records if record.levelname != "DEBUG"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (text_ply(faces=[]), "no faces"),
        (text_ply([], []), "no faces"),
        (text_ply(["0 0 0", "nan 0 0", "0 1 0", "1 1 0"]), "vertex 1 is not finite"),
        (text_ply(["1 1 1"] * 4), "one point"),
        (text_ply(faces=["3 0 1 5"]), "uses vertex 5"),
        (text_ply(faces=["3 0 1 -1"]), "uses vertex -1"),
        ("<html>Not found</html>", "damaged"),
    ],
)
def test_broken_mesh_is_refused(path, text, cause):
    path.write_text(text)
    with refused(path, cause):
        read_mesh(path)


def test_unknown_format_is_refused(tmp_path):
    (tmp_path / "part.docx").write_text("x")
    with refused(tmp_path / "part.docx", "must end in"):
        read_mesh(tmp_path / "part.docx")
