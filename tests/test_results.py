import numpy as np
import pytest
from bop_samples import at, random_pose, refused
from hypothesis import given
from hypothesis import strategies as st

from sixpose.data import results
from sixpose.data.results import Result, read_results, write_results

HEADER = "scene_id,im_id,obj_id,score,R,t,time"
ROW = "2,3,5,0.5,0 -1 0 1 0 0 0 0 1,1.5 -2 900,0.25"
PLAIN = f"{HEADER}\n{ROW}\n"


def values(result):
    ids = result.scene_id, result.image_id, result.object_id
    return *ids, result.score, result.pose.R.ravel().tolist(), result.pose.t.tolist(), result.seconds


@pytest.fixture
def path(tmp_path):
    return tmp_path / "any name.txt"


@given(seed=st.integers(0, 2**32), score=st.floats(-1e9, 1e9), count=st.integers(0, 3))
def test_round_trip_is_exact(tmp_path_factory, seed, score, count):
    rng = np.random.default_rng(seed)
    written = [Result(1, rng.integers(9999), 2, score, random_pose(rng), rng.random()) for _ in range(count)]
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_results(path, written)
    assert list(map(values, read_results(path))) == list(map(values, written))


def test_written_form_is_bops_and_omits_failed_poses(path):
    write_results(path, [Result(1, 2, 3, np.float32(0.5), at()), Result(1, 3, 3, 1, at(np.nan))])
    assert path.read_text() == f"{HEADER}\n1,2,3,0.5,1.0 0.0 0.0 0.0 1.0 0.0 0.0 0.0 1.0,0.0 0.0 1000.0,-1.0\n"


FORMS = {
    "plain": PLAIN,
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "no header": ROW,
    "no header, semicolons": ROW.replace(",", ";").replace(".", ","),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "quoted": "\n".join('"' + line.replace(",", '", "') + '"' for line in (HEADER, ROW)),
    "blank rows": f"\n{HEADER}\n\n,,,,,,\n{ROW}\n  \n",
    "title": f"My results; run 3, final\n\n{PLAIN}",
    "comment": f"{PLAIN}# done",
    "header spelling": f"Scene ID, IM_ID ,object_id,Score,r,T,TIME\n{ROW}",
    "reordered": "\n".join(",".join(line.split(",")[::-1]) for line in (HEADER, ROW)),
    "index column": f",{HEADER}\n0,{ROW}",
    "trailing commas": PLAIN.replace("\n", ",\n"),
    "joined files": f"{HEADER}\n{PLAIN}",
    "lists": f'{HEADER}\n2.0,000003,5,5e-1,"[[0, -1, 0], [1, 0, 0], [0, 0, 1]]","[1.5,-2,900]",0.25',
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_read_the_same(path, form):
    path.write_bytes(FORMS[form].encode())
    expected = (2, 3, 5, 0.5, [0, -1, 0, 1, 0, 0, 0, 0, 1], [1.5, -2, 900], 0.25)
    assert list(map(values, read_results(path))) == [expected]


def test_times_may_differ_or_be_absent(path):
    path.write_text(PLAIN + ROW.replace("0.25", "9") + "\n" + ROW.replace("0.25", ""))
    assert [result.seconds for result in read_results(path)] == [0.25, 9, -1]
    path.write_text(PLAIN.replace(",time", "").replace(",0.25", ""))
    assert [result.seconds for result in read_results(path)] == [-1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (ROW[:20], "5 fields"),
        (ROW.removesuffix("0,0.25"), "6 fields"),
        (ROW + ",1", "8 fields"),
        (ROW.replace("2,3,5", "2,3,cat"), "obj_id must be a whole number"),
        (ROW.replace("2,3,5", "2,1.000,5"), "im_id must be a whole number"),
        ("#N/A" + ROW[1:], "scene_id must be a whole number"),
        (ROW.replace("0 -1 0", "0 -1"), "R must be 9"),
        (ROW.replace("900", "nan"), "t must be 3 finite"),
        (ROW.replace("900", "1e300"), "t must be 3 finite"),
        (ROW.replace("0.5", ""), "score must be"),
    ],
)
def test_broken_row_is_named_with_its_line(path, row, cause):
    path.write_text(f"{PLAIN}\n{row}\n")
    with refused(path, f"line 4: {cause}"):
        read_results(path)


def test_broken_files(path, monkeypatch):
    with refused(path, "no such file"):
        read_results(path)
    for text, cause in [(PLAIN.replace("score", "x"), "lacks score"), (f"t,{PLAIN}", "t twice")]:
        path.write_text(text)
        with refused(path, cause):
            read_results(path)
    path.write_text("\n" * 11)
    for limit, unit in (("MAX_LINES", "11 lines"), ("MAX_BYTES", "MB")):
        monkeypatch.setattr(results, limit, 10)
        with refused(path, unit):
            read_results(path)


@pytest.mark.parametrize(
    "top", ["My run, 3 May\n", "sep=;\n\n", "Results: score, R, t, time\nscene_id;im_id;obj_id;score;R;t;time\n"]
)
def test_a_title_is_passed_over_with_or_without_a_header(tmp_path, top):
    (tmp_path / "r.csv").write_text(top + "2;3;5;0.5;1 0 0 0 1 0 0 0 1;1 2 900;0.1\n")
    assert [(each.image_id, each.pose.t[2]) for each in read_results(tmp_path / "r.csv")] == [(3, 900)]
