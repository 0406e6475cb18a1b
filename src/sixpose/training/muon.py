"""Muon, an optimiser that gives every direction of a weight matrix's update the same length (Jordan et al., 2024)."""

from typing import Any

import torch
from torch import nn

MOMENTUM = 0.9
REFRESH = 4
"""Steps for which a whitening matrix is kept. Making one costs as much as using it four times."""
UPDATE_SIZE = 0.2
"""The root mean square of an update at rate 1: about Adam's, so that the two share a learning rate."""
LEAST_SIDE = 32
FAINTEST = 1e-9
"""A gradient with a smaller norm is not scaled up. That of an unused layer fades until its fourth power underflows."""


class Muon(torch.optim.AdamW):
    """Muon for the weight matrices, and AdamW for vectors, output layers and depthwise filters.

    `torch.optim.Muon` takes no convolutions, and works in bfloat16, which many processors only emulate.
    """

    def __init__(self, network: nn.Module, rate: float, weight_decay: float) -> None:
        """The output layers are the network's attributes that its `output_names` name."""
        trained = {name: each for name, each in network.named_parameters() if each.requires_grad}
        super().__init__(trained.values(), rate, weight_decay=weight_decay, fused=True)
        outputs = getattr(network, "output_names", ())
        inner = [each for name, each in trained.items() if each.ndim > 1 and name.partition(".")[0] not in outputs]
        self._matrices = [each for each in inner if min(len(each), each[0].numel()) >= LEAST_SIDE]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Take a step. The matrices' gradients are used up."""
        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        for parameter in self._matrices:
            if parameter.grad is None:
                continue
            state = self.state[parameter]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(parameter))
            state["momentum"].lerp_(parameter.grad, 1 - MOMENTUM)
            ahead = _as_matrix(parameter.grad.lerp_(state["momentum"], MOMENTUM))
            if state["step"] % REFRESH == 0:
                state["whitening"] = whitening(ahead)
            state["step"] += 1
            update = state["whitening"] @ ahead
            size = UPDATE_SIZE * update.numel() ** 0.5 / update.norm().clamp(min=FAINTEST)
            _as_matrix(parameter).mul_(1 - rate * decay).addcmul_(update, size, value=-rate)
            parameter.grad = None
        return super().step(closure)


def whitening(matrix: torch.Tensor) -> torch.Tensor:
    """The W (n, n) that makes the singular values of `W @ matrix` (n, m) nearly equal, by Newton-Schulz steps."""
    gram = matrix @ matrix.T
    gram /= gram.norm().clamp(min=FAINTEST**2)
    product = identity = torch.eye(len(gram), device=gram.device)
    for _ in range(4):
        factor = torch.addmm(3.4445 * identity - 4.775 * gram, gram, gram, alpha=2.0315)
        product, gram = factor @ product, factor @ gram @ factor
    return product


def _as_matrix(weight: torch.Tensor) -> torch.Tensor:
    """A view of a channels-last weight, with its shorter side first."""
    matrix = weight.movedim(1, -1).view(len(weight), -1)
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T
