"""A network that learns in a moment, for the trainer's tests."""

import numpy as np
import torch
from torch import nn

from sixpose.training.run import Run
from sixpose.training.settings import FitSettings
from sixpose.training.task import Task
from sixpose.training.trainer import fit


class Brightness(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Conv2d(4, 1, 2))

    def forward(self, images):
        return (self.layers(images.permute(0, 3, 1, 2) / 255).flatten(),)


def train(folder, budget, on_step=lambda step: None, job="job", started=0.0, validate=None, **changes):
    def sample(rng, step):
        on_step(step)
        images = rng.integers(0, 50, (1, 4, 4, 3), np.uint8) + np.uint8(rng.integers(200))
        return {"images": images, "mean": np.float32([images.mean() / 255])}

    def loss(outputs, batch):
        return (outputs[0] - batch["mean"]).square().mean()

    run = Run(budget, folder, job, started)
    network = Brightness()
    fit(run, Task("net", network, sample, loss, FitSettings(**{"batch": 8, "rate": 0.03} | changes), validate=validate))
    return torch.cat([value.flatten().float() for value in network.state_dict().values()]), run.states["net"]
