"""The PyTorch half: the network, its targets and its loss."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sixpose import ObjectModel
from sixpose.methods.base import Arrays, camera_arrays, object_network
from sixpose.render.raster import rasterise
from sixpose.render.scene import Scene
from sixpose.runtime.pytorch import Module
from sixpose.training.data import TrainingData
from sixpose.training.layers import Backbone, conv_block
from sixpose.training.run import Run
from sixpose.training.samples import SceneMaker
from sixpose.training.task import Batch, Sample, Task
from sixpose.training.trainer import fit
from sixpose_points.settings import Settings
from sixpose_points.solver import STRIDE


class Network(Module):
    """A backbone to stride 16, and a decoder back to stride 4."""

    output_names = ("mask", "points")

    def __init__(self, settings: Settings, pretrained: bool) -> None:
        super().__init__()
        self.backbone, channels = Backbone(settings.backbone, (2, 3, 4), pretrained), settings.channels
        self.sides = nn.ModuleList(nn.Conv2d(inputs, channels, 1) for inputs in self.backbone.channels)
        self.blocks = nn.ModuleList(conv_block(channels, channels, nn.ReLU()) for _ in range(2))
        self.head = nn.Conv2d(channels, 4, 1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The object's logits (N, 1, h, w), and its points from the centre over the radius (N, 3, h, w)."""
        *skips, x = (side(each) for side, each in zip(self.sides, self.backbone(images), strict=True))
        for block, skip in zip(self.blocks, reversed(skips), strict=True):
            x = block(skip + functional.interpolate(x, scale_factor=2, mode="bilinear"))
        x = self.head(x)
        return x[:, :1], x[:, 1:]


def targets(scene: Scene, model: ObjectModel) -> Sample:
    """What the network should give for a scene, as a batch of one: the visible mask, and the points."""
    height, width = scene.labels.shape
    labels = scene.labels[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
    mask, points = np.zeros(labels.shape, np.float32), np.zeros((3, *labels.shape), np.float32)
    for label, instance in enumerate(scene.instances, 1):
        if instance.model.id == model.id:
            cells = instance.camera.window(0, 0, width, height).resized(width // STRIDE, height // STRIDE)
            raster = rasterise(model, instance.pose, cells)
            seen = raster.mask & (labels == label)
            mask[seen], points[:, seen] = 1, (raster.coordinates[seen] - model.centre).T / model.radius
    return {"mask": mask[None, None], "points": points[None]}


def sample(scenes: SceneMaker, model: ObjectModel, rng: np.random.Generator, step: int) -> Sample:
    """One training picture with its targets."""
    scene = scenes.scene(rng).padded(32)
    return {"images": scene.image[None], **targets(scene, model)}


def loss(outputs: Sequence[torch.Tensor], batch: Batch) -> torch.Tensor:
    """Cross-entropy of the mask, plus L1 of the points on the object."""
    (logits, points), mask = outputs, batch["mask"]
    misfit = ((points - batch["points"]).abs() * mask).sum() / mask.sum().clamp(min=1)
    return functional.binary_cross_entropy_with_logits(logits, mask) + misfit


def build(settings: Settings, models: Sequence[ObjectModel], pretrained: bool) -> dict[str, Network]:
    """A network for each object."""
    return {object_network(model.id): Network(settings, pretrained) for model in models}


def train(networks: dict[str, Network], settings: Settings, data: TrainingData, run: Run) -> Arrays:
    """Train the objects in turn, each for an equal share of the time, and return their working cameras."""
    arrays: Arrays = {}
    for turn, model in enumerate(data.models, 1):
        name, scenes = object_network(model.id), SceneMaker(data, [model], settings.samples, run.budget.seed)
        task = Task(name, networks[name], partial(sample, scenes, model), loss, settings.fit, settings.samples.tiles)
        fit(run, task, until=turn / len(data.models))
        arrays |= camera_arrays(name, scenes.camera)
    return arrays
