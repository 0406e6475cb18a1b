"""The error by which checkpoints and settings are chosen."""

from collections.abc import Sequence

import numpy as np

from sixpose.data.images import read_image
from sixpose.geometry import Frame, ObjectModel
from sixpose.methods.base import Solver
from sixpose.methods.estimator import solve_or_miss
from sixpose.metrics.errors import add_or_s
from sixpose.training.data import poses_of


def median_error(solver: Solver, models: Sequence[ObjectModel], frames: Sequence[Frame]) -> float:
    """The median ADD(-S) over diameter of each object's best-scoring pose, on whole frames. Misses are infinite."""
    errors = []
    for frame in frames:
        shown = [model for model in models if poses_of(frame, model.id)]
        found = solve_or_miss(solver, read_image(frame.path), frame.camera) if shown else []
        for model in shown:
            best = [estimate.pose for estimate in found if estimate.object_id == model.id][:1]
            distances = [add_or_s(pose, truth, model) for pose in best for truth in poses_of(frame, model.id)]
            errors.append(min(distances, default=np.inf) / model.diameter)
    return float(np.median(errors)) if errors else np.inf
