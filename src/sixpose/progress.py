"""Progress, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LOG_SECONDS = 30

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, str], None]]:
    """Give a function of the share done and a note. A terminal gets a bar, and a log a line now and then."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[status]}")
    began = logged = time.monotonic()
    first: tuple[float, float] | None = None
    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1, status="")

        def show(done: float, note: str) -> None:
            nonlocal first, logged
            now = time.monotonic()
            first = first or (now, done)
            status = f"{done:4.0%} {note}"
            if done >= 1:
                status += f", took {timedelta(seconds=round(now - began))}"
            elif done > first[1]:
                status += f", {timedelta(seconds=round((1 - done) * (now - first[0]) / (done - first[1])))} left"
            bar.update(task, completed=done, status=status)
            if not console.is_terminal and (done >= 1 or now - logged > LOG_SECONDS):
                console.print(f"{label}: {status}")
                logged = now

        yield show
