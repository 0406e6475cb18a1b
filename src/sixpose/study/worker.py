"""A process that runs one task: a line with sixpose's version and one of JSON in, and a line of JSON out."""

import os
import signal
import sys
import threading

from pydantic import TypeAdapter

import sixpose
from sixpose.study.plan import Plan, Task
from sixpose.study.records import Study

ORDER = TypeAdapter(tuple[Plan, Task])


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    version, order = sys.stdin.buffer.readline().decode().strip(), sys.stdin.buffer.readline()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if version == sixpose.__version__:
        from sixpose.study.grid import run_task  # Dask's own processes import this module, and need no PyTorch.

        study = run_task(*ORDER.validate_json(order))
    else:
        study = Study(failures=[f"a worker has sixpose {sixpose.__version__}, not {version}"])
    print(f"\n{study.model_dump_json()}", flush=True)


def _end_with_parent() -> None:
    """If its Dask worker is killed, another takes the task up, and this process must not go on beside that one."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _serve()
