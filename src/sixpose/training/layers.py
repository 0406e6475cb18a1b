"""Pieces that the methods' networks share."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch import nn

from sixpose.errors import SixposeError, describe

WEIGHTS = "model.safetensors"


class Backbone(nn.Module):
    """A timm network from RGB images (N, H, W, 3) uint8 to feature maps, without the layers after the last.

    Level k is the last map at stride 2**k, before any dilation. Its weights come from ImageNet if `pretrained`.
    """

    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, name: str, levels: Sequence[int], pretrained: bool, **options: int) -> None:
        super().__init__()
        self.body = _create(name, pretrained, options)
        config = self.body.pretrained_cfg
        self.name, self.licence = name, config.get("license", "unknown")
        self.indices = [level - 1 for level in levels]
        self.channels: list[int] = [self.body.feature_info[i]["num_chs"] for i in self.indices]
        self.body.prune_intermediate_layers(self.indices, prune_norm=True, prune_head=True)
        for conv in self.body.modules():
            if isinstance(conv, nn.Conv2d) and conv.groups > 1 and (conv.kernel_size, conv.stride) != ((3, 3), (1, 1)):
                conv.forward = _float32_on_cpu(conv.forward)  # type: ignore[method-assign,assignment]
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(config["std"]).view(3, 1, 1))

    def normalise(self, images: torch.Tensor) -> torch.Tensor:
        """The images as the body takes them, (N, 3, H, W) float32."""
        return (images.permute(0, 3, 1, 2).float() - self.mean) / self.spread

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        """The maps at each level, (N, C, H / stride, W / stride)."""
        return self.body.forward_intermediates(
            self.normalise(images), indices=self.indices, stop_early=True, intermediates_only=True
        )


def _create(name: str, pretrained: bool, options: dict[str, Any]) -> Any:
    if not timm.is_model(name) or ":" in name:  # With a colon, timm would fetch whatever a model file named.
        raise SixposeError(f"timm has no backbone {name!r}")
    file = None
    try:
        file = _weights(name) if pretrained else None
        return timm.create_model(name, pretrained, pretrained_cfg_overlay={"file": file} if file else None, **options)
    except SixposeError:
        raise
    except Exception as error:
        raise SixposeError(f"{file or name}: cannot make a backbone of it: {describe(error)}") from error


def _weights(name: str) -> str:
    """A backbone's file: the user's, or the one downloaded before, or else a new download."""
    repository = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None)
    advice = (
        f"Without a network, save huggingface.co/{repository}/resolve/main/{WEIGHTS} as {name}.safetensors "
        "in a folder, and set SIXPOSE_BACKBONES to that folder"
    )
    if folder := os.environ.get("SIXPOSE_BACKBONES"):
        if not (file := Path(folder, f"{name}.safetensors")).is_file():
            raise SixposeError(f"{file}: no such file. {advice}")
        return str(file)
    if not repository:
        raise SixposeError(f"timm has no pretrained weights for the backbone {name!r}")
    if isinstance(cached := try_to_load_from_cache(repository, WEIGHTS), str):
        return cached  # The client would ask the hub for a newer one each time, and wait if it cannot.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return hf_hub_download(repository, WEIGHTS)
    except Exception as error:  # The hub's client raises its own errors, and those of its transports.
        raise SixposeError(f"cannot download the backbone {name!r}: {describe(error)}. {advice}") from error


def conv_block(inputs: int, outputs: int, activation: nn.Module) -> nn.Sequential:
    """A bias-free 3×3 convolution, BatchNorm and an activation."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), activation)


def _float32_on_cpu(
    forward: Callable[[torch.Tensor], torch.Tensor],
) -> Callable[[torch.Tensor], torch.Tensor]:
    """For wide or strided depthwise convolutions, whose gradient in bfloat16 is up to ten times slower."""

    def run(x: torch.Tensor) -> torch.Tensor:
        if x.dtype != torch.bfloat16 or not x.is_cpu:
            return forward(x)
        with torch.autocast("cpu", enabled=False):
            return forward(x.float()).bfloat16()

    return run
