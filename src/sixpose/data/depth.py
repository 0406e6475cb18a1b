"""Depth images."""

from pathlib import Path

import numpy as np

from sixpose.errors import SixposeError
from sixpose.files import read_bytes


def read_depth(path: Path, scale: float) -> np.ndarray:
    """(H, W) float32 in mm, 0 where it is missing. The values of the image, or `.dpt` file, times `scale` are mm."""
    if path.suffix.lower() == ".dpt":
        content = read_bytes(path)
        rows, columns = (int.from_bytes(content[i : i + 4], "little") for i in (0, 4))
        if len(content) != 8 + 2 * rows * columns or not rows * columns:
            raise SixposeError(f"{path}: truncated, or not a LineMOD depth file")
        values = np.frombuffer(content, "<u2", offset=8).reshape(rows, columns)
    else:
        from sixpose.data.images import read_values  # Slow to import, and most scoring does without it.

        values = read_values(path)
        if values.ndim != 2:
            raise SixposeError(f"{path}: a depth image must have one channel")
    return np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0) * np.float32(scale)
