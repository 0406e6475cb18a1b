"""AAE's encoder and decoder."""

from itertools import pairwise

import torch
from torch import nn

from sixpose.methods.aae.settings import Settings
from sixpose.runtime.pytorch import Module


class Encoder(Module):
    """5×5 convolutions at stride 2, then a linear layer."""

    output_names = ("codes",)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.input_size = settings.size
        convs = (nn.Conv2d(a, b, 5, 2, 2) for a, b in pairwise((3, *settings.widths)))
        self.convs = nn.Sequential(*(_block(conv, settings) for conv in convs))
        side = settings.size >> len(settings.widths)
        self.linear = nn.Linear(side * side * settings.widths[-1], settings.code)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor]:
        """The codes (N, code) of crops (N, size, size, 3)."""
        x = self.convs(images.permute(0, 3, 1, 2).float() / 255)
        return (self.linear(x.permute(0, 2, 3, 1).flatten(1)),)


class Autoencoder(nn.Module):
    """An encoder, and the decoder that trains it: a linear layer, then rounds of upsampling and convolution."""

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        super().__init__()
        widths, kernel = settings.decoder_widths, settings.decoder_kernel
        side = settings.size >> len(widths)
        self.encoder, self.shape = encoder, (side, side, widths[0])
        self.linear = nn.Sequential(nn.Linear(settings.code, side * side * widths[0]), nn.ReLU(inplace=True))
        *hidden, last = (nn.Conv2d(a, b, kernel, padding=kernel // 2) for a, b in pairwise((*widths, 3)))
        rounds = [*(_block(conv, settings) for conv in hidden), nn.Sequential(last, nn.Sigmoid())]
        self.convs = nn.Sequential(*(nn.Sequential(nn.Upsample(scale_factor=2), each) for each in rounds))

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor]:
        """The clean views (N, size, size, 3), 0 to 1, of crops."""
        x = self.linear(*self.encoder(images)).unflatten(1, self.shape)
        return (self.convs(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1),)


def _block(conv: nn.Conv2d, settings: Settings) -> nn.Module:
    norm = nn.BatchNorm2d(conv.out_channels) if settings.batch_norm else nn.Identity()
    return nn.Sequential(conv, norm, nn.ReLU(inplace=True))
