"""Video files and live cameras, through OpenCV. Frames are (H, W, 3) uint8 RGB."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from sixpose.errors import SixposeError
from sixpose.files import drafted
from sixpose.limits import check_pixels

SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv")
CODECS = {".mp4": "mp4v", ".m4v": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
"""Of the files that can be written. OpenCV's wheels have no H.264 encoder."""
USUAL_RATE = 30.0
COUNTED = (".mp4", ".m4v", ".mov", ".avi")
"""These state their number of frames, where others estimate it."""

# Failures are reported here, in one line.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


@contextmanager
def _quietly() -> Iterator[None]:
    log = getattr(cv2.utils, "logging", cv2)  # OpenCV 4.11, the last for NumPy 1, has it in cv2 itself.
    level = log.setLogLevel(0)
    try:
        yield
    finally:
        log.setLogLevel(level)


class Video:
    """A file, or the camera with an index. It is read once."""

    @_quietly()
    def __init__(self, source: Path | int, size: tuple[int, int] = (0, 0)) -> None:
        """A camera is asked for frames of `size` (width, height), if that is given."""
        self.name = f"camera {source}" if isinstance(source, int) else str(source)
        self.is_live = isinstance(source, int)
        if isinstance(source, int):
            self._capture, self._counted = cv2.VideoCapture(source), False
            self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # The newest frame, and not the next in a queue.
            for key, value in zip((cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT), size, strict=True):
                if value:
                    self._capture.set(key, value)
        else:
            self._capture = cv2.VideoCapture(str(source.resolve()), cv2.CAP_FFMPEG)
            self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)  # As for images: the sensor's own rows.
            self._counted = source.suffix.lower() in COUNTED
        if not self._capture.isOpened():
            cause = "not connected, or in use" if self.is_live else "damaged, or a video that OpenCV cannot decode"
            raise SixposeError(f"{self.name}: {cause}")
        width, height = (int(self._capture.get(key)) for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        check_pixels(Path(self.name), width, height)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate: float = rate if 0 < rate <= 1000 else USUAL_RATE
        """Frames a second."""
        self.length = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        """The frames that it says it has, or 0."""

    def frames(self, every: int = 1) -> Iterator[tuple[int, np.ndarray]]:
        """The index and the pixels of the first frame, and of one in `every` after it."""
        index = 0
        try:
            while self._capture.grab():
                if index % every == 0:
                    decoded, bgr = self._capture.retrieve()
                    if not decoded:
                        raise SixposeError(f"{self.name}: frame {index} cannot be decoded")
                    yield index, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
                index += 1
        finally:
            self._capture.release()
        if self.is_live:
            raise SixposeError(f"{self.name}: it stopped sending frames")
        if not index or (self._counted and index < 0.9 * self.length - 1):
            raise SixposeError(f"{self.name}: truncated or damaged video: {index} of {self.length} frames can be read")
        if index < (self.length - 2 if self._counted else 0.9 * self.length - 1):
            logging.getLogger("sixpose").warning(
                "%s: it ends after %d of about %d frames", self.name, index, self.length
            )


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that adds a frame. The file appears when the block ends, unless that is with an error."""
    if path.suffix.lower() not in CODECS:
        raise SixposeError(f"{path}: a video's name must end in one of {', '.join(CODECS)}")
    writers: list[cv2.VideoWriter] = []
    shapes: dict[str, tuple[int, ...]] = {}
    with ExitStack() as stack:

        @_quietly()
        def write(rgb: np.ndarray) -> None:
            if not writers:
                draft, codec = stack.enter_context(drafted(path)), cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
                writers.append(cv2.VideoWriter(str(draft.resolve()), cv2.CAP_FFMPEG, codec, rate, rgb.shape[1::-1]))
                stack.callback(writers[0].release)
                if not writers[0].isOpened():
                    raise SixposeError(f"{path}: cannot write a video of {rgb.shape[1]}×{rgb.shape[0]} px there")
            if rgb.shape != shapes.setdefault("first", rgb.shape):
                raise SixposeError(f"{path}: a video's frames must all be of one size")
            writers[0].write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

        yield write
