"""Perfect networks for the tests of snap."""

import numpy as np

from sixpose.imaging.look import Look
from sixpose.methods.base import Parts, camera_arrays
from sixpose.methods.detector.solver import Detection
from sixpose.methods.snap.looking import NETWORK, ROLLS
from sixpose.methods.snap.maps import Maps
from sixpose.methods.snap.settings import Settings
from sixpose.methods.snap.solver import Solver
from sixpose.methods.snap.targets import crop_targets
from sixpose.render.scene import Instance
from sixpose.render.views import is_upright

SIZE = 128


def seen_through(look, model, pose):
    return Instance(model, pose.turned(look.turn), look.camera)


def look_at(model, pose, off=(0, 0, 0)):
    return Look.at(pose.apply(model.centre) + off, 1.15 * model.diameter, SIZE)


def true_maps(instance, point_spread=0.02, outline_spread=0.3):
    targets = crop_targets(np.zeros((SIZE, SIZE), np.uint8), instance)
    inside, distance = targets["inside"], targets["distance"]
    points = [*targets["points"], np.full(inside.shape, np.log(point_spread)), 20.0 * inside - 10]
    return Maps(np.float32(points), np.float32([distance, np.full(distance.shape, np.log(outline_spread))]))


def detection(model, pose, camera, score=0.9, off=(0, 0), zoom=1.0):
    truth = Instance(model, pose, camera)
    return Detection(model, score, truth.pixel + off, zoom * truth.span, truth.box)


def perfect_solver(monkeypatch, models, placed, detections, camera, levels=False, **settings):
    """A solver with those detections, whose network sees the copy nearest to each aim. Also its batches' sizes.

    If it `levels` its crops, the network is sure only of upright objects.
    """
    looks, batches, picture = [], [], Look.picture
    monkeypatch.setattr(Look, "picture", lambda look, *rest: (looks.append(look), picture(look, *rest))[1])

    def maps(look, model):
        copies = [seen_through(look, model, pose) for owner, pose in placed if owner is model]
        near = [copy for copy in copies if np.abs(copy.pixel - SIZE / 2).max() < SIZE / 3]
        nearest = min(near, key=lambda copy: np.abs(copy.pixel - SIZE / 2).max(), default=None)
        return true_maps(nearest, outline_spread=4 if levels and nearest and not is_upright(nearest.pose.R) else 0.3)

    def network(images):
        batches.append(len(images))
        every = [[maps(look, model) for model in models] for look in looks[-len(images) :]]
        return [np.array([np.concatenate([own[k] for own in crop]) for crop in every]) for k in range(2)]

    arrays = camera_arrays("detector", camera) | ({ROLLS: np.radians([90, 180, 270])} if levels else {})
    solver = Solver(Parts(Settings(**settings), models, {NETWORK: network, "detector": None}, arrays))
    monkeypatch.setattr(solver._detector, "detect", lambda *_: detections)
    return solver, batches
