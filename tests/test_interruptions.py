"""Kills, full disks and two runs at once. `benchmarks/kills.py` tries them at random moments."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bop_samples import brick, make_dataset, refused

import sixpose
from sixpose.files import claimed, draft_of, replace_folder, write_bytes, writing
from sixpose.geometry import Annotation, Pose

HOLDER = """
import sys
from pathlib import Path
from sixpose.files import claimed, drafted

with claimed(Path(sys.argv[1])), drafted(Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def abandon(*paths):
    """Leave a draft of each, as a kill would."""
    for path in paths:
        write_bytes(draft_of(path), b"half")


def hidden(folder):
    return {path.name for path in folder.rglob(".*")} - {".written", ".sixpose-written"}


def fill_disk(path, *_):
    with writing(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_claim_keeps_other_processes_off_until_its_own_is_killed(tmp_path):
    out = tmp_path / "out.txt"
    out.write_text("earlier")
    with subprocess.Popen([sys.executable, "-c", HOLDER, out], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        before = hidden(tmp_path)
        with refused(out, "another run is writing it"), claimed(out):
            pass
        holder.kill()
    assert hidden(tmp_path) == before and len(before) == 2
    with claimed(out):
        assert len(hidden(tmp_path)) == 1
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "earlier")


@pytest.mark.parametrize("stem", ["a", "[a]", "é" * 120, "lm.0123456789"])
def test_a_claim_leaves_alone_what_has_a_like_name(tmp_path, stem):
    with claimed(tmp_path / f"{stem}1"):
        abandon(tmp_path / f"{stem}1")
        before = hidden(tmp_path)
        with claimed(tmp_path / f"{stem}2"):
            abandon(tmp_path / f"{stem}2")
        assert hidden(tmp_path) == before


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_never_lost_while_it_is_replaced(tmp_path, monkeypatch, can_exchange):
    out, draft, rename = tmp_path / "out", tmp_path / "draft", Path.rename
    write_bytes(out / "earlier", b"")
    write_bytes(draft / "new", b"")
    if can_exchange and sys.platform == "linux":
        monkeypatch.delattr(Path, "rename")
    else:
        monkeypatch.setattr("sixpose.files._exchanged", lambda *_: False)
        with monkeypatch.context() as patch, refused(out, "no space left"):
            patch.setattr(Path, "rename", lambda path, to: fill_disk(to) if path == draft else rename(path, to))
            replace_folder(draft, out)
        assert (out / "earlier").exists()
    replace_folder(draft, out)
    assert set(tmp_path.rglob("*")) == {out, out / "new"}


def test_convert_is_kept_off_and_removes_the_draft_of_a_killed_run(tmp_path):
    source, out = tmp_path / "source", tmp_path / "out"
    make_dataset(source, [[Annotation(1, Pose([1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 900]))]], [brick()])
    with claimed(out), refused(out, "another run"):
        sixpose.convert(source, out)
    shutil.copytree(source, draft_of(out))
    sixpose.convert(source, out)
    assert set(tmp_path.iterdir()) == {source, out}


def test_train_is_kept_off_and_removes_drafts_but_not_checkpoints(toy_folders, tmp_path, monkeypatch):
    out, other = tmp_path / "toy.sixpose", tmp_path / "toy.sixpose.partial/other-net.safetensors"
    monkeypatch.setattr("sixpose.methods.job.Job._train", lambda *_: None)
    with claimed(out), refused(out, "another run"):
        sixpose.train(dataset=toy_folders[0], out=out)
    write_bytes(other, b"of another job")
    abandon(out, other, tmp_path / "toy.sixpose.jpg")
    sixpose.train(dataset=toy_folders[0], mesh_only=True, out=out)
    assert set(tmp_path.rglob("*")) == {other.parent, other}


def test_adapt_works_where_its_next_run_will_tidy(toy_models, toy_folders, tmp_path, monkeypatch):
    out, folders = tmp_path / "better.sixpose", []
    arguments = toy_models["snap"], toy_folders[0] / "test/000001/rgb", toy_folders[0] / "camera.json"

    def no_labels(estimator, footage, camera, folder, deadline):
        assert not any(each.exists() for each in folders)
        folders.append(folder)
        write_bytes(folder / "camera.json", b"{}")
        return 4, {1: 0}

    monkeypatch.setattr("sixpose.api.adapt.write_own_labels", no_labels)
    with claimed(out), refused(out, "another run"):
        sixpose.adapt(*arguments, out=out)
    sixpose.adapt(*arguments, out=out)
    write_bytes(folders[0] / "camera.json", b"left by a kill")
    sixpose.adapt(*arguments, out=out)
    assert list(tmp_path.iterdir()) == [out]


@pytest.fixture
def study(toy_folders, toy_models, tmp_path, monkeypatch):
    """A function that runs a study in `tmp_path`, whose models are copied and not trained."""
    monkeypatch.setattr("sixpose.methods.job.Job._train", lambda job, out, *_: shutil.copy(toy_models["pvnet"], out))
    monkeypatch.setattr("sixpose.study.cells.memory_mb", lambda *_: None)
    monkeypatch.setattr("sixpose.report.page.write_report", lambda *_: None)
    arguments = {"dataset": toy_folders[0], "methods": "pvnet", "corrupt": "clean", "steps": 1, "limit": 1}
    return lambda **changes: sixpose.compare(out=tmp_path, **arguments | changes)


def test_compare_is_kept_off_and_removes_what_a_kill_left(study, tmp_path, monkeypatch):
    with claimed(tmp_path / "results.json"), refused(tmp_path / "results.json", "another run"):
        study()
    monkeypatch.setattr("sixpose.methods.job.Job.digest", "0" * 64)
    study()
    [model] = (tmp_path / "models").iterdir()
    write_bytes(model.with_name(f"{model.name}.partial") / f"{'0' * 16}-object.safetensors", b"")
    abandon(
        *(tmp_path / name for name in ("results.json", "report.html", "scores/a.csv", "tables/a.md", "plots/a.svg"))
    )
    abandon(tmp_path / "not-ours.txt")
    study()
    assert (list(model.parent.iterdir()), len(hidden(tmp_path))) == ([model], 1)


def test_a_full_disk_does_not_replace_results_with_a_part_of_them(study, tmp_path, monkeypatch):
    before = study().results.read_bytes(), (tmp_path / "results.json").stat().st_ino
    monkeypatch.setattr("sixpose.methods.job.Job._train", lambda job, out, *_: fill_disk(out))
    with refused(tmp_path / "models", "no space left.*as they were"):
        study(seeds=2)
    assert ((tmp_path / "results.json").read_bytes(), (tmp_path / "results.json").stat().st_ino) == before


def test_demo_is_kept_off_and_removes_drafts_from_its_datasets(tmp_path, monkeypatch):
    monkeypatch.setattr("sixpose.api.demo.write_toy_datasets", lambda out: (out / "toy", out / "toy-occluded"))
    monkeypatch.setattr("sixpose.api.demo.compare", lambda **_: None)
    with claimed(tmp_path / "toy"), refused(tmp_path / "toy", "another run"):
        sixpose.demo(out=tmp_path)
    abandon(tmp_path / "toy/camera.json", tmp_path / "toy-occluded/test/000001/rgb/000000.jpg")
    sixpose.demo(out=tmp_path)
    assert not hidden(tmp_path)
