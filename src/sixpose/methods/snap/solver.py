"""snap's four stages, from a frame to poses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel
from sixpose.imaging.look import Look, point_under
from sixpose.imaging.noise import despeckle
from sixpose.methods import base
from sixpose.methods.detector.solver import Detection, Detector
from sixpose.methods.snap.fitting import fit_pose
from sixpose.methods.snap.maps import Maps
from sixpose.methods.snap.settings import Settings

NETWORK = "pose"
MOST_FAINT = 4
LARGEST_BATCH = 16
GOOD = 0.25
"""A pose with this score ends the search among its object's faint detections."""
WELL_AIMED, WELL_SIZED = 0.06, 0.096
"""Another look is of no use within these of a crop's aim: diameters to one side, and the log of the depths' ratio."""
SAME = 0.25
"""Two poses of an object whose centres appear closer than this, in diameters, are one copy."""


class Aim(NamedTuple):
    """Where to look for an object: its centre (3,) in the camera's frame, mm."""

    model: ObjectModel
    centre: np.ndarray


class Solver(base.Solver):
    """Looks at each detection, and again where the pose shows that the aim was poor."""

    takes_distortion = True

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._settings, self._network = parts.settings, parts.networks[NETWORK]
        self._models = {model.id: model for model in parts.models}
        self._detector = Detector(parts, parts.settings.detector)

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """Every copy of every object, once, with its covariance."""
        if self._settings.despeckle:
            image = despeckle(image)

        def follow(detections: Sequence[Detection]) -> list[Estimate]:
            aims = [Aim(d.model, point_under(camera, d.centre, d.span, d.model.diameter)) for d in detections]
            return self.follow(image, camera, aims)

        detections = sorted(self._detector.detect(image, camera), key=lambda each: -each.score)
        first: list[Detection] = []
        faint = {}
        for model in self._models.values():
            own = [each for each in detections if each.model is model]
            count = max(1, sum(each.score >= self._settings.sure_score for each in own))
            first, faint[model.id] = first + own[:count], own[count : count + MOST_FAINT]
        found = follow(first)
        settled = {estimate.object_id for estimate in found if estimate.score >= GOOD}
        found += follow([each for object_id, rest in faint.items() if object_id not in settled for each in rest])
        return self._distinct(found)

    def follow(self, image: np.ndarray, camera: Camera, aims: Sequence[Aim]) -> list[Estimate]:
        """The pose near each aim that has one. A later look replaces an earlier one unless it fits far worse."""
        best: dict[int, Estimate] = {}
        waiting = dict(enumerate(aims))
        for _ in range(self._settings.looks):
            taken, waiting = waiting, {}
            for (i, aim), found in zip(taken.items(), self._look(image, camera, list(taken.values())), strict=True):
                if found is not None and (i not in best or found.score > 0.8 * best[i].score):
                    best[i], centre = found, found.pose.apply(aim.model.centre)
                    aside, deeper = _apart(aim.model, centre, aim.centre), np.log(centre[2] / aim.centre[2])
                    if aside > WELL_AIMED or abs(deeper) > WELL_SIZED:
                        waiting[i] = Aim(aim.model, centre)
        return list(best.values())

    def _look(self, image: np.ndarray, camera: Camera, aims: Sequence[Aim]) -> list[Estimate | None]:
        if not aims:
            return []
        if len(aims) > LARGEST_BATCH:
            return self._look(image, camera, aims[:LARGEST_BATCH]) + self._look(image, camera, aims[LARGEST_BATCH:])
        settings, order = self._settings, list(self._models)
        looks = [Look.at(centre, settings.across * model.diameter, settings.samples.window) for model, centre in aims]
        outputs = self._network(np.array([look.picture(image, camera) for look in looks]))
        found: list[Estimate | None] = []
        for (model, _), look, *maps in zip(aims, looks, *outputs, strict=True):
            own = (each.reshape(len(order), -1, *each.shape[1:])[order.index(model.id)] for each in maps)
            seen = fit_pose(model, Maps(*own), look.camera, settings.snaps)
            seen = seen and _turned(seen, look.turn.T)
            found.append(seen if seen and seen.pose.apply(model.centre)[2] > 0 else None)
        return found

    def _distinct(self, found: Sequence[Estimate]) -> list[Estimate]:
        kept: list[Estimate] = []
        for each in sorted(found, key=lambda estimate: -estimate.score):
            model = self._models[each.object_id]
            others = [other.pose.apply(model.centre) for other in kept if other.object_id == model.id]
            if all(_apart(model, each.pose.apply(model.centre), other) > SAME for other in others):
                kept.append(each)
        return kept


def _apart(model: ObjectModel, a: np.ndarray, b: np.ndarray) -> float:
    """How far a point (3,) lies from the ray to another, in the model's diameters."""
    return float(np.linalg.norm(a - b * (a @ b) / (b @ b))) / model.diameter


def _turned(estimate: Estimate, turn: np.ndarray) -> Estimate:
    assert estimate.covariance is not None
    both = np.zeros((6, 6))
    both[:3, :3] = both[3:, 3:] = turn
    return replace(estimate, pose=estimate.pose.turned(turn), covariance=both @ estimate.covariance @ both.T)
