import json

import numpy as np
import pytest
from bop_samples import at, make_dataset, refused
from method_samples import command

from sixpose.api.score import score
from sixpose.data.layouts import open_dataset
from sixpose.data.results import Result, write_results
from sixpose.geometry import Annotation


@pytest.fixture
def dataset(tmp_path):
    return make_dataset(tmp_path / "parts", [[Annotation(1, at())]] * 2).root


@pytest.fixture
def results(tmp_path):
    write_results(tmp_path / "results.csv", [Result(1, 1, 1, 1.0, at(z=1002))])
    return tmp_path / "results.csv"


def test_scores_and_errors(dataset, results, tmp_path):
    assert score(str(results), str(dataset), errors=tmp_path / "errors.csv").add_recall == 0.5
    header, row = (line.split(",") for line in (tmp_path / "errors.csv").read_text().splitlines())
    assert header == ["scene_id", "im_id", "obj_id", "add", "adi", "mssd", "mspd", "proj", "re", "te"]
    assert list(map(float, row)) == pytest.approx([1, 1, 1, 2, 2, 2, 0.05, 0.05, 0, 2], abs=0.01)


def test_targets_file_narrows_the_task(dataset, results, tmp_path):
    (tmp_path / "one.json").write_text('[{"scene_id": 1, "im_id": 1, "obj_id": 1, "inst_count": 1}]')
    assert score(results, dataset, targets=tmp_path / "one.json").add_recall == 1


def test_errors_never_overwrite_the_results(dataset, results):
    before = results.read_bytes()
    with refused(results.name, "overwrite"):
        score(results, dataset, errors=dataset / ".." / results.name)
    assert results.read_bytes() == before


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no poses"),
        ([Result(2, 0, 1, 1, at())], "no row is about a target of parts.*scene 2"),
        ([Result(1, 0, 1, 1, at(z=1.02))], "look like metres"),
        ([Result(1, 0, 1, 1, at(z=97))], "look like centimetres"),
    ],
)
def test_a_mistake_gets_a_message_and_no_score(dataset, results, rows, cause):
    write_results(results, rows)
    with refused(results, cause):
        score(results, dataset)


def test_megapose_scores_as_in_bop_toolkit(shared_data):
    scores = score(shared_data / "results/megapose_lmo-test.csv", shared_data / "lmo")
    assert scores.add_recall == pytest.approx(0.4490339595, abs=1e-9)
    assert (scores.ar_mssd, scores.ar_mspd) == pytest.approx((0.4941176471, 0.6067128028), abs=1e-9)
    expected = np.genfromtxt(shared_data / "results/megapose_errors.csv", delimiter=",", names=True)
    found = [pair for pair in scores.errors if pair.estimate]
    assert [(pair.image_id, pair.object_id) for pair in found] == expected[["im_id", "obj_id"]].tolist()
    for name in expected.dtype.names[3:]:
        tolerance = 1e-4 if name == "adi" else 1e-5  # ADD-S is computed in float32.
        assert [getattr(pair, name) for pair in found] == pytest.approx(expected[name], abs=tolerance), name
    assert (scores.ap_mssd, scores.ap_mspd) == pytest.approx((0.44001, 0.56853), abs=1e-5)


def test_vsd_is_bop_toolkits(shared_data, tmp_path):
    lm, out = shared_data / "lm", tmp_path / "errors.csv"
    scores = score(
        shared_data / "results/perturbed_lm-test.csv", lm, targets=lm / "test_targets_depth.json", errors=out
    )
    ours, theirs = (
        np.genfromtxt(path, delimiter=",", names=True) for path in (out, shared_data / "results/perturbed_vsd.csv")
    )
    assert scores.ar_vsd == pytest.approx(0.535)
    assert scores.ar == pytest.approx((scores.ar_vsd + scores.ar_mssd + scores.ar_mspd) / 3)
    for name in theirs.dtype.names:
        assert ours[name] == pytest.approx(theirs[name], abs=1e-3)


@pytest.mark.parametrize(("name", "listed"), [("lmo", None), ("lm", "test_targets_depth.json")])
def test_true_poses_score_one(shared_data, tmp_path, name, listed):
    data, targets = open_dataset(shared_data / name), listed and shared_data / name / listed
    rows = [
        Result(f.scene_id, f.image_id, a.object_id, 1, a.pose) for f in data.test_frames(targets) for a in f.annotations
    ]
    write_results(tmp_path / "true.csv", rows)
    scores = score(tmp_path / "true.csv", data.root, targets=targets)
    assert [scores.add_recall, scores.add_auc, scores.ar_mssd, scores.ar_mspd, scores.ap] == pytest.approx([1] * 5)
    assert scores.ar == (pytest.approx(1) if listed else None)


@pytest.mark.parametrize(
    ("name", "split"), [("my.net_parts-test.csv", "test"), ("net_parts-test-kinect_3.csv", "test_kinect")]
)
def test_the_toolkits_names_and_variables_stand_in_for_paths(dataset, results, tmp_path, monkeypatch, name, split):
    (dataset / "test").rename(dataset / split)
    results.rename(tmp_path / name)
    with refused(name, "give --dataset"):
        score(tmp_path / name)
    monkeypatch.setenv("BOP_PATH", str(tmp_path))
    monkeypatch.setenv("BOP_RESULTS_PATH", str(tmp_path))
    score(name, eval_path=tmp_path / "eval")
    old, new = (json.loads((tmp_path / "eval" / name[:-4] / f"scores_bop{year}.json").read_text()) for year in (19, 24))
    assert (old["bop19_average_recall_mssd"], old["bop19_average_time_per_image"]) == (0.5, -1)
    assert new["bop24_mAP"] == new["bop25_mAP"] == pytest.approx(51 / 101)


def test_two_files_are_compared_on_the_command_line(tmp_path):
    data = make_dataset(tmp_path / "parts", [[Annotation(1, at())]] * 40)
    for name, right in (("good", 36), ("fair", 34), ("poor", 15)):
        write_results(tmp_path / f"{name}.csv", [Result(1, i, 1, 1, at(0 if i < right else 90)) for i in range(40)])
    done = command("score", tmp_path / "good.csv", tmp_path / "poor.csv", "--dataset", data.root, "--json")
    both = json.loads(done.stdout)
    assert (both["add_recall"], both["other"]["add_recall"]) == pytest.approx((0.9, 0.375))
    assert both["differences"]["add_recall"]["beyond_chance"]
    assert (
        "beyond chance"
        not in command("score", tmp_path / "good.csv", tmp_path / "fair.csv", "--dataset", data.root).stdout
    )
