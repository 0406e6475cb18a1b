"""`train --mesh`, `render`, `label`, `adapt` and `export`."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
from bop_samples import refused
from method_samples import QUICK, command
from part_samples import CAMERA, bracket, camera_file, cylinder, saved, tilted

import sixpose
from sixpose.data.images import read_image, write_image
from sixpose.data.layouts import open_dataset
from sixpose.data.masks import visible_labels
from sixpose.errors import SixposeError
from sixpose.geometry import Estimate
from sixpose.methods.labelling import in_undistorted_view
from sixpose.render.raster import rasterise
from sixpose.render.views import is_upright
from sixpose.runtime.model_file import read_model

SMALL = CAMERA.resized(320, 240)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    saved(tilted(bracket()), folder / "bracket.stl")
    saved(cylinder(), folder / "can.glb")
    camera_file(folder / "camera.json", SMALL)
    return folder


@pytest.fixture(scope="module")
def trained(files):
    changes = [word for key, value in QUICK["snap"].items() for word in ("--set", f"{key}={value}")]
    meshes = ("--mesh", files / "bracket.stl", "--mesh", files / "can.glb", "--camera", files / "camera.json")
    return command("train", *meshes, *changes, "--distance", "300:900", "--steps", 4, "--out", files / "both.sixpose")


@pytest.fixture(scope="module")
def rendered(files):
    arguments = {"mesh": files / "bracket.stl", "camera": SMALL, "frames": 12, "test_frames": 2, "distance": (500, 800)}
    return open_dataset(sixpose.render_dataset(**arguments, out=files / "rendered"))


@pytest.fixture
def footage(trained, rendered, monkeypatch):
    """A folder of images in which any model finds the true poses."""
    truths = {read_image(frame.path).tobytes(): frame.annotations for frame in rendered.frames("train")}

    def predict(self, image, camera):
        known = truths.get(image.tobytes(), [each for own in truths.values() for each in own])
        return [Estimate("bracket", 1, 0.6, each.pose, visible_fraction=1.0) for each in known]

    monkeypatch.setattr(sixpose.Estimator, "predict", predict)
    return rendered.root / "train/000001/rgb"


def test_train_states_sizes_writes_a_sheet_and_ends_with_errors_on_renders(files, trained):
    assert trained.returncode == 0, trained.stderr
    assert trained.stderr.index("116.73 mm across") < trained.stderr.index("detector")
    assert "Measured on 4 renders" in trained.stdout
    assert read_image(files / "both.sixpose.jpg").std() > 30
    content = read_model(files / "both.sixpose")
    assert [(m.id, m.name, m.symmetric, m.up[1]) for m in content.models] == [
        (1, "bracket", False, 0),
        (2, "can", True, 1),
    ]
    assert content.arrays["detector/distances"].tolist() == [300, 900]


@pytest.mark.parametrize("method", ["pvnet", "efficientpose", "aae"])
def test_every_method_takes_a_mesh_a_bare_matrix_and_photographs(files, rendered, tmp_path, method):
    np.savetxt(tmp_path / "K.txt", SMALL.K)
    write_image(tmp_path / "photos/desk.png", np.full((90, 70, 3), (0, 255, 0), np.uint8))
    options = {"camera": tmp_path / "K.txt", "backgrounds": tmp_path / "photos", "views": "upright", "up": "-x"}
    out = tmp_path / "bracket.sixpose"
    sixpose.train(mesh=files / "bracket.stl", **options, method=method, settings=QUICK[method], steps=2, out=out)
    assert sixpose.evaluate(out, rendered.root).frames == 2
    sheet = read_image(tmp_path / "bracket.sixpose.jpg").astype(int)
    assert (sheet[..., 1] > sheet[..., [0, 2]].max(axis=2) + 120).mean() > 0.08


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either --mesh"),
        ({"mesh": "a.stl", "dataset": "d"}, "either --mesh"),
        ({"mesh": "a.stl"}, "needs --camera"),
        ({"mesh": "a.stl", "camera": SMALL, "objects": "a"}, "--objects goes with --dataset"),
        ({"dataset": "d", "units": "m"}, "--units goes with --mesh"),
        ({"dataset": "d", "distance": "1:2"}, "--distance goes with"),
        ({"mesh": "a.stl", "camera": sixpose.Camera(4.2, 4.2, 320, 240, 640, 480)}, "in pixels"),
    ],
)
def test_arguments_that_do_not_go_together(tmp_path, arguments, cause):
    with pytest.raises(SixposeError, match=cause):
        sixpose.train(**arguments, out=tmp_path / "a.sixpose")


def test_rendered_poses_and_masks_agree(rendered):
    assert [len(rendered.frames(split)) for split in ("train", "test")] == [12, 2]
    for frame in rendered.frames("train"):
        [truth], model = frame.annotations, rendered.model(1)
        whole, seen = rasterise(model, truth.pose, frame.camera).mask, visible_labels(rendered, frame) > 0
        assert (seen & ~whole).sum() < 0.08 * whole.sum()
        assert truth.visible_fraction == pytest.approx(seen.sum() / whole.sum(), abs=0.1)
        assert 500 <= truth.pose.apply(model.centre)[2] <= 800


def test_render_is_seeded_stands_objects_up_and_overwrites_only_its_own_files(files, tmp_path):
    out = tmp_path / "cans"
    arguments = ("render", "--mesh", files / "can.glb", "--camera", files / "camera.json", "--out", out, "--frames", 3)
    pictures = []
    for _ in range(2):
        assert command(*arguments, "--copies", 3, "--views", "upright").returncode == 0
        pictures.append((out / "train/000001/rgb/000002.jpg").read_bytes())
    rotations = np.array([each.pose.R for frame in open_dataset(out).frames("train") for each in frame.annotations])
    assert (pictures[0], len(rotations)) == (pictures[1], 9)
    assert is_upright(rotations[..., [2, 0, 1]]).mean() > 0.6
    (out / "notes.txt").write_text("mine")
    assert "did not write" in command(*arguments).stderr
    assert (out / "notes.txt").exists() and list(tmp_path.iterdir()) == [out]


def test_label_writes_a_dataset_from_which_frames_can_be_rejected(files, rendered, footage, tmp_path):
    done = sixpose.label(files / "both.sixpose", footage, SMALL, out=tmp_path / "labelled")
    assert (done.frames, read_image(done.sheets[0]).shape[0] // 224) == (12, 2)
    sixpose.label(files / "both.sixpose", footage, SMALL, out=tmp_path / "labelled", reject="0, 3 - 9")
    frames = open_dataset(tmp_path / "labelled").frames("train")
    assert [frame.image_id for frame in frames] == [1, 2, 10, 11]
    assert frames[2].annotations[0].pose.t == pytest.approx(rendered.frames("train")[10].annotations[0].pose.t)
    assert "model-labelled" in (tmp_path / "labelled/labels.json").read_text()
    for reject, cause in (("0-11", "no frame is left"), ("3-1", "numbers and ranges")):
        with pytest.raises(SixposeError, match=cause):
            sixpose.label(files / "both.sixpose", footage, SMALL, out=tmp_path / "labelled", reject=reject)
    assert len(open_dataset(tmp_path / "labelled").frames("train")) == 4


def test_adapt_goes_on_from_the_old_weights_and_keeps_every_object(files, footage, tmp_path):
    done = sixpose.adapt(files / "both.sixpose", footage, SMALL, steps=3, out=tmp_path / "better.sixpose")
    old, new = read_model(files / "both.sixpose"), read_model(tmp_path / "better.sixpose")
    assert (done.kept_because, done.sure_frames) == (None, {"bracket": 12, "can": 0})
    assert (new.manifest.data.adapted_from, new.manifest.objects) == (old.manifest.job, old.manifest.objects)
    assert new.weights["pose"] != old.weights["pose"] and new.arrays.keys() == old.arrays.keys()


def test_adapt_keeps_the_old_model_if_it_finds_too_few_poses(files, trained, rendered, tmp_path):
    arguments = (files / "both.sixpose", rendered.root / "test/000001/rgb", "--camera", files / "camera.json")
    done = command("adapt", *arguments, "--out", tmp_path / "better.sixpose")
    assert (done.returncode, "Kept the old model: too few" in done.stdout) == (0, True)
    assert (tmp_path / "better.sixpose").read_bytes() == (files / "both.sixpose").read_bytes()


def test_adapt_keeps_the_old_model_if_the_new_one_is_worse(files, footage, tmp_path, monkeypatch):
    monkeypatch.setattr("sixpose.api.adapt.finds_again", lambda *_: 0.5)
    done = sixpose.adapt(files / "both.sixpose", footage, SMALL, steps=1, out=tmp_path / "better.sixpose")
    assert "only 50%" in done.kept_because
    assert (tmp_path / "better.sixpose").read_bytes() == (files / "both.sixpose").read_bytes()


def test_adapt_refuses_other_methods_and_its_own_input(files, footage, toy_models, tmp_path):
    with refused(toy_models["pvnet"], "needs snap"):
        sixpose.adapt(toy_models["pvnet"], footage, SMALL, out=tmp_path / "better.sixpose")
    model = shutil.copy(files / "both.sixpose", tmp_path / "both.sixpose")
    with refused(model, "overwrite an input"):
        sixpose.adapt(model, footage, SMALL, out=model)


@pytest.mark.parametrize("method", QUICK)
def test_exported_graphs_run_as_described(toy_models, tmp_path, method):
    assert tmp_path / "description.json" in sixpose.export(toy_models[method], out=tmp_path)
    for graph in json.loads((tmp_path / "description.json").read_text())["graphs"].values():
        [given] = graph["inputs"]
        shape = [1] + [side if isinstance(side, int) else 128 for side in given["shape"][1:]]
        outputs = onnxruntime.InferenceSession(tmp_path / graph["file"]).run(
            None, {given["name"]: np.zeros(shape, np.uint8)}
        )
        assert [each.ndim for each in outputs] == [len(each["shape"]) for each in graph["outputs"]]
        assert all(each["meaning"] for each in graph["outputs"])


def test_a_folder_of_another_command_or_with_an_input_is_not_replaced(files, footage, tmp_path):
    model, out = files / "both.sixpose", tmp_path / "labelled"
    sixpose.label(model, footage, SMALL, out=out)
    with refused(out, "did not write"):
        sixpose.export(model, out=out)
    with refused(out, "would overwrite"):
        sixpose.label(model, out / "train/000001/rgb", SMALL, out=out)


def test_no_label_is_written_for_what_undistorting_cuts_off(rendered):
    fisheye, model = sixpose.Camera(180, 180, 320, 240, 640, 480, (0, 0, 0, 0), fisheye=True), rendered.model(1)
    poses = [sixpose.Pose.placing(model.centre, np.array([x, 0, 300]), np.eye(3)) for x in (0, 533, 1200)]
    kept = in_undistorted_view(
        [Estimate("bracket", 1, 0.6, pose, visible_fraction=1.0) for pose in poses], {1: model}, fisheye
    )
    assert [each.visible_fraction for each in kept] == pytest.approx([1, 0.5], abs=0.25)
