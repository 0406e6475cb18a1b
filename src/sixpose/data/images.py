"""Image files.

Pillow does the decoding, because OpenCV fills the missing part of a truncated JPEG with grey.
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from sixpose.errors import SixposeError, describe
from sixpose.files import write_bytes
from sixpose.limits import MAX_PIXELS, check_pixels

FORMATS = {
    ".bmp": "BMP",
    ".jpeg": "JPEG",
    ".jpg": "JPEG",
    ".pgm": "PPM",
    ".png": "PNG",
    ".ppm": "PPM",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
"""Pillow's name for the format of each suffix."""

# Colour at full resolution: subsampling it would blur the outlines that poses are read from.
_SAVE_OPTIONS = {"JPEG": {"quality": 95, "subsampling": 0}, "WEBP": {"quality": 95}}


def read_image(path: Path) -> np.ndarray:
    """The pixels of an image file, (H, W, 3) uint8 RGB.

    Grey is repeated, alpha is dropped, and 16 bits are cut to their upper 8. Grey that fits in 8, 10, 12 or 14 of them
    is taken to have that many. An EXIF rotation is not applied, since a calibration describes the sensor's own rows
    and columns.
    """
    with _opened(path) as image:
        if image.mode == "F":
            raise SixposeError(f"{path}: floating-point pixels; save the image with 8 or 16 bits a channel")
        if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey at 255.
            values = np.asarray(image)
            shift = next((bits for bits in (0, 2, 4, 6) if values.max() >> bits < 256), 8)
            grey = (values >> shift).clip(0, 255).astype(np.uint8)
            return np.repeat(grey[..., None], 3, axis=2)
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def read_values(path: Path) -> np.ndarray:
    """The numbers in an image file as they are, (H, W) or (H, W, C)."""
    with _opened(path) as image:
        return np.array(image)


def image_size(path: Path) -> tuple[int, int]:
    """The width and height of an image file in px, from its header alone."""
    with _opened(path) as image:
        return image.size


def write_image(path: Path, rgb: np.ndarray) -> None:
    """Write pixels (H, W, 3), uint8 RGB, in the format that the suffix names."""
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise SixposeError(f"{path}: an image's name must end in one of {', '.join(FORMATS)}")
    content = io.BytesIO()
    Image.fromarray(rgb).save(content, kind, **_SAVE_OPTIONS.get(kind, {}))
    write_bytes(path, content.getvalue())


def list_images(folder: Path) -> list[Path]:
    """The image files in a folder, with `2.png` before `10.png`. Hidden files are left out."""
    try:
        paths = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in FORMATS and not path.name.startswith(".") and not path.is_dir()
        ]
    except OSError as error:
        raise SixposeError(f"{folder}: {describe(error)}") from error
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # About metadata and alpha, which are not used.
            with Image.open(path, formats=list(FORMATS.values())) as image:
                check_pixels(path, *image.size)
                yield image
    except Image.DecompressionBombError as error:
        raise SixposeError(f"{path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise SixposeError(f"{path}: damaged, or not a JPEG, PNG, TIFF, BMP, WebP or PPM image") from error
    except (OSError, SyntaxError, ValueError) as error:
        problem = "" if getattr(error, "strerror", None) else "damaged image: "
        raise SixposeError(f"{path}: {problem}{describe(error)}") from error
