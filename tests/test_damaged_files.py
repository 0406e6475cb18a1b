"""Damaged and oversized files: a valid result or one clear line, and never a crash."""

import random

import layout_samples
import numpy as np
import pytest
import trimesh
from bop_samples import at, editing_json, make_dataset, refused
from parser_samples import PARSERS, check, damaged
from PIL import Image

import sixpose
from sixpose import limits, yaml_text
from sixpose.data import meshes
from sixpose.data.layouts import open_dataset
from sixpose.geometry import Annotation


@pytest.mark.parametrize(("parser", "count"), [("results", 150), ("cameras", 60), ("layouts", 5), ("models", 5)])
def test_a_damaged_file_is_read_or_clearly_refused(tmp_path, parser, count):
    rng, samples = random.Random(0), PARSERS[parser](tmp_path)
    assert all(check(sample, sample.content) for sample in samples)
    assert {check(sample, damaged(sample.content, rng)) for sample in samples for _ in range(count)} == {True, False}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0: " + "[" * 100 + "]" * 100, "limits for YAML"),
        ("0: &a [" + "1," * 5000 + "]\n1: [" + "*a," * 5000 + "]", "limits for YAML"),
        ("0: !!bool maybe", "valid list"),
        ("0:\n\t- 1", "line 2.*indent with spaces"),
    ],
    ids=["deep", "aliases", "tag", "tab"],
)
def test_bad_yaml_is_refused_before_it_can_crash_or_fill_memory(tmp_path, text, cause):
    root = layout_samples.preprocessed(tmp_path)
    (path := next(root.rglob("gt.yml"))).write_text(text)
    with refused(path, cause):
        open_dataset(root).frames("test")


def test_yaml_may_repeat_a_camera_by_an_alias():
    assert yaml_text.parse_yaml("0: {K: &k [1, 2]}\n1: {K: *k}")["1"] == {"K": ["1", "2"]}


def test_a_camera_past_the_limit_on_pixels_is_refused(tmp_path):
    (path := tmp_path / "camera.json").write_text('{"fx": 9, "fy": 9, "cx": 9, "cy": 9, "width": 1e5, "height": 1e5}')
    with refused(path, "80 megapixels"):
        sixpose.Camera.read(path)
    root = make_dataset(tmp_path / "data", [[Annotation(1, at())]]).root
    with editing_json(path := root / "test/000001/scene_camera.json") as cameras:
        cameras["0"] |= {"width": 100_000, "height": 100_000}
    with refused(path, "80 megapixels"):
        open_dataset(root).frames("test")


@pytest.mark.parametrize("suffix", ["ply", "stl", "obj", "off"])
def test_too_many_triangles_are_refused_before_parsing(tmp_path, monkeypatch, suffix):
    trimesh.creation.box().export(path := tmp_path / f"box.{suffix}")
    monkeypatch.setattr(limits, "MAX_FACES", 12)
    assert len(meshes.read_mesh(path).faces) == 12
    monkeypatch.setattr(limits, "MAX_FACES", 11)
    monkeypatch.delattr(meshes, "mending")
    with refused(path, "12 triangles"):
        meshes.read_mesh(path)


def test_a_small_file_of_many_copies_is_refused_before_they_are_made(tmp_path, monkeypatch):
    scene = trimesh.Scene({"ball": trimesh.creation.icosphere(5)})
    for index in range(150):
        scene.graph.update(f"copy-{index}", geometry="ball", translation=[index, 0, 0])
    scene.export(path := tmp_path / "balls.glb")
    monkeypatch.delattr(trimesh.Scene, "dump")
    with refused(path, "3,092,480 triangles"):
        meshes.read_mesh(path)


def test_a_texture_past_the_limit_on_pixels_is_refused(tmp_path, monkeypatch):
    box = trimesh.creation.box()
    box.visual = trimesh.visual.TextureVisuals(np.zeros((8, 2)), image=Image.new("RGB", (30, 20)))
    box.export(path := tmp_path / "box.glb")
    monkeypatch.setattr(limits, "MAX_PIXELS", 599)
    with refused(path, "30×20"):
        meshes.read_mesh(path)
