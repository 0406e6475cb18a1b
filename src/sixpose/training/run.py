"""One training run: its clock, its device and its checkpoints, shared by the networks that it trains."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from sixpose.data.images import write_image
from sixpose.draw.sheets import fitted, sheet
from sixpose.progress import console
from sixpose.training.budget import Budget
from sixpose.training.checkpoint import State, read_state
from sixpose.training.device import prepare_device

SHOWN = 24
T = TypeVar("T")
R = TypeVar("R")


class Run:
    """Checkpoints are named by `job`, so a run goes on only from one with the same inputs."""

    def __init__(
        self, budget: Budget, folder: Path, job: str, started: float, label: str = "", sheet: Path | None = None
    ) -> None:
        """`started` is the `time.monotonic()` at which the budget began. `sheet` is an image to write pictures to."""
        self._sheet, self._pictures = sheet, list[np.ndarray]()
        self.budget, self.label = budget, label
        self.device = prepare_device(budget)
        self.states: dict[str, State] = {}
        """Of the networks trained so far, by name."""
        self.adjusted: dict[str, int] = {}
        """Settings that were lowered to fit the budget, by key. The model file records these values."""
        self.closing_seconds = 0.0
        """Time to keep back for what follows training."""
        self._folder, self._job = folder, job
        self._pool = ThreadPoolExecutor(self.device.threads)
        earlier = [state.run_seconds for state in map(read_state, _checkpoints(folder, job)) if state]
        self._origin = started - max(earlier, default=0)
        torch.manual_seed(budget.seed)

    @property
    def elapsed(self) -> float:
        """Seconds spent, counting killed runs up to their last checkpoint."""
        return time.monotonic() - self._origin

    def deadline(self, until: float) -> float:
        """The elapsed seconds at which a share of the time for training is spent; infinite with no minutes."""
        if self.budget.minutes is None:
            return float("inf")
        return until * (60 * self.budget.minutes - self.closing_seconds)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Start a function on each item, on the run's threads, and give the results in order."""
        return self._pool.map(function, items)

    def show(self, picture: Callable[[np.random.Generator], np.ndarray]) -> None:
        """Add some of a network's training pictures (H, W, 3) to the sheet, if there is to be one."""
        if self._sheet is not None and len(self._pictures) < 4 * SHOWN:
            first = not self._pictures
            generators = [np.random.default_rng([self.budget.seed, i]) for i in range(SHOWN)]
            self._pictures += [fitted(each, 192) for each in self.map(picture, generators)]
            write_image(self._sheet, sheet(self._pictures, 8))
            if first:
                console.print(f"Training pictures: {self._sheet}")

    def checkpoint(self, name: str) -> Path:
        """Where a network's checkpoint is kept."""
        return self._folder / _file_name(self._job, name)

    def finish(self) -> None:
        """Remove this job's checkpoints, once the model is safely written."""
        self._pool.shutdown()
        remove_checkpoints(self._folder, self._job)


def remove_checkpoints(folder: Path, job: str) -> None:
    """Remove a job's checkpoints, and their folder unless it holds another's."""
    for path in _checkpoints(folder, job):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _checkpoints(folder: Path, job: str) -> list[Path]:
    return list(folder.glob(_file_name(job, "*")))


def _file_name(job: str, network: str) -> str:
    return f"{job[:16]}-{network}.safetensors"
