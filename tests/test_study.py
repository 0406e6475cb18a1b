import json
import shutil

import pytest
from bop_samples import brick, make_dataset, refused
from method_samples import QUICK, command

import sixpose
from sixpose.data.layouts import open_dataset
from sixpose.data.results import Result, write_results
from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Pose
from sixpose.runtime.model_file import read_model

CHANGES = {f"{method}.{key}": value for method, changes in QUICK.items() for key, value in changes.items()}
CONDITIONS = ["clean", "salt-pepper:0.004", "salt-pepper:0.01", "salt-pepper:0.05", "background"]


def written(folder):
    return {path: path.stat().st_mtime_ns for name in ("models", "scores") for path in (folder / name).iterdir()}


@pytest.fixture(scope="module")
def study(toy_folders, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    changes = [part for key, value in CHANGES.items() for part in ("--set", f"{key}={value}")]
    data = ("--dataset", toy_folders[0], "--occlusion", toy_folders[1], "--objects", "TOY")
    done = command("compare", *data, "--steps", 2, "--limit", 2, "--out", out, *changes)
    assert done.returncode == 0, done.stderr
    assert str(out / "report.html") in done.stdout
    return out


def again(toy_folders, out, **changes):
    arguments = {"dataset": toy_folders[0], "occlusion": toy_folders[1], "settings": CHANGES, "steps": 2, "limit": 2}
    return sixpose.compare(out=out, **arguments | changes)


def test_every_method_is_scored_under_every_condition(study):
    rows = json.loads((study / "results.json").read_text())
    entrants = [
        *((name, "detector") for name in ("snap", "pvnet", "efficientpose")),
        ("aae", "truth"),
        ("aae", "detector"),
    ]
    exams = [*(("toy", condition) for condition in CONDITIONS), ("toy-occluded", "clean")]
    assert [(r["method"], r["boxes"], r["dataset"], r["condition"]) for r in rows] == [
        (*entrant, *exam) for entrant in entrants for exam in exams
    ]
    for row in rows:
        assert (row["format_version"], row["object"], row["frames"]) == (1, "toy", 2)
        assert {"add_recall", "add_recall_per_object", "ar_mssd", "ar_mspd", "ar_vsd", "ar", "ms_per_frame"} <= set(row)
    page = (study / "report.html").read_text()
    assert "data:image/jpeg;base64" in page
    assert "ray-columns" in page


def test_finished_work_is_skipped(study, toy_folders):
    before, page = written(study), (study / "report.html").read_text()
    results = (study / "results.json").read_text()
    assert len(again(toy_folders, study).rows) == 30
    assert written(study) == before
    assert (study / "results.json").read_text() == results
    assert (study / "report.html").read_text().count("base64") == page.count("base64")


@pytest.mark.parametrize(("changes", "models"), [({"limit": 3}, 0), ({"seed": 1}, 1)])
def test_a_change_redoes_only_what_depends_on_it_and_loses_nothing(study, toy_folders, tmp_path, changes, models):
    out = shutil.copytree(study, tmp_path / "study")
    before = written(out)
    again(toy_folders, out, methods="pvnet", settings={"pvnet.fit.batch": 2}, **changes)
    assert before.items() <= written(out).items()
    new = [path.suffix for path in written(out) if path not in before]
    assert (new.count(".sixpose"), new.count(".json")) == (models, 6)


def test_a_method_that_diverges_is_named_and_the_rest_is_reported(study, toy_folders, tmp_path):
    out = shutil.copytree(study, tmp_path / "study")
    with pytest.raises(SixposeError, match=r"pvnet on toy: .*diverged"):
        again(toy_folders, out, settings=CHANGES | {"pvnet.field_weight": 1e39})
    assert {row["method"] for row in json.loads((out / "results.json").read_text())} == {"snap", "efficientpose", "aae"}
    assert "diverged" in (out / "report.html").read_text()


def test_seeds_conditions_and_an_outside_method(study, toy_folders, tmp_path):
    out, dataset = shutil.copytree(study, tmp_path / "study"), open_dataset(toy_folders[0])
    truths = [Result(f.scene_id, f.image_id, 1, 1, f.annotations[0].pose, 0.05) for f in dataset.frames("test")]
    for name in ("true.csv", "true_toy-test.csv"):
        write_results(tmp_path / name, truths)
    chosen = {
        "methods": "pvnet",
        "settings": {"pvnet.fit.batch": 2},
        "seeds": 2,
        "corrupt": "jpeg:5",
        "corrupt_limit": 1,
    }
    with refused(tmp_path / "true.csv", "fit both toy and toy-occluded"):
        again(toy_folders, out, **chosen, results={"true": tmp_path / "true.csv"})
    *ours, theirs = again(toy_folders, out, **chosen, results={"true": tmp_path / "true_toy-test.csv"}).rows
    assert [(row.training.seed, row.condition, row.frames) for row in ours] == [
        (seed, *test) for seed in (0, 1) for test in (("clean", 2), ("jpeg:5", 1), ("clean", 2))
    ]
    assert 50 < ours[0].memory_mb < 1000
    assert set(ours[0].stage_ms) == {"object", "rest"}
    assert (theirs.method, theirs.dataset, theirs.add_recall, theirs.ms_per_frame) == ("true", "toy", 1, 50)


def test_in_scene_trains_one_model_and_never_tests_on_its_frames(shared_data, tmp_path):
    chosen = {"methods": "efficientpose", "settings": {"efficientpose.fit.batch": 1}, "steps": 1, "corrupt": "clean"}
    rows = sixpose.compare(dataset=shared_data / "lmo", protocol="in-scene", out=tmp_path, limit=8, **chosen).rows
    [path] = (tmp_path / "models").iterdir()
    assert [(row.object_id, row.protocol) for row in rows] == [(i, "in-scene") for i in (1, 5, 6, 8, 9, 10, 11, 12)]
    seen = {mark[:2] for mark in read_model(path).manifest.data.test_frames}
    evaluation = sixpose.evaluate(path, shared_data / "lmo", min_score=1)
    assert (len(seen), evaluation.frames) == (30, 170)
    assert not seen & {(pair.scene_id, pair.image_id) for pair in evaluation.scores.errors}


def test_in_scene_scores_held_out_models_on_the_same_frames(toy_folders, tmp_path):
    chosen = {"methods": "pvnet", "settings": {"pvnet.fit.batch": 2}, "corrupt": "clean", "limit": None}
    rows = again(toy_folders, tmp_path, protocol="in-scene", **chosen).rows
    assert [(row.dataset, row.protocol, row.frames) for row in rows] == [
        ("toy", "held-out", 4),
        ("toy-occluded", "held-out", 3),
        ("toy-occluded", "in-scene", 3),
    ]


def test_another_object_with_the_same_id_is_not_scored(toy_models, tmp_path):
    make_dataset(tmp_path, [[Annotation(1, Pose([1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 900]))]], [brick()])
    with refused(tmp_path, "no test target"):
        sixpose.evaluate(toy_models["pvnet"], tmp_path)


def test_the_demo_is_the_study_on_generated_data(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr("sixpose.api.demo.compare", lambda **arguments: calls.append(arguments))
    sixpose.demo(out=tmp_path)
    [call] = calls
    assert (call["minutes"], call["out"]) == (1.5, tmp_path)
    assert len(list(call["dataset"].glob("*/*/rgb/*.jpg"))) == 150
    assert len(list(call["occlusion"].glob("test/*/rgb/*.jpg"))) == 50


@pytest.mark.parametrize("method", QUICK)
def test_one_model_holds_several_real_objects(shared_data, tmp_path, method):
    out = tmp_path / "both.sixpose"
    manifest = sixpose.train(dataset=shared_data / "lm", method=method, settings=QUICK[method], steps=2, out=out)
    assert [each.name for each in manifest.objects] == ["ape", "cat"]
    assert manifest.training.steps == 2 * {"snap": 2, "efficientpose": 1, "pvnet": 2, "aae": 3}[method]
    evaluation = sixpose.evaluate(out, shared_data / "lmo", limit=3)
    assert set(evaluation.scores.add_recall_per_object) == {1, 6}
