import json

import numpy as np
import pytest
import trimesh
from bop_samples import refused
from hypothesis import given
from hypothesis import strategies as st
from part_samples import as_model, bracket, cylinder, saved, solid, textured_box, tilted
from scipy.spatial import cKDTree

import sixpose
from sixpose.geometry import Pose
from sixpose.geometry.rotations import about_axis, random_rotation
from sixpose.geometry.symmetry import with_symmetries
from sixpose.geometry.twins import nearest_twin, symmetry_transforms

BLOCK = ((0, 0, 0), (100, 60, 30))


def gear(teeth):
    tooth = trimesh.creation.box((8, 120 / teeth, 10)).apply_translation((42, 0, 0))
    turns = [trimesh.transformations.rotation_matrix(2 * np.pi * i / teeth, (0, 0, 1)) for i in range(teeth)]
    return trimesh.util.concatenate(
        [trimesh.creation.cylinder(40, 10, 4 * teeth), *(tooth.copy().apply_transform(t) for t in turns)]
    )


SHAPES = {
    "box": (lambda: solid([BLOCK]), 3, 0),
    "nearly square box": (lambda: trimesh.creation.box((50, 52, 100)), 3, 0),
    "square bar": (lambda: trimesh.creation.box((40, 40, 100)), 7, 0),
    "cube": (lambda: trimesh.creation.box((40, 40, 40)), 23, 0),
    "cylinder": (cylinder, 1, 1),
    "coarse cylinder": (lambda: cylinder(16), 1, 1),
    "disc": (lambda: trimesh.creation.cylinder(50, 4, 32), 1, 1),
    "squat cylinder": (lambda: trimesh.creation.cylinder(30, 46, 32), 1, 1),
    "washer": (lambda: trimesh.creation.annulus(10, 25, 3), 1, 1),
    "cone": (lambda: trimesh.creation.cone(30, 70), 0, 1),
    "ball": (lambda: trimesh.creation.icosphere(3, 30), 0, 3),
    "hexagonal bar": (lambda: cylinder(6), 11, 0),
    "long hexagonal bar": (lambda: trimesh.creation.cylinder(5.8, 100, 6), 11, 0),
    "bolt": (
        lambda: (
            trimesh.creation.cylinder(4, 60, 48) + trimesh.creation.cylinder(7.5, 5, 6).apply_translation((0, 0, 32))
        ),
        5,
        0,
    ),
    "pyramid": (lambda: trimesh.creation.cone(30, 70, 5), 4, 0),
    "gear": (lambda: gear(17), 33, 0),
    "channel": (lambda: solid([BLOCK], [((-1, 10, 10), (101, 50, 31))]), 1, 0),
    "bracket": (bracket, 0, 0),
    "small pocket": (lambda: solid([BLOCK], [((70, 10, 28.5), (74, 14, 31))]), 0, 0),
    "pin hole": (lambda: solid([BLOCK], [((70, 10, 20), (71.5, 11.5, 31))]), 0, 0),
    "keyed shaft": (lambda: cylinder() + trimesh.creation.box((4, 4, 8)).apply_translation((22, 0, 25)), 0, 0),
}


@pytest.mark.parametrize("name", SHAPES)
def test_symmetries_are_found_in_any_pose(name):
    make, discrete, continuous = SHAPES[name]
    model = with_symmetries(as_model(tilted(make(), len(name))))
    assert (len(model.symmetries_discrete), len(model.symmetries_continuous)) == (discrete, continuous)
    assert model.symmetric == bool(discrete or continuous)
    vertices, tolerance = cKDTree(model.vertices), (0.1 if continuous else 0.003) * model.diameter
    for twin in symmetry_transforms(model)[:: 40 if continuous else 1]:
        assert vertices.query(Pose(twin[:3, :3], twin[:3, 3]).apply(model.vertices))[0].max() < tolerance


def test_colours_break_a_symmetry(tmp_path):
    assert sixpose.inspect(saved(textured_box(), tmp_path / "box.glb"))["symmetries_discrete"] == []
    assert len(sixpose.inspect(tmp_path / "box.glb", color="any")["symmetries_discrete"]) == 3
    can = cylinder()
    can.visual.face_colors = np.where(can.face_normals[:, 2:] > 0.9, (200, 30, 30), (220, 220, 220))
    facts = sixpose.inspect(saved(can, tmp_path / "can.ply"))
    assert facts["symmetries_discrete"] == []
    assert facts["symmetries_continuous"] == [{"axis": pytest.approx([0, 0, 1]), "offset": pytest.approx([0, 0, 0])}]


def test_the_duck_has_none(shared_data):
    facts = sixpose.inspect(shared_data / "lmo/models/obj_000009.ply", color="any")
    assert facts["symmetries_discrete"] == facts["symmetries_continuous"] == []


def test_symmetries_can_be_overridden(tmp_path):
    mesh, stated = saved(solid([BLOCK]), tmp_path / "block.stl"), tmp_path / "symmetries.json"
    facts = sixpose.inspect(mesh)
    stated.write_text(json.dumps(facts | {"symmetries_discrete": facts["symmetries_discrete"][:1]}))
    assert sixpose.inspect(mesh, symmetries=stated)["symmetries_discrete"] == facts["symmetries_discrete"][:1]
    assert not sixpose.inspect(mesh, symmetries="None")["symmetric"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"1": {}}, "neither"),
        ({"symmetries_discrete": [[2.0] * 16]}, "must be a rotation"),
        ({"symmetries_discrete": [np.diag([-1, -1, 1, 1]).ravel().tolist()]}, "off itself"),
        ({"symmetries_continuous": [{"axis": [0, 0, 0], "offset": [0, 0, 0]}]}, "axis of 0"),
    ],
)
def test_wrong_symmetries_are_refused(tmp_path, content, cause):
    (stated := tmp_path / "symmetries.json").write_text(json.dumps(content))
    with refused(stated, cause):
        sixpose.inspect(saved(solid([BLOCK]), tmp_path / "block.stl"), symmetries=str(stated))


@pytest.fixture(scope="module")
def can():
    return with_symmetries(as_model(tilted(cylinder())))


@given(seed=st.integers(0, 2**31), index=st.integers(0, 600))
def test_the_nearest_twin_undoes_any_symmetry(can, seed, index):
    pose, twin = Pose(random_rotation(np.random.default_rng(seed)), [10, 20, 900]), symmetry_transforms(can)[index]
    found = nearest_twin(can, pose @ Pose(twin[:3, :3], twin[:3, 3]), about_axis(0, 1e-7) @ pose.R)
    assert found.matrix == pytest.approx(pose.matrix, abs=1e-3)
