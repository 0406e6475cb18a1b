import json
import shutil

import pytest
from bop_samples import brick, make_dataset, refused
from method_samples import QUICK, command

import sixpose
from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Pose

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
