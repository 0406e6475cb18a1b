"""From where an object may be to its pose: one look, and others where that one was badly aimed or turned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.rotations import angle_between, nearest_rotation, toward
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
LOST, EXACT, NUDGE = 0.45, 0.87, 0.6
"""Above the first score a known rotation holds, and up to the second, turns of this many radians are tried. They settle
which way an edge-on object leans."""
NEARLY, SAME_TURN = 0.8, np.radians(20)
"""A pose is as good as another if it has this share of its score, and agrees with it if it is turned by less."""
SWEEPS, GAIN = 3, 0.02
"""A pose that scores less than usual is tried in other turns from its own centre, for as long as that gains this."""
WIDER, WORTH_WIDER = 1.45, 0.15
"""A detection of one end of an object is too small, so a look that scores the second is tried this much wider."""


class Aim(NamedTuple):
    """Where to look for an object: its centre (3,) in the camera's frame, mm, and its rotation if that is known."""

    model: ObjectModel
    centre: np.ndarray
    R: np.ndarray | None = None
    likely: bool = False
    """Whether it is worth every turn and width of crop, even if the first shows nothing."""


Turned = tuple[Aim, float]
"""An aim, and its crop's turn in radians."""


@dataclass(eq=False)
class _Trail:
    """The search from one aim: its best look and pose so far, and all the poses that it has seen."""

    look: Turned
    best: Estimate | None
    seen: list[Estimate]

    @property
    def score(self) -> float:
        return self.best.score if self.best else -1.0

    @property
    def aim(self) -> Aim:
        """At the best pose."""
        aim = self.look[0]
        return Aim(aim.model, self.best.pose.apply(aim.model.centre)) if self.best else aim

    def offer(self, look: Turned, seen: Estimate | None, share: float) -> bool:
        """Whether a look becomes the best, by scoring over that share of it."""
        self.seen += [seen] if seen else []
        if taken := seen is not None and seen.score > share * self.score:
            self.look, self.best = look, seen
        return taken

    def blended(self) -> Estimate | None:
        """The best pose, averaged with those that agree with it. Crops that are turned differently err differently."""
        if self.best is None or self.score <= 0:
            return self.best
        (model, centre, *_), best = self.aim, self.best
        turns, centres = (
            np.array([e.pose.R for e in self.seen]),
            np.array([e.pose.apply(model.centre) for e in self.seen]),
        )
        scores = np.array([each.score for each in self.seen]) / best.score
        agree = (angle_between(turns, best.pose.R) < SAME_TURN) & (
            np.linalg.norm(centres - centre, axis=1) < model.diameter / 2
        )
        weights = scores**4 * (agree & (scores > NEARLY))
        weights /= weights.sum()
        pose = Pose.placing(model.centre, weights @ centres, nearest_rotation(np.tensordot(weights, turns, 1)))
        return replace(best, pose=pose)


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
        first = [(aim, self._level(aim)) for aim in aims]
        trails = [
            _Trail(look, seen, [seen] if seen else [])
            for look, seen in zip(first, self._look(image, camera, first), strict=True)
        ]
        held = [aim.R is not None and trail.score > LOST for aim, trail in zip(aims, trails, strict=True)]
        tries = {
            trail: self._nudged(trail) if holds else self._other_turns(*trail.look, trail.score)
            for trail, holds in zip(trails, held, strict=True)
        }
        gaining = {trail: -1.0 for trail, holds in zip(trails, held, strict=True) if self._rolls and not holds}
        for _ in range(SWEEPS):
            self._improve(image, camera, tries)
            gaining = {t: t.score for t, before in gaining.items() if max(WORTH_WIDER, before + GAIN) < t.score < USUAL}
            tries = {t: self._other_turns(t.aim, t.look[1], t.score) + self._nudged(t, t.aim) for t in gaining}
        return [trail.blended() if self._rolls else trail.best for trail in trails]

    def _improve(self, image: np.ndarray, camera: Camera, tries: Mapping[_Trail, Sequence[Turned]]) -> None:
        """Take the best of each trail's other looks, and then aim at what that shows."""
        turned = [(trail, look) for trail, looks in tries.items() for look in looks]
        for (trail, look), seen in zip(turned, self._look(image, camera, [look for _, look in turned]), strict=True):
            trail.offer(look, seen, 1)
        waiting = list(tries)
        for _ in range(self._settings.looks - 1):
            again = {trail: new for trail in waiting if trail.best and (new := self._better(*trail.look, trail.best))}
            found = self._look(image, camera, list(again.values()))
            waiting = [t for (t, look), seen in zip(again.items(), found, strict=True) if t.offer(look, seen, NEARLY)]

    def _other_turns(self, aim: Aim, roll: float, score: float) -> list[Turned]:
        """The looks to try after one that gave neither a clear pose nor nothing: turned, and taking in more."""
        if not (self._rolls and (aim.likely or score > HOPELESS) and score < CLEAR):
            return []
        wider = aim._replace(centre=aim.centre / WIDER)
        turns = [0, *self._rolls] if aim.likely and score < LOST else [0] * (score > WORTH_WIDER)
        return [(aim, roll + turn) for turn in self._rolls] + [(wider, roll + turn) for turn in turns]

    def _nudged(self, trail: _Trail, aim: Aim | None = None) -> list[Turned]:
        """The looks to try beside one whose turn was about right."""
        turns = (-NUDGE, NUDGE) if self._rolls and trail.score < EXACT else ()
        return [(aim or trail.look[0], trail.look[1] + turn) for turn in turns]

    def _level(self, aim: Aim) -> float:
        """The turn of a crop that shows an object upright."""
        return lean(toward(aim.centre).T @ aim.R @ aim.model.up) if self._rolls and aim.R is not None else 0.0

    def _better(self, aim: Aim, roll: float, seen: Estimate) -> Turned | None:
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

    def _look(self, image: np.ndarray, camera: Camera, wanted: Sequence[Turned]) -> list[Estimate | None]:
        if not wanted:
            return []
        if len(wanted) > LARGEST_BATCH:
            return self._look(image, camera, wanted[:LARGEST_BATCH]) + self._look(image, camera, wanted[LARGEST_BATCH:])
        settings, side = self._settings, self._settings.samples.window
        looks = [Look.at(aim.centre, settings.across * aim.model.diameter, side, roll) for aim, roll in wanted]
        outputs = self._network(np.array([look.picture(image, camera) for look in looks]))
        found: list[Estimate | None] = []
        for ((model, centre, R, _), _), look, *maps in zip(wanted, looks, *outputs, strict=True):
            own = Maps.of_object(maps, self._order.index(model.id), len(self._order))
            prior = (look.turn @ R, look.turn @ centre) if self._rolls and R is not None else None
            seen = fit_pose(model, own, look.camera, settings, prior)
            seen = seen and _rescaled(_turned(seen, look.turn.T), self._odds[model.id])
            found.append(seen if seen and seen.pose.apply(model.centre)[2] > 0 else None)
        return found


def apart(model: ObjectModel, a: np.ndarray, b: np.ndarray) -> float:
    """How far a point (3,) lies from the ray to another, in the model's diameters."""
    return float(np.linalg.norm(a - b * (a @ b) / (b @ b))) / model.diameter


def _rescaled(estimate: Estimate, factor: float) -> Estimate:
    """With the odds of its score multiplied. A simple shape fits well, and so do the many things that resemble it."""
    return replace(estimate, score=factor * estimate.score / (1 + (factor - 1) * estimate.score))


def _turned(estimate: Estimate, turn: np.ndarray) -> Estimate:
    assert estimate.covariance is not None
    both = np.zeros((6, 6))
    both[:3, :3] = both[3:, 3:] = turn
    return replace(estimate, pose=estimate.pose.turned(turn), covariance=both @ estimate.covariance @ both.T)
