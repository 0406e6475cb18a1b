"""From PVNet's mask and vector field to a pose."""

import numpy as np

from sixpose.geometry import Camera, Estimate
from sixpose.geometry.pnp import solve_pnp
from sixpose.imaging.warps import cell_centres, pad_to_multiple, refocus
from sixpose.methods import base
from sixpose.methods.pvnet.settings import Settings
from sixpose.methods.pvnet.voting import vote

FEWEST_VOTERS = 5


class Solver(base.Solver):
    """Finds at most one copy of each object."""

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._settings = parts.settings
        self._objects = [
            (model, parts.networks[name], parts.camera(name), parts.arrays[f"{name}/keypoints"])
            for model in parts.models
            for name in [base.object_network(model.id)]
        ]

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """The score is the mean share of the mask that voted for a keypoint."""
        settings, found = self._settings, []
        for model, network, working, keypoints in self._objects:
            picture, seen_by = refocus(image, camera, working)
            [logits], [field] = network(pad_to_multiple(picture, 32)[None])
            mask = logits[1] > logits[0]
            if mask.sum() < FEWEST_VOTERS:
                continue
            pixels = cell_centres(mask.shape, settings.stride)[mask].T
            means, covariances, shares = vote(pixels, field[:, mask].reshape(len(keypoints), 2, -1), settings)
            pose = solve_pnp(keypoints, means, seen_by, covariances if settings.uncertainty else None)
            if pose is not None:
                found.append(Estimate(model.name, model.id, float(shares.mean()), pose))
        return found
