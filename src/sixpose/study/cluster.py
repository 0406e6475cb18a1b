"""A study's tasks on Dask distributed. Each runs in a process of its own, and each worker takes one at a time."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from distributed import Client, LocalCluster, Reschedule, Status, Worker, WorkerPlugin, as_completed, get_worker

import sixpose
from sixpose.errors import SixposeError, describe
from sixpose.progress import console
from sixpose.study import worker as runner
from sixpose.study.plan import Plan, Task
from sixpose.study.records import Study

SLOT = "sixpose-job"
TRIES = 3
"""For a task whose process is killed. Each goes on from its checkpoint."""
DASKS_OWN = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_")
"""Variables that Dask sets for its workers, which would slow training."""


def run_on_cluster(
    plan: Plan, tasks: Sequence[Task], scheduler: str | None, workers: int | None, gpus: Sequence[str]
) -> list[Study]:
    """What each task gave, in order: on the cluster at an address, or else on local workers that share out `gpus`."""
    outcomes = {}
    with _connected(scheduler, workers) as client:
        client.register_plugin(OneAtATime())
        if not client.nthreads():
            console.print(f"Waiting for a worker to join {scheduler}")
        futures = {}
        for index, task in enumerate(tasks):
            order = f"{sixpose.__version__}\n".encode() + runner.ORDER.dump_json((plan, task))
            futures[client.submit(run_order, order, list(gpus), resources={SLOT: 1}, pure=False)] = index
        for future in as_completed(futures, loop=client.loop):
            index = futures.pop(future)
            try:
                outcomes[index] = Study.model_validate_json(future.result())
            except Exception as error:
                outcomes[index] = Study(failures=[f"{tasks[index].label}: {describe(error)}"])
            future.release()  # Or Dask would run it again when the worker that holds its result is lost.
            ending = "failed" if outcomes[index].failures else "is finished"
            console.print(f"{tasks[index].label} {ending} ({len(outcomes)} of {len(tasks)})")
    return [outcomes[index] for index in range(len(tasks))]


class OneAtATime(WorkerPlugin):
    """Gives each worker, however many threads it has, room for one task."""

    name, idempotent = SLOT, True

    async def setup(self, worker: Worker) -> None:
        """Called for those that join later too."""
        await worker.set_resources(**{SLOT: 1})


def run_order(order: bytes, gpus: Sequence[str]) -> bytes:
    """On a worker: the JSON that a task gave."""
    worker = get_worker()
    environment = {key: value for key, value in os.environ.items() if key not in DASKS_OWN} | {"TTY_COMPATIBLE": "0"}
    if gpus:
        environment["CUDA_VISIBLE_DEVICES"] = gpus[int(worker.name) % len(gpus)]
    for _ in range(TRIES):
        with tempfile.TemporaryFile() as output:
            command = [sys.executable, "-m", runner.__name__]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, env=environment) as process:
                assert process.stdin is not None
                process.stdin.write(order + b"\n")
                process.stdin.flush()
                while process.poll() is None and _is_wanted(worker):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.5)
            if process.returncode == 0:
                output.seek(0)
                return output.read().splitlines()[-1]
        if not _is_wanted(worker):
            raise Reschedule
        if process.returncode > 0 or process.returncode == -signal.SIGINT:
            break
    raise SixposeError(f"its process ended with status {process.returncode}; its worker's log may say why")


def _is_wanted(worker: Worker) -> bool:
    """False once the study has been stopped, or the worker is closing."""
    task = worker.state.tasks.get(worker.get_current_task())
    return worker.status in (Status.running, Status.paused) and task is not None and task.state != "cancelled"


@contextmanager
def _connected(scheduler: str | None, workers: int | None) -> Iterator[Client]:
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(_local_cluster(workers or 1))
        try:
            client = stack.enter_context(Client(address, set_as_default=False))
        except (OSError, ValueError) as error:
            raise SixposeError(f"{scheduler}: no Dask scheduler answers there: {describe(error)}") from error
        yield client


def _local_cluster(workers: int) -> LocalCluster:
    """Its workers are threads, since they only wait for their tasks' processes. Every port is on loopback."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.ERROR,
    )
