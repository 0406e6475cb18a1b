"""Arguments in, text out."""

import atexit
import gc
import os
import signal
import sys

from sixpose.cli.commands import app
from sixpose.errors import SixposeError, describe


def main() -> None:
    """Run the command line. Bad input ends it with one line on stderr and a status of 1."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a stopped command tidies up.
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage.
    # Nor need they be collected as the process ends. Triton, which PyTorch loads, would report its own as leaked.
    atexit.register(lambda: None if "triton" in sys.modules else gc.freeze())
    try:
        app(prog_name="sixpose")
    except SixposeError as error:
        sys.exit(f"sixpose: error: {' '.join(str(error).splitlines())}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"sixpose: error: {place}{describe(error)}")
    except MemoryError:
        sys.exit("sixpose: error: out of memory")
