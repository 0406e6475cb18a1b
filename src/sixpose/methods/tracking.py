"""Following objects from frame to frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import cv2
import numpy as np

from sixpose.data.footage import Shot
from sixpose.errors import about_file
from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.pose import shifted_covariance
from sixpose.geometry.twins import nearest_twin
from sixpose.methods.estimator import Estimator, is_in_front

SEARCH_EVERY = 15
"""Frames between searches for new objects, while none is lost."""
URGENT = 5
"""For this many frames after an object is lost, every frame is searched."""
MOST_LOST = 64
"""Lost objects that keep their ids."""
LEAST_GAIN = 0.25
"""The share of a change that is taken when it is no more than noise."""


@dataclass(eq=False)
class _Track:
    model: ObjectModel
    last: Estimate
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """mm a frame."""
    unseen: int = 0
    """Frames since it was last found."""

    @property
    def expected(self) -> Pose:
        return Pose(self.last.pose.R, self.last.pose.t + self.velocity)

    def distance(self, estimate: Estimate) -> float:
        """In diameters. Depth counts for less, since it is less sure."""
        change = estimate.pose.apply(self.model.centre) - self.expected.apply(self.model.centre)
        return float(np.linalg.norm(change * (1, 1, 0.3))) / self.model.diameter


class Tracker:
    """Gives the poses in each frame of one video, in turn.

    An object keeps its `track_id`, also when it is lost and found again. A symmetric one keeps the rotation nearest
    to its last. Changes that are within a pose's own uncertainty are smoothed, and larger ones are not delayed.
    """

    def __init__(self, estimator: Estimator, camera: Camera) -> None:
        self._estimator, self._camera = estimator, camera
        self._tracks: list[_Track] = []
        self._ids, self._frames = count(1), count()

    def update(self, image: np.ndarray) -> list[Estimate]:
        """The objects in the next frame, RGB (H, W, 3) or grey (H, W) uint8, best first."""
        estimator, live = self._estimator, [track for track in self._tracks if not track.unseen]
        due = next(self._frames) % SEARCH_EVERY == 0 or any(0 < track.unseen <= URGENT for track in self._tracks)
        if live and estimator.solver.takes_starts:
            starts = [(each.model.id, each.expected) for each in live if is_in_front(each.model, each.expected)]
            found = estimator.predict(image, self._camera, starts=starts)
            if due or len(found) < len(live):
                found = estimator.search(image, self._camera, found)
        else:
            found = estimator.predict(image, self._camera)

        owners = self._owners(found)
        for track in self._tracks:
            track.unseen += 1
        for index, estimate in enumerate(found):
            if index in owners:
                _advance(owners[index], estimate)
            else:
                self._tracks.append(
                    _Track(estimator.models[estimate.object_id], replace(estimate, track_id=next(self._ids)))
                )
        self._tracks = sorted(self._tracks, key=lambda track: track.unseen)[: len(found) + MOST_LOST]
        for track in self._tracks[len(found) :]:
            track.velocity = np.zeros(3)
        return sorted((track.last for track in self._tracks[: len(found)]), key=lambda each: -each.score)

    def _owners(self, found: Sequence[Estimate]) -> dict[int, _Track]:
        """By the index of an estimate, the track that it continues. The nearest pairs are made first."""
        pairs = [
            (track.distance(estimate) + 0.5 * bool(track.unseen), index, track)
            for index, estimate in enumerate(found)
            for track in self._tracks
            if track.model.id == estimate.object_id
        ]
        owners: dict[int, _Track] = {}
        for _, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if index not in owners and track not in owners.values():
                owners[index] = track
        return owners


def _advance(track: _Track, estimate: Estimate) -> None:
    model, last, covariance = track.model, track.last.pose, estimate.covariance
    pose, follows = nearest_twin(model, estimate.pose, last.R), track.unseen == 1 and track.distance(estimate) < 1
    before, after = last.apply(model.centre), pose.apply(model.centre)
    if covariance is not None and follows:
        change = np.r_[cv2.Rodrigues(pose.R @ last.R.T)[0].ravel(), after - before]
        surprise = change @ np.linalg.solve(shifted_covariance(covariance, after - estimate.pose.t), change)
        change *= 1 - (1 - LEAST_GAIN) * np.exp(-surprise / 6)
        pose = Pose.placing(model.centre, before + change[3:], cv2.Rodrigues(change[:3])[0] @ last.R)
    if covariance is not None:
        covariance = shifted_covariance(covariance, pose.t - estimate.pose.t)
    track.velocity = (0.5 * track.velocity + 0.5 * (after - before)) * follows
    track.last, track.unseen = replace(estimate, pose=pose, covariance=covariance, track_id=track.last.track_id), 0


def finder(estimator: Estimator, camera: Camera, tracked: bool) -> Callable[[Shot], list[Estimate]]:
    """From each shot in turn to its poses, tracked or each by itself. An error names the shot."""
    tracker = Tracker(estimator, camera) if tracked else None

    def find(shot: Shot) -> list[Estimate]:
        with about_file(shot.origin):
            return tracker.update(shot.image) if tracker else estimator.predict(shot.image, camera)

    return find
