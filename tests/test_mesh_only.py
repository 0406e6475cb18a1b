import shutil
from dataclasses import replace

import numpy as np
import pytest
from bop_samples import brick, make_dataset, refused
from method_samples import QUICK, command

import sixpose
from sixpose.data.layouts import open_dataset
from sixpose.errors import SixposeError
from sixpose.geometry import Pose
from sixpose.geometry.rotations import about_axis
from sixpose.training.data import TrainingData


@pytest.fixture
def meshes(toy_folders, tmp_path):
    """A dataset with no frame at all."""
    return shutil.copytree(toy_folders[0], tmp_path / "meshes", ignore=shutil.ignore_patterns("train", "test*"))


@pytest.mark.parametrize("method", QUICK)
def test_every_method_trains_with_no_frame(meshes, toy_folders, tmp_path, method):
    out = tmp_path / "toy.sixpose"
    manifest = sixpose.train(dataset=meshes, mesh_only=True, method=method, settings=QUICK[method], steps=2, out=out)
    assert (manifest.data.real_frames, manifest.data.validation_frames, manifest.data.views) == (0, 0, "any")
    assert sixpose.evaluate(out, toy_folders[0], limit=1).frames == 1


def test_a_dataset_without_a_training_split_suggests_it(meshes, tmp_path):
    done = command("train", "--dataset", meshes, "--out", tmp_path / "toy.sixpose")
    assert done.returncode == 1
    assert "--mesh-only" in done.stderr


def test_settings_that_need_photographs_are_refused(meshes, tmp_path):
    with pytest.raises(SixposeError, match="real frames"):
        sixpose.train(dataset=meshes, mesh_only=True, settings={"samples.real": 0.5}, out=tmp_path / "toy.sixpose")


def test_upright_frames_are_known_as_such_whichever_way_is_up(toy_folders, monkeypatch):
    dataset, turn = open_dataset(toy_folders[0]), about_axis(0, -np.pi / 2)
    model = dataset.model(1)
    turned = replace(model, vertices=model.vertices @ turn.T, up=turn @ model.up)
    frames = [
        replace(frame, annotations=tuple(replace(a, pose=Pose(a.pose.R @ turn.T, a.pose.t)) for a in frame.annotations))
        for frame in dataset.frames("train")
    ]
    monkeypatch.setattr(dataset, "model", lambda _: turned)
    assert TrainingData.split(dataset, [1], test_frames=frames).views == "upright"


def test_a_mesh_in_metres_is_refused(tmp_path):
    dataset = make_dataset(tmp_path, [[]], [replace(brick(), vertices=brick().vertices / 1000, diameter=0.12)])
    with refused(tmp_path, "millimetres"):
        TrainingData.of_meshes(dataset, [1])


def test_the_camera_is_the_datasets_or_else_its_training_frames(meshes, toy_folders, toy_data):
    assert TrainingData.of_meshes(open_dataset(meshes), [1]).camera == toy_data.camera
    (meshes / "camera.json").unlink()
    with refused(meshes, "camera.json"):
        TrainingData.of_meshes(open_dataset(meshes), [1])
    shutil.copytree(toy_folders[0] / "train", meshes / "train")
    data = TrainingData.of_meshes(open_dataset(meshes), [1])
    assert (data.camera, data.frames) == (toy_data.camera, [])


def test_occlusions_symmetric_objects_train_in_one_model(shared_data, tmp_path):
    out = tmp_path / "both.sixpose"
    arguments = ("--dataset", shared_data / "lmo", "--objects", "eggbox,glue", "--mesh-only", "--views", "upright")
    done = command("train", *arguments, "--steps", 2, "--out", out)
    assert done.returncode == 0, done.stderr
    assert [len(model.symmetries_discrete) for model in sixpose.load(out).models.values()] == [1, 1]
    assert set(sixpose.evaluate(out, shared_data / "lmo", limit=2).scores.add_recall_per_object) == {10, 11}
