"""Timing a whole process."""

import os
import subprocess
import sys
import time
from typing import Any


def timed(*arguments: object, **options: Any) -> tuple[float, float, str]:
    """A Python process's seconds, its peak memory in MB, and what it prints. `options` are `subprocess.run`'s."""
    # A process starts with its parent's peak, so a small one stands between.
    line = [sys.executable, "-S", __file__, sys.executable, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(done.stderr)
    *text, seconds, memory = done.stdout.splitlines()
    return float(seconds), float(memory), "\n".join(text)


if __name__ == "__main__":
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(time.perf_counter() - began, usage.ru_maxrss / 1000, sep="\n")
    sys.exit(bool(status))
