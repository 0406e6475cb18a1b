"""snap's network."""

import torch
from torch import nn
from torch.nn import functional

from sixpose.methods.snap.settings import Settings
from sixpose.runtime.pytorch import Module
from sixpose.training.layers import Backbone, conv_block


class SnapNetwork(Module):
    """A backbone to stride 16, two light layers that see the whole crop, and a decoder to stride 4.

    Objects share all but the last layer.
    """

    output_names = ("points", "outline")

    def __init__(self, settings: Settings, objects: int, pretrained: bool) -> None:
        super().__init__()
        self.input_size = settings.samples.window
        self.backbone = Backbone(settings.backbone, (2, 3, 4), pretrained)
        *widths, widest = settings.widths
        self.sides = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(self.backbone.channels, widths, strict=True))
        self.context = nn.Sequential(
            nn.AvgPool2d(2),
            conv_block(widths[-1], widest, nn.ReLU(inplace=True)),
            conv_block(widest, widths[-1], nn.ReLU(inplace=True)),
        )
        pairs = zip(widths, [widths[0], *widths[:-1]], strict=True)
        self.blocks = nn.ModuleList(conv_block(a, b, nn.ReLU(inplace=True)) for a, b in pairs)
        self.points = nn.Conv2d(widths[0], 5 * objects, 1)
        self.outline = nn.Conv2d(widths[0], 2 * 4 * objects, 1)
        for head in (self.points, self.outline):
            nn.init.normal_(head.weight, std=0.02)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Every object's `Maps`, in turn along the channels: (N, 5 × objects, ...) and (N, 2 × objects, ...)."""
        sides = [side(features) for side, features in zip(self.sides, self.backbone(images), strict=True)]
        x = self.context(sides[-1])
        for side, block in zip(sides[::-1], list(self.blocks)[::-1], strict=True):
            x = block(side + functional.interpolate(x, scale_factor=2, mode="bilinear"))
        return self.points(x), 2 * functional.pixel_shuffle(self.outline(x), 2)
