"""`sixpose quantise`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from sixpose.api.arguments import read_camera
from sixpose.data.footage import recorded
from sixpose.errors import SixposeError, needs_extra
from sixpose.files import PathLike, check_writable, refuse_overwriting
from sixpose.geometry import Camera, Estimate, ObjectModel
from sixpose.imaging.noise import gaussian_noise
from sixpose.methods.estimator import Estimator
from sixpose.methods.tracking import finder
from sixpose.metrics.errors import add_or_s
from sixpose.runtime.manifest import Manifest
from sixpose.runtime.model_file import read_model, reading_model, write_model

FRAMES, MOST_INPUTS = 24, 48
"""That are looked at, and of each network's that set its ranges."""
MOST_DRIFT, NOISE = 0.05, 5
"""int8 may move the median pose by this many diameters, or twice as far as noise of this many grey levels does."""


def quantise(
    model: PathLike,
    source: PathLike,
    camera: Camera | PathLike,
    *,
    out: PathLike,
    rectified: bool = False,
    threads: int | None = None,
) -> Manifest:
    """Write a copy of a model whose networks run in int8, and describe it.

    `source` is a video or a folder of images of its objects, with no labels. It gives the range of each layer's values.
    The copy is refused if its poses there are not the model's.
    """
    lens, footage, content = read_camera(camera, rectified), recorded(source), read_model(Path(model))
    refuse_overwriting(Path(out), model, None if isinstance(camera, Camera) else camera, footage.path, *footage.images)
    check_writable(Path(out))
    if content.manifest.graph_precision != "float32":
        raise SixposeError(f"{model}: it is in int8 already; give the model that it was made from")
    with needs_extra("train"):
        from sixpose.runtime.int8 import quantised
    shots = list(islice(footage.shots(1 + footage.length // FRAMES), FRAMES))

    def poses(estimator: Estimator, noise: float = 0) -> list[list[Estimate]]:
        find, rng = finder(estimator, lens, tracked=False), np.random.default_rng(0)
        return [find(replace(shot, image=gaussian_noise(shot.image, rng, noise))) for shot in shots]

    with reading_model(Path(model)):
        estimator = Estimator(content, threads=threads)
    inputs: dict[str, list[np.ndarray]] = {name: [] for name in content.graphs}
    estimator.listener = lambda name, images: inputs[name].append(images[:1].copy())
    found = poses(estimator)
    if not (any(found) and all(inputs.values())):
        raise SixposeError(f"{source}: the model finds too little in {len(found)} frames; give footage of its objects")
    with reading_model(Path(model)):
        graphs = {k: quantised(content.graphs[k], own[:: 1 + len(own) // MOST_INPUTS]) for k, own in inputs.items()}
    manifest = content.manifest.model_copy(update={"graph_precision": "int8"})
    copy = replace(content, manifest=manifest, graphs=graphs)
    drift = median_drift(found, poses(Estimator(copy, threads=threads)), estimator.models)
    if drift > MOST_DRIFT and drift > 2 * median_drift(found, poses(estimator, NOISE), estimator.models):
        harm = "loses most of its poses" if math.isinf(drift) else f"moves its poses by {drift:.0%} of an object's size"
        raise SixposeError(f"{model}: int8 {harm} on {source}, so no copy was written; use it as it is")
    write_model(Path(out), copy)
    return manifest


def median_drift(before: list[list[Estimate]], after: list[list[Estimate]], models: Mapping[int, ObjectModel]) -> float:
    """The median ADD(-S), in diameters, from each earlier pose to its object's nearest later one in the same frame."""
    drifts = []
    for earlier, later in zip(before, after, strict=True):
        for old in earlier:
            model = models[old.object_id]
            gaps = (add_or_s(new.pose, old.pose, model) for new in later if new.object_id == old.object_id)
            drifts.append(min(gaps, default=math.inf) / model.diameter)
    return float(np.median(drifts))
