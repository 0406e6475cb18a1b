"""The report, as a reader meets it in a browser."""

import csv
import io
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from sixpose.errors import SixposeError
from sixpose.report.page import write_report
from sixpose.report.summary import summary_table
from sixpose.study.records import Difference, Example, Row, Study, Training

NOISE = ["salt-pepper:0.004", "salt-pepper:0.01", "salt-pepper:0.05"]
ENTRANTS = [("pvnet", "detector"), ("efficientpose", "detector"), ("aae", "detector"), ("aae", "truth")]
LINEMOD = [
    *("ape", "benchvise", "cam", "can", "cat", "driller", "duck"),
    *("eggbox", "glue", "holepuncher", "iron", "lamp", "phone"),
]
TRAINING = Training(
    recipe="budget",
    minutes=20.0,
    steps=2400,
    samples=38400,
    seed=0,
    precision="float32",
    hardware="Test CPU, 2 threads",
    real_frames=177,
    impulse_noise=False,
    gaussian_noise=True,
    parameters=12_950_000,
)


def row(recall=0.5, **changes):
    fields = {
        "method": "pvnet",
        "object": "cat",
        "object_id": 6,
        "linemod": changes.get("object", "cat") in LINEMOD,
        "dataset": "lmo" if changes.get("role") == "occlusion" else "lm",
        "role": "main",
        "condition": "clean",
        "boxes": "detector",
        "frames": 200,
        "targets": 200,
        "found": 190,
        "add_recall": recall,
        "add_interval": (max(recall - 0.06, 0), min(recall + 0.08, 1)),
        "projection_recall": 0.9,
        "recall_5cm_5deg": 0.6,
        "median_rotation_error": 3.5,
        "median_translation_error": 14.2,
        "ms_per_frame": 120.0,
        "network_ms": 100.0,
        "hardware": "Test CPU, ONNX Runtime",
        "training": TRAINING,
    }
    return Row(**fields | changes)


def example(of, rank="best", error=0.02):
    jpeg = io.BytesIO()
    Image.new("RGB", (256, 256), "slategray").save(jpeg, "JPEG")
    names = of.model_dump(include={"method", "object", "dataset", "boxes"})
    return Example(**names, rank=rank, scene_id=6, image_id=12, error=error, jpeg=jpeg.getvalue())


def study(rows, examples=(), differences=None, failures=()):
    return Study(rows=rows, examples=examples, differences=differences or {}, failures=failures)


def whole_study(objects):
    """Every entrant under every condition. Recall falls by 10 points an entrant and 5 a noise level."""
    rows = []
    for object_id, name in enumerate(objects):
        for place, (method, boxes) in enumerate(ENTRANTS):
            same = {"method": method, "boxes": boxes, "object": name, "object_id": object_id}
            same |= {"ms_per_frame": 120.0 - 30 * place, "network_ms": 100.0 - 30 * place}
            for level, condition in enumerate(["clean", *NOISE]):
                rows.append(row(0.6 - 0.1 * place - 0.05 * level, condition=condition, **same))
            rows.append(row(0.2 - 0.05 * place, role="occlusion", frames=150, **same))
    ranks = [("worst", 1.5), ("best", 0.02), ("median", 0.09)]
    examples = [example(one, *rank) for one in rows if one.condition == "clean" for rank in ranks]
    window = Difference(setting="window", meaning="Side of a training crop, pixels", paper="480", used="128")
    return study(rows, examples, {"pvnet": [window], "aae": []})


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    executable = next(found, None)
    if executable is None:
        pytest.skip("no Chromium on PATH")
    flags = [
        *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a study's report at a phone's width, and checks what must hold for every report."""
    page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
    errors, requests = [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(shown):
        path = tmp_path / "report.html"
        write_report(shown, path)
        requests.clear()
        page.goto(path.as_uri())
        page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator("script").count() == 0
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert errors == []
        return page

    yield open_report
    page.close()


def cells(page, selector):
    """The text of a table's rows, headings included."""
    script = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.innerText))"
    return page.locator(selector).evaluate(script)


def figures(page, selector):
    """The same, without the small print."""
    return [[cell.partition("\n")[0] for cell in line] for line in cells(page, selector)]


def test_our_figures_stand_beside_the_published_ones(show):
    page = show(whole_study(["cat"]))
    assert figures(page, "#accuracy") == [
        ["Object", "pvnet", "efficientpose", "aae", "aae (true boxes)"],
        ["Ours", "Published", "Ours", "Published", "Ours", "Ours", "Published"],
        ["cat", "60.0", "76.65", "50.0", "98.00", "40.0", "30.0", "38.00"],
    ]
    assert cells(page, "#occlusion")[2][1] == "20.0\n14.0–28.0\n150 frames"
    assert figures(page, "#occlusion")[2] == ["cat", "20.0", "19.21", "15.0", "68.58", "10.0", "5.0"]
    assert [line[:3] for line in figures(page, "#noise")[2:]] == [
        ["Clean", "60.0", "76.65"],
        ["Salt-pepper 0.004", "55.0", "67.17"],
        ["Salt-pepper 0.01", "50.0", "40.02"],
        ["Salt-pepper 0.05", "45.0", "4.29"],
    ]
    assert [line[:4] for line in cells(page, "#run-time")] == [
        ["Method", "Network alone", "Published, network alone", "End to end"],
        ["pvnet", "100.0", "242.90", "120.0"],
        ["efficientpose", "70.0", "124.96", "90.0"],
        ["aae", "40.0", "–", "60.0"],
        ["aae (true boxes)", "10.0", "63.49", "30.0"],
    ]
    assert cells(page, "#metrics-main")[1] == ["pvnet", "190 of 200", "90.0", "60.0", "–", "–", "3.5", "14.2"]
    assert cells(page, "#differences table")[1][:3] == ["window", "480", "128"]
    assert "days on a GPU" in page.inner_text("#about-published")
    assert "CC BY-SA 4.0" in page.inner_text("#sources")


def test_plots_and_overlays_are_drawn(show):
    shown = whole_study(["cat"])
    page = show(shown)
    assert figures(page, "#summary") == summary_table(shown.rows)

    assert page.locator(".plot").count() == 2
    for plot in page.locator(".plot").all():
        picture = Image.open(io.BytesIO(plot.locator("svg").screenshot())).convert("RGB")
        assert picture.width > 300 and picture.height > 200
        painted = {f"rgb{colour}" for _, colour in picture.getcolors(picture.width * picture.height)}
        legend = plot.locator(".legend span").evaluate_all("all => all.map(mark => mark.style.color)")
        assert len(set(legend)) == len(ENTRANTS)
        assert set(legend) <= painted

    widths = page.eval_on_selector_all("#poses img", "all => all.map(image => image.naturalWidth)")
    assert widths == [256] * len(shown.examples)
    captions = page.locator(".strip").first.locator("b").all_inner_texts()
    assert captions == ["Best: 0.020\xa0d", "Median: 0.090\xa0d", "Worst: 1.500\xa0d"]


def test_means_are_over_the_objects_that_each_method_has(show):
    longer = TRAINING.model_copy(update={"samples": 40000})
    rows = [row(0.5), row(0.3, object="ape", object_id=1, training=longer), row(0.9, method="efficientpose")]
    page = show(study(rows, failures=["efficientpose on ape: the loss became NaN"]))
    assert figures(page, "#accuracy")[2:] == [
        ["ape", "30.0", "49.90", "–", "–"],
        ["cat", "50.0", "76.65", "90.0", "98.00"],
        ["Mean", "40.0", f"{(49.90 + 76.65) / 2:.2f}", "90.0 (1 of 2 objects)", "98.00"],
    ]
    assert cells(page, "#accuracy")[-1][1] == "40.0\n35.8–45.7\n400 frames"
    assert ["Samples seen", "38,400–40,000", "38,400"] in cells(page, "#training")
    assert page.inner_text("#failures li") == "efficientpose on ape: the loss became NaN"


def test_seeds_widen_an_interval_by_their_spread_and_never_narrow_it(show):
    def seeded(*recalls):
        rows = [row(x, training=TRAINING.model_copy(update={"seed": i})) for i, x in enumerate(recalls)]
        return cells(show(study(rows, [example(each) for each in rows])), "#summary")[1][1]

    assert seeded(0.5, 0.5, 0.5) == "50.0\n44.0–58.0\n200 frames, 3 seeds"
    assert seeded(0.4, 0.5, 0.6) == "50.0\n24.4–76.1\n200 frames, 3 seeds"


def test_in_scene_and_outside_rows_are_marked(show):
    outside = {"protocol": "outside", "training": None, "ms_per_frame": None, "network_ms": None}
    rows = [row(0.2, role="occlusion"), row(0.7, role="occlusion", protocol="in-scene"), row(0.9, **outside)]
    page = show(study([*rows, row(0.6, method="efficientpose", role="occlusion", protocol="in-scene")]))
    assert figures(page, "#occlusion")[0][1:] == ["pvnet", "pvnet (in-scene)", "efficientpose (in-scene)"]
    assert figures(page, "#occlusion")[2] == ["cat", "20.0", "19.21", "70.0", "60.0", "68.58"]
    assert figures(page, "#accuracy") == [["Object", "pvnet (outside)"], ["cat", "90.0"]]
    assert "trained inside the scene" in page.inner_text("#protocol")


def test_stages_and_misprints_are_shown(show):
    page = show(study([row(stage_ms={"detector": 3, "object": 5, "rest": 2}, memory_mb=210.4)]))
    assert cells(page, "#cost")[1] == ["pvnet", "3.0", "5.0", "2.0", "210", "12,950,000", "38,400"]
    assert {("5.10", "51.0"), ("32.63", "37.65")} <= {tuple(line[1:3]) for line in cells(page, "#misprints")}


def test_tables_and_plots_are_files_too(tmp_path):
    name = "=1+1 & <b>_|\\x"
    write_report(study([row(method=name), row(0.25, method=name, condition="jpeg:5")]), tmp_path / "report.html")
    assert list(csv.reader((tmp_path / "tables/accuracy.csv").read_text().splitlines())) == [
        ["Object", f"'{name}", f"'{name}, low", f"'{name}, high"],
        ["cat", "50.0", "44.0", "58.0"],
    ]
    markdown, latex = ((tmp_path / f"tables/accuracy.{suffix}").read_text() for suffix in ("md", "tex"))
    assert markdown.splitlines()[::2] == [r"| Object | =1+1 \& \<b\>\_\|\\x |", "| cat | 50.0 (44.0–58.0) |"]
    assert r"=1+1 \& \textless{}b\textgreater{}\_\textbar{}\textbackslash{}x" in latex
    assert r"cat & 50.0 (44.0--58.0) \\" in latex
    assert {name, "JPEG quality"} <= set(ElementTree.parse(tmp_path / "plots/jpeg.svg").getroot().itertext())
    (tmp_path / "plots/motion.svg").write_text("mine")
    write_report(study([row(method="aae", object="phone", boxes="truth")]), tmp_path / "report.html")
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == ["motion.svg", "time.svg"]
    assert all("51.0" in path.read_text() for path in tmp_path.glob("tables/accuracy.*"))


@pytest.mark.filterwarnings("error")
def test_control_characters_in_a_name_start_no_row_and_break_no_file(tmp_path):
    name = "\t@猫\r=1+1\x00\x1b\n\n%"
    write_report(study([row(method=name, object=name)]), tmp_path / "report.html")
    lines = csv.reader((tmp_path / "tables/accuracy.csv").read_text().splitlines())
    assert [line[:2] for line in lines] == [["Object", "'@猫 =1+1 %"], ["'@猫 =1+1 %", "50.0"]]
    assert r"@猫 =1+1 \% & 50.0" in (tmp_path / "tables/accuracy.tex").read_text()
    assert "@猫 =1+1 %" in ElementTree.parse(tmp_path / "plots/time.svg").getroot().itertext()


def test_a_mean_with_an_unpublished_object_has_no_published_figure(show):
    page = show(study([row(0.5), row(0.3, object="duck", object_id=20, linemod=False)]))
    assert figures(page, "#accuracy")[-1] == ["Mean", "40.0", "–"]


def test_all_of_linemod_gives_the_reviews_mean_and_notes_its_misprint(show):
    page = show(whole_study(LINEMOD))
    assert figures(page, "#accuracy")[-1][:3] == ["Mean", "60.0", "86.79"]
    assert page.locator("#accuracy tr", has_text="phone").locator("td:last-child sup").inner_text() == "1"
    assert "51.0" in page.locator("section:has(#accuracy) .notes").inner_text()


def test_an_object_of_ones_own_has_nothing_published(show):
    page = show(whole_study(["bracket"]))
    assert figures(page, "#accuracy") == [
        ["Object", "pvnet", "efficientpose", "aae", "aae (true boxes)"],
        ["bracket", "60.0", "50.0", "40.0", "30.0"],
    ]
    text = page.inner_text("body").lower()
    assert [word for word in ("published", "review", "linemod", "hinterstoisser") if word in text] == []


def test_a_method_that_the_review_lacks_still_credits_the_data(show):
    page = show(study([row(method="other")]))
    assert "Hinterstoisser" in page.inner_text("#sources")
    assert "published" not in page.inner_text("body").lower()


def test_one_method_that_finds_nothing(show):
    page = show(study([row(0, found=0, median_rotation_error=None, median_translation_error=None)]))
    assert cells(page, "#summary")[1] == ["pvnet", "0.0\n0.0–8.0\n200 frames", "120.0"]
    assert cells(page, "#metrics-main")[1][-2:] == ["–", "–"]
    assert page.locator("#occlusion, #noise, #poses, #failures").count() == 0


def test_a_study_in_which_every_job_failed(show):
    page = show(study([], failures=["pvnet on cat: out of memory"]))
    assert "no results" in page.inner_text("header")
    assert page.inner_text("#failures li") == "pvnet on cat: out of memory"


def test_names_stay_text(show):
    name = '_<img src=x onerror="console.error(1)"></svg><script>$\\frac{$ &amp; {{ 7 * 7 }} ' + "w" * 80
    amount = "$\\frac{$<i>"
    clean = row(method=name, object=name, dataset=name, hardware=name)
    rows = [clean, clean.model_copy(update={"condition": f"<i>:{amount}"})]
    setting = Difference(setting=name, meaning=name, paper=name, used=name)
    page = show(study(rows, [example(clean)], {name: [setting]}, [name]))
    assert figures(page, "#accuracy") == [["Object", name], [name, "50.0"]]
    assert cells(page, "#differences table")[1] == [name] * 4
    assert page.locator(".legend li").all_inner_texts() == [f"● {name}"] * 2
    assert amount in page.locator(".plot svg text").all_text_contents()
    assert page.inner_text("#failures li") == name
    assert name in page.get_attribute("img", "alt")
    assert page.locator("i, [onerror]").count() == 0


def test_the_summary_orders_conditions_and_marks_gaps():
    rows = [
        row(0.1, condition="blur:10"),
        row(0.2, condition="blur:2"),
        row(0.5),
        row(0.3, method="aae", boxes="truth", ms_per_frame=31.0),
        row(0.05, method="aae", role="occlusion"),
    ]
    assert summary_table(rows) == [
        ["Method", "Clean, %", "Occlusion, %", "Blur 2, %", "Blur 10, %", "Time, ms"],
        ["pvnet", "50.0", "–", "20.0", "10.0", "120.0"],
        ["aae", "–", "5.0", "–", "–", "–"],
        ["aae (true boxes)", "30.0", "–", "–", "–", "31.0"],
    ]


def test_the_summary_needs_no_plotting_or_template_library():
    script = "import sys, sixpose.report.summary; print({'matplotlib', 'jinja2', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_path_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SixposeError, match="cannot write"):
        write_report(study([row()]), tmp_path / "file" / "report.html")
