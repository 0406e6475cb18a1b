"""Choosing the poses that a model may learn from, and judging what it learnt."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from sixpose.data.bop_writer import LabelledImage, write_dataset
from sixpose.data.footage import Footage
from sixpose.data.images import read_image
from sixpose.geometry import Camera, Frame
from sixpose.methods.estimator import Estimator
from sixpose.methods.labelling import in_undistorted_view, labelled_image, sightings
from sixpose.progress import progress_bar

MOST_FRAMES = 200
"""Of the footage that are looked at, evenly spread."""
FEWEST_FRAMES = 10
"""With a sure pose of an object, for it to be learnt from."""
KEPT_PIXELS = 1280 * 960
"""Larger frames are shrunk to about this."""


def write_own_labels(
    estimator: Estimator, footage: Footage, camera: Camera, folder: Path, deadline: float
) -> tuple[int, dict[int, int]]:
    """Write a dataset of sure poses. Return the frames looked at, and by object id those that show it.

    Frames are passed over as needed to end by the `deadline`, a `time.monotonic()`.
    """
    every = 1 + max(footage.length - 1, 0) // MOST_FRAMES
    images: list[LabelledImage] = []
    looked, began = 0, time.monotonic()

    def is_late(share: float) -> bool:
        return looked >= FEWEST_FRAMES and time.monotonic() - began > (share + 0.1) / 1.1 * (deadline - began)

    with progress_bar("searching the footage") as show:
        for shot, poses in sightings(estimator, footage, camera, every, skip=is_late):
            looked += 1
            poses = in_undistorted_view(poses, estimator.models, camera.for_image(shot.image))
            if poses and len(images) < MOST_FRAMES:
                shot = replace(shot, image=_shrunk(shot.image))
                images.append(labelled_image(shot, poses, estimator.models, camera.for_image(shot.image)))
            show(min(shot.share, 0.999), f"sure poses in {len(images)} of {looked} frames")
    counts = {i: sum(any(a.object_id == i for a in each.annotations) for each in images) for i in estimator.models}
    write_dataset(folder, list(estimator.models.values()), {"train": images})
    return looked, counts


def finds_again(estimator: Estimator, frames: Sequence[Frame]) -> float:
    """The share of the frames' labels that a model finds, each within half a diameter."""
    hits = []
    for frame in frames:
        found = estimator.predict(read_image(frame.path), frame.camera)
        for truth in frame.annotations:
            model = estimator.models[truth.object_id]
            gaps = [
                e.pose.apply(model.centre) - truth.pose.apply(model.centre) for e in found if e.object_id == model.id
            ]
            hits.append(any(np.linalg.norm(gap) < model.diameter / 2 for gap in gaps))
    return float(np.mean(hits))


def _shrunk(image: np.ndarray) -> np.ndarray:
    factor = int(np.sqrt(image.shape[0] * image.shape[1] / KEPT_PIXELS))
    return image if factor < 2 else cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
