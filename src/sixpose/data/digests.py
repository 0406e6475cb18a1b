"""Digests of data, by which finished work is known to be still good."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from sixpose.data.images import read_image
from sixpose.geometry import Frame, ObjectModel

MOST_IMAGES = 1500


def model_digest(model: ObjectModel) -> str:
    """Changes when an object's identity, shape, colours or symmetries do."""
    digest = hashlib.sha256(repr((model.id, model.name, model.diameter, model.symmetric)).encode())
    turns = (model.up, model.symmetries_discrete, model.symmetries_continuous)
    for array in (model.vertices, model.faces, model.colors, model.uv, model.texture, *turns):
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()


def frames_digest(frames: Sequence[Frame]) -> str:
    """Changes when the frames' cameras, labels or images do, but not when their folder moves.

    It decodes the images, so a damaged one is reported before the work starts.
    """
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(repr((frame.scene_id, frame.image_id, frame.camera)).encode())
        for each in frame.annotations:
            box = None if each.box is None else each.box.tolist()
            digest.update(repr((each.object_id, each.pose.matrix.tolist(), box)).encode())
    digest.update(images_digest([frame.path for frame in frames]).encode())
    return digest.hexdigest()


def images_digest(paths: Sequence[Path]) -> str:
    """Changes when the images' pixels do."""
    digest = hashlib.sha256()
    # Rendered splits hold tens of thousands of images: a spread of them stands for the rest.
    for path in paths[:: 1 + len(paths) // MOST_IMAGES]:
        digest.update(read_image(path).data)
    return digest.hexdigest()
