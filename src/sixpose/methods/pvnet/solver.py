"""From PVNet's mask and vector field to poses."""

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.boxes import overlaps
from sixpose.geometry.pnp import solve_pnp
from sixpose.imaging.warps import cell_centres, pad_to_multiple, refocus
from sixpose.methods import base
from sixpose.methods.pvnet.copies import FEWEST_VOTERS, split_copies
from sixpose.methods.pvnet.settings import Settings
from sixpose.methods.pvnet.voting import vote


class Solver(base.Solver):
    """Finds several copies of each object, even where their centres are hidden or outside the image."""

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._settings = parts.settings
        self._objects = [
            (model, parts.networks[name], parts.camera(name), parts.arrays[f"{name}/keypoints"])
            for model in parts.models
            for name in [base.object_network(model.id)]
        ]

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """The score is the mean share of a copy's pixels that voted for a keypoint, times how they fill its box."""
        settings, found = self._settings, []
        for model, network, working, keypoints in self._objects:
            picture, seen_by = refocus(image, camera, working)
            [logits], [field] = network(pad_to_multiple(picture, 32)[None])
            mask, own = logits[1] > logits[0], []
            pixels = cell_centres(mask.shape, settings.stride)[mask].T
            vectors = field[:, mask].reshape(len(keypoints), 2, pixels.shape[1])
            for copy in split_copies(pixels, vectors[-1], settings.stride, settings):
                if len(copy) < FEWEST_VOTERS:
                    continue
                means, covariances, shares = vote(pixels[:, copy], vectors[..., copy], settings)
                pose = solve_pnp(keypoints, means, seen_by, covariances if settings.uncertainty else None)
                if pose is not None and (filled := _filled(model, pose, seen_by, pixels[:, copy], settings.stride)):
                    own.append(Estimate(model.name, model.id, float(shares.mean()) * filled, pose))
            own.sort(key=lambda each: -each.score)
            found += own[:1] + [each for each in own[1:] if each.score >= settings.copy_score * own[0].score]
        return found


def _filled(model: ObjectModel, pose: Pose, camera: Camera, pixels: np.ndarray, stride: int) -> float:
    """From 0 to 1: the share of the pixels (2, N) in a pose's box, times how much of it in the image they span."""
    box = model.box(pose, camera).clip(-0.5, np.tile([camera.width, camera.height], 2) - 0.5)
    inside = pixels[:, ((box[:2] - stride < pixels.T) & (box[2:] + stride > pixels.T)).all(axis=1)]
    if not inside.size:
        return 0.0
    spanned = np.concatenate([inside.min(axis=1) - stride / 2, inside.max(axis=1) + stride / 2])
    return inside.size / pixels.size * float(overlaps(box, spanned))
