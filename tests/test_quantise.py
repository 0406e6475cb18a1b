import math
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from method_samples import command

import sixpose
from sixpose.api.quantise import median_drift
from sixpose.data.images import read_image, write_image
from sixpose.runtime.model_file import read_model
from sixpose.runtime.network import onnx_network


@pytest.mark.parametrize("method", ["snap", "pvnet", "efficientpose", "aae"])
def test_int8_networks_are_smaller_and_say_nearly_the_same(toy_folders, toy_models, tmp_path, monkeypatch, method):
    monkeypatch.setattr("sixpose.api.quantise.MOST_DRIFT", math.inf)  # A barely trained model's poses are erratic.
    images, camera, out = toy_folders[0] / "test/000001/rgb", toy_folders[0] / "camera.json", tmp_path / "fast.sixpose"
    sixpose.quantise(toy_models[method], images, camera, out=out)
    estimator, inputs = sixpose.load(out), {}
    estimator.listener = inputs.setdefault
    assert estimator.predict(read_image(min(images.iterdir())), sixpose.Camera.read(camera))
    assert estimator.hardware.endswith("int8")
    for name, pictures in inputs.items():
        before, after = (read_model(path).graphs[name] for path in (toy_models[method], out))
        assert len(after) < 0.8 * len(before)
        exact, rough = (onnx_network(graph, 1)(pictures)[0] for graph in (before, after))
        assert np.linalg.norm(rough - exact) < 0.15 * np.linalg.norm(exact)
    with pytest.raises(sixpose.SixposeError, match="int8 already"):
        sixpose.quantise(out, images, camera, out=tmp_path / "again.sixpose")


def test_its_input_and_footage_of_nothing_are_refused(toy_folders, toy_models, tmp_path, monkeypatch):
    model, camera, out = toy_models["snap"], toy_folders[0] / "camera.json", tmp_path / "fast.sixpose"
    write_image(tmp_path / "0.png", np.zeros((360, 480, 3), np.uint8))
    done = command("quantise", model, tmp_path, "--camera", camera, "--out", model)
    assert (done.returncode, "would overwrite an input" in done.stderr) == (1, True)
    monkeypatch.setattr("sixpose.methods.detector.solver.Detector.detect", lambda *_: [])
    with pytest.raises(sixpose.SixposeError, match="finds too little"):
        sixpose.quantise(model, tmp_path, camera, out=out)
    assert not out.exists()


def moved(estimate, mm):
    return replace(estimate, pose=sixpose.Pose(estimate.pose.R, estimate.pose.t + np.array([0, 0, mm])))


@pytest.fixture
def estimate(toy_data):
    return sixpose.Estimate("toy", toy_data.models[0].id, 1.0, toy_data.frames[0].annotations[0].pose)


def test_drift_is_to_the_nearest_pose_of_the_same_object(toy_data, estimate):
    [model], other = toy_data.models, replace(estimate, object_id=99)
    after = [[other, moved(estimate, 90), moved(estimate, 10)], [estimate], []]
    assert median_drift([[estimate]] * 3, after, {model.id: model}) == pytest.approx(10 / model.diameter, rel=1e-3)
    assert median_drift([[estimate]], [[other]], {model.id: model}) == math.inf


@pytest.mark.parametrize(
    ("by_int8", "by_noise", "refusal"),
    [(0.03, 0, None), (0.3, 0.2, None), (0.3, 0.02, "moves its poses by 30%"), (None, 0, "loses most of its poses")],
)
def test_a_copy_is_refused_if_int8_moves_poses_more_than_noise_does(
    toy_folders, toy_data, toy_models, estimate, tmp_path, monkeypatch, by_int8, by_noise, refusal
):
    def predict(self, image, camera):
        if self.listener:
            self.listener(*self.network_seconds, image[None])
        drift = by_int8 if self.hardware.endswith("int8") else by_noise * image.any()
        return [] if drift is None else [moved(estimate, drift * toy_data.models[0].diameter)]

    monkeypatch.setattr(sixpose.Estimator, "predict", predict)
    monkeypatch.setattr("sixpose.runtime.int8.quantised", lambda graph, _: graph)
    write_image(tmp_path / "0.png", np.zeros((360, 480, 3), np.uint8))
    out = tmp_path / "fast.sixpose"
    with pytest.raises(sixpose.SixposeError, match=refusal) if refusal else nullcontext():
        sixpose.quantise(toy_models["pvnet"], tmp_path, toy_folders[0] / "camera.json", out=out)
    assert out.exists() == (refusal is None)
