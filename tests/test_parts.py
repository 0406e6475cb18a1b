import json
import sys

import numpy as np
import pytest
import trimesh
from bop_samples import refused
from hypothesis import given
from hypothesis import strategies as st
from method_samples import command
from part_samples import CAMERA, as_model, bracket, cylinder, saved, solid, step_block, textured_box, tilted
from scipy.spatial.distance import pdist

import sixpose
from sixpose import limits
from sixpose.api.parts import read_parts
from sixpose.api.staging import read_distance
from sixpose.data import meshes
from sixpose.data.images import read_image
from sixpose.data.parts import read_part
from sixpose.errors import SixposeError
from sixpose.geometry import Pose
from sixpose.geometry.object_model import diameter_of
from sixpose.geometry.simplify import simplified
from sixpose.render.raster import rasterise


def read(path, **options):
    return read_part(path, symmetries="none", **options)


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".off", ".glb", ".gltf", ".STL"])
def test_one_part_in_any_format_has_one_diameter_and_its_own_frame(tmp_path, suffix):
    mesh = tilted(bracket())
    model = read(saved(mesh, tmp_path / f"part{suffix}"))
    assert model.diameter == pytest.approx(pdist(mesh.vertices).max(), abs=1e-3)
    assert model.centre == pytest.approx(mesh.bounds.mean(axis=0), abs=1e-3)
    assert (len(model.vertices), model.mean_colour) == (len(mesh.vertices), None)
    assert model.up.tolist() == ([0, 1, 0] if "gl" in suffix else [0, 0, 1])


@pytest.mark.parametrize(("unit", "size"), [(".MILLI.", (30, 40, 120)), ("$", (0.03, 0.04, 0.12))])
def test_a_step_file_states_its_own_units(tmp_path, unit, size):
    model = read(step_block(tmp_path / "block.step", size, unit))
    assert np.ptp(model.vertices, axis=0) == pytest.approx([30, 40, 120], abs=1e-3)


def test_step_without_its_extra_or_its_end(tmp_path, monkeypatch):
    path = step_block(tmp_path / "block.stp", (30, 40, 120))
    path.write_text(path.read_text()[:900])
    with refused(path, "truncated"):
        read(path)
    monkeypatch.setitem(sys.modules, "cascadio", None)
    with pytest.raises(SixposeError, match=r"\[step\]"):
        read(path)


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".gltf"])
def test_textures_load(tmp_path, suffix):
    box = textured_box()
    expected = as_model(box, uv=box.visual.uv, texture=np.array(box.visual.material.image))
    assert read(saved(box, tmp_path / f"box{suffix}")).mean_colour == pytest.approx(expected.mean_colour, abs=2)


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
@pytest.mark.parametrize("textured", [False, True])
def test_an_assembly_keeps_each_parts_place_and_material(tmp_path, suffix, textured):
    scene, scale = trimesh.Scene(), 0.001 if suffix == ".glb" else 1
    for x, colour in ((0, (255, 0, 0, 255)), (200, (0, 0, 255, 255))):
        part = textured_box() if textured and x else trimesh.creation.box((90, 60, 35))
        if not (textured and x):
            part.visual = trimesh.visual.TextureVisuals(
                material=trimesh.visual.material.PBRMaterial(f"m{x}", baseColorFactor=colour)
            )
        scene.add_geometry(
            part.apply_scale(scale), transform=trimesh.transformations.translation_matrix((x * scale, 0, 0))
        )
    scene.export(tmp_path / f"both{suffix}")
    model = read(tmp_path / f"both{suffix}")
    faces, weights = model.scatter(400)
    colours, left = model.colours_at(faces, weights), model.vertices[model.faces[faces, 0], 0] < 100
    assert np.ptp(model.vertices[:, 0]) == pytest.approx(290)
    assert colours[left].mean(axis=0) == pytest.approx([255, 0, 0], abs=3)
    assert colours[~left].std(axis=0).max() > 20 if textured else colours[~left, 2].min() > 250


def test_an_obj_without_its_materials_or_with_latin_comments_is_bare(tmp_path):
    path = saved(textured_box(), tmp_path / "box.obj")
    for other in set(tmp_path.iterdir()) - {path}:
        other.unlink()
    path.write_bytes("# Gehäuse\r\n".encode("latin-1") + path.read_bytes())
    assert read(path).mean_colour is None


def test_a_cad_programs_default_grey_is_not_taken_for_the_parts_colour(tmp_path):
    for colour, expected in (((202, 209, 238), None), ((200, 40, 30), [200, 40, 30])):
        mesh = bracket()
        mesh.visual.vertex_colors = colour
        found = read(saved(mesh, tmp_path / "part.ply")).mean_colour
        assert found is None if expected is None else found == pytest.approx(expected)


@pytest.mark.parametrize("color", ["red", "RED", "#ff0000", "FF0000", "255,0,0", "255, 0, 0"])
def test_a_colour_can_be_given(tmp_path, color):
    assert read(saved(textured_box(), tmp_path / "box.glb"), color=color).mean_colour == pytest.approx([255, 0, 0])


@pytest.mark.parametrize("option", [{"color": "1,2"}, {"color": "300,0,0"}, {"units": "furlong"}, {"up": "w"}])
def test_unknown_options_are_refused(tmp_path, option):
    with pytest.raises(SixposeError, match="unknown"):
        read(saved(bracket(), tmp_path / "part.stl"), **option)


def test_a_size_that_suggests_other_units_is_refused(tmp_path):
    path = saved(bracket().apply_scale(0.001), tmp_path / "metres.stl")
    for units in (None, "mm"):
        with refused(path, r"--units m"):
            read(path, units=units)
    assert read(path, units="m").diameter == pytest.approx(as_model(bracket()).diameter)
    bracket().export(tmp_path / "millimetres.glb")
    with refused(tmp_path / "millimetres.glb", "--units mm"):
        read(tmp_path / "millimetres.glb")


def test_meshes_past_the_limits_are_refused(tmp_path, monkeypatch):
    path = saved(bracket(), tmp_path / "part.stl")
    for home, limit in ((limits, "MAX_FACES"), (meshes, "MAX_BYTES")):
        monkeypatch.setattr(home, limit, 10)
        with refused(path, "limit"):
            read(path)


def test_options_are_given_once_or_for_each_mesh(tmp_path):
    paths = [saved(bracket(), tmp_path / "a.stl"), saved(cylinder(), tmp_path / "b.stl")]
    models = read_parts(paths, ["mm", "cm"], "-Y", None, "none")
    assert [(m.id, m.name, round(m.diameter), m.up[1]) for m in models] == [(1, "a", 117, -1), (2, "b", 957, -1)]
    with pytest.raises(SixposeError, match="once for each of the 2"):
        read_parts(paths, ["mm"] * 3, None, None, None)
    with pytest.raises(SixposeError, match="one name"):
        read_parts([paths[0], saved(bracket(), tmp_path / "A.ply")], None, None, None, None)


@pytest.mark.parametrize(
    ("distance", "cause"),
    [("400", "MIN:MAX"), ("900:400", "MIN:MAX"), ("0.4:1.2", "in mm"), ("400:90000", "px across")],
)
def test_impossible_distances_are_refused(distance, cause):
    with pytest.raises(SixposeError, match=cause):
        read_distance(distance, [as_model(bracket())], CAMERA)


@given(seed=st.integers(0, 2**31), count=st.integers(2, 300))
def test_the_diameter_is_the_largest_distance(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-1, 1, (count, 3)) * rng.uniform(0, 9, 3)
    assert diameter_of(points) == pytest.approx(pdist(points).max(), rel=1e-12)


def test_a_dense_mesh_is_simplified_without_moving_its_outline():
    dense = tilted(bracket())
    for _ in range(4):
        dense = dense.subdivide()
    model = as_model(dense)
    small, pose = simplified(model, 15_000), Pose.placing(model.centre, np.array([0, 0, 220]), np.eye(3))
    before, after = (rasterise(each, pose, CAMERA).mask for each in (model, small))
    assert len(small.faces) <= 15_000 < len(model.faces) / 4
    assert (before != after).sum() < 0.003 * before.sum()


@pytest.mark.parametrize("mixed", [False, True])
def test_cad_edges_stay_sharp_and_round_faces_smooth_in_any_winding(mixed):
    for mesh, flat in ((solid([((0, 0, 0), (50, 40, 30))]), True), (cylinder(), False)):
        faces = np.array(tilted(mesh).faces)
        faces[::2] = faces[::2, ::-1] if mixed else faces[::2]
        model = as_model(trimesh.Trimesh(tilted(mesh).vertices, faces, process=False))
        raster = rasterise(model, Pose.placing(model.centre, np.array([0, 0, 400]), np.eye(3)), CAMERA)
        normals = raster.normals[raster.mask]
        assert normals[:, 2].max() < 0.2
        assert (
            len(np.unique(normals.round(2) + 0.0, axis=0)) <= 3
            if flat
            else len(np.unique(normals.round(2), axis=0)) > 100
        )


def test_inspect_describes_a_mesh_a_dataset_and_a_model(tmp_path, toy_folders, toy_models):
    path = saved(cylinder(), tmp_path / "can.stl")
    done = command("inspect", path, "--json", "--sheet", tmp_path / "views.png")
    facts = json.loads(done.stdout)
    assert facts["diameter"] == pytest.approx(np.hypot(44, 85))
    assert [len(facts[f"symmetries_{kind}"]) for kind in ("discrete", "continuous")] == [1, 1]
    assert read_image(tmp_path / "views.png").std() > 20
    assert "any turn about (0 0 1)" in command("inspect", path).stdout
    assert sixpose.inspect(toy_folders[0])["frames"] == {"train": 12, "test": 4}
    assert "snap for upright views" in command("inspect", toy_models["snap"]).stdout
