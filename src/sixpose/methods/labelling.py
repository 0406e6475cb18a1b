"""A model's own poses as labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from sixpose.data.bop_writer import LabelledImage
from sixpose.data.footage import Footage, Shot
from sixpose.geometry import Annotation, Camera, Estimate, ObjectModel
from sixpose.imaging.warps import undistort
from sixpose.methods.estimator import Estimator
from sixpose.methods.tracking import finder
from sixpose.render.visibility import nearest_labels, unhidden_shares

SURE = 0.4
"""The lowest score of a pose that is taken as a label."""
MOST_TRACKED = 10
"""Video frames that are further apart than this are searched each by itself."""


def sightings(
    estimator: Estimator, footage: Footage, camera: Camera, every: int, skip: Callable[[float], bool] = lambda _: False
) -> Iterator[tuple[Shot, list[Estimate]]]:
    """One picture in `every`, with its poses. `skip` is asked about each, with its share of the way through."""
    find = finder(estimator, camera, tracked=footage.video is not None and every <= MOST_TRACKED)
    return ((shot, find(shot)) for shot in footage.shots(every) if not skip(shot.share))


def in_undistorted_view(poses: Sequence[Estimate], models: Mapping[int, ObjectModel], camera: Camera) -> list[Estimate]:
    """The poses that undistorting leaves in the picture, which loses its rim, each with what is then visible."""
    if not camera.distortion:
        return list(poses)
    shares = [unhidden_shares([(models[each.object_id], each.pose)], camera.pinhole)[0] for each in poses]
    return [
        replace(each, visible_fraction=min(share, each.visible_fraction or 1))
        for each, share in zip(poses, shares, strict=True)
        if share > 0.1
    ]


def labelled_image(
    shot: Shot, poses: Sequence[Estimate], models: Mapping[int, ObjectModel], camera: Camera
) -> LabelledImage:
    """A picture without lens distortion, as a dataset holds it. Masks know of no occluder but the objects."""
    image, camera = undistort(shot.image, camera)
    placed = [(models[each.object_id], each.pose) for each in poses]
    truths = [
        Annotation(model.id, pose, each.visible_fraction, model.box(pose, camera))
        for each, (model, pose) in zip(poses, placed, strict=True)
    ]
    return LabelledImage(image, camera, truths, nearest_labels(placed, camera), shot.number)
