"""Saving a network in training, so that a killed run can go on."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import nn

from sixpose.files import write_bytes
from sixpose.runtime.pytorch import to_safetensors

Weights = dict[str, torch.Tensor]


@dataclass
class State:
    """How far the training of one network has come."""

    step: int = 0
    progress: float = 0.0
    """From 0 to 1."""
    samples: int = 0
    loss: float | None = None
    """A running mean."""
    checks: int = 0
    best_error: float | None = None
    stalled_checks: int = 0
    halvings: int = 0
    training_seconds: float = 0.0
    sampling_seconds: float = 0.0
    run_seconds: float = 0.0
    """The whole run's time when this was saved."""


def save_checkpoint(
    path: Path, state: State, network: nn.Module, optimiser: torch.optim.Optimizer, best: Weights
) -> None:
    """Write a checkpoint whole or not at all."""
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    tensors |= {f"best/{name}": value for name, value in best.items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
    write_bytes(path, to_safetensors(tensors, {"state": json.dumps(asdict(state))}))


def read_state(path: Path) -> State | None:
    """The state in a checkpoint, or None if there is no usable one."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            return State(**json.loads(file.metadata()["state"]))
    except (OSError, safetensors.SafetensorError):
        return None


def restore_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> Weights:
    """Fill the network and the optimiser, and return the best weights so far."""
    tensors = safetensors.torch.load_file(path)

    def group(prefix: str) -> Weights:
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    network.load_state_dict(group("network/"))
    for index, parameter in enumerate(p for g in optimiser.param_groups for p in g["params"]):
        # The fused optimiser walks a parameter and its moments in memory order, so their layouts must agree.
        optimiser.state[parameter] = {
            name: torch.empty_like(
                parameter if value.shape == parameter.shape else value, device=parameter.device
            ).copy_(value)
            for name, value in group(f"optimiser/{index}/").items()
        }
    return group("best/")
