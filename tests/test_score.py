import numpy as np
import pytest
from bop_samples import at, make_dataset, refused

from sixpose.api.score import score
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
        step = 20 if name == "adi" else 1  # It is slow for poses that are far off.
        ours = [getattr(pair, name) for pair in found[::step]]
        assert ours == pytest.approx(expected[name][::step], abs=1e-5), name
