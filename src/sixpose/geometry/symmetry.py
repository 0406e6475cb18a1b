"""Finding the turns that leave an object's shape and colours as they were, wherever its mesh lies.

Every such turn keeps the centroid and the principal axes. So its axis is a principal one; or lies between two of
them that have the same spread; or, if all three have, points at a corner or a face.
"""

from dataclasses import replace

import numpy as np

from sixpose.geometry.object_model import ObjectModel
from sixpose.geometry.rotations import axis_angle_to_matrix, facing
from sixpose.geometry.surface import Surface

HIGHEST_ORDER = 120
SAME_SPREAD = 0.03
ODD_ANGLES = (2.4, 0.83, 0.19)
"""Radians. Only a round object is kept by all of them."""


def with_symmetries(model: ObjectModel) -> ObjectModel:
    """The model with the symmetries that its mesh has."""
    surface = Surface(model)
    turns, axes = _search(surface)
    discrete = np.tile(np.eye(4), (len(turns), 1, 1))
    discrete[:, :3] = np.dstack([turns, surface.centroid - turns @ surface.centroid])
    continuous = np.array([(axis * np.sign(axis[np.abs(axis).argmax()]), surface.centroid) for axis in axes])
    return replace(
        model,
        symmetric=bool(len(turns) or len(axes)),
        symmetries_discrete=discrete.round(9) + 0.0,
        symmetries_continuous=continuous.reshape(-1, 2, 3).round(9) + 0.0,
    )


def _search(surface: Surface) -> tuple[np.ndarray, list[np.ndarray]]:
    """The discrete turns (S, 3, 3) without the identity, and the axes (3,) of the continuous ones."""
    spreads, principal = np.linalg.eigh(surface.spread)
    same = np.diff(spreads) < SAME_SPREAD * spreads[1:]
    axes = list(principal.T[::-1] if same[0] else principal.T)  # The one that differs comes first.
    if same.all():
        axes = _landmarks(surface) + axes
    group = np.eye(3)[None]
    for index, axis in enumerate(axes):
        if not (index == 0 and same.any()) and not same.all():
            group = _joined(group, _turn(axis, np.pi), surface)
        elif _is_round(surface, axis):
            across = facing(axis)[:2]
            if _is_round(surface, across[0]):
                return group[:0], list(np.eye(3))
            return _joined(np.eye(3)[None], _turn(across[0], np.pi), surface)[1:], [axis]
        else:
            group = _around(surface, axis, group)
            if not same.all():
                break
    return group[1:], []


def _around(surface: Surface, axis: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The group, with the smallest turn about an axis and a half-turn across it, if the surface has them."""
    probes, order = surface.telling(_turn(axis, ODD_ANGLES[0]), 64), 1
    orders = np.arange(HIGHEST_ORDER, 1, -1)
    for each in orders[(surface.misfits(_turn(axis, 2 * np.pi / orders), probes) > 1).mean(axis=1) < 0.15]:
        # A small turn moves little, so the largest of its powers must hold too.
        powers = _turn(axis, 2 * np.pi * np.arange(1, each // 2 + 1) / each)
        worst = surface.misfits(powers, probes).clip(max=10).sum(axis=1).argmax()
        if surface.is_kept_by(powers[worst]) and surface.is_kept_by(powers[0]):
            group, order = _closed(np.r_[group, _turn(axis, 2 * np.pi / each)[None]]), each
            break
    x, y, _ = facing(axis)
    angles = np.linspace(0, np.pi / order, 1 + 180 // order)
    for _ in range(3):
        flips = _turn(np.outer(np.cos(angles), x) + np.outer(np.sin(angles), y), np.pi)
        best = np.square(surface.misfits(flips, probes, 4).clip(max=10)).sum(axis=1).argmin()
        angles = angles[best] + (angles[1] - angles[0]) * np.linspace(-1, 1, 21)
    return _joined(group, flips[best], surface)


def _landmarks(surface: Surface) -> list[np.ndarray]:
    """The directions of the largest flat faces and of the farthest corners."""
    _, first, counts = np.unique(surface.normals.round(3) + 0.0, axis=0, return_index=True, return_counts=True)
    found = list(surface.normals[first[np.argsort(-counts)[:6]]])
    far = surface.points[np.argsort(-np.linalg.norm(surface.points, axis=1))[:200]]
    for point in far[:3]:
        around = surface.normals[np.linalg.norm(surface.points - point, axis=1) < 0.08]
        normals = np.unique((around * np.sign(around @ point)[:, None]).round(4) + 0.0, axis=0)
        found.append(normals.sum(axis=0) / max(np.linalg.norm(normals.sum(axis=0)), 1e-9))
    distinct = [a for i, a in enumerate(found) if all(abs(a @ b) < 0.999 for b in found[:i]) and a.any()]
    return distinct


def _is_round(surface: Surface, axis: np.ndarray) -> bool:
    return all(surface.is_kept_by(_turn(axis, angle)) for angle in ODD_ANGLES)


def _joined(group: np.ndarray, turn: np.ndarray, surface: Surface) -> np.ndarray:
    return _closed(np.r_[group, turn[None]]) if not _holds(group, turn) and surface.is_kept_by(turn) else group


def _closed(turns: np.ndarray) -> np.ndarray:
    """Every product of the turns (N, 3, 3), the first of which is the identity."""
    group, done = turns[:1], 0
    while done < len(group) <= 2 * HIGHEST_ORDER:
        for product in turns @ group[done]:
            group = group if _holds(group, product) else np.r_[group, product[None]]
        done += 1
    return group if done == len(group) else turns[:-1]


def _holds(group: np.ndarray, turn: np.ndarray) -> bool:
    return bool((group * turn).sum(axis=(1, 2)).max() > 1 + 2 * np.cos(np.pi / HIGHEST_ORDER))


def _turn(axes: np.ndarray, angles: float | np.ndarray) -> np.ndarray:
    return axis_angle_to_matrix(axes * np.asarray(angles)[..., None])
