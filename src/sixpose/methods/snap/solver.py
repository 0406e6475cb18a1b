"""snap's four stages, from a frame to poses."""

from collections.abc import Sequence

import cv2
import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel
from sixpose.imaging.look import point_in_box, point_under
from sixpose.imaging.noise import despeckle
from sixpose.methods import base
from sixpose.methods.detector.solver import MOST_COPIES, Detector
from sixpose.methods.snap.alike import alike_centres
from sixpose.methods.snap.looking import USUAL, Aim, Looker, apart
from sixpose.methods.snap.settings import Settings

AT_ONCE = 4
"""Faint detections of one object that are looked at together."""
GOOD = 0.25
"""A pose with this score shows that its object is there."""
FAINTEST = 0.35
"""Once it has, a detection that scores under this share of its object's best is not looked at."""
SURELY_ALIKE = 0.4
"""A place with this share of a known copy's colour gets as thorough a look as a sure detection."""
MATCHING = 0.6
"""The share of the usual score that a further copy needs there."""
SAME = 0.25
"""Two poses of an object whose centres appear closer than this, in diameters, are one copy."""
SHARED = 0.55
"""So are two whose convex outlines overlap by this share of the smaller, beyond what they say is hidden."""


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

        def work(queues: Sequence[tuple[list[Aim], int]], until_good: bool = False) -> None:
            self._work_through(image, camera, found, queues, until_good)

        detections = sorted(self._detector.detect(image, camera), key=lambda each: -each.score)
        sure, faint, too_faint = [], [], []
        for model in self._models.values():
            own = [each for each in detections if each.model is model]
            aims = [Aim(model, point_under(camera, each.centre, each.span, model.diameter)) for each in own]
            count = max(int(not _good(found, model)), sum(each.score >= settings.sure_score for each in own))
            sure += [aim._replace(likely=True) for aim in aims[:count] if not _covers(found, aim)]
            faint.append(aims[count:])
            too_faint.append(sum(each.score < FAINTEST * own[0].score for each in own))
        found += filter(None, self._looker.follow(image, camera, sure))
        work([(aims, settings.faint) for aims in faint], until_good=True)
        alike = [self._alike(image, camera, found, model) for model in self._models.values()]
        matching = [aim for aims in alike for aim in aims if aim.likely]
        work([(aims, settings.alike) for aims in alike])
        rest = [aims[: max(len(aims) - count, 0)] for aims, count in zip(faint, too_faint, strict=True)]
        work([(aims, settings.patience) for aims in rest if aims and _good(found, aims[0].model)])
        distinct = self._distinct(found)
        return [e for e in distinct if any(e is old for old in known) or self._is_copy(e, distinct, matching)]

    def _is_copy(self, estimate: Estimate, found: Sequence[Estimate], matching: Sequence[Aim]) -> bool:
        """Whether a pose fits, where it shows, about as well as its object's best. Clutter fits worse than a copy.

        Less is asked of one at a place that matches the best copy's colour.
        """
        model = self._models[estimate.object_id]
        centre, best = estimate.pose.apply(model.centre), max(e.score for e in found if e.object_id == model.id)
        share = self._settings.copy_score * (estimate.visible_fraction or 1) ** 0.5
        matches = any(aim.model is model and apart(model, aim.centre, centre) <= SAME for aim in matching)
        return estimate.score >= share * min(best, USUAL) * (MATCHING if matches else 1)

    def _work_through(
        self,
        image: np.ndarray,
        camera: Camera,
        found: list[Estimate],
        queues: Sequence[tuple[list[Aim], int]],
        until_good: bool,
    ) -> None:
        """Take aims from each queue, and add their poses, until as many in a row as it allows give no good one."""
        misses = [0] * len(queues)
        while True:
            batch = []
            for index, (aims, allowed) in enumerate(queues):
                if aims and misses[index] < allowed and not (until_good and _good(found, aims[0].model)):
                    aims[:] = [aim for aim in aims if not _covers(found, aim)]
                    batch += [(index, aims.pop(0)) for _ in range(min(AT_ONCE, allowed - misses[index], len(aims)))]
            if not batch:
                return
            for (index, _), seen in zip(
                batch, self._looker.follow(image, camera, [aim for _, aim in batch]), strict=True
            ):
                misses[index] = 0 if seen and seen.score >= GOOD else misses[index] + 1
                found += [seen] if seen else []

    def _alike(self, image: np.ndarray, camera: Camera, found: Sequence[Estimate], model: ObjectModel) -> list[Aim]:
        if not (self._settings.alike and (good := _good(found, model))):
            return []
        best = max(good, key=lambda each: each.score)
        return [
            Aim(model, centre, likely=share > SURELY_ALIKE)
            for centre, share in alike_centres(image, camera, model, best.pose, MOST_COPIES)
        ]

    def _cleaned(self, image: np.ndarray) -> np.ndarray:
        return despeckle(image) if self._settings.despeckle else image

    def _distinct(self, found: Sequence[Estimate | None]) -> list[Estimate]:
        kept: list[Estimate] = []
        for each in sorted(filter(None, found), key=self._merit, reverse=True):
            model = self._models[each.object_id]
            if not any(_are_one(model, each, other) for other in kept if other.object_id == model.id):
                kept.append(each)
        return sorted(kept, key=lambda each: -each.score)

    def _merit(self, estimate: Estimate) -> float:
        """One end of an object may pass for a whole one further away, so the nearer of two poses is favoured."""
        distance = np.linalg.norm(estimate.pose.apply(self._models[estimate.object_id].centre))
        return float(estimate.score / distance**self._settings.nearer)


def _are_one(model: ObjectModel, a: Estimate, b: Estimate) -> bool:
    """Whether two poses are at one place, or claim to see more of the same pixels than two copies could."""
    first, second = a.pose.apply(model.centre), b.pose.apply(model.centre)
    gap = apart(model, first, second)
    if gap <= SAME or gap > (1 + first[2] / second[2]) / 2:
        return gap <= SAME
    points = [each.pose.apply(model.hull) for each in (a, b)]
    outlines = [cv2.convexHull(np.float32(1000 * each[:, :2] / each[:, 2:].clip(1))) for each in points]
    areas = np.array([cv2.contourArea(each) for each in outlines])
    hidden = areas @ [1 - (each.visible_fraction or 0) for each in (a, b)]
    return bool(cv2.intersectConvexConvex(*outlines)[0] > hidden + SHARED * areas.min())


def _good(found: Sequence[Estimate], model: ObjectModel) -> list[Estimate]:
    return [each for each in found if each.object_id == model.id and each.score >= GOOD]


def _covers(found: Sequence[Estimate], aim: Aim) -> bool:
    """Whether a good pose is where an aim is."""
    centres = [each.pose.apply(aim.model.centre) for each in _good(found, aim.model)]
    return any(apart(aim.model, aim.centre, each) <= SAME and 0.75 < aim.centre[2] / each[2] < 1.33 for each in centres)
