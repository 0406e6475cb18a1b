"""`sixpose quantise`."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from sixpose.api.arguments import read_camera
from sixpose.data.footage import recorded
from sixpose.errors import SixposeError, needs_extra
from sixpose.files import PathLike, check_writable, refuse_overwriting
from sixpose.geometry import Camera
from sixpose.methods.estimator import Estimator
from sixpose.methods.tracking import finder
from sixpose.runtime.manifest import Manifest
from sixpose.runtime.model_file import read_model, reading_model, write_model

FRAMES, MOST_INPUTS = 24, 48
"""That are looked at, and of each network's that set its ranges."""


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
    """
    lens, footage, content = read_camera(camera, rectified), recorded(source), read_model(Path(model))
    refuse_overwriting(Path(out), model, None if isinstance(camera, Camera) else camera, footage.path, *footage.images)
    check_writable(Path(out))
    if content.manifest.graph_precision != "float32":
        raise SixposeError(f"{model}: it is in int8 already; give the model that it was made from")
    with needs_extra("train"):
        from sixpose.runtime.int8 import quantised
    with reading_model(Path(model)):
        estimator = Estimator(content, threads=threads)
    inputs: dict[str, list[np.ndarray]] = {name: [] for name in content.graphs}
    estimator.listener = lambda name, images: inputs[name].append(images[:1].copy())
    find = finder(estimator, lens, tracked=False)
    found = [find(shot) for shot in islice(footage.shots(1 + footage.length // FRAMES), FRAMES)]
    if not (any(found) and all(inputs.values())):
        raise SixposeError(f"{source}: the model finds too little in {len(found)} frames; give footage of its objects")
    with reading_model(Path(model)):
        graphs = {k: quantised(content.graphs[k], own[:: 1 + len(own) // MOST_INPUTS]) for k, own in inputs.items()}
    manifest = content.manifest.model_copy(update={"graph_precision": "int8"})
    write_model(Path(out), replace(content, manifest=manifest, graphs=graphs))
    return manifest
