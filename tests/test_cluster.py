"""A study on Dask: a real scheduler and two worker processes, all on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from method_samples import command

import sixpose
from sixpose.errors import SixposeError
from sixpose.study.cluster import _local_cluster

SETTINGS = {"pvnet.fit.batch": 2, "efficientpose.fit.batch": 1, "efficientpose.pose_weight": 1e39}
BUDGET = {"steps": 30, "threads": 1, "precision": "float32", "seeds": 2, "corrupt": "jpeg:40"}
SCORES = ("method", "condition", "found", "add_recall", "add_auc", "median_rotation_error", "median_translation_error")


def scores(folder):
    return [[row[key] for key in SCORES] for row in json.loads((folder / "results.json").read_text())]


def until(condition, seconds=240):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end
        time.sleep(0.1)
    return value


def arguments(toy_folders, out):
    options = BUDGET | {"dataset": toy_folders[0], "out": out, "methods": "pvnet,efficientpose"}
    changes = [f"--set={key}={value}" for key, value in SETTINGS.items()]
    return ["compare", *(f"--{key}={value}" for key, value in options.items()), *changes]


@pytest.fixture
def start():
    """Starts a Python module as a process, which ends with the test."""
    with ExitStack() as stack:

        def started(*words, **options):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, words)], **options))
            stack.callback(process.kill)
            return process

        yield started


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_accuracies(toy_folders, tmp_path, start):
    assert command(*arguments(toy_folders, tmp_path / "local")).returncode == 1
    loopback, card = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"), tmp_path / "card"
    start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", card)
    address = json.loads(until(lambda: card.exists() and card.read_text()))["address"]
    workers = [start("dask", "worker", address, *loopback, "--no-nanny", "--nthreads", 2) for _ in range(2)]
    out = tmp_path / "cluster"
    study = start("sixpose", *arguments(toy_folders, out), "--scheduler", address, stderr=subprocess.PIPE, text=True)

    first = until(lambda: next(out.glob("models/[!.]*.sixpose"), None))
    written = first.stat().st_mtime_ns
    busy, [job] = until(lambda: next(((w, jobs) for w in workers if (jobs := psutil.Process(w.pid).children())), None))
    busy.kill()
    until(lambda: not job.is_running() or job.status() == psutil.STATUS_ZOMBIE, 30)

    assert "efficientpose on toy, seed 1: training network diverged" in study.communicate(timeout=400)[1]
    assert (study.returncode, first.stat().st_mtime_ns) == (1, written)
    assert "efficientpose on toy, seed 0" in (out / "report.html").read_text()
    assert scores(out) == scores(tmp_path / "local")
    assert [(row[0], row[2] > 0) for row in scores(out)] == [("pvnet", True)] * 4


def test_local_workers_run_a_study(toy_folders, tmp_path):
    chosen = {"methods": "pvnet", "settings": {"pvnet.fit.batch": 1}, "steps": 1, "corrupt": "clean"}
    rows = sixpose.compare(dataset=toy_folders[0], out=tmp_path, workers=2, seeds=2, **chosen).rows
    assert [row.training.seed for row in rows] == [0, 1]


def test_a_local_cluster_listens_on_loopback_alone():
    with _local_cluster(2):
        assert {each.laddr.ip for each in psutil.Process().net_connections() if each.status == "LISTEN"} == {
            "127.0.0.1"
        }


def test_with_neither_option_dask_is_not_even_imported():
    script = "import sys, sixpose.api.compare, sixpose.study.grid; print('distributed' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, {"seeds": 0}])
def test_bad_options_are_refused(tmp_path, options):
    with pytest.raises(SixposeError, match=r"workers|seeds"):
        sixpose.compare(dataset=tmp_path, out=tmp_path, **options)
