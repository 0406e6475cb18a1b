"""Kill commands, fill the disk under them, and run two at once; then count what went wrong. Linux only.

    unshare --map-root-user --mount python benchmarks/kills.py [train compare adapt convert] [--trials 8] [--seed 0]

Each trial starts from an earlier, different output, on a tmpfs that this script mounts. After every fault the output
must be the earlier one or the new one, whole. The command is then run again, and must give what an undisturbed run
gave and leave nothing else. The status is 1 if anything went wrong.
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import sixpose
from sixpose import cli
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.runtime.model_file import read_model
from sixpose.study.toy_dataset import write_toy_datasets
from sixpose.training import trainer

ROOM = 2**30
"""Of the tmpfs, in bytes."""
KILLS = 3
"""In a row, before the run that may finish."""
TRIED = ("kills", "full disks", "pairs", "refused", "runs again")
FAULTS = ("lost or half written", "unclear ending", "not finished again", "left behind")
SNAP = ["--set", "fit.batch=2", "--set", "samples.window=64", "--set", "detector.fit.batch=1"]
BUDGET = ["--steps", "4", "--threads", "1", "--precision", "float32"]


@dataclass
class Case:
    """A command, without its `--out`."""

    earlier: list[Any]
    """Arguments that give another output, for it to replace."""
    arguments: list[Any]
    content: Callable[[Path], object]
    """Of an output: equal for equal runs. It fails for a damaged one."""


def weights(path: Path) -> object:
    return hashlib.sha256(b"".join(read_model(path).weights.values())).hexdigest()


def files(folder: Path) -> object:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def rows(folder: Path) -> object:
    for path in folder.glob("models/[!.]*.sixpose"):
        read_model(path)
    for path in folder.glob("scores/[!.]*.json"):
        json.loads(path.read_text())
    for path, ending in [(folder / "report.html", "</html>"), *((p, "</svg>") for p in folder.glob("plots/[!.]*"))]:
        assert path.read_text().rstrip().endswith(ending), path
    table = json.loads((folder / "results.json").read_text())
    return [(row["training"]["seed"], row["condition"], row["median_translation_error"]) for row in table]


def prepare(name: str, folder: Path, toy: Path, occluded: Path) -> Case:
    """The case of a command, with its inputs in `folder`."""
    if name == "convert":
        return Case([name, occluded], [name, toy], files)
    training = ["train", "--dataset", toy, *SNAP, *BUDGET]
    if name == "compare":
        arguments = [name, "--dataset", toy, "--methods", "pvnet", "--set", "pvnet.fit.batch=1", *BUDGET]
        arguments += ["--limit", 1, "--corrupt", "clean,jpeg:5"]
    elif name == "adapt":
        command([*training, "--out", folder / "old.sixpose"])
        arguments = [name, folder / "old.sixpose", toy / "train/000001/rgb", "--camera", toy / "camera.json", *BUDGET]
    else:
        arguments = training
    return Case([*arguments, "--seed", 1], arguments, rows if name == "compare" else weights)


@contextmanager
def true_poses(dataset: Path) -> Iterator[None]:
    """A model of a few steps finds nothing for `adapt` to learn from, so the true poses stand in for its own."""
    frames, predict = open_dataset(dataset).frames("train"), sixpose.Estimator.predict
    truths = {read_image(frame.path).tobytes(): frame.annotations for frame in frames}

    def known(_: object, image: np.ndarray, camera: object) -> list[sixpose.Estimate]:
        found = truths.get(image.tobytes(), [each for own in truths.values() for each in own])
        return [sixpose.Estimate("toy", 1, 0.6, each.pose, visible_fraction=1.0) for each in found]

    sixpose.Estimator.predict = known
    yield
    sixpose.Estimator.predict = predict


def command(arguments: list[Any]) -> None:
    """Run one here, so that forks find its modules imported and its code compiled."""
    with redirect_stdout(sys.stderr):
        cli.app([str(each) for each in arguments], standalone_mode=False)


def resize(disk: Path, size: int) -> None:
    subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)


class Process:
    """A fork that runs the command line, and calls `on_change` just before each change to the disk."""

    def __init__(self, arguments: list[Any], disk: Path, on_change: Callable[[int], object] = lambda _: None) -> None:
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            os._exit(self._run(arguments, disk, on_change))

    def _run(self, arguments: list[Any], disk: Path, on_change: Callable[[int], object]) -> int:
        changes = count()

        def audit(event: str, details: tuple[Any, ...]) -> None:
            writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.rename", "os.remove", "os.rmdir")) and str(disk) in str(details[0]):
                on_change(next(changes))

        for stream in (1, 2):
            os.dup2(self.log.fileno(), stream)
        tempfile.tempdir, sys.argv = str(disk), ["sixpose", *map(str, arguments)]
        sys.addaudithook(audit)
        try:
            cli.main()
        except SystemExit as end:
            print(end.code or "", flush=True)
            return int(bool(end.code))
        except BaseException:
            traceback.print_exc()
        return 1

    def let_work(self, seconds: float) -> None:
        """Wait until it has had that much processor time, which other load does not stretch, or has ended."""
        process = psutil.Process(self.pid)
        while sum(process.cpu_times()[:4]) < seconds and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.005)

    def wait(self) -> tuple[int, str]:
        """Its status, and all that it printed."""
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self.log:
            self.log.seek(0)
            return status, self.log.read()


class Trials:
    """One command's faults, and their counts."""

    def __init__(self, case: Case, disk: Path, saved: Path, rng: random.Random) -> None:
        self.case, self.disk, self.saved, self.rng, self.counts = case, disk, saved, rng, Counter[str]()
        self.out = disk / "out"
        self.arguments = [*case.arguments, *["--out"] * (case.arguments[0] != "convert"), self.out]
        command([*case.earlier, *self.arguments[len(case.arguments) :]])
        shutil.copytree(disk, saved)
        self.before, began = case.content(self.out), sum(os.times()[2:4])
        status, text = Process(self.arguments, disk, lambda _: print("[change]", flush=True)).wait()
        self.seconds, self.changes = sum(os.times()[2:4]) - began, text.count("[change]")
        self.after, self.names = case.content(self.out), self._names()
        assert status == 0 and self.after != self.before, text

    def kills(self) -> None:
        """Half come at a random time, and half just before a random change to the disk."""
        for _ in range(KILLS):
            timed, moment = self.rng.random() < 0.5, self.rng.random()
            fatal = -1 if timed else int(moment * self.changes)
            process = Process(
                self.arguments, self.disk, lambda n, at=fatal: n == at and os.kill(os.getpid(), signal.SIGKILL)
            )
            if timed:
                process.let_work(moment * self.seconds)
                os.kill(process.pid, signal.SIGKILL)
            if self._ended(process, "kills", lambda status, _: status == -signal.SIGKILL) == 0:
                break

    def full_disk(self) -> None:
        """It fills just before a random change, leaving nothing or up to 64 kB."""
        at, free = self.rng.randrange(self.changes), self.rng.choice([0, self.rng.randrange(2**16)])

        def fill(change: int) -> None:
            if change == at:
                resize(self.disk, shutil.disk_usage(self.disk).used + free)

        self._ended(Process(self.arguments, self.disk, fill), "full disks", self._says("no space left"))
        resize(self.disk, ROOM)

    def two_runs(self) -> None:
        """The second starts at a random time of the first's run."""
        first = Process(self.arguments, self.disk)
        first.let_work(self.rng.random() ** 2 * self.seconds)
        endings = [process.wait() for process in (Process(self.arguments, self.disk), first)]
        self.counts["pairs"] += 1
        self.counts["refused"] += any(status for status, _ in endings)
        clear = all(status == 0 or self._says("another run")(status, text) for status, text in endings)
        self._fault("unclear ending", not clear or all(status for status, _ in endings), endings)
        self._check_whole()

    def run(self, fault: Callable[[], None]) -> None:
        """From the earlier output, through a fault, to a run that must finish."""
        empty(self.disk)
        shutil.copytree(self.saved, self.disk, dirs_exist_ok=True)
        fault()
        status, text = Process(self.arguments, self.disk).wait()
        self.counts["runs again"] += 1
        self._fault("not finished again", status != 0 or self._content() != self.after, text)
        self._fault("left behind", self._names() != self.names, self._names() - self.names)

    def _ended(self, process: Process, kind: str, is_clear: Callable[[int, str], bool]) -> int:
        """Count a fault if it came before the run's end."""
        status, text = process.wait()
        self.counts[kind] += status != 0
        clear = is_clear(status, text) if status else self._content() == self.after
        self._fault("unclear ending", not clear, text)
        self._check_whole()
        return status

    def _check_whole(self) -> None:
        kept = all(
            path.read_bytes() == (self.disk / path.relative_to(self.saved)).read_bytes()
            for path in [*self.saved.glob("out/models/*.sixpose"), *self.saved.glob("out/scores/*")]
        )
        self._fault("lost or half written", not kept or self._content() not in (self.before, self.after), self._names())

    def _says(self, cause: str) -> Callable[[int, str], bool]:
        return lambda status, text: status == 1 and "Traceback" not in text and cause in text.splitlines()[-1]

    def _content(self) -> object:
        with suppress(Exception):
            return self.case.content(self.out)

    def _names(self) -> Counter[str]:
        """Scores are named by a digest that covers their model's training time, so they are only counted."""
        paths = (path.relative_to(self.disk) for path in self.disk.rglob("*"))
        return Counter(path.suffix if path.match("scores/[!.]*") else str(path) for path in paths)

    def _fault(self, name: str, happened: bool, evidence: object) -> None:
        self.counts[name] += happened
        if happened:
            print(f"{name}: {str(evidence)[-600:]}", file=sys.stderr)


def empty(folder: Path) -> None:
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", default=["train", "compare", "adapt", "convert"])
    parser.add_argument("--trials", type=int, default=8, help="of kills and of a full disk; half as many pairs")
    parser.add_argument("--seed", type=int, default=0)
    options, failed = parser.parse_args(), False
    trainer.CHECKPOINT_SECONDS = 0  # After every step, so that these short runs have some.
    with tempfile.TemporaryDirectory() as scratch:
        folder, disk = Path(scratch), Path(scratch, "disk")
        toy, occluded = write_toy_datasets(folder, train=12, test=4)
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={ROOM}", "tmpfs", disk], check=True)
        try:
            for name in options.commands:
                empty(disk)
                case, rng = prepare(name, folder, toy, occluded), random.Random(f"{name} {options.seed}")
                with true_poses(toy) if name == "adapt" else nullcontext():
                    trials = Trials(case, disk, folder / name, rng)
                    for fault in [trials.kills, trials.full_disk] * options.trials:
                        trials.run(fault)
                    for _ in range(options.trials // 2):
                        trials.run(trials.two_runs)
                counts = ", ".join(f"{trials.counts[what]} {what}" for what in (*TRIED, *FAULTS))
                print(f"{name} ({trials.seconds:.1f} s, {trials.changes} changes): {counts}", flush=True)
                failed |= any(trials.counts[fault] for fault in FAULTS)
        finally:
            subprocess.run(["umount", disk], check=True)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
