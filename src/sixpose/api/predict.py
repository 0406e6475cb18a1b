"""`sixpose predict`."""

import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sixpose.api.arguments import read_camera
from sixpose.data.footage import Footage, Shot
from sixpose.data.images import write_image
from sixpose.data.results import Result, results_writer
from sixpose.data.video import CODECS, USUAL_RATE, video_writer
from sixpose.draw.overlay import draw_estimates
from sixpose.errors import SixposeError
from sixpose.files import PathLike, check_writable, refuse_overwriting
from sixpose.geometry import Camera, Estimate
from sixpose.methods.estimator import Estimator, Runtime, load
from sixpose.methods.tracking import finder
from sixpose.render.visibility import unhidden_shares

Save = Callable[[Shot, np.ndarray], None]


@dataclass(frozen=True)
class Prediction:
    """What was found in one image."""

    frame: str | int
    """The image's file name, or the video frame's index."""
    poses: list[Estimate]
    """Best first."""

    def to_json(self) -> dict[str, Any]:
        """With t in mm, and R and any covariance as numbers row by row."""
        poses = [
            {"object": e.object, "score": e.score, "R": e.pose.R.ravel().tolist(), "t": e.pose.t.tolist()}
            | {"visible_fraction": e.visible_fraction}
            | ({} if e.track_id is None else {"id": e.track_id})
            | ({} if e.covariance is None else {"covariance": e.covariance.ravel().tolist()})
            for e in self.poses
        ]
        return {"frame": self.frame, "poses": poses}


def predict(
    model: PathLike,
    source: PathLike | int,
    camera: Camera | PathLike,
    *,
    rectified: bool = False,
    track: bool | None = None,
    draw: PathLike | None = None,
    results: PathLike | None = None,
    min_score: float | None = None,
    threads: int | None = None,
    runtime: Runtime = "onnx",
) -> Generator[Prediction, None, None]:
    """Find poses in an image, a folder of images, a video, or the live camera with an index, one frame at a time.

    Video is tracked and images are not, unless `track` says otherwise. `draw` is where overlays go: an image file
    for one image, a folder for several, or a video file. `results` is a BOP results file to write. A video
    and the results appear when the iterator ends, is closed, or is interrupted. `min_score` replaces the model's own
    lowest score of a reported pose, and `runtime` is as for `load`.
    """
    lens = read_camera(camera, rectified)
    footage = Footage(source, (lens.width, lens.height))
    estimator = load(model, runtime=runtime, threads=threads, min_score=min_score)
    inputs = [model, None if isinstance(camera, Camera) else camera, *(footage.images or [footage.path])]
    if results is not None:
        refuse_overwriting(Path(results), *inputs)
        check_writable(Path(results))
        if draw is not None and Path(draw).resolve() == Path(results).resolve():
            raise SixposeError(f"{results}: the overlays and the results need a path each")
    outputs = ExitStack()
    save = None if draw is None else _saver(Path(draw), footage, inputs, outputs)
    find = finder(estimator, lens, footage.video is not None if track is None else track)

    def run() -> Generator[Prediction, None, None]:
        started = False
        with outputs:
            write = None if results is None else outputs.enter_context(results_writer(Path(results)))
            try:
                with suppress(GeneratorExit):
                    for shot in footage.shots():
                        began = time.perf_counter()
                        poses = find(shot)
                        seconds, sized = time.perf_counter() - began, lens.for_image(shot.image)
                        if write is not None:
                            frame = footage.scene_id, shot.number
                            write(Result(*frame, each.object_id, each.score, each.pose, seconds) for each in poses)
                        if save is not None:
                            draw_estimates(shot.image, poses, estimator.models, sized)
                            save(shot, shot.image)
                        started = True
                        yield Prediction(shot.frame, with_visible_fractions(estimator, poses, sized))
            except (KeyboardInterrupt, SixposeError) as error:
                # One or the other is how a live camera's run ends, and it cannot be run again.
                if isinstance(error, KeyboardInterrupt) or (footage.video and footage.video.is_live and started):
                    outputs.close()
                raise

    return run()


def with_visible_fractions(estimator: Estimator, poses: list[Estimate], camera: Camera) -> list[Estimate]:
    """Where a method does not see what hides an object, the frame's edge and the other poses are all that count."""
    if all(each.visible_fraction is not None for each in poses):
        return poses
    shares = unhidden_shares([(estimator.models[each.object_id], each.pose) for each in poses], camera)
    return [replace(each, visible_fraction=share) for each, share in zip(poses, shares, strict=True)]


def _saver(draw: Path, footage: Footage, inputs: list[PathLike | None], outputs: ExitStack) -> Save:
    if footage.video or draw.suffix.lower() in CODECS:
        refuse_overwriting(draw, *inputs)
        write = outputs.enter_context(video_writer(draw, footage.video.rate if footage.video else USUAL_RATE))
        check_writable(draw)
        return lambda _, image: write(image)
    one_file = not footage.path.is_dir() and draw.suffix and not draw.is_dir()
    overlays: dict[str | int, Path] = {path.name: draw if one_file else draw / path.name for path in footage.images}
    for path in footage.images:
        refuse_overwriting(overlays[path.name], path)
    return lambda shot, image: write_image(overlays[shot.frame], image)
