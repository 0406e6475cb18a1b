"""One step of training, from a batch to new weights."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import nn

from sixpose.training.device import Device
from sixpose.training.task import Sample, Task

Outputs = tuple[torch.Tensor, ...]
RECORD_AFTER = 4
"""Like passes in a row, after which a GPU records one."""


class Stepper:
    """Takes a task's steps on a device."""

    def __init__(self, task: Task, device: Device, optimiser: torch.optim.Optimizer) -> None:
        self._task, self._device, self._optimiser = task, device, optimiser
        self._forward = _Forward(task.network, device) if device.is_cpu else _Recorded(task.network, device)

    def __call__(self, pieces: Sequence[Sample]) -> float:
        """Take one step and return its loss. A loss or gradient that is not finite changes no weight."""
        settings, losses = self._task.settings, []
        self._optimiser.zero_grad()
        for piece in pieces:
            batch = {k: torch.from_numpy(v).to(self._device.torch, non_blocking=True) for k, v in piece.items()}
            loss = self._task.loss(self._forward(batch["images"]), batch) * (len(batch["images"]) / settings.batch)
            loss.backward()
            losses.append(loss.detach())
        gradients = [each.grad for each in self._optimiser.param_groups[0]["params"] if each.grad is not None]
        # All the numbers come back together, since each reading waits for the device.
        total, *norms = torch.stack([torch.stack(losses).sum(), *torch._foreach_norm(gradients)]).tolist()
        if not math.isfinite(total + sum(norms)):
            return math.nan
        if settings.clip:
            norms = norms if settings.clip_each else [math.hypot(*norms)] * len(norms)
            torch._foreach_mul_(gradients, [min(1.0, settings.clip / (norm + 1e-6)) for norm in norms])
        self._optimiser.step()
        return total


class _Forward(nn.Module):
    """A network at the device's precision, with outputs in float32."""

    def __init__(self, network: nn.Module, device: Device) -> None:
        super().__init__()
        self.network, self.device = network, device

    def forward(self, images: torch.Tensor) -> Outputs:
        device = self.device
        with torch.autocast(device.torch.type, torch.bfloat16, device.precision == "bfloat16", device.is_cpu):
            outputs = self.network(images)
        return tuple(output.float() for output in outputs)


class _Recorded:
    """The same, replayed as a CUDA graph: launching a small network's kernels takes longer than running them."""

    def __init__(self, network: nn.Module, device: Device) -> None:
        self._plain = _Forward(network, device)
        self._forward: Callable[[torch.Tensor], Outputs] = self._plain
        self._norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
        self._kind: object = None
        self._alike = 0

    def __call__(self, images: torch.Tensor) -> Outputs:
        # A graph holds BatchNorm's mode and momentum. The momentum may drift by half before it is recorded anew.
        kind = images.shape, [(norm.training, math.frexp(norm.momentum or 0)[1]) for norm in self._norms]
        if kind != self._kind:
            self._forward, self._kind, self._alike = self._plain, kind, 0
        self._alike += 1
        if self._alike == RECORD_AFTER:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                fresh = _Forward(self._plain.network, self._plain.device)
                graphed = torch.cuda.make_graphed_callables(fresh, (images,), 1, allow_unused_input=True)
            self._forward = cast(Any, graphed)
        return self._forward(images)
