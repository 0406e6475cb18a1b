import itertools
import multiprocessing
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from trainer_samples import train

from sixpose.errors import SixposeError
from sixpose.methods.registry import Method
from sixpose.runtime.model_file import read_model
from sixpose.training import trainer
from sixpose.training.budget import Budget
from sixpose.training.checkpoint import State
from sixpose.training.device import Device, prepare_device
from sixpose.training.settings import FitSettings
from sixpose.training.trainer import learning_rate


def stop_at(last):
    def on_step(step):
        if step == last:
            raise KeyboardInterrupt

    return on_step


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    """These tests count on samples made in turn, and on sums that repeat exactly."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only when a test says so."""
    clock = SimpleNamespace(now=0.0)
    for module in ("trainer", "run"):
        monkeypatch.setattr(f"sixpose.training.{module}.time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_it_learns_and_a_seed_decides_the_result(tmp_path):
    (first, state), (again, _), (other, _) = (
        train(tmp_path / str(i), Budget(steps=150, seed=seed)) for i, seed in enumerate((0, 0, 1))
    )
    assert (state.step, state.samples) == (150, 1200)
    assert state.loss < 0.03
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", Budget(steps=20), stop_at(12))
    steps = set()
    resumed, _ = train(tmp_path / "broken", Budget(steps=20), steps.add)
    assert steps == set(range(12, 20))
    assert torch.equal(resumed, train(tmp_path / "whole", Budget(steps=20))[0])


def test_worker_processes_make_the_same_samples_and_pass_an_error_on(tmp_path, monkeypatch):
    def fail(step):
        if step == 5:
            raise SixposeError("a.png: damaged")

    threaded, _ = train(tmp_path / "threads", Budget(steps=20))
    monkeypatch.setattr(Device, "workers", 2)
    steps = set()
    assert torch.equal(train(tmp_path / "workers", Budget(steps=20), steps.add)[0], threaded)
    assert steps == {0}
    with pytest.raises(SixposeError, match=r"^a\.png: damaged$"):
        train(tmp_path / "failed", Budget(steps=20), fail)
    with pytest.raises(SixposeError, match="was killed"):
        train(tmp_path / "killed", Budget(steps=20), lambda step: step == 5 and signal.raise_signal(signal.SIGKILL))
    assert not multiprocessing.active_children()


def test_another_jobs_checkpoint_or_a_damaged_one_is_not_resumed(tmp_path):
    train(tmp_path, Budget(steps=2), job="first")
    (tmp_path / "second-net.safetensors").write_bytes((tmp_path / "first-net.safetensors").read_bytes()[:-9])
    steps = set()
    train(tmp_path, Budget(steps=2), steps.add, job="second")
    assert steps == {0, 1}


def test_the_schedule_fits_the_minutes_across_a_kill(tmp_path, clock):
    def tick(step):
        clock.now += 0.25  # Eight samples make a step of 2 s.

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, Budget(minutes=2, threads=1), lambda step: (stop_at(25)(step), tick(step)))
    clock.now = 1000.0
    _, state = train(tmp_path, Budget(minutes=2, threads=1), tick, started=1000.0)
    assert (state.step, state.progress, state.run_seconds) == (60, 1, 120)
    assert clock.now == 1000 + 120 - 48


def test_a_slow_first_step_does_not_end_the_run(tmp_path, clock):
    def tick(step):
        clock.now += 0.25 if step else 5

    assert train(tmp_path, Budget(minutes=1, threads=1), tick)[1].step == 11


def test_a_nan_stops_training_with_a_clear_error(tmp_path):
    with pytest.raises(SixposeError, match=r"net diverged at step \d+.*learning rate"):
        train(tmp_path, Budget(steps=50), rate=1e30)


def test_validation_keeps_the_best_weights_and_a_plateau_halves_the_rate(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECK_STEPS", 1)
    errors = itertools.chain([3, 1], itertools.repeat(2))
    changes = {"schedule": "plateau", "checks": 60}
    kept, state = train(tmp_path / "long", Budget(steps=60), validate=lambda: next(errors), **changes)
    assert (state.best_error, state.halvings) == (1, 2)
    assert torch.equal(kept, train(tmp_path / "short", Budget(steps=3), **changes)[0])


def test_the_schedules():
    def rates(**fields):
        chosen = FitSettings(batch=1, rate=1, **fields)
        return [learning_rate(chosen, State(step=int(1000 * p), progress=p)) for p in (0, 0.15, 0.25, 0.999)]

    assert rates(schedule="halving", lowest_rate=0.01) == [1, 0.5, 0.25, 0.01]
    assert rates(schedule="decay") == pytest.approx([0.02, 1, 1, 0], abs=0.002)


@pytest.mark.parametrize(("flags", "precision"), [({"avx2": True}, "float32"), ({"amx_bf16": True}, "bfloat16")])
def test_bfloat16_is_used_only_where_the_processor_has_it(monkeypatch, flags, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    assert prepare_device(Budget()).precision == precision
    assert prepare_device(Budget(precision="float32")).precision == "float32"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"fit.rat": 1}, "did you mean fit.rate"), ({"fit.batch": 0}, "fit.batch"), ({"fit.rate": "nan"}, "fit.rate")],
)
def test_a_bad_setting_is_named(changes, cause):
    with pytest.raises(SixposeError, match=cause):
        Method.named("pvnet").recipe("budget").changed(changes)


KILLED = """
import os, signal, sys
from sixpose.cli import main
from sixpose.training import trainer
trainer.CHECKPOINT_SECONDS = -1
save = trainer.save_checkpoint
trainer.save_checkpoint = lambda path, state, *rest: (
    save(path, state, *rest), state.step == 2 and os.kill(os.getpid(), signal.SIGKILL)
)
main()
"""


def test_the_command_goes_on_after_a_kill_and_leaves_only_the_model(toy_folders, toy_models, tmp_path):
    out = tmp_path / "toy.sixpose"
    arguments = ["train", "--dataset", toy_folders[0], "--method", "efficientpose", "--steps", "3", "--out", out]
    arguments += ["--set", "fit.batch=1", "--set", "score_threshold=0.005"]
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments], check=False).returncode == -signal.SIGKILL
    assert not out.exists()
    again = subprocess.run([sys.executable, "-m", "sixpose", *arguments], capture_output=True, text=True, check=True)
    assert "resumed at step 2" in again.stderr
    assert list(tmp_path.iterdir()) == [out]
    assert read_model(out).weights == read_model(toy_models["efficientpose"]).weights
