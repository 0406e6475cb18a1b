"""What a user points a command at: an image, a folder of images, a video or a live camera."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sixpose.data.images import list_images, read_image
from sixpose.data.video import SUFFIXES, Video
from sixpose.errors import SixposeError
from sixpose.files import PathLike

LARGEST_CAMERA = 99


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture of some footage."""

    frame: str | int
    """An image's file name, or a video frame's index."""
    number: int
    """The number that an image's name is, if each name is one; otherwise its index."""
    image: np.ndarray
    """(H, W, 3) uint8 RGB."""
    origin: str
    """How an error names it."""
    share: float
    """From 0 to 1: how far into the footage it is, or 0 if that is not known."""


class Footage:
    """It is read once."""

    def __init__(self, source: PathLike | int, size: tuple[int, int] = (0, 0)) -> None:
        """A number is a camera's index, unless a file has that name. A camera is asked for `size` (width, height)."""
        self.path = path = Path(str(source))
        self.video: Video | None = None
        self.images: list[Path] = []
        if isinstance(source, int) or (str(source).isdecimal() and not path.exists()):
            if not 0 <= int(str(source)) <= LARGEST_CAMERA:
                raise SixposeError(f"{source}: no such file or folder, and a camera's index is 0 to {LARGEST_CAMERA}")
            self.video = Video(int(str(source)), size)
        elif not path.exists():
            raise SixposeError(f"{path}: no such file or folder")
        elif path.is_dir():
            self.images = list_images(path)
            if not self.images:
                raise SixposeError(f"{path}: no images in this folder")
        elif path.suffix.lower() in SUFFIXES:
            self.video = Video(path)
        else:
            self.images = [path]
        self.length = self.video.length if self.video else len(self.images)
        """Its pictures, or 0 if that is not known."""

    @property
    def scene_id(self) -> int:
        """Of the BOP scene whose `rgb/` or `gray/` folder this is; otherwise 1."""
        folder = self.images[0].resolve().parent if self.images else Path()
        return int(folder.parent.name) if folder.name in ("rgb", "gray") and folder.parent.name.isdecimal() else 1

    def shots(self, every: int = 1) -> Iterator[Shot]:
        """The first picture, and one in `every` after it."""
        if self.video:
            for index, image in self.video.frames(every):
                yield Shot(index, index, image, f"{self.video.name}: frame {index}", index / (self.length or np.inf))
        numbers = [int(path.stem) for path in self.images if path.stem.isdecimal() and len(path.stem) < 19]
        named = len(set(numbers)) == len(self.images)
        for index, path in list(enumerate(self.images))[::every]:
            yield Shot(path.name, numbers[index] if named else index, read_image(path), str(path), index / self.length)


def recorded(source: PathLike) -> Footage:
    """Footage that ends."""
    if not Path(str(source)).exists():
        raise SixposeError(f"{source}: no such file or folder")
    return Footage(source)
