"""The detector's network, and training it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sixpose.methods.base import Arrays, camera_arrays
from sixpose.methods.detector.settings import DetectorSettings
from sixpose.methods.detector.solver import DISTANCES, NETWORK
from sixpose.methods.detector.targets import detector_targets
from sixpose.runtime.pytorch import Module
from sixpose.training.data import TrainingData
from sixpose.training.layers import Backbone, conv_block
from sixpose.training.run import Run
from sixpose.training.samples import SceneMaker
from sixpose.training.task import Batch, Sample, Task
from sixpose.training.trainer import fit


class DetectorNetwork(Module):
    """A backbone to stride 16, and a head at stride 8."""

    output_names = ("heat", "codes")

    def __init__(self, settings: DetectorSettings, objects: int, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(settings.backbone, (3, 4), pretrained)
        channels = settings.channels
        self.near, self.far = (nn.Conv2d(inputs, channels, 1) for inputs in self.backbone.channels)
        self.head = conv_block(channels, channels, nn.ReLU(inplace=True))
        self.heat, self.codes = nn.Conv2d(channels, objects, 1), nn.Conv2d(channels, 7, 1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits of each object's centre (N, objects, h, w), and the codes of `encode` (N, 7, h, w)."""
        near, far = self.backbone(images)
        x = self.head(self.near(near) + functional.interpolate(self.far(far), scale_factor=2, mode="bilinear"))
        return self.heat(x) - 4, self.codes(x)  # Most cells hold no centre.


def detector_loss(outputs: Sequence[torch.Tensor], batch: Batch, code_weight: float) -> torch.Tensor:
    """A focal loss toward the heat map, and L1 of the codes where it is warm."""
    (logits, codes), heat = outputs, batch["heat"]
    counted = batch["known"][..., None, None] | (heat.amax(dim=1, keepdim=True) > 0)
    entropy = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    focal = (entropy * (logits.sigmoid() - heat).abs() * counted).sum()
    misfit = ((codes - batch["codes"]).abs().sum(dim=1) * heat.amax(dim=1)).sum()
    return (focal + code_weight * misfit) / heat.sum().clamp(min=1)


def train_detector(
    network: nn.Module, settings: DetectorSettings, data: TrainingData, run: Run, until: float
) -> Arrays:
    """Train one detector for all the objects, until a share of the run's time is spent."""
    scenes = SceneMaker(data, data.models, settings.samples, run.budget.seed)

    def sample(rng: np.random.Generator, step: int) -> Sample:
        scene = scenes.scene(rng).padded(32)
        return {"images": scene.image[None], **detector_targets(scene, data.models)}

    loss = partial(detector_loss, code_weight=settings.code_weight)
    fit(run, Task(NETWORK, network, sample, loss, settings.fit, settings.samples.tiles), until)
    return camera_arrays(NETWORK, scenes.camera) | ({DISTANCES: np.array(data.distances)} if data.distances else {})
