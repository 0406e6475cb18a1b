"""The limits that several readers share. docs/limits.md lists them all."""

from pathlib import Path

from sixpose.errors import SixposeError

MAX_PIXELS = 80_000_000
"""Of an image, a texture or a camera."""
MAX_FACES = 3_000_000
LARGEST = 1e30
"""No number in a file is larger, so that products of them stay finite."""
LARGEST_ID = 10**18
"""So that ids fit in 64 bits."""


def check_bytes(path: Path, most: int, kind: str) -> None:
    """Refuse a file of more than `most` bytes before it is read."""
    if path.is_file() and path.stat().st_size > most:
        raise SixposeError(f"{path}: larger than the limit of {most // 10**6} MB for {kind}")


def check_pixels(path: Path, width: float, height: float) -> None:
    """Refuse a file that states a picture of more than `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise SixposeError(f"{path}: {width}×{height} is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def check_faces(path: Path, count: int) -> None:
    """Refuse a file that holds or states more than `MAX_FACES` triangles."""
    if count > MAX_FACES:
        raise SixposeError(f"{path}: {count:,} triangles, and the limit is {MAX_FACES:,}; decimate the mesh")
