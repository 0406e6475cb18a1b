"""Training AAE, and making its codebook."""

import math
import time
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from sixpose.geometry import ObjectModel
from sixpose.methods.aae.network import Autoencoder, Encoder
from sixpose.methods.aae.settings import Settings
from sixpose.methods.aae.solver import unit_codes
from sixpose.methods.aae.views import CLEAN_LIGHTING, ViewMaker
from sixpose.methods.base import Arrays, object_network
from sixpose.methods.detector.solver import NETWORK as DETECTOR
from sixpose.methods.detector.training import DetectorNetwork, train_detector
from sixpose.progress import progress_bar
from sixpose.render.views import view_grid
from sixpose.runtime.pytorch import Module, torch_network
from sixpose.training.data import TrainingData
from sixpose.training.run import Run
from sixpose.training.task import Batch, Sample, Task
from sixpose.training.trainer import fit

CODEBOOK_SHARE = 0.25
"""The most of an autoencoder's time that its codebook may take."""
CODEBOOK_BATCH = 128


def build(settings: Settings, models: Sequence[ObjectModel], pretrained: bool) -> dict[str, Module]:
    """One detector, and an encoder for each object."""
    encoders = {object_network(model.id): Encoder(settings) for model in models}
    return {DETECTOR: DetectorNetwork(settings.detector, len(models), pretrained), **encoders}


def train(networks: dict[str, Encoder], settings: Settings, data: TrainingData, run: Run) -> Arrays:
    """Train the detector, then each object's autoencoder for an equal share of the time that is left."""
    arrays = train_detector(networks[DETECTOR], settings.detector, data, run, settings.detector_share)
    shares = np.linspace(settings.detector_share, 1, len(data.models) + 1).tolist()
    for model, turn in zip(data.models, pairwise(shares), strict=True):
        name = object_network(model.id)
        views = "any" if settings.all_views else data.views
        maker = ViewMaker(model, settings, views, settings.distance or data.distance(model), run.budget.seed)
        codebook = train_object(name, networks[name], maker, settings, run, turn)
        arrays |= {f"{name}/{key}": value for key, value in codebook.items()}
    return arrays


def train_object(
    name: str, encoder: Encoder, maker: ViewMaker, settings: Settings, run: Run, turn: tuple[float, float]
) -> Arrays:
    """Train one encoder and make its codebook, between two shares of the run's time."""

    def sample(rng: np.random.Generator, step: int) -> Sample:
        randomised, clean = maker.training_pair(rng)
        return {"images": randomised[None], "clean": clean[None]}

    def loss(outputs: Sequence[torch.Tensor], batch: Batch) -> torch.Tensor:
        return bootstrapped_loss(outputs[0], batch["clean"] / 255, settings.bootstrap)

    settings = settings.changed(run.adjusted)  # Once one codebook is thinned, so are the rest.
    rotations, seconds = _plan_codebook(encoder.to(run.device.torch), maker, settings, run, turn)
    if run.device.workers > 1 and (run.budget.steps or settings.pairs) * settings.fit.batch > settings.pairs:
        list(run.map(maker.pair, range(settings.pairs)))  # Or each worker would render and keep them all.
    fit(run, Task(name, Autoencoder(encoder, settings), sample, loss, settings.fit), turn[1], reserve=seconds)
    with progress_bar(f"{run.label} {name} codebook".strip()) as show:
        parts = []
        for first in range(0, len(rotations), CODEBOOK_BATCH):
            parts.append(_encode(encoder, maker, rotations[first : first + CODEBOOK_BATCH], run))
            show(min(1, (first + CODEBOOK_BATCH) / len(rotations)), f"of {len(rotations)} views")
    codes, boxes = (np.concatenate(part) for part in zip(*parts, strict=True))
    return {"codes": codes, "rotations": rotations, "boxes": boxes, "distance": np.array(maker.distance)}


def bootstrapped_loss(decoded: torch.Tensor, clean: torch.Tensor, share: float) -> torch.Tensor:
    """The mean of each picture's largest squared errors. Counting all of them would settle on a black picture."""
    errors = (decoded - clean).square().flatten(1)
    count = max(1, round(share * errors.shape[1]))
    if errors.is_cpu:  # There NumPy selects five times as fast.
        threshold = torch.tensor(np.partition(errors.detach().numpy(), -count, axis=1)[:, -count, None])
    else:
        threshold = errors.detach().topk(count, sorted=False).values.amin(dim=1, keepdim=True)
    return ((errors - threshold).relu().sum(dim=1, keepdim=True) / count + threshold).mean()


def _plan_codebook(
    encoder: Encoder, maker: ViewMaker, settings: Settings, run: Run, turn: tuple[float, float]
) -> tuple[np.ndarray, float]:
    """The densest views (N, 3, 3) that the budget allows, and the seconds to keep back for encoding them."""
    rotations = view_grid(settings.subdivisions, settings.rolls, maker.views, maker.model.up)
    if run.budget.minutes is None:
        return rotations, 0
    allowed = CODEBOOK_SHARE * (run.deadline(turn[1]) - run.deadline(turn[0]))
    trial = rotations[:: 1 + len(rotations) // CODEBOOK_BATCH]
    each = math.inf
    for _ in range(2):  # The first pass compiles and allocates.
        began = time.monotonic()
        _encode(encoder, maker, trial, run)
        each = min(each, 1.1 * (time.monotonic() - began) / len(trial))
    for subdivisions in range(settings.subdivisions - 1, 0, -1):
        if len(rotations) * each > allowed:
            run.adjusted = {"subdivisions": subdivisions, "rolls": min(settings.rolls, 9 * 2**subdivisions)}
            rotations = view_grid(**run.adjusted, views=maker.views, up=maker.model.up)
    return rotations, len(rotations) * each


def _encode(encoder: Encoder, maker: ViewMaker, rotations: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    pictures, boxes = zip(*run.map(lambda R: maker.render(R, CLEAN_LIGHTING), rotations), strict=True)
    [codes] = torch_network(encoder)(np.array(pictures)[:, 0, ..., :3])
    return unit_codes(codes), np.array(boxes)
