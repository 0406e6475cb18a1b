from types import SimpleNamespace

import numpy as np
import pytest
from part_samples import CAMERA, as_model, bracket, cylinder, tilted

import sixpose
from sixpose.geometry import Estimate, Pose
from sixpose.geometry.pose import shifted_covariance
from sixpose.geometry.rotations import about_axis, angle_between
from sixpose.geometry.symmetry import with_symmetries
from sixpose.geometry.twins import symmetry_transforms
from sixpose.methods.tracking import SEARCH_EVERY, Tracker

COVARIANCE = np.diag([0.02, 0.02, 0.02, 0.6, 0.6, 4]) ** 2
MODEL = as_model(bracket())


class Oracle:
    """An estimator whose image is the list of the poses in it."""

    def __init__(self, model=MODEL, takes_starts=True):
        self.model, self.models, self.searches = model, {1: model}, 0
        self.solver = SimpleNamespace(takes_starts=takes_starts)

    def predict(self, poses, camera, starts=None):
        self.searches += starts is None
        centre = self.model.centre
        if starts is not None:
            poses = [p for p in poses if any(np.linalg.norm(p.apply(centre) - s.apply(centre)) < 30 for _, s in starts)]
        spreads = [shifted_covariance(COVARIANCE, -p.R @ centre) if self.solver.takes_starts else None for p in poses]
        return [Estimate("part", 1, 0.6, pose, spread) for pose, spread in zip(poses, spreads, strict=True)]

    def search(self, poses, camera, known):
        return self.predict(poses, camera)


def at(x, y=0, z=800, R=None, model=MODEL):
    return Pose.placing(model.centre, np.array([x, y, z], float), np.eye(3) if R is None else R)


def ids_by_row(found):
    return [each.track_id for each in sorted(found, key=lambda each: each.pose.t[1])]


@pytest.mark.parametrize("takes_starts", [True, False])
def test_copies_keep_their_ids_as_they_pass_each_other(takes_starts):
    tracker = Tracker(Oracle(takes_starts=takes_starts), CAMERA)
    for frame in range(30):
        poses = [at(-150 + 10 * frame, -40), at(150 - 10 * frame, 40)]
        assert ids_by_row(tracker.update(poses[:: -1 if frame % 2 else 1])) == [1, 2]


def test_frames_are_searched_only_now_and_then_and_a_newcomer_is_found():
    oracle = Oracle()
    tracker = Tracker(oracle, CAMERA)
    counts = [len(tracker.update([at(0), at(0, 200)][: 1 + (frame > 2)])) for frame in range(2 * SEARCH_EVERY)]
    assert oracle.searches == 2
    assert counts == [1] * SEARCH_EVERY + [2] * SEARCH_EVERY


def test_a_lost_object_is_not_reported_and_comes_back_with_its_id():
    tracker = Tracker(Oracle(), CAMERA)
    assert ids_by_row(tracker.update([at(0), at(0, 200)])) == [1, 2]
    assert ids_by_row(tracker.update([at(0, 200)])) == [2]
    found = tracker.update([at(-200, -100), at(0, 200)])
    assert ids_by_row(found) == [1, 2]
    assert min(found, key=lambda each: each.track_id).pose.t == pytest.approx(at(-200, -100).t)
    assert [tracker.update([]) for _ in range(20)] == [[]] * 20
    assert ids_by_row(tracker.update([at(0, 190)])) == [2]


def test_a_symmetric_object_does_not_spin():
    can, rng = with_symmetries(as_model(tilted(cylinder()))), np.random.default_rng(0)
    tracker, twins, rotations = Tracker(Oracle(can), CAMERA), symmetry_transforms(can), []
    for frame in range(20):
        twin, truth = twins[rng.integers(len(twins))], at(3 * frame, R=about_axis(0, 0.03 * frame), model=can)
        [found] = tracker.update([truth @ Pose(twin[:3, :3], twin[:3, 3])])
        assert found.pose.apply(can.centre) == pytest.approx(truth.apply(can.centre), abs=1)
        rotations.append(found.pose.R)
    assert angle_between(np.array(rotations[1:]), np.array(rotations[:-1])).max() < 0.05


def test_noise_is_smoothed_and_motion_is_not_delayed():
    tracker, rng = Tracker(Oracle(), CAMERA), np.random.default_rng(0)
    raw = [at(*rng.normal((0, 0, 800), (0.2, 0.2, 1.5))) for _ in range(60)]
    smooth = [tracker.update([pose])[0].pose for pose in raw]
    assert np.diff([p.t[2] for p in smooth]).std() < 0.5 * np.diff([p.t[2] for p in raw]).std()
    for frame in range(1, 10):
        assert tracker.update([at(8 * frame)])[0].pose.t == pytest.approx(at(8 * frame).t, abs=0.01)


def test_an_object_that_rushes_at_the_camera_is_still_tracked(toy_models, toy_data, monkeypatch):
    estimator, image = sixpose.load(toy_models["snap"]), np.zeros((360, 480, 3), np.uint8)
    tracker, model = Tracker(estimator, toy_data.camera), estimator.models[1]
    for depth in (250, 100, 60):  # At its speed, the second pose would next be 25 mm away.
        found = [Estimate("toy", 1, 0.6, at(0, z=depth, model=model))]
        for way in ("solve", "refine", "search"):
            monkeypatch.setattr(estimator.solver, way, lambda *_, found=found: found)
        assert [each.track_id for each in tracker.update(image)] == [1]
