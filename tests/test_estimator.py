"""What the estimator does around any method's solver."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import sixpose
from sixpose.data.images import read_image
from sixpose.methods.validation import errors_on_renders


def test_a_solver_that_takes_no_distortion_gets_none_by_any_way_in(toy_models, toy_data, monkeypatch):
    estimator, frame, given = sixpose.load(toy_models["snap"]), toy_data.frames[0], []
    image, camera = read_image(frame.path), replace(frame.camera, distortion=(-0.2, 0, 0, 0, 0))
    monkeypatch.setattr(estimator.solver, "takes_distortion", False)
    for way in ("solve", "refine", "search"):
        monkeypatch.setattr(estimator.solver, way, lambda image, camera, _: given.append((image, camera)) or [])
    estimator.predict(image, camera)
    estimator.predict(image, camera, starts=[("toy", frame.annotations[0].pose)])
    estimator.search(image, camera, [])
    assert [each for _, each in given] == [frame.camera] * 3
    assert all(np.array_equal(each, given[0][0]) and not np.array_equal(each, image) for each, _ in given)


def test_pytorch_runs_on_the_threads_that_it_reports(toy_models):
    before = torch.get_num_threads()
    try:
        estimator = sixpose.load(toy_models["snap"], runtime="torch", threads=before + 1)
        assert torch.get_num_threads() == before + 1
        assert f"{before + 1} threads" in estimator.hardware
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("grey", [False, True])
def test_a_model_for_a_grey_camera_is_measured_on_grey_renders(toy_models, toy_data, monkeypatch, grey):
    estimator, seen = sixpose.load(toy_models["snap"]), []
    estimator.settings = estimator.settings.for_grey() if grey else estimator.settings.for_meshes()
    monkeypatch.setattr(estimator, "predict", lambda image, _: seen.append(image) or [])
    errors_on_renders(estimator, replace(toy_data, camera=toy_data.camera.resized(120, 90)), 1, 0)
    [image] = seen
    assert (image == image[..., :1]).all() == grey
