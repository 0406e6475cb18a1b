"""The one trainer."""

import math
import time
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import torch
from torch import nn

from sixpose.errors import DivergedError
from sixpose.progress import progress_bar
from sixpose.training.checkpoint import State, Weights, read_state, restore_checkpoint, save_checkpoint
from sixpose.training.feed import batches
from sixpose.training.muon import Muon
from sixpose.training.run import Run
from sixpose.training.settings import FitSettings
from sixpose.training.step import Stepper
from sixpose.training.task import Task

CHECKPOINT_SECONDS = 15
CHECK_STEPS = 200
"""The fewest steps for each validation, so that a short run is not spent on them."""
SETTLE_STEPS = 100
"""Steps before BatchNorm's statistics are worth fixing."""
PATIENCE = 25
"""Validations without a new best, after which the `plateau` schedule halves the rate."""


def fit(run: Run, task: Task, until: float = 1.0, reserve: float = 0.0) -> None:
    """Train a network, going on from its checkpoint if there is one.

    With a budget in minutes, the schedule ends `reserve` seconds before the share `until` of them is spent.
    """
    network, settings, path = task.network, task.settings, run.checkpoint(task.name)
    network.to(run.device.torch, memory_format=torch.channels_last)  # type: ignore[call-overload]
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser: torch.optim.Optimizer
    if settings.optimiser == "muon":
        optimiser = Muon(network, settings.rate, settings.weight_decay)
    else:
        optimiser = torch.optim.AdamW(parameters, settings.rate, weight_decay=settings.weight_decay, fused=True)
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    run.show(lambda rng: task.sample(rng, 0)["images"][0])
    saved = read_state(path)
    best = restore_checkpoint(path, network, optimiser) if saved else {}
    state = run.states[task.name] = saved or State()
    deadline, steps = run.deadline(until) - reserve, run.budget.steps or settings.steps
    step, last_saved, last_took = Stepper(task, run.device, optimiser), run.elapsed, 0.0
    network.train()

    def save() -> None:
        state.run_seconds = run.elapsed
        save_checkpoint(path, state, network, optimiser, best)

    label = f"{run.label} {task.name}".strip() + (f", resumed at step {state.step}" if saved else "")
    with progress_bar(label) as show, closing(batches(run, task, state.step)) as feed:
        while state.progress < 1:
            began, left = time.monotonic(), deadline - run.elapsed
            pieces = next(feed)
            state.sampling_seconds += time.monotonic() - began
            optimiser.param_groups[0]["lr"] = learning_rate(settings, state)
            if settings.settle:
                _settle(norms, state, settings.settle)
            loss = step(pieces)
            if not math.isfinite(loss):
                raise DivergedError(
                    f"training {task.name} diverged at step {state.step + 1}: the loss or its gradient is NaN "
                    "or infinite; try a lower learning rate or float32 precision"
                )
            state.step += 1
            state.samples += settings.batch * task.tiles**2
            state.loss = loss if state.loss is None else state.loss + (loss - state.loss) / min(state.step, 50)
            due = state.checks < min(int(state.progress * settings.checks), state.step // CHECK_STEPS)
            if task.validate and due:
                best = _check(task.validate(), state, network) or best
                network.train()
            took = time.monotonic() - began
            state.training_seconds += took
            if run.budget.minutes is None:
                state.progress = state.step / steps
            elif left < took + min(took, last_took):
                # No time for another step. One slow step, which compiled or validated, says little of the next.
                state.progress = 1
            else:
                state.progress += (1 - state.progress) * took / left
            last_took = took
            show(state.progress, f"step {state.step}, loss {state.loss:.4f}")
            if run.elapsed - last_saved > CHECKPOINT_SECONDS:
                save()
                last_saved = run.elapsed
    if task.validate and best:
        network.load_state_dict(_check(task.validate(), state, network) or best)
    save()
    network.eval()


def learning_rate(settings: FitSettings, state: State) -> float:
    """The rate at a point of the schedule."""
    factor = {
        "constant": 1.0,
        "halving": 0.5 ** int(10 * state.progress),
        "plateau": 0.5**state.halvings,
        "decay": min(1, max((state.step + 1) / 50, 10 * state.progress), (1 - state.progress) / 0.7),
    }[settings.schedule]
    return max(settings.rate * factor, settings.lowest_rate)


def _settle(norms: Sequence[nn.BatchNorm2d], state: State, share: float) -> None:
    """Average BatchNorm's statistics over more batches as training goes on, and fix them for its last share.

    Those of a few small batches are off by enough to bias a regressed depth by 2%.
    """
    for norm in norms:
        norm.momentum = float(np.clip(20 / (state.step + 1), 0.01, 0.1))
        if state.progress >= 1 - share and state.step >= SETTLE_STEPS:
            norm.training = False


def _check(error: float, state: State, network: nn.Module) -> Weights | None:
    """Record a validation, and return a copy of the weights if they are the best so far."""
    state.checks += 1
    # Until half of the frames are found the error is infinite, and the later weights are the better guess.
    if state.best_error is None or error <= state.best_error:
        state.best_error, state.stalled_checks = error, 0
        return {name: value.clone() for name, value in network.state_dict().items()}
    state.stalled_checks += 1
    if state.stalled_checks == PATIENCE:
        state.halvings, state.stalled_checks = state.halvings + 1, 0
    return None
