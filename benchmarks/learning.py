"""Show that each method learns. The status is 1 if one does not.

    python benchmarks/learning.py DATASET OBJECT [--methods pvnet,efficientpose,aae]

PVNet and EfficientPose must fit 8 real training frames to 100% ADD, scored on the whole frames. AAE, trained
on every rotation, must have a median rotation error under 15° on renders that it has not seen.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.geometry import Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.methods.estimator import Estimator, load
from sixpose.methods.job import Job
from sixpose.methods.registry import Method
from sixpose.metrics.errors import add, rotation_error
from sixpose.render.clutter import Clutter
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.training.budget import Budget
from sixpose.training.data import TrainingData

FRAMES, RENDERS = 8, 500
STEPS = {"pvnet": 1200, "efficientpose": 1200, "aae": 4000}
UNAUGMENTED = {
    "samples.rendered": 0,
    "samples.fused": 0,
    "samples.real_backgrounds": 1,
    "samples.roll": 0,
    "samples.scale": (1, 1),
    "samples.occlusion": 0,
    "samples.colour": "none",
}
EVERY_ROTATION = {
    "all_views": True,
    "subdivisions": 3,
    "rolls": 36,
    "detector.fit.batch": 1,
    "detector.samples.tiles": 1,
}


def trained(name: str, changes: dict, data: TrainingData) -> Estimator:
    method = Method.named(name)
    job = Job(method, "budget", method.recipe("budget").changed(changes), data, Budget(steps=STEPS[name]))
    with tempfile.TemporaryDirectory() as folder:
        cost = job.train(Path(folder) / "model.sixpose").training
        print(f"{name}: {cost.samples:,} samples in {cost.minutes:.1f} minutes ({cost.precision}; {cost.hardware})")
        return load(Path(folder) / "model.sixpose")


def fits_real_frames(name: str, data: TrainingData) -> bool:
    frames, [model] = data.own_frames[:: len(data.own_frames) // FRAMES][:FRAMES], data.models
    estimator, errors = trained(name, UNAUGMENTED, replace(data, frames=frames, validation=[])), []
    for frame in frames:
        found = estimator.predict(read_image(frame.path), frame.camera)
        errors.append(add(found[0].pose, frame.annotations[0].pose, model) / model.diameter if found else np.inf)
    recall = np.mean(np.array(errors) < 0.1)
    print(f"{name}: ADD {recall:.0%} on its {len(frames)} training frames; the worst is {max(errors):.3f} diameters")
    return bool(recall == 1)


def turns_unseen_renders(name: str, data: TrainingData) -> bool:
    estimator, [model], camera = trained(name, EVERY_ROTATION, data), data.models, data.camera
    rng, clutter, errors = np.random.default_rng(2**40), Clutter(2**40), []
    for centre in rng.choice(data.positions(model), RENDERS):
        instance = Instance(model, Pose.placing(model.centre, centre, random_rotation(rng)), camera)
        scene = Scene.on(clutter.background(rng, camera.width, camera.height))
        scene.draw(instance, Lighting.random(rng))
        found = estimator.predict(scene.image, camera, {model.id: [instance.box]})
        errors.append(rotation_error(found[0].pose, instance.pose) if found else 180)
    print(f"{name}: median rotation error {np.median(errors):.1f}° on {RENDERS} unseen renders, with true boxes")
    return bool(np.median(errors) < 15)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("object")
    parser.add_argument("--methods", default=",".join(STEPS))
    arguments = parser.parse_args()
    dataset = open_dataset(arguments.dataset)
    data = TrainingData.split(dataset, dataset.find_objects([arguments.object]))
    checks = {"pvnet": fits_real_frames, "efficientpose": fits_real_frames, "aae": turns_unseen_renders}
    passed = [checks[name](name, data) for name in arguments.methods.split(",")]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
