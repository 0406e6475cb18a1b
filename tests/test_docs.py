"""The manual: its commands and Python snippets run on toy data, its links lead somewhere, and it names every option.

A page's blocks run in order, in a folder of their own. Training and downloading stop where their checks end; they
run in full in `test_own_object.py`, `test_study.py`, `test_cluster.py` and `test_fetch.py`.
"""

import ast
import inspect
import re
import shlex
import socket
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path

import cv2
import numpy as np
import pytest
from example_samples import install_points
from markdown_it import MarkdownIt
from part_samples import bracket, camera_file, saved
from typer.main import get_command
from typer.testing import CliRunner

import sixpose
from sixpose.cli import app
from sixpose.data.bop_writer import LabelledImage, write_models, write_scene
from sixpose.data.images import read_image, write_image
from sixpose.data.results import Result, write_results
from sixpose.data.video import video_writer
from sixpose.runtime.model_file import read_model, write_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
OBJECTS = {1: "ape", 5: "can", 6: "cat", 8: "driller", 9: "duck"}
OUTPUTS = ("--out", "--draw", "--sheet", "--errors", "--report", "--eval-path", "--results")
TINY = {"render": "--frames 1 --test-frames 0 --copies 1", "label": "--min-score 0"}
SLOW = ("methods.job.Job.train", "api.compare._run", "api.demo.write_toy_datasets", "api.fetch._fetch")
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


class ChecksPassed(Exception):
    """In place of slow work."""


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def commands(script):
    """The variables and the arguments of each call of sixpose."""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        variables = dict(word.split("=") for word in takewhile(re.compile(r"[A-Z_]+=").match, words))
        if words[len(variables) :][:1] == ["sixpose"]:
            yield variables, [word.removeprefix("/") for word in words[len(variables) + 1 :]]


def leaves(group):
    for name, command in group.commands.items():
        yield from leaves(command) if hasattr(command, "commands") else [(name, command)]


COMMANDS = dict(leaves(get_command(app)))
OPTIONS = {each.opts[0] for command in COMMANDS.values() for each in command.params if each.opts[0].startswith("--")}


class Desk:
    """Makes the files that the manual takes for granted, by their names. Every object in them is the toy."""

    def __init__(self, data, model):
        self.frame, self.toy, self.content = data.frames[0], data.models[0], read_model(model)
        self.rgb, self.pose = read_image(self.frame.path), self.frame.annotations[0].pose

    def supply(self, words):
        for path in map(Path, words):
            named = [folder for folder in (path, *path.parents) if folder.name in ("lm", "lmo", "cat")]
            if named and named[0].parent.name and not named[0].exists():
                self.dataset(named[0])
            if (make := getattr(self, f"make_{path.suffix[1:] or path.name}", None)) and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                make(path)

    def dataset(self, root):
        models = {i: replace(self.toy, id=i, name=name, faces=self.toy.faces[::16]) for i, name in OBJECTS.items()}
        truths = [replace(self.frame.annotations[0], object_id=i) for i in models]
        for split, count in (("train", 1), ("test", 8 if root.name == "lmo" else 1)):
            write_scene(root, split, 6, [LabelledImage(self.frame.path, self.frame.camera, truths)] * count, models)
        write_models(root / "models", list(models.values()))

    def make_sixpose(self, path):
        changes, manifest = {"id": 6, "name": path.stem}, self.content.manifest
        manifest = manifest.model_copy(update={"objects": [manifest.objects[0].model_copy(update=changes)]})
        write_model(path, replace(self.content, manifest=manifest, models=[replace(self.toy, **changes)]))

    def make_stl(self, path):
        saved(bracket(), path)

    def make_json(self, path):
        camera_file(path, self.frame.camera)

    make_yaml = make_json

    def make_mp4(self, path):
        with video_writer(path, 30) as write:
            write(self.rgb)
            write(self.rgb)

    def make_jpg(self, path):
        write_image(path, self.rgb)

    def make_photos(self, path):
        self.make_jpg(path / "0001.jpg")

    def make_csv(self, path):
        write_results(path, [Result(6, 0, 6, 1.0, self.pose)])


def run_command(desk, variables, words):
    outputs = [word for before, word in pairwise(words) if before in OUTPUTS and "=" not in word]
    outputs += words[2:] * (words[0] == "convert")
    desk.supply(word.rpartition("=")[2] for word in words if word not in outputs and not word.startswith("-"))
    desk.supply([f"{variables['BOP_PATH']}/lmo"] if "BOP_PATH" in variables else [])
    done = CliRunner().invoke(app, words + TINY.get(words[0], "").split(), env=variables)
    if words[0] == "predict" and words[2].isdecimal():  # The recording in the camera's place comes to an end.
        assert "stopped sending frames" in str(done.exception)
        assert done.stdout
    elif not isinstance(done.exception, ChecksPassed):
        assert (done.exit_code, done.exception) == (0, None), f"{shlex.join(words)}\n{done.output}"
        assert done.stdout
        assert all(Path(each).exists() for each in outputs)


def run_snippet(desk, code, names):
    calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    given = [each for call in calls for each in (*call.args, *(k.value for k in call.keywords if k.arg != "out"))]
    desk.supply(each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str))
    with suppress(ChecksPassed):
        exec(code, names)


@pages
def test_commands_and_snippets_run(page, toy_data, toy_models, tmp_path, monkeypatch, caplog):
    def stop(*_, **__):
        raise ChecksPassed

    desk, capture = Desk(toy_data, toy_models["snap"]), cv2.VideoCapture
    install_points(tmp_path, monkeypatch)
    monkeypatch.chdir(tmp_path)
    for name in SLOW:
        monkeypatch.setattr(f"sixpose.{name}", stop)
    monkeypatch.setattr("sixpose.api.quantise.MOST_DRIFT", np.inf)  # A barely trained model's poses are erratic.
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"it would reach for {host}"))
    monkeypatch.setattr(cv2, "VideoCapture", lambda at, *rest: capture("live.mp4" if type(at) is int else at, *rest))
    desk.supply(["live.mp4"])
    names = {"rgb": desk.rgb, "frames": [desk.rgb] * 2, "R": np.eye(3), "t": desk.pose.t}
    for block in tokens(page):
        if block.type == "fence" and block.info == "python":
            run_snippet(desk, block.content, names)
        elif block.type == "fence":
            for variables, words in commands(block.content):
                run_command(desk, variables, words)
    assert "no pose for this frame" not in caplog.text


def test_commands_are_found_however_they_are_written():
    script = "make demo\nA_B=c sixpose score 'a b.csv' \\\n  --dataset /lm  # a note\nsixpose demo"
    assert list(commands(script)) == [({"A_B": "c"}, ["score", "a b.csv", "--dataset", "lm"]), ({}, ["demo"])]


def anchors(page):
    titles = [title.content for opening, title in pairwise(tokens(page)) if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]|\(.*?/.*?\)", "", title.lower()).replace(" ", "-") for title in titles}


@pages
def test_links_lead_to_files_and_headings(page):
    inline = [each for block in tokens(page) for each in block.children or ()]
    for link in filter(None, (each.attrs.get("href") or each.attrs.get("src") for each in inline)):
        if "://" not in link:
            name, _, heading = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not heading or heading in anchors(target), link


def test_the_manual_names_every_option_and_every_public_name():
    manual, api = " ".join(page.read_text() for page in PAGES), (ROOT / "docs/api.md").read_text()
    assert set(re.findall(r"--[a-z][a-z-]*", manual)) >= OPTIONS
    assert set(sixpose.__all__) <= set(re.findall(r"`(\w+)", api))


@pytest.mark.parametrize("name", COMMANDS)
def test_options_are_the_functions_keywords_with_the_same_defaults(name):
    function = getattr(sixpose, {"render": "render_dataset", "score": "score_pair"}.get(name, name))
    keywords, options = inspect.signature(function).parameters, {each.name: each for each in COMMANDS[name].params}
    assert options.keys() - {"as_json"} == keywords.keys()
    for key, keyword in keywords.items():
        if keyword.default is not keyword.empty:
            assert str(options[key].default or "") == str(keyword.default or ""), key
