"""What a method is given to learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sixpose.data.dataset import Dataset, impossible_depth, is_visible
from sixpose.data.digests import frames_digest, images_digest, model_digest
from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Camera, Frame, ObjectModel, Pose
from sixpose.geometry.rotations import facing, toward
from sixpose.geometry.simplify import simplified
from sixpose.render.frames import USUAL_SPANS, working_range
from sixpose.render.views import Views, is_upright

HELD_OUT_EVERY = 10
MOST_HELD_OUT = 50
SMALLEST_DIAMETER = 2.0
MOST_SCANNED_FACES = 150_000
"""Of a mesh that real frames are labelled with. It is above what LineMOD's scans have."""
Mark = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Objects, and frames of a dataset's training split. No frame that is tested on is ever among them."""

    dataset: Dataset | None
    """None for meshes that come as files."""
    models: Sequence[ObjectModel]
    frames: Sequence[Frame]
    """To train on. Frames of other objects are here too, for their cut-outs."""
    validation: Sequence[Frame]
    views: Views
    camera: Camera
    """The camera that the objects were, or will be, photographed with."""
    distances: tuple[float, float] | None = None
    """The nearest and the farthest that the objects will be, mm, if the user said."""
    backgrounds: Sequence[Path] = ()
    """The user's photographs, which show none of the objects."""
    spans: tuple[float, float] = USUAL_SPANS
    """Apparent diameters over the frame's shorter side, where neither frames nor distances say."""
    in_scene: bool = False
    """Whether the frames were taken out of the dataset's test split."""

    @classmethod
    def split(
        cls,
        dataset: Dataset,
        object_ids: Sequence[int],
        views: Views | None = None,
        test_frames: Sequence[Frame] | None = None,
    ) -> TrainingData:
        """Hold every tenth frame of the objects out. Views default to upright if the frames' nearly all are.

        `test_frames` take the place of the training split, for the `in-scene` protocol.
        """
        frames = dataset.frames("train") if test_frames is None else test_frames
        models = [simplified(dataset.model(i), MOST_SCANNED_FACES) for i in object_ids]
        held_out: dict[Frame, None] = {}
        looks = []
        for model in models:
            showing = frames_showing(frames, model.id)
            if not showing:
                raise SixposeError(f"{dataset.root}: no training frame shows {model.name}")
            every = max(HELD_OUT_EVERY, len(showing) // MOST_HELD_OUT)
            if len(held_out.keys() & showing) < len(showing) // every / 2:  # Objects may share their frames.
                held_out |= dict.fromkeys(showing[every - 1 :: every])
            poses = [pose for frame in showing for pose in poses_of(frame, model.id)]
            depth = float(np.median([pose.apply(model.centre)[2] for pose in poses]))
            if problem := impossible_depth(model, showing[0].camera, depth):
                raise SixposeError(f"{dataset.root}: {problem}")
            looks += [toward(pose.apply(model.centre)).T @ pose.R @ facing(model.up).T for pose in poses]
        views = views or ("upright" if is_upright(np.array(looks)).mean() >= 0.95 else "any")
        camera = frames_showing(frames, models[0].id)[0].camera
        kept = [frame for frame in frames if frame not in held_out]
        return cls(dataset, models, kept, list(held_out), views, camera, in_scene=test_frames is not None)

    @classmethod
    def of_meshes(cls, dataset: Dataset, object_ids: Sequence[int], views: Views | None = None) -> TrainingData:
        """A dataset's objects and camera alone: no image and no pose. Views default to any."""
        models = [simplified(dataset.model(i)) for i in object_ids]
        for model in models:
            if model.diameter < SMALLEST_DIAMETER:
                raise SixposeError(
                    f"{dataset.root}: {model.name} is {model.diameter:.4g} across; meshes must be in millimetres"
                )
        return cls(dataset, models, [], [], views or "any", dataset.camera())

    @property
    def own_frames(self) -> list[Frame]:
        """The frames to train on that show any of the objects."""
        return list(dict.fromkeys(f for model in self.models for f in frames_showing(self.frames, model.id)))

    def positions(self, model: ObjectModel) -> np.ndarray:
        """Where an object's centre was in the training frames, (N, 3), mm. With no frames, where it may be."""
        if not frames_showing(self.frames, model.id):
            camera, rng = self.camera, np.random.default_rng(0)
            depths = np.geomspace(*(self.distances or working_range(model, camera, self.spans)), 255)
            pixels = rng.uniform(0.15, 0.85, (len(depths), 2)) * (camera.width, camera.height)
            return camera.rays(pixels) * depths[:, None]
        return np.array([pose.apply(model.centre) for f in self.frames for pose in poses_of(f, model.id)])

    def distance(self, model: ObjectModel) -> float:
        """An object's typical depth, mm."""
        return float(np.median(self.positions(model)[:, 2]))

    def span(self, model: ObjectModel) -> float:
        """An object's typical apparent diameter, px."""
        return self.camera.focal * model.diameter / self.distance(model)

    @cached_property
    def digest(self) -> str:
        """Changes when an object's mesh, or a frame's labels, camera or image, does."""
        frames = frames_digest([*self.frames, *self.validation])
        wishes = repr((self.camera, self.distances, self.spans, images_digest(self.backgrounds)))
        return " ".join([self.views, *map(model_digest, self.models), frames, wishes])


def mark(frame: Frame) -> Mark:
    """What a frame is known by under any dataset's name: its scene, its image id, and its labels' depths in sum."""
    return frame.scene_id, frame.image_id, round(sum(each.pose.t[2] for each in frame.annotations))


def is_seen(annotation: Annotation, object_id: int) -> bool:
    """Whether an annotation is of that object, and enough of it shows."""
    return annotation.object_id == object_id and is_visible(annotation)


def poses_of(frame: Frame, object_id: int) -> list[Pose]:
    """The true poses at which one object is seen in a frame."""
    return [annotation.pose for annotation in frame.annotations if is_seen(annotation, object_id)]


def frames_showing(frames: Sequence[Frame], object_id: int) -> list[Frame]:
    """The frames in which an object is labelled and seen."""
    return [frame for frame in frames if poses_of(frame, object_id)]
