"""EfficientPose's network."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import torch
from torch import nn
from torch.nn import functional

from sixpose.methods.efficientpose.backbone import EfficientNet
from sixpose.methods.efficientpose.bifpn import BiFPN, batch_norm, separable
from sixpose.methods.efficientpose.settings import Settings
from sixpose.runtime.pytorch import Module


class Tower(nn.Module):
    """Blocks of convolution, norm and swish, then an output convolution.

    It is used several times over, with the same convolutions and with other norms for each use.
    """

    def __init__(
        self, inputs: int, channels: int, outputs: int, depth: int, uses: int, norm: Callable[[], nn.Module]
    ) -> None:
        super().__init__()
        widths = [inputs, *[channels] * depth]
        self.convs = nn.ModuleList(separable(width, channels) for width in widths[:-1])
        self.norms = nn.ModuleList(norm() for _ in range(uses * depth))
        self.output = separable(widths[-1], outputs)

    def forward(self, x: torch.Tensor, use: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The last features (N, C, H, W), and the output."""
        for i, conv in enumerate(self.convs):
            x = functional.silu(self.norms[use * len(self.convs) + i](conv(x)))
        return x, self.output(x).float()


class Head(nn.Module):
    """Some numbers for each anchor. Each refinement adds a correction, from the features and the estimate."""

    def __init__(self, settings: Settings, numbers: int, pose: bool, prior: float = 0.0) -> None:
        super().__init__()

        def norm() -> nn.Module:
            grouped = pose and settings.groups
            return nn.GroupNorm(settings.groups, settings.channels, 1e-3) if grouped else batch_norm(settings)

        channels, depth, levels = settings.channels, settings.head_depth, len(settings.strides)
        outputs = numbers * len(settings.anchor_scales) * len(settings.anchor_ratios)
        self.numbers, self.rounds = numbers, settings.refinements * pose
        self.first = Tower(channels, channels, outputs, depth, levels, norm)
        nn.init.constant_(cast(torch.Tensor, self.first.output[1].bias), prior)
        if self.rounds:
            self.refine = Tower(channels + outputs, channels, outputs, depth - 1, levels * self.rounds, norm)

    def forward(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        """(N, anchors, numbers), by level, row, column and anchor shape."""
        outputs = []
        for level, x in enumerate(maps):
            features, estimate = self.first(x, level)
            for i in range(self.rounds):
                both = torch.cat([features, estimate.to(features.dtype)], dim=1)
                estimate = estimate + self.refine(both, level * self.rounds + i)[1]
            outputs.append(estimate.permute(0, 2, 3, 1).reshape(x.shape[0], -1, self.numbers))
        return torch.cat(outputs, dim=1)


class EfficientPose(Module):
    """EfficientNet, a BiFPN, and heads for class, box, rotation and translation."""

    output_names = ("classes", "boxes", "rotations", "translations")

    def __init__(self, settings: Settings, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.input_size = settings.input_size or None
        self.trace_size = settings.multiple * math.ceil(128 / settings.multiple)
        self.backbone = EfficientNet(settings, pretrained)
        self.pyramid = BiFPN(self.backbone.channels, settings)
        self.classes = Head(settings, classes, pose=False, prior=math.log(0.01 / 0.99))
        self.boxes = Head(settings, 4, pose=False)
        self.rotations = Head(settings, 3 if settings.rotation == "axis-angle" else 6, pose=True)
        self.translations = Head(settings, 3, pose=True)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """For each anchor: class logits, and the box, rotation and translation codes of `coding`."""
        maps = self.pyramid(self.backbone(images))
        return self.classes(maps), self.boxes(maps), self.rotations(maps), self.translations(maps)
