"""Making a task's batches: on threads between a CPU's steps, or ahead of a GPU's in worker processes."""

import gc
import multiprocessing
import os
import signal
import threading
import zlib
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import count
from typing import Any

import numpy as np

from sixpose.errors import SixposeError
from sixpose.training.run import Run
from sixpose.training.task import Sample, Task

AHEAD = 2
"""Batches that each worker may be ahead by."""

_make: Callable[[int], list[Sample]]
"""In a worker: from a step to its batch."""


def batches(run: Run, task: Task, first: int) -> Generator[list[Sample], None, None]:
    """Each step's samples, joined into as few pieces as the device can take.

    They depend on the seed, the task's name and the step alone, so a resumed run sees the same ones.
    """
    key = [run.budget.seed, zlib.crc32(task.name.encode())]

    def make(step: int, mapper: Callable[..., Any] = map) -> list[Sample]:
        generators = [np.random.default_rng([*key, step, i]) for i in range(task.settings.batch)]
        samples = list(mapper(lambda rng: task.sample(rng, step), generators))
        size = max(1, run.device.most_pixels // (samples[0]["images"].size // 3))
        pieces = (samples[start : start + size] for start in range(0, len(samples), size))
        return [{name: np.concatenate([each[name] for each in piece]) for name in piece[0]} for piece in pieces]

    yield make(first, run.map)  # Workers inherit the code that this compiles.
    if run.device.workers:
        yield from _from_workers(make, first + 1, run.device.workers)
    else:
        yield from (make(step, run.map) for step in count(first + 1))


def _from_workers(make: Callable[[int], list[Sample]], first: int, workers: int) -> Generator[list[Sample], None, None]:
    """PyTorch's DataLoader needs more shared memory than a container has, and buries an error in a traceback."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (make,))
    waiting: deque[Future[list[Sample]]] = deque()
    try:
        for step in count(first):
            waiting.append(pool.submit(_work, step))
            if len(waiting) > AHEAD * workers:
                yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise SixposeError("a process that makes samples was killed; if memory ran out, give fewer threads") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(make: Callable[[int], list[Sample]]) -> None:
    global _make
    _make = make
    gc.freeze()  # To collect the parent's garbage would call CUDA, which a forked process cannot.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work(step: int) -> list[Sample]:
    return _make(step)
