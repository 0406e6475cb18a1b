"""The memory that predicting takes, measured in a process that has done nothing else."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import psutil

from sixpose.data.images import read_image
from sixpose.geometry import Camera, Frame
from sixpose.methods.estimator import load


def memory_mb(model: Path, frame: Frame, threads: int) -> float | None:
    """The resident size of a new process that has loaded a model and predicted on a frame; None if that fails."""
    arguments = [str(model), str(frame.path), json.dumps(asdict(frame.camera)), str(threads)]
    done = subprocess.run([sys.executable, "-m", __name__, *arguments], capture_output=True, check=False)
    return None if done.returncode else float(done.stdout.split()[-1]) / 1e6


def _measure(model: str, image: str, camera: str, threads: str) -> None:
    estimator = load(model, threads=int(threads))
    estimator.predict(read_image(Path(image)), Camera(**json.loads(camera)))
    print(psutil.Process().memory_info().rss)


if __name__ == "__main__":
    _measure(*sys.argv[1:])
