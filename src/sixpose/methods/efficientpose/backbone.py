"""EfficientNet, made fit for training on windows."""

import torch
from torch import nn
from torch.nn import functional

from sixpose.methods.efficientpose.settings import Settings
from sixpose.training.layers import Backbone


class EfficientNet(Backbone):
    """Features up to stride 32, with the pooling and the freezing that the settings ask for."""

    def __init__(self, settings: Settings, pretrained: bool) -> None:
        finest, coarsest = settings.levels
        super().__init__(settings.backbone, range(finest, min(coarsest, 5) + 1), pretrained)
        if settings.pooling_px:
            stride = 2
            for block in (block for stage in self.body.blocks for block in stage):
                stride *= block.conv_dw.stride[0]
                block.se = LocalExcitation(block.se, settings.pooling_px // stride)
        self._frozen: list[nn.Module] = []
        if settings.frozen_stages:
            self._frozen += [self.body.conv_stem, self.body.bn1, *self.body.blocks[: settings.frozen_stages]]
        if settings.frozen_norms:
            self._frozen += [module for module in self.modules() if isinstance(module, nn.BatchNorm2d)]
        for module in self._frozen:
            module.requires_grad_(False)
        self.train()

    def train(self, mode: bool = True) -> "EfficientNet":
        """Frozen layers keep their statistics too."""
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self


class LocalExcitation(nn.Module):
    """Squeeze-and-excitation over squares of `cells`, each with its neighbours, and not the whole picture.

    A window of the object has another mean than the frame around it, which a global pool would pass on.
    """

    def __init__(self, excitation: nn.Module, cells: int) -> None:
        super().__init__()
        names = ("conv_reduce", "act1", "conv_expand", "gate")
        self.excite = nn.Sequential(*(excitation.get_submodule(name) for name in names))
        self.cells = cells

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Maps (N, C, H, W) with their channels scaled."""
        squares = functional.avg_pool2d(x, self.cells) if self.cells > 1 else x
        gates = self.excite(functional.avg_pool2d(squares, 3, 1, 1, count_include_pad=False))
        return x * (functional.interpolate(gates, scale_factor=self.cells) if self.cells > 1 else gates)
