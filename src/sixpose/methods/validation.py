"""The errors by which checkpoints and settings are chosen, and with which a model is labelled."""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from sixpose.data.images import read_image
from sixpose.geometry import Frame, ObjectModel, Pose
from sixpose.imaging.sensor import grey
from sixpose.methods.base import Solver
from sixpose.methods.estimator import Estimator, solve_or_miss
from sixpose.metrics.errors import add, add_or_s, twin_errors
from sixpose.render.frames import Studio
from sixpose.render.workshop import Workshop
from sixpose.runtime.manifest import RenderRecord
from sixpose.training.data import TrainingData, poses_of

RENDER_SEED = 2**40
"""Past the seeds that training takes."""
RENDER_WIDTH = 800


def median_error(solver: Solver, models: Sequence[ObjectModel], frames: Sequence[Frame]) -> float:
    """The median ADD(-S) over diameter of each object's best-scoring pose, on whole frames. Misses are infinite."""
    errors = []
    for frame in frames:
        shown = [model for model in models if poses_of(frame, model.id)]
        found = solve_or_miss(partial(solver.solve, read_image(frame.path), frame.camera)) if shown else []
        for model in shown:
            best = [estimate.pose for estimate in found if estimate.object_id == model.id][:1]
            distances = [add_or_s(pose, truth, model) for pose in best for truth in poses_of(frame, model.id)]
            errors.append(min(distances, default=np.inf) / model.diameter)
    return float(np.median(errors)) if errors else np.inf


def errors_on_renders(estimator: Estimator, data: TrainingData, frames: int, deadline: float) -> RenderRecord:
    """On that many new frames of one object each, or as many as are done by the `deadline`, a `time.monotonic()`."""
    zoom = min(1, RENDER_WIDTH / data.camera.width) if data.distances is None else 1
    camera = data.camera.resized(round(zoom * data.camera.width), round(zoom * data.camera.height))
    studio = Studio(camera, data.views, Workshop(RENDER_SEED, stock=16), data.distances)
    rows: list[tuple[float, float, float]] = []
    while len(rows) < frames and (len(rows) < 3 or time.monotonic() < deadline):
        rng, model = np.random.default_rng([RENDER_SEED, len(rows)]), data.models[len(rows) % len(data.models)]
        [truth] = studio.arrange(rng, [model])
        image = studio.frame(rng, [truth]).image
        found = estimator.predict(grey(image) if estimator.settings.is_grey else image, camera)
        best = next((each.pose for each in found if each.object_id == model.id), None)
        rows.append((np.inf,) * 3 if best is None else pose_errors(model, best, truth.pose))
    errors = np.array(rows)
    near = errors[errors[:, 0] < 1]
    mm, degrees = np.median(near[:, 1:], axis=0).tolist() if len(near) else (None, None)
    correct = int((errors[:, 0] < 0.1).sum())
    return RenderRecord(frames=len(rows), found=len(near), correct=correct, median_mm=mm, median_degrees=degrees)


def pose_errors(model: ObjectModel, pose: Pose, truth: Pose) -> tuple[float, float, float]:
    """Up to symmetry: ADD in diameters, the distance between the centres in mm, and the angle in degrees."""
    twin, shift, degrees = twin_errors(pose, truth, model)
    return add(twin, truth, model) / model.diameter, float(np.linalg.norm(shift)), degrees
