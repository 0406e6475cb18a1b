"""Training PVNet."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from sixpose.geometry import ObjectModel
from sixpose.methods.base import Arrays, Parts, camera_arrays, object_network
from sixpose.methods.pvnet.network import PVNet
from sixpose.methods.pvnet.settings import Settings
from sixpose.methods.pvnet.solver import Solver
from sixpose.methods.pvnet.targets import choose_keypoints, field_targets
from sixpose.methods.validation import median_error
from sixpose.runtime.pytorch import torch_network
from sixpose.training.data import TrainingData
from sixpose.training.run import Run
from sixpose.training.samples import SceneMaker
from sixpose.training.task import Batch, Sample, Task
from sixpose.training.trainer import fit


def build(settings: Settings, models: Sequence[ObjectModel], pretrained: bool) -> dict[str, PVNet]:
    """A network for each object."""
    return {object_network(model.id): PVNet(settings, pretrained) for model in models}


def train(networks: dict[str, PVNet], settings: Settings, data: TrainingData, run: Run) -> Arrays:
    """Train the objects in turn, each for an equal share of the time."""
    arrays: Arrays = {}
    for turn, model in enumerate(data.models, 1):
        arrays |= _train_object(networks, model, settings, data, run, until=turn / len(data.models))
    return arrays


def loss(outputs: Sequence[torch.Tensor], batch: Batch, settings: Settings) -> torch.Tensor:
    """Mean cross-entropy of the mask, plus mean smooth L1 of the vectors on the object."""
    logits, field = outputs
    mask = batch["mask"]
    vectors = field.permute(0, 2, 3, 1)[mask.nonzero(as_tuple=True)]
    misfit = functional.smooth_l1_loss(vectors, batch["vectors"], reduction="sum", beta=settings.beta)
    # With two classes, the softmax's cross-entropy is that of the logits' difference.
    segmentation = functional.binary_cross_entropy_with_logits(logits[:, 1] - logits[:, 0], mask.float())
    return segmentation + settings.field_weight * misfit / max(vectors.numel(), 1)


def _train_object(
    networks: dict[str, PVNet],
    model: ObjectModel,
    settings: Settings,
    data: TrainingData,
    run: Run,
    until: float,
) -> Arrays:
    name, keypoints = object_network(model.id), choose_keypoints(model, settings.keypoints)
    scenes = SceneMaker(data, [model], settings.samples, run.budget.seed)
    arrays = camera_arrays(name, scenes.camera) | {f"{name}/keypoints": keypoints}

    def sample(rng: np.random.Generator, step: int) -> Sample:
        size = None
        if settings.random_sizes:
            most = np.array([scenes.camera.width, scenes.camera.height]) // 8
            width, height = 8 * np.random.default_rng(step).integers(np.minimum(32, most), most, endpoint=True)
            size = (int(width), int(height))
        scene = scenes.scene(rng, size).padded(8 if settings.dilated else 32)
        mask, vectors = field_targets(scene, model.id, keypoints, settings.stride)
        return {"images": scene.image[None], "mask": mask[None], "vectors": vectors}

    solver = Solver(Parts(settings, [model], {name: torch_network(networks[name])}, arrays))
    task = Task(
        name,
        networks[name],
        sample,
        lambda outputs, batch: loss(outputs, batch, settings),
        settings.fit,
        settings.samples.tiles,
        lambda: median_error(solver, [model], data.validation),
    )
    fit(run, task, until)
    return arrays
