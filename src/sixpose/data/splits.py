"""Choosing training frames where a dataset has no training split."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from sixpose.errors import SixposeError
from sixpose.files import read_text
from sixpose.geometry import Frame

LINEMOD_SHARE = 0.15


def read_list(path: Path) -> set[int]:
    """The frame numbers in a file that has a number or an image's path on each line."""
    numbers = set()
    for index, line in enumerate(read_text(path).splitlines(), 1):
        text = line.strip(" \t\"',;")
        named = re.fullmatch(r"\D*?(\d{1,18})", PureWindowsPath(text).stem)
        if named and not text.startswith("#") and " " not in named[0]:
            numbers.add(int(named[1]))
        elif text and not text.startswith("#") and (numbers or not re.search(r"[^\W\d]", text)):  # Else it is a title.
            raise SixposeError(f"{path}: line {index}: {text[:40]!r} is not a frame's number or name")
    return numbers


def listed_frames(path: Path, there: Collection[int]) -> set[int]:
    """The frames in a list, all of which must be there."""
    numbers = read_list(path)
    if lacking := numbers - set(there):
        raise SixposeError(f"{path}: it lists frame {min(lacking)}, which has no image or no pose")
    return numbers


def spread_views(frames: Sequence[Frame], count: int) -> set[int]:
    """The image ids of that many frames, each as far as can be from those before it in where the camera stood."""
    frames = [frame for frame in frames if frame.annotations]
    if not (frames and count):
        return set()
    eyes = np.array([frame.annotations[0].pose.inverse().t for frame in frames])
    eyes /= np.maximum(np.linalg.norm(eyes, axis=1, keepdims=True), 1e-9)
    chosen, nearest = [int(np.random.default_rng(0).integers(len(frames)))], np.full(len(frames), -np.inf)
    while len(chosen) < min(count, len(frames)):
        nearest = np.maximum(nearest, eyes @ eyes[chosen[-1]])
        nearest[chosen[-1]] = np.inf
        chosen.append(int(nearest.argmin()))
    return {frames[index].image_id for index in chosen}


def describe_split(listed: Collection[bool], share: float) -> str:
    """In words, given for each object whether it had a list."""
    ways = {True: "the dataset's train.txt", False: f"a seeded {share:.0%} of well-spread views"}
    return ", or else ".join(text for way, text in ways.items() if way in listed)
