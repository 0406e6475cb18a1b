"""`sixpose adapt`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from sixpose.api.arguments import read_camera
from sixpose.data.footage import recorded
from sixpose.data.layouts import open_dataset
from sixpose.errors import SixposeError, needs_extra
from sixpose.files import PathLike, check_writable, claimed, draft_of, read_bytes, refuse_overwriting, write_bytes
from sixpose.geometry import Camera
from sixpose.methods.adapting import FEWEST_FRAMES, finds_again, write_own_labels
from sixpose.methods.estimator import Estimator, load
from sixpose.methods.labelling import SURE
from sixpose.methods.registry import Method
from sixpose.render.views import Views
from sixpose.runtime.manifest import Manifest
from sixpose.runtime.model_file import read_model, reading_model
from sixpose.training.budget import Budget, Precision
from sixpose.training.data import TrainingData

DEFAULT_MINUTES = 5.0
SEARCH_SHARE = 0.2
"""Of the minutes, at most."""
LEAST_FOUND = 0.8
"""The share of the held-out poses that the new model must find again."""


@dataclass(frozen=True)
class Adaptation:
    """What `adapt` did."""

    manifest: Manifest
    """Of the model that was written."""
    frames: int
    """Looked at."""
    sure_frames: dict[str, int]
    """By object, the frames with a pose that could be learnt from."""
    kept_because: str | None
    """Why the file is a copy of the old model, if it is."""


def adapt(
    model: PathLike,
    source: PathLike,
    camera: Camera | PathLike,
    *,
    out: PathLike,
    rectified: bool = False,
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    precision: Precision = "auto",
) -> Adaptation:
    """Train a model further on its own sure poses in a video or a folder of images, and write it to `out`.

    If there are too few such poses, or the result no longer finds those that were held out, `out` is a copy of the
    old model. `minutes`, by default 5, is the wall time from this call to the file.
    """
    started, out = time.monotonic(), Path(out)
    budget = Budget(DEFAULT_MINUTES if minutes is None and steps is None else minutes, steps, seed, threads, precision)
    lens, footage, old = read_camera(camera, rectified), recorded(source), read_model(Path(model))
    refuse_overwriting(out, model, None if isinstance(camera, Camera) else camera, footage.path, *footage.images)
    check_writable(out)
    with reading_model(Path(model)):
        estimator = Estimator(old, threads=threads, min_score=SURE)
    recipe = estimator.settings.for_footage()
    if recipe is None:
        raise SixposeError(
            f"{model}: {old.manifest.method}'s scores do not say which poses are right; adapt needs snap"
        )
    recipe = recipe.changed(settings or {})
    with needs_extra("train"):
        from sixpose.methods.job import Job

    with claimed(out):
        scratch = draft_of(out)  # So it is removed when this run ends, or after a kill by the next.
        folder, draft = scratch / "footage", scratch / "adapted.sixpose"
        deadline = started + SEARCH_SHARE * 60 * (budget.minutes or float("inf"))
        looked, counts = write_own_labels(estimator, footage, lens, folder, deadline)
        sure = {estimator.models[i].name: count for i, count in counts.items()}
        reason: str | None = None
        if max(counts.values()) < FEWEST_FRAMES:
            reason = (
                f"too few sure poses: {max(counts.values())} of {looked} frames have one, and it takes {FEWEST_FRAMES}"
            )
        else:
            seen = [i for i, count in counts.items() if count >= FEWEST_FRAMES]
            data = TrainingData.split(open_dataset(folder), seen, cast(Views, old.manifest.data.views))
            data = replace(data, models=old.models)
            method = Method.named(old.manifest.method)
            manifest = Job(method, old.manifest.training.recipe, recipe, data, budget, old).train(draft, started)
            if (share := finds_again(load(draft, threads=threads), data.validation)) < LEAST_FOUND:
                reason = f"the new one found only {share:.0%} of the poses that were held out"
        write_bytes(out, read_bytes(Path(model) if reason else draft))
    return Adaptation(old.manifest if reason else manifest, looked, sure, reason)
