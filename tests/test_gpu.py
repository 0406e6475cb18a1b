"""These need a GPU, and skip without one."""

import numpy as np
import pytest
import torch
from method_samples import QUICK
from trainer_samples import train

import sixpose
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.runtime.model_file import read_model
from sixpose.training import step
from sixpose.training.budget import Budget

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_recorded_steps_learn_as_plain_ones_do(tmp_path, monkeypatch, optimiser):
    budget, changes = Budget(steps=60, precision="float32"), {"optimiser": optimiser, "rate": 0.003, "clip": 1}
    recorded, state = train(tmp_path / "recorded", budget, **changes)
    monkeypatch.setattr(step, "RECORD_AFTER", 0)
    _, plain_state = train(tmp_path / "plain", budget, **changes)
    assert recorded.is_cuda
    assert state.loss == pytest.approx(plain_state.loss, rel=0.01)


def test_a_run_in_mixed_precision_learns_and_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    def stop(step):
        if step == 160:
            raise sixpose.SixposeError("stopped")

    monkeypatch.setattr("sixpose.training.trainer.CHECKPOINT_SECONDS", -1)
    with pytest.raises(sixpose.SixposeError, match="stopped"):
        train(tmp_path, Budget(steps=300, precision="bfloat16"), stop, settle=0.2)
    _, state = train(tmp_path, Budget(steps=300, precision="bfloat16"), settle=0.2)
    assert state.step == 300
    assert state.loss < 0.01


@pytest.mark.parametrize("method", QUICK)
def test_a_model_trained_on_the_gpu_gives_the_same_outputs_there_and_on_the_cpu(toy_models, toy_folders, method):
    training = read_model(toy_models[method]).manifest.training
    assert training.hardware == torch.cuda.get_device_name()
    frame, seen = open_dataset(toy_folders[0]).frames("test")[0], {}
    for runtime in ("onnx", "cuda"):
        estimator = sixpose.load(toy_models[method], runtime=runtime)
        seen[runtime] = [estimator.predict(read_image(frame.path), frame.camera) for _ in range(2)][1]
    assert estimator.hardware.startswith(training.hardware)
    assert seen["cuda"][0].score == pytest.approx(seen["onnx"][0].score, abs=0.03)
    assert np.isfinite(seen["cuda"][0].pose.t).all()
