"""PVNet's network."""

import torch
from torch import nn
from torch.nn import functional

from sixpose.methods.pvnet.settings import Settings
from sixpose.runtime.pytorch import Module
from sixpose.training.layers import Backbone, conv_block


class PVNet(Module):
    """A ResNet and a decoder with skip connections. Image sides must be multiples of 32, or of 8 if dilated."""

    output_names = ("mask", "field")

    def __init__(self, settings: Settings, pretrained: bool) -> None:
        super().__init__()
        stride = 8 if settings.dilated else 32
        self.backbone = Backbone(settings.backbone, (1, 2, 3, settings.stages + 1), pretrained, output_stride=stride)
        if settings.dilated:
            # timm leaves each stage's first convolution at the previous stage's dilation; PVNet does not.
            for stage, dilation in (("layer3", 2), ("layer4", 4))[: settings.stages - 2]:
                first = getattr(self.backbone.body, stage)[0].conv1
                first.dilation = first.padding = (dilation, dilation)
        *skips, deepest = [3, *self.backbone.channels]
        widths = settings.widths
        self.top = conv_block(deepest, widths[0], nn.ReLU(inplace=True))
        self.decoder = nn.ModuleList(
            conv_block(before + skip, after, nn.LeakyReLU(0.1, inplace=True))
            for before, after, skip in zip(widths, widths[1:], reversed(skips), strict=False)
        )
        self.head = nn.Conv2d(widths[-1], 2 + 2 * (settings.keypoints + 1), 1)
        self.factors = [1 if settings.dilated else 2 ** (settings.stages - 2), 2, 2, 2]
        self.align_corners = settings.align_corners

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Background and object logits (N, 2, h, w), and x and y toward each keypoint (N, 2K, h, w)."""
        *skips, x = self.backbone(images)
        if len(self.decoder) == 4:
            skips.insert(0, self.backbone.normalise(images))
        x = self.top(x)
        for block, skip, factor in zip(self.decoder, reversed(skips), self.factors, strict=False):
            if factor > 1:
                x = functional.interpolate(x, scale_factor=factor, mode="bilinear", align_corners=self.align_corners)
            x = block(torch.cat([x, skip], dim=1))
        x = self.head(x)
        return x[:, :2], x[:, 2:]
