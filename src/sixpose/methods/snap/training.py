"""Training snap."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import ObjectModel
from sixpose.methods.base import Arrays
from sixpose.methods.detector.solver import NETWORK as DETECTOR
from sixpose.methods.detector.training import DetectorNetwork, train_detector
from sixpose.methods.snap.fitting import fit_pose
from sixpose.methods.snap.looking import NETWORK, ROLLS, USUAL_SCORES
from sixpose.methods.snap.loss import Loss
from sixpose.methods.snap.maps import Maps
from sixpose.methods.snap.network import SnapNetwork
from sixpose.methods.snap.settings import Settings
from sixpose.methods.snap.targets import crop_targets
from sixpose.runtime.pytorch import Module, torch_network
from sixpose.training.crops import CropMaker
from sixpose.training.data import TrainingData
from sixpose.training.run import Run
from sixpose.training.task import Sample, Task
from sixpose.training.trainer import fit

CALIBRATION_CROPS = 48


def build(settings: Settings, models: Sequence[ObjectModel], pretrained: bool) -> dict[str, Module]:
    """One detector and one pose network, for all the objects."""
    return {
        DETECTOR: DetectorNetwork(settings.detector, len(models), pretrained),
        NETWORK: SnapNetwork(settings, len(models), pretrained),
    }


def train(networks: dict[str, Module], settings: Settings, data: TrainingData, run: Run) -> Arrays:
    """Train the detector, and then the pose network."""
    arrays = train_detector(networks[DETECTOR], settings.detector, data, run, settings.detector_share)
    train_pose_network(networks[NETWORK], settings, data, run)
    if settings.calibrated:
        arrays[USUAL_SCORES] = usual_scores(networks[NETWORK], settings, data, run)
    turns = settings.samples.levelled and data.views == "any"
    return arrays | ({ROLLS: np.radians([90, 180, 270])} if turns else {})


def train_pose_network(network: Module, settings: Settings, data: TrainingData, run: Run) -> None:
    """Train on crops of all the objects, for the rest of the run's time."""
    crops = CropMaker(data, data.models, settings.samples, run.budget.seed, settings.across)

    def sample(rng: np.random.Generator, step: int) -> Sample:
        index = int(rng.integers(len(data.models)))
        image, visible, instance = crops.crop(rng, data.models[index])
        arrays = {"images": image, "object": np.array(index), **crop_targets(visible, instance)}
        return {name: array[None] for name, array in arrays.items()}

    fit(
        run,
        Task(NETWORK, network, sample, Loss(data.models), settings.fit),
        reserve=settings.calibrated * 0.05 * CALIBRATION_CROPS * len(data.models),
    )


def usual_scores(network: Module, settings: Settings, data: TrainingData, run: Run) -> np.ndarray:
    """Each object's median score on new crops in which nothing hides it, (objects,)."""
    plain = settings.samples.changed(dict.fromkeys(("empty", "occlusion", "truncation", "heaps", "faults"), 0))
    maker, rng = CropMaker(data, data.models, plain, run.budget.seed, settings.across), np.random.default_rng(0)
    medians = []
    for index, model in enumerate(data.models):
        images, _, instances = zip(*(maker.crop(rng, model) for _ in range(CALIBRATION_CROPS)), strict=True)
        outputs, scores = torch_network(network)(np.array(images)), []
        for instance, *maps in zip(instances, *outputs, strict=True):
            seen = fit_pose(model, Maps.of_object(maps, index, len(data.models)), instance.camera, settings)
            scores.append(seen.score if seen else 0)
        medians.append(np.median(scores))
    return np.array(medians)
