"""snap's four stages, from a frame to poses."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel
from sixpose.imaging.look import point_in_box, point_under
from sixpose.imaging.noise import despeckle
from sixpose.methods import base
from sixpose.methods.detector.solver import Detection, Detector
from sixpose.methods.snap.looking import Aim, Looker, apart
from sixpose.methods.snap.settings import Settings

AT_ONCE = 4
"""Faint detections of one object that are looked at together."""
GOOD = 0.25
"""A pose with this score shows that its object is there."""
FAINTEST = 0.35
"""Once it has, a detection that scores under this share of its object's best is not looked at."""
SAME = 0.25
"""Two poses of an object whose centres appear closer than this, in diameters, are one copy."""


class Solver(base.Solver):
    """Looks at the sure detections, and then at fainter ones for as long as that pays."""

    takes_boxes = takes_starts = takes_distortion = True

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._settings, self._looker = parts.settings, Looker(parts)
        self._models = {model.id: model for model in parts.models}
        self._detector = Detector(parts, parts.settings.detector)

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """Every copy of every object, once, with its covariance."""
        if boxes is None:
            return self.search(image, camera, [])
        given = [(self._models[object_id], box) for object_id, own in boxes.items() for box in own]
        aims = [Aim(model, point_in_box(camera, box, model)) for model, box in given if (box[2:] > box[:2]).all()]
        return self._distinct(self._looker.follow(self._cleaned(image), camera, aims))

    def refine(self, image: np.ndarray, camera: Camera, starts: base.Starts) -> list[Estimate]:
        """The copies near the starts, each once."""
        models = [self._models[object_id] for object_id, _ in starts]
        aims = [Aim(model, pose.apply(model.centre), pose.R) for model, (_, pose) in zip(models, starts, strict=True)]
        return self._distinct(self._looker.follow(self._cleaned(image), camera, aims))

    def search(self, image: np.ndarray, camera: Camera, known: Sequence[Estimate]) -> list[Estimate]:
        """The known poses, and those of the copies that they do not account for."""
        settings, image, found = self._settings, self._cleaned(image), list(known)
        detections = sorted(self._detector.detect(image, camera), key=lambda each: -each.score)
        waiting = {
            model.id: [(each, _aim(each, camera)) for each in detections if each.model is model]
            for model in self._models.values()
        }
        best = {i: own[0][0].score for i, own in waiting.items() if own}
        misses, first = dict.fromkeys(best, 0), True
        while True:
            aims = []
            for i in best:
                good = [each for each in found if each.object_id == i and each.score >= GOOD]
                own = [pair for pair in waiting[i] if not self._covers(good, pair[1].centre)]
                count = min(AT_ONCE, (settings.patience if good else settings.faint) - misses[i])
                if good:
                    count = min(count, sum(each.score >= FAINTEST * best[i] for each, _ in own))
                if first:
                    count = max(int(not good), sum(each.score >= settings.sure_score for each, _ in own))
                aims += [aim for _, aim in own[: max(count, 0)]]
                waiting[i] = own[max(count, 0) :]
            if not (aims or first):
                return self._distinct(found)
            for aim, seen in zip(aims, self._looker.follow(image, camera, aims), strict=True):
                misses[aim.model.id] = 0 if first or (seen and seen.score >= GOOD) else misses[aim.model.id] + 1
                found += [seen] if seen else []
            first = False

    def _cleaned(self, image: np.ndarray) -> np.ndarray:
        return despeckle(image) if self._settings.despeckle else image

    def _covers(self, found: Sequence[Estimate], centre: np.ndarray) -> bool:
        """Whether a centre (3,) appears where one of the poses, all of one object, has it."""
        model: ObjectModel | None = self._models[found[0].object_id] if found else None
        return model is not None and any(apart(model, centre, each.pose.apply(model.centre)) <= SAME for each in found)

    def _distinct(self, found: Sequence[Estimate | None]) -> list[Estimate]:
        kept: list[Estimate] = []
        for each in sorted(filter(None, found), key=lambda estimate: -estimate.score):
            others = [other for other in kept if other.object_id == each.object_id]
            if not self._covers(others, each.pose.apply(self._models[each.object_id].centre)):
                kept.append(each)
        return kept


def _aim(detection: Detection, camera: Camera) -> Aim:
    return Aim(detection.model, point_under(camera, detection.centre, detection.span, detection.model.diameter))
