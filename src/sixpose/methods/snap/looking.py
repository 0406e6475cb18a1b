"""From where an object may be to its pose: one look, and others where that one was badly aimed or turned."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel
from sixpose.geometry.rotations import toward
from sixpose.imaging.look import Look
from sixpose.methods.base import Parts
from sixpose.methods.snap.fitting import fit_pose
from sixpose.methods.snap.maps import Maps
from sixpose.methods.snap.settings import Settings
from sixpose.render.views import LARGEST_ROLL, lean

NETWORK = "pose"
ROLLS = f"{NETWORK}/rolls"
"""The array of the turns, in radians, that are tried for an object that may lie in any way."""
USUAL_SCORES = f"{NETWORK}/usual_scores"
"""The array of each object's median score on renders, before it is rescaled to `USUAL`."""
USUAL, LEAST_USUAL = 0.6, 0.4
LARGEST_BATCH = 16
WELL_AIMED = 0.06
"""Another look is of no use for a pose within this many diameters of a crop's middle, and of about its size."""
CLEAR, HOPELESS = 0.77, 0.05
"""No other turn of a crop is tried above the first score, or below the second."""
LOST, NUDGE = 0.45, 0.6
"""Above this score a known rotation holds, and the turns that are tried are this small, radians. They settle which
way an edge-on object leans."""
WIDER, WORTH_WIDER = 1.45, 0.15
"""A detection of one end of an object is too small, so a look that scores the second is tried this much wider."""


class Aim(NamedTuple):
    """Where to look for an object: its centre (3,) in the camera's frame, mm, and its rotation if that is known."""

    model: ObjectModel
    centre: np.ndarray
    R: np.ndarray | None = None


class Looker:
    """The pose network learns objects mostly upright, so a crop is turned until its object is."""

    def __init__(self, parts: Parts[Settings]) -> None:
        self._settings, self._network = parts.settings, parts.networks[NETWORK]
        self._order = [model.id for model in parts.models]
        self._rolls = list(parts.arrays.get(ROLLS, ()))
        usual = np.clip(parts.arrays.get(USUAL_SCORES, [USUAL] * len(parts.models)), LEAST_USUAL, 0.9)
        self._odds = dict(zip(self._order, (USUAL / (1 - USUAL) * (1 - usual) / usual).tolist(), strict=True))

    def follow(self, image: np.ndarray, camera: Camera, aims: Sequence[Aim]) -> list[Estimate | None]:
        """The pose near each aim, if it has one. A later look replaces an earlier one unless it fits far worse."""
        taken = [(aim, self._level(aim)) for aim in aims]
        best = self._look(image, camera, taken)
        turned = [(i, look) for i, seen in enumerate(best) for look in self._others(*taken[i], _score(seen))]
        for (i, look), seen in zip(turned, self._look(image, camera, [look for _, look in turned]), strict=True):
            if _score(seen) > _score(best[i]):
                best[i], taken[i] = seen, look
        waiting = list(range(len(aims)))
        for _ in range(self._settings.looks - 1):
            again = {i: new for i in waiting if (seen := best[i]) and (new := self._better(*taken[i], seen))}
            waiting = []
            for (i, look), seen in zip(again.items(), self._look(image, camera, list(again.values())), strict=True):
                if _score(seen) > 0.8 * _score(best[i]):
                    best[i], taken[i] = seen, look
                    waiting.append(i)
        return best

    def _others(self, aim: Aim, roll: float, score: float) -> list[tuple[Aim, float]]:
        """The looks to try after one that gave neither a clear pose nor nothing: turned, and taking in more."""
        if not (self._rolls and HOPELESS < score < CLEAR):
            return []
        if aim.R is not None and score > LOST:
            return [(aim, roll + turn) for turn in (-NUDGE, NUDGE)]
        wider = [(aim._replace(centre=aim.centre / WIDER), roll)] * (score > WORTH_WIDER)
        return [(aim, roll + turn) for turn in self._rolls] + wider

    def _level(self, aim: Aim) -> float:
        """The turn of a crop that shows an object upright."""
        return lean(toward(aim.centre).T @ aim.R @ aim.model.up) if self._rolls and aim.R is not None else 0.0

    def _better(self, aim: Aim, roll: float, seen: Estimate) -> tuple[Aim, float] | None:
        """The look that a pose calls for, unless the one that gave it was near enough."""
        better = Aim(aim.model, seen.pose.apply(aim.model.centre), seen.pose.R)
        aside, deeper = apart(aim.model, better.centre, aim.centre), np.log(better.centre[2] / aim.centre[2])
        level = self._level(better)
        off = (
            aside > WELL_AIMED
            or abs(deeper) > self._settings.well_sized
            or np.cos(level - roll) < np.cos(0.8 * LARGEST_ROLL)
        )
        return (better, level) if off else None

    def _look(self, image: np.ndarray, camera: Camera, wanted: Sequence[tuple[Aim, float]]) -> list[Estimate | None]:
        if not wanted:
            return []
        if len(wanted) > LARGEST_BATCH:
            return self._look(image, camera, wanted[:LARGEST_BATCH]) + self._look(image, camera, wanted[LARGEST_BATCH:])
        settings, models = self._settings, [aim.model for aim, _ in wanted]
        side = settings.samples.window
        looks = [Look.at(aim.centre, settings.across * aim.model.diameter, side, roll) for aim, roll in wanted]
        outputs = self._network(np.array([look.picture(image, camera) for look in looks]))
        found: list[Estimate | None] = []
        for model, look, *maps in zip(models, looks, *outputs, strict=True):
            own = (each.reshape(len(self._order), -1, *each.shape[1:])[self._order.index(model.id)] for each in maps)
            seen = fit_pose(model, Maps(*own), look.camera, settings)
            seen = seen and _rescaled(_turned(seen, look.turn.T), self._odds[model.id])
            found.append(seen if seen and seen.pose.apply(model.centre)[2] > 0 else None)
        return found


def apart(model: ObjectModel, a: np.ndarray, b: np.ndarray) -> float:
    """How far a point (3,) lies from the ray to another, in the model's diameters."""
    return float(np.linalg.norm(a - b * (a @ b) / (b @ b))) / model.diameter


def _score(estimate: Estimate | None) -> float:
    return estimate.score if estimate else -1.0


def _rescaled(estimate: Estimate, factor: float) -> Estimate:
    """With the odds of its score multiplied. A simple shape fits well, and so do the many things that resemble it."""
    return replace(estimate, score=factor * estimate.score / (1 + (factor - 1) * estimate.score))


def _turned(estimate: Estimate, turn: np.ndarray) -> Estimate:
    assert estimate.covariance is not None
    both = np.zeros((6, 6))
    both[:3, :3] = both[3:, 3:] = turn
    return replace(estimate, pose=estimate.pose.turned(turn), covariance=both @ estimate.covariance @ both.T)
