"""Time every command and its Python function, on small and large inputs, each beside a baseline where there is one.

    python benchmarks/commands.py FOLDER [--model toy.sixpose] [--only predict,score]

It draws its inputs into FOLDER, from the model's object, whose id must be 1, and seeds that nothing was tuned on.
Given no model, it trains one of the built-in object for five minutes. Run it on idle cores.

A command is timed as a whole process, with its peak memory. A function is timed in another, on its second call. The
baselines are whole processes too: `predict` and `evaluate` in eager PyTorch, and for `score` that of `score_speed.py`.
"""

import argparse
import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from command_inputs import Inputs
from processes import timed

import sixpose
from sixpose.runtime.hardware import describe_cpu
from sixpose.runtime.network import thread_count

CALL = """
import collections.abc, json, shutil, sys, time, sixpose
name, arguments, options = json.loads(sys.argv[1])
for _ in range(2):
    shutil.rmtree("out", ignore_errors=True)
    began = time.perf_counter()
    result = getattr(sixpose, name)(*arguments, **options)
    isinstance(result, collections.abc.Iterator) and collections.deque(result, 0)
print(time.perf_counter() - began)
"""
FUNCTIONS = {"render": "render_dataset"}
EAGER = ("--runtime", "torch")


@dataclass
class Case:
    command: str
    label: str
    arguments: tuple[object, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    baseline: tuple[object, ...] | None = None
    """A Python command line; or more options for the same command, if it starts with one."""
    call: bool = True
    cold: bool = False

    @property
    def line(self) -> list[object]:
        flags = [part for key, value in self.options.items() for part in ("--" + key.replace("_", "-"), value)]
        return ["-m", "sixpose", self.command, *self.arguments, *flags]


def cases(given: Inputs, wanted: set[str]) -> Iterator[Case]:
    """Inputs are drawn as they are reached."""
    model, camera = given.model, given.camera(640)

    def asked(command: str) -> bool:
        return not wanted or command in wanted

    if asked("help"):
        yield Case("--help", "", call=False)
    if asked("predict"):
        one = (model, given.images(640, 1, 1))
        yield Case("predict", "First run, compiling", one, {"camera": camera}, call=False, cold=True)
        for width, copies, count in (
            (320, 1, 1),
            (640, 1, 1),
            (4096, 1, 1),
            (1280, 30, 1),
            (640, 1, 4),
            (640, 1, 40),
        ):
            label = f"{count} of {width}×{width * 3 // 4}, {copies} in view"
            source = given.images(width, copies, count)
            yield Case("predict", label, (model, source), {"camera": given.camera(width)}, EAGER)
        for frames in (30, 300):
            options = {"camera": camera, "draw": "out/drawn.mp4"}
            yield Case("predict", f"Video of {frames:,} frames, drawn", (model, given.video(frames)), options, EAGER)
    for rows in (100, 10_000, 100_000) if asked("score") else ():
        results, dataset = given.results(rows)
        plain = (Path(__file__).with_name("score_speed.py").absolute(), results, dataset, "--baseline", "[[], 1]")
        yield Case("score", f"{rows:,} rows", (results,), {"dataset": dataset}, plain)
    for frames in (4, 40):
        label, dataset = f"{frames} frames", given.dataset(frames)
        if asked("evaluate"):
            yield Case("evaluate", label, (model,), {"dataset": dataset}, EAGER)
        if asked("convert"):
            yield Case("convert", label, (dataset, "out"))
        if asked("label"):
            yield Case("label", label, (model, given.video(frames)), {"camera": camera, "out": "out"})
        if asked("render"):
            options = {"mesh": given.mesh(500), "camera": camera, "frames": frames, "out": "out"}
            yield Case("render", label, (), options)
    for triangles in (500, 100_000, 1_000_000):
        if asked("inspect"):
            yield Case("inspect", f"{triangles:,} triangles", (given.mesh(triangles),))
        if asked("train"):
            options = {"mesh": given.mesh(triangles), "camera": camera, "steps": 3, "out": "out/model.sixpose"}
            yield Case("train", f"3 steps, {triangles:,} triangles", (), options, call=triangles == 500)
    if asked("export"):
        yield Case("export", "", (model,), {"out": "out"})
    for frames in (30, 300) if asked("quantise") else ():
        options = {"camera": camera, "out": "out/model.sixpose"}
        yield Case("quantise", f"{frames} frames", (model, given.video(frames)), options, call=frames == 30)
    for frames in (30, 300) if asked("adapt") else ():
        options = {"camera": camera, "steps": 3, "out": "out/model.sixpose"}
        yield Case("adapt", f"3 steps, {frames:,} frames", (model, given.video(frames)), options, call=frames == 30)
    for frames in (4, 40) if asked("compare") else ():
        options = {"dataset": given.dataset(frames), "methods": "snap", "steps": 3, "out": "out"}
        yield Case("compare", f"3 steps, {frames} frames", (), options, call=frames == 4)


def run(line: list[object], folder: Path, cold: bool = False) -> tuple[float, float, str]:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return timed(*line, cwd=folder, env=os.environ | ({"NUMBA_CACHE_DIR": str(folder / "out")} if cold else {}))


def measure(case: Case, folder: Path) -> str:
    call = json.dumps([FUNCTIONS.get(case.command, case.command), case.arguments, case.options], default=str)
    inside = f"{float(run(['-c', CALL, call], folder)[2].split()[-1]):.2f}" if case.call else ""
    seconds, memory, _ = run(case.line, folder, case.cold)
    cells = [f"`{case.command}`", case.label, f"{seconds:.2f}", f"{memory:,.0f}", inside, "", "", ""]
    if case.baseline:
        line = [*case.line, *case.baseline] if str(case.baseline[0]).startswith("--") else list(case.baseline)
        slow, more, _ = run(line, folder)
        cells[-3:] = f"{slow:.2f}", f"{more:,.0f}", f"{slow / seconds:.1f}"
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    given = Inputs(folder, arguments.model)
    print(f"sixpose {sixpose.__version__} on {describe_cpu(thread_count(None))}")
    print(
        "| Command | Input | Seconds | MB | Function, s | Baseline, s | Its MB | Times as fast |\n" + "|---" * 8 + "|"
    )
    for case in cases(given, set(filter(None, arguments.only.split(",")))):
        print(measure(case, folder), flush=True)


if __name__ == "__main__":
    main()
