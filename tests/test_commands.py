"""The command line, as users run it."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from method_samples import command

import sixpose
from sixpose.data.images import read_image


@pytest.fixture
def camera_file(toy_data, tmp_path):
    np.savetxt(tmp_path / "camera.txt", toy_data.camera.K)
    return tmp_path / "camera.txt"


@pytest.fixture
def images(toy_folders):
    return toy_folders[0] / "test/000001/rgb"


def test_predict_prints_a_line_for_each_image_and_draws_it(toy_models, images, camera_file, tmp_path):
    done = command(
        "predict", toy_models["aae"], images, "--camera", camera_file, "--json", "--draw", tmp_path / "drawn"
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["frame"] for line in lines] == [f"{i:06d}.jpg" for i in range(4)]
    assert lines == [each.to_json() for each in sixpose.predict(toy_models["aae"], images, camera_file)]
    for line in lines:
        best, scores = line["poses"][0], [pose["score"] for pose in line["poses"]]
        assert (best["object"], len(best["R"]), len(best["t"])) == ("toy", 9, 3)
        assert scores == sorted(scores, reverse=True)
        drawn, plain = (read_image(folder / line["frame"]).astype(int) for folder in (tmp_path / "drawn", images))
        assert (np.abs(drawn - plain) > 100).any()


def test_snap_gives_covariances_and_a_lowest_score_leaves_poses_out(toy_models, images, camera_file):
    def poses(*options):
        done = command("predict", toy_models["snap"], images, "--camera", camera_file, "--json", *options)
        return [pose for line in done.stdout.splitlines() for pose in json.loads(line)["poses"]]

    every = poses()
    assert all(np.linalg.eigvalsh(np.reshape(pose["covariance"], (6, 6))).min() > 0 for pose in every)
    best = max(every, key=lambda pose: pose["score"])
    assert poses("--min-score", best["score"]) == [best]


def test_evaluate_writes_results_that_score_the_same(toy_models, toy_folders, tmp_path):
    dataset, results = ("--dataset", toy_folders[0], "--json"), tmp_path / "poses.csv"
    noisy = ("--boxes", "truth", "--corrupt", "salt-pepper:0.01")
    evaluated = json.loads(command("evaluate", toy_models["aae"], *dataset, *noisy, "--results", results).stdout)
    scored = json.loads(command("score", results, *dataset).stdout)
    assert (evaluated["frames"], evaluated["found"]) == (4, 4)
    assert evaluated["ms_per_frame"] > evaluated["network_ms"] > 0
    for key in ("add_recall", "ar_mspd", "median_rotation_error", "median_translation_error"):
        assert scored[key] == pytest.approx(evaluated[key])


def test_a_limit_takes_evenly_spaced_frames(toy_models, toy_folders):
    evaluation = sixpose.evaluate(toy_models["aae"], toy_folders[0], limit=2, boxes="truth")
    assert [result.image_id for result in evaluation.results] == [0, 3]


def test_predicting_and_scoring_import_no_pytorch(toy_models, toy_folders, images, camera_file, tmp_path):
    program = f"""
import sys, sixpose
for model in {list(map(str, toy_models.values()))}:
    next(sixpose.predict(model, {str(images)!r}, {str(camera_file)!r}))
sixpose.evaluate(model, {str(toy_folders[0])!r}, boxes="truth", results={str(tmp_path / "r.csv")!r})
sixpose.score({str(tmp_path / "r.csv")!r}, {str(toy_folders[0])!r})
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("arguments", "damage", "named"),
    [
        ("train --dataset {tmp}/nowhere --out {tmp}/m", None, "nowhere: no such folder"),
        ("train --dataset {data} --objects dog --out {tmp}/m", None, "no object 'dog'"),
        ("train --dataset {data} --method posenet --out {tmp}/m", None, "unknown method 'posenet'"),
        ("train --dataset {data} --method efficientpose:9 --out {tmp}/m", None, "unknown method"),
        ("train --dataset {data} --minutes 1 --steps 1 --out {tmp}/m", None, "not both"),
        ("train --dataset {data} --set rate --out {tmp}/m", None, "KEY=VALUE"),
        ("train --dataset {data} --out {tmp}", None, "it is a folder"),
        ("train --dataset {data} --out {tmp}/m", "data/models/obj_000001.ply", "obj_000001.ply"),
        ("train --dataset {data} --steps 1 --out {tmp}/m", "data/train/000001/rgb/000009.jpg", "000009.jpg"),
        ("compare --dataset {data} --methods pvnet,posenet --out {tmp}/m", None, "unknown method 'posenet'"),
        ("compare --dataset {data} --occlusion {tmp}/nowhere --out {tmp}/m", None, "nowhere"),
        ("compare --dataset {data} --out {tmp}/m", "data/test/000001/rgb/000002.jpg", "000002.jpg"),
        ("evaluate {model} --dataset {data}", "model.sixpose", "model.sixpose: damaged"),
        ("evaluate {model} --dataset {data}", "data/test/000001/rgb/000002.jpg", "000002.jpg"),
        ("evaluate {model} --dataset {data} --boxes truth", None, "takes no boxes"),
        ("evaluate {model} --dataset {data} --results {model}", None, "overwrite"),
        ("predict {model} {tmp}/nowhere --camera {camera}", None, "nowhere"),
        ("predict {tmp}/none.sixpose {rgb} --camera {camera}", None, "none.sixpose: no such file"),
        ("predict {model} {rgb} --camera {camera} --draw {rgb}", None, "overwrite"),
        ("predict {model} {rgb}/000000.jpg --camera {camera}", "data/test/000001/rgb/000000.jpg", "000000.jpg"),
        ("predict {model} {rgb} --camera {camera} --min-score 50", None, "from 0 to 1"),
        ("score {tmp}/none.csv --dataset {data}", None, "none.csv"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_status(
    toy_folders, toy_models, camera_file, tmp_path, arguments, damage, named
):
    data, model = shutil.copytree(toy_folders[0], tmp_path / "data"), tmp_path / "model.sixpose"
    shutil.copy(toy_models["pvnet"], model)
    if damage:
        truncate(tmp_path / damage)
    places = {"tmp": tmp_path, "data": data, "model": model, "camera": camera_file, "rgb": data / "test/000001/rgb"}
    done = command(*(argument.format(**places) for argument in arguments.split()))
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert named in line
    assert not [path for path in [tmp_path / "m", *tmp_path.glob("m/*")] if path.is_file()]
