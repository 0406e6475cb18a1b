"""What a method hands to the trainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from sixpose.training.settings import FitSettings

Sample = dict[str, np.ndarray]
"""`images` (1, H, W, 3) uint8, and targets. A batch joins its samples' arrays along their first axis."""
Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Task:
    """One network to train."""

    name: str
    network: nn.Module
    sample: Callable[[np.random.Generator, int], Sample]
    """From a generator and the step."""
    loss: Callable[[Sequence[torch.Tensor], Batch], torch.Tensor]
    """From the network's outputs, in float32, and the batch."""
    settings: FitSettings
    tiles: int = 1
    """Windows along each side of a sample."""
    validate: Callable[[], float] | None = None
    """An error on held-out frames; lower is better."""
