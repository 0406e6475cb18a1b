import re
import shutil

from bop_samples import at, brick, make_dataset

import sixpose
from sixpose.data.results import Result, write_results
from sixpose.geometry import Annotation


def test_the_report_tells_depth_from_sideways_and_keeps_names_as_text(tmp_path):
    frames = [[Annotation(1, at(), 0.2 + 0.02 * i)] for i in range(30)]
    root = make_dataset(tmp_path / "parts", frames, [brick(name="<script>")]).root
    for name, pose in (("deep<b>", at(z=1030)), ("aside", at(x=5))):
        write_results(tmp_path / f"{name}.csv", [Result(1, i, 1, 1, pose) for i in range(30)])
    sixpose.score_pair(tmp_path / "deep<b>.csv", tmp_path / "aside.csv", root, report=tmp_path / "why.html")
    page = (tmp_path / "why.html").read_text()
    parts = re.findall(r"<span>([^<]*)</span>", page.partition('id="parts"')[2])
    assert parts[:4] == ["30.0", "0.0", "0.0", "5.0"]
    assert (page.count("<svg"), page.count("<img"), "beyond chance" in page) == (7, 18, True)
    assert "<script" not in page and "deep<b>" not in page and "deep&lt;b&gt;" in page

    shutil.rmtree(root / "test/000001/rgb")
    sixpose.score(tmp_path / "aside.csv", root, report=tmp_path / "why.html")
    assert "The test images are not there" in (tmp_path / "why.html").read_text()
