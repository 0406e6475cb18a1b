"""Training EfficientPose."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import Camera, ObjectModel
from sixpose.methods.base import Arrays, Parts, camera_arrays
from sixpose.methods.efficientpose.loss import Loss
from sixpose.methods.efficientpose.network import EfficientPose
from sixpose.methods.efficientpose.settings import Settings
from sixpose.methods.efficientpose.solver import NETWORK, Solver
from sixpose.methods.efficientpose.targets import anchor_targets
from sixpose.methods.validation import median_error
from sixpose.runtime.pytorch import torch_network
from sixpose.training.data import TrainingData
from sixpose.training.run import Run
from sixpose.training.samples import SceneMaker
from sixpose.training.task import Sample, Task
from sixpose.training.trainer import fit


def build(settings: Settings, models: Sequence[ObjectModel], pretrained: bool) -> dict[str, EfficientPose]:
    """One network for all the objects."""
    return {NETWORK: EfficientPose(settings, len(models), pretrained)}


def train(networks: dict[str, EfficientPose], settings: Settings, data: TrainingData, run: Run) -> Arrays:
    """Train the network."""
    fitted = fitted_camera(data.camera, settings.input_size) if settings.input_size else None
    scenes = SceneMaker(data, data.models, settings.samples, run.budget.seed, fitted)
    arrays = camera_arrays(NETWORK, scenes.camera)

    def sample(rng: np.random.Generator, step: int) -> Sample:
        scene = scenes.scene(rng).padded(settings.multiple)
        return {"images": scene.image[None], **anchor_targets(scene, data.models, scenes.camera, settings)}

    solver = Solver(Parts(settings, data.models, {NETWORK: torch_network(networks[NETWORK])}, arrays))
    task = Task(
        NETWORK,
        networks[NETWORK],
        sample,
        Loss(settings, data.models),
        settings.fit,
        settings.samples.tiles,
        lambda: median_error(solver, data.models, data.validation),
    )
    fit(run, task)
    return arrays


def fitted_camera(camera: Camera, size: int) -> Camera:
    """The camera of an image whose longer side is scaled to `size` px."""
    scale = size / max(camera.width, camera.height)
    return camera.resized(round(scale * camera.width), round(scale * camera.height))
