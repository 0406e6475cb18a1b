"""EfficientPose's losses."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from sixpose.geometry import ObjectModel
from sixpose.methods.efficientpose.coding import LOG_GAIN
from sixpose.methods.efficientpose.settings import Settings
from sixpose.methods.efficientpose.targets import IGNORED
from sixpose.training.task import Batch

ALPHA, GAMMA = 0.25, 1.5


class Loss:
    """Focal loss of the classes, smooth L1 of the boxes and the transformation loss, per positive anchor."""

    def __init__(self, settings: Settings, models: Sequence[ObjectModel]) -> None:
        self._settings = settings
        strided = [np.linspace(0, len(m.vertices) - 1, settings.loss_points).astype(int) for m in models]
        points = [model.vertices[chosen] - model.centre for model, chosen in zip(models, strided, strict=True)]
        self._points = torch.tensor(np.array(points), dtype=torch.float32)
        self._symmetric = torch.tensor([model.symmetric for model in models])

    def __call__(self, outputs: Sequence[torch.Tensor], batch: Batch) -> torch.Tensor:
        """The loss of a batch, from the network's four outputs and `anchor_targets`."""
        logits, boxes, rotations, translations = outputs
        positive = (batch["classes"] == 1).any(dim=2).nonzero(as_tuple=True)
        total = focal_loss(logits, batch["classes"])
        total = total + functional.smooth_l1_loss(boxes[positive], batch["box"], reduction="sum", beta=1 / 9)
        distances = self.transformation(rotations[positive], translations[positive], batch)
        return (total + self._settings.pose_weight * distances.sum()) / max(len(distances), 1)

    def transformation(self, rotations: torch.Tensor, translations: torch.Tensor, batch: Batch) -> torch.Tensor:
        """The mean distance in mm (P,) between the model's points at the predicted and the true pose.

        For a symmetric object, each predicted point is measured to the nearest true one.
        """
        self._points, self._symmetric = self._points.to(rotations.device), self._symmetric.to(rotations.device)
        points, symmetric = self._points[batch["object"]], self._symmetric[batch["object"]]
        true = points @ (batch["frame"] @ batch["rotation"]).mT
        turned = points @ (batch["frame"] @ self._matrices(rotations)).mT
        miss, centre = translations - batch["translation"], batch["centre"]
        if self._settings.depth == "metres":
            farther = 1000 * miss[:, 2:] / centre[:, 2:]
        else:
            farther = torch.expm1((miss[:, 2:] / LOG_GAIN).clamp(max=3))
        sideways = functional.pad(miss[:, :2] * batch["step"], (0, 1))
        if self._settings.split_loss:
            # Together, a wrong depth drowns the gradient of the rest until late in training.
            shifts = sideways.norm(dim=1) + (farther * centre).norm(dim=1)
            return self._settings.split_loss * _mean_distance(turned, true, symmetric) + shifts
        shift = (1 + farther) * (centre + sideways) - centre
        return _mean_distance(turned + shift[:, None], true, symmetric)

    def _matrices(self, codes: torch.Tensor) -> torch.Tensor:
        """`coding.decode_rotations`, with gradients."""
        if self._settings.rotation == "axis-angle":
            axes = torch.eye(3, device=codes.device)[None]
            return torch.linalg.matrix_exp(torch.linalg.cross(axes, math.pi * codes[:, None]))
        x = functional.normalize(codes[:, :3])
        z = functional.normalize(torch.linalg.cross(x, codes[:, 3:]))
        return torch.stack([x, torch.linalg.cross(z, x), z], dim=-1)


def focal_loss(logits: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """Summed over the entries that are not ignored."""
    truth = (classes == 1).float()
    weights = torch.where(classes == 1, ALPHA, 1 - ALPHA) * (classes != IGNORED)
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    return (weights * (truth - logits.sigmoid()).abs() ** GAMMA * entropy).sum()


def _mean_distance(predicted: torch.Tensor, true: torch.Tensor, symmetric: torch.Tensor) -> torch.Tensor:
    if symmetric.any():
        nearest = torch.cdist(predicted[symmetric].detach(), true[symmetric]).argmin(dim=2, keepdim=True)
        true = true.index_put((symmetric,), true[symmetric].take_along_dim(nearest, dim=1))
    return (predicted - true).norm(dim=2).mean(dim=1)
