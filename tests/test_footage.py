"""Video and live cameras, through `predict`."""

import json

import cv2
import numpy as np
import pytest
from bop_samples import refused
from method_samples import command

import sixpose
from sixpose.data.footage import Footage
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.data.results import read_results
from sixpose.data.video import video_writer
from sixpose.errors import SixposeError


@pytest.fixture
def frames(toy_folders):
    return [read_image(frame.path) for frame in open_dataset(toy_folders[0]).frames("test")]


def written(path, frames):
    with video_writer(path, 25) as write:
        for frame in frames:
            write(frame)
    return path


@pytest.mark.parametrize("name", ["clip.mp4", "clip.AVI", "clip.webm", "clip.mkv", "clip 100%d é.mov"])
def test_a_video_keeps_its_frames_colours_and_rate(tmp_path, frames, name):
    footage = Footage(written(tmp_path / name, frames))
    shots = list(footage.shots())
    assert ([shot.frame for shot in shots], footage.video.rate) == ([0, 1, 2, 3], 25)
    assert np.abs(shots[2].image.astype(int) - frames[2]).mean() < 8
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("method", ["snap", "efficientpose"])
def test_predict_on_a_video_gives_lines_an_overlay_and_results(tmp_path, frames, toy_folders, toy_models, method):
    clip, camera = written(tmp_path / "clip.mp4", frames), toy_folders[0] / "camera.json"
    outputs = ("--draw", tmp_path / "overlay.mp4", "--results", tmp_path / "poses.csv")
    done = command("predict", toy_models[method], clip, "--camera", camera, "--json", *outputs)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    poses = [pose for line in lines for pose in line["poses"]]
    assert ([line["frame"] for line in lines], done.stderr) == ([0, 1, 2, 3], "")
    assert poses and all(pose["id"] >= 1 and 0 <= pose["visible_fraction"] <= 1 for pose in poses)
    assert [row.pose.t.tolist() for row in read_results(tmp_path / "poses.csv")] == [pose["t"] for pose in poses]
    assert len(list(Footage(tmp_path / "overlay.mp4").shots())) == 4


def test_results_of_a_bop_scenes_folder_can_be_scored(tmp_path, toy_folders, toy_models):
    root, out = toy_folders[0], tmp_path / "poses.csv"
    found = list(sixpose.predict(toy_models["snap"], root / "test/000001/rgb", root / "camera.json", results=out))
    assert all(pose.track_id is None for each in found for pose in each.poses)
    assert sixpose.score(out, root).found == sum(bool(each.poses) for each in found) > 0


@pytest.mark.parametrize("ending", ["interrupted", "closed", "unplugged"])
def test_a_live_camera_runs_until_stopped_and_its_outputs_are_kept(
    tmp_path, frames, toy_folders, toy_models, monkeypatch, ending
):
    clip, opened, capture = written(tmp_path / "clip.avi", frames), [], cv2.VideoCapture
    with monkeypatch.context() as patch:
        patch.setattr(cv2, "VideoCapture", lambda index: (opened.append(index), capture(str(clip)))[1])
        outputs = {"draw": tmp_path / "overlay.avi", "results": tmp_path / "poses.csv"}
        live = sixpose.predict(toy_models["snap"], "2", toy_folders[0] / "camera.json", **outputs)
    assert ([next(live).frame, next(live).frame], opened) == ([0, 1], [2])
    if ending == "closed":
        live.close()
    elif ending == "unplugged":
        with pytest.raises(SixposeError, match="stopped sending"):
            list(live)
    else:
        with pytest.raises(KeyboardInterrupt):
            live.throw(KeyboardInterrupt)
    assert len(list(Footage(outputs["draw"]).shots())) == (4 if ending == "unplugged" else 2)
    assert read_results(outputs["results"])


def test_a_camera_that_is_not_there(monkeypatch):
    nothing = cv2.VideoCapture()
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: nothing)
    with pytest.raises(SixposeError, match="camera 3: not connected"):
        Footage(3)


@pytest.mark.parametrize(
    ("name", "share", "cause"), [("a.mp4", 0.5, "damaged"), ("a.avi", 0.5, "truncated"), ("a.mkv", 0, "damaged")]
)
def test_a_damaged_video_is_named_and_leaves_no_overlay(
    tmp_path, frames, toy_folders, toy_models, capfd, name, share, cause
):
    clip = written(tmp_path / name, frames * 4)
    clip.write_bytes(clip.read_bytes()[: int(share * clip.stat().st_size)])
    with refused(clip, cause):
        list(sixpose.predict(toy_models["pvnet"], clip, toy_folders[0] / "camera.json", draw=tmp_path / "overlay.mp4"))
    assert (list(tmp_path.iterdir()), capfd.readouterr().err) == ([clip], "")


def test_an_overlay_must_be_another_video(tmp_path, frames, toy_folders, toy_models):
    clip = written(tmp_path / "clip.mp4", frames)
    for draw, cause in ((clip, "overwrite an input"), (tmp_path / "overlay.png", "must end in")):
        with refused(draw, cause):
            sixpose.predict(toy_models["snap"], clip, toy_folders[0] / "camera.json", draw=draw)
