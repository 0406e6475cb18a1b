"""Camera calibration files."""

from pathlib import Path

import numpy as np


def read_calibration(path: Path) -> tuple[np.ndarray, int, int, tuple[float, ...]]:
    """K (3, 3), width and height (0 if the file has none), and distortion coefficients (empty if all 0)."""
    raise NotImplementedError
