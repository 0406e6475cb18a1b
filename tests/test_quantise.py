import numpy as np
import pytest
from method_samples import command

import sixpose
from sixpose.data.images import read_image, write_image
from sixpose.runtime.model_file import read_model
from sixpose.runtime.network import onnx_network


@pytest.mark.parametrize("method", ["snap", "pvnet", "efficientpose", "aae"])
def test_int8_networks_are_smaller_and_say_nearly_the_same(toy_folders, toy_models, tmp_path, method):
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
