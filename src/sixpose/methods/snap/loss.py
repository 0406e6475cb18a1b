"""snap's loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from sixpose.geometry import ObjectModel
from sixpose.geometry.twins import symmetry_transforms
from sixpose.methods.snap.maps import BAND, OUTLINE_STRIDE
from sixpose.training.task import Batch

FORGIVEN, LARGEST_SHIFT = 0.8, 1 / 64
"""The share of an outline's common shift that is not held against it, and the most, over the crop's side."""


class Loss:
    """Laplace likelihoods of the points and of the distances, and cross-entropy of visibility."""

    def __init__(self, models: Sequence[ObjectModel]) -> None:
        self._symmetries = [_centred_symmetries(model) for model in models]

    def __call__(self, outputs: Sequence[torch.Tensor], batch: Batch) -> torch.Tensor:
        """The batch holds `crop_targets`, and `object` (N,): the index of the model that each crop looks for."""
        crops, objects = torch.arange(len(batch["object"])), batch["object"]
        points, outline = (maps.unflatten(1, (len(self._symmetries), -1))[crops, objects] for maps in outputs)
        inside, distance = batch["inside"].float(), batch["distance"]
        truth = self._nearest_twins(points[:, :3].detach(), batch["points"], inside, objects)
        away = distance.abs() / (BAND * OUTLINE_STRIDE * distance.shape[-1])
        near = 0.05 + 0.35 * (away < 0.8) + 0.6 * (away < 1 / 3)
        return (
            3 * _laplace((points[:, :3] - truth).abs().mean(dim=1), points[:, 3], inside)
            + 1.5 * _laplace(_unshifted(outline[:, 0] - distance, distance, outline[:, 1]).abs(), outline[:, 1], near)
            + functional.binary_cross_entropy_with_logits(points[:, 4], batch["visible"])
        )

    def _nearest_twins(
        self, predicted: torch.Tensor, truth: torch.Tensor, inside: torch.Tensor, objects: torch.Tensor
    ) -> torch.Tensor:
        """Each crop's true points (N, 3, s, s), under the symmetry that brings them nearest to the predicted ones."""
        truth = truth.clone()
        for crop, index in enumerate(objects.tolist()):
            if len(self._symmetries[index]) > 1:
                twins = self._symmetries[index] = self._symmetries[index].to(truth.device)
                said, true = predicted[crop].flatten(1), functional.pad(truth[crop].flatten(1), (0, 0, 0, 1), value=1)
                weighted = (true * inside[crop].flatten()).T
                # The sum of squared errors, less a constant, from moments: a symmetry costs no pass over the map.
                squares = (twins * (twins @ (true @ weighted) - 2 * said @ weighted)).sum(dim=(1, 2))
                truth[crop] = (twins[squares.argmin()[None]] @ true).view_as(truth[crop])
        return truth


def _unshifted(errors: torch.Tensor, distance: torch.Tensor, spreads: torch.Tensor) -> torch.Tensor:
    """The errors (N, s, s) of the distances, less most of what one shift of the whole outline explains.

    Labels of real frames lie a fraction of a pixel to one side. That hardly moves a pose, but it is several times
    the error in size that depth allows, and would drown it.
    """
    normals = torch.stack(torch.gradient(distance, spacing=OUTLINE_STRIDE, dim=(1, 2)), dim=-1).flatten(1, 2)
    weights = (1 - distance.abs() / OUTLINE_STRIDE).relu() / ((2 * spreads.detach().clamp(max=3)).exp() + 0.04)
    weighted = (normals * weights.flatten(1)[..., None]).mT
    curvature = weighted @ normals + torch.eye(2, device=errors.device)
    most = LARGEST_SHIFT * OUTLINE_STRIDE * distance.shape[-1]
    shift = torch.linalg.solve_ex(curvature, weighted @ errors.flatten(1)[..., None]).result.clamp(-most, most)
    return errors - FORGIVEN * (normals @ shift).view_as(errors)


def _laplace(errors: torch.Tensor, spreads: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The negative log likelihood, rescaled so that cells with a wide spread keep some of their gradient."""
    spreads = spreads.clamp(-6, 3)
    each = (errors * (-spreads).exp() + spreads) * (spreads.detach() / 2).exp()
    return (each * weights).sum() / weights.sum().clamp(min=1)


def _centred_symmetries(model: ObjectModel) -> torch.Tensor:
    """(S, 3, 4), in the units of the network's points."""
    to_model = np.eye(4)
    to_model[:3] = np.column_stack([np.eye(3) * model.diameter / 2, model.centre])
    return torch.tensor((np.linalg.inv(to_model) @ symmetry_transforms(model) @ to_model)[:, :3], dtype=torch.float32)
