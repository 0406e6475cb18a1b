"""`sixpose predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sixpose.data.images import list_images, read_image, write_image
from sixpose.draw.overlay import draw_estimates
from sixpose.errors import SixposeError, about_file
from sixpose.files import PathLike, refuse_overwriting
from sixpose.geometry import Camera, Estimate
from sixpose.imaging.warps import undistort
from sixpose.methods.estimator import Estimator, load


@dataclass(frozen=True)
class Prediction:
    """What was found in one image."""

    frame: str
    """The image's file name."""
    poses: list[Estimate]
    """Best first."""

    def to_json(self) -> dict[str, Any]:
        """With t in mm, and R and any covariance as numbers row by row."""
        poses = [
            {"object": e.object, "score": e.score, "R": e.pose.R.ravel().tolist(), "t": e.pose.t.tolist()}
            | ({} if e.covariance is None else {"covariance": e.covariance.ravel().tolist()})
            for e in self.poses
        ]
        return {"frame": self.frame, "poses": poses}


def predict(
    model: PathLike,
    source: PathLike,
    camera: Camera | PathLike,
    *,
    draw: PathLike | None = None,
    min_score: float | None = None,
    threads: int | None = None,
) -> Iterator[Prediction]:
    """Find poses in an image, or in each image of a folder. Each is read, and drawn, as the iterator reaches it.

    `draw` is where overlays go: an image file for one image, or a folder, in which they keep their names.
    `min_score` replaces the model's own lowest score of a reported pose.
    """
    source = Path(source)
    if not source.exists():
        raise SixposeError(f"{source}: no such file or folder")
    paths = list_images(source) if source.is_dir() else [source]
    if not paths:
        raise SixposeError(f"{source}: no images in this folder")
    lens = camera if isinstance(camera, Camera) else Camera.read(camera)
    estimator = load(model, threads=threads, min_score=min_score)
    overlays: Sequence[Path | None] = [None] * len(paths)
    if draw is not None:
        draw = Path(draw)
        one_file = not source.is_dir() and draw.suffix and not draw.is_dir()
        overlays = drawn = [draw] if one_file else [draw / path.name for path in paths]
        for overlay, path in zip(drawn, paths, strict=True):
            refuse_overwriting(overlay, path)
    return (_predict(estimator, path, lens, overlay) for path, overlay in zip(paths, overlays, strict=True))


def _predict(estimator: Estimator, path: Path, camera: Camera, overlay: Path | None) -> Prediction:
    image = read_image(path)
    with about_file(path):
        poses = estimator.predict(image, camera)
    if overlay is not None:
        image, camera = undistort(image, camera.for_image(image))
        draw_estimates(image, poses, estimator.models, camera)
        write_image(overlay, image)
    return Prediction(path.name, poses)
