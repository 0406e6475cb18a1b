"""Training one model, from data to its file."""

import hashlib
import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import sixpose
from sixpose.files import check_writable, claimed, remove_drafts
from sixpose.methods.base import MethodSettings
from sixpose.methods.estimator import Estimator
from sixpose.methods.registry import Method
from sixpose.methods.validation import errors_on_renders, median_error
from sixpose.runtime.manifest import DataRecord, Manifest, ObjectRecord, RenderRecord, TrainingRecord
from sixpose.runtime.model_file import ModelFile, write_model
from sixpose.runtime.pytorch import export_onnx, load_weights, to_safetensors
from sixpose.training.budget import DEFAULT_MINUTES, Budget
from sixpose.training.data import TrainingData, mark
from sixpose.training.layers import Backbone
from sixpose.training.run import Run, remove_checkpoints

MOST_VALIDATION_PASSES = 120
"""Held-out frames times networks, at most, in the error that a model is labelled with."""
RENDERS, MOST_RENDER_SECONDS = 50, 10


@dataclass(frozen=True, eq=False)
class Job:
    """All that decides a model."""

    method: Method
    recipe: str
    settings: MethodSettings
    data: TrainingData
    budget: Budget
    start: ModelFile | None = None
    """The model to go on from, if any."""

    @cached_property
    def digest(self) -> str:
        """The same for two jobs only if one's model or checkpoints may stand for the other's."""
        budget = replace(self.budget, minutes=self.budget.minutes and float(self.budget.minutes), threads=None)
        parts: tuple[object, ...] = (
            sixpose.__version__,
            self.method,
            self.settings.model_dump_json(),
            self.data.digest,
            budget,
        )
        parts += (self.start.manifest.job,) if self.start else ()
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def train(self, out: Path, started: float | None = None, sheet: Path | None = None) -> Manifest:
        """Train, export and write the model. The minutes count from `started`, a `time.monotonic()`.

        Checkpoints are kept in a folder beside the file until it is written. `sheet` is an image of training pictures
        to write.
        """
        started = time.monotonic() if started is None else started
        check_writable(out)
        with claimed(out):
            remove_drafts(_checkpoint_folder(out))
            if sheet is not None:
                remove_drafts(sheet.parent, sheet)
            return self._train(out, started, sheet)

    def tidy(self, out: Path) -> None:
        """Remove what a run left beside its model, if it was killed just after writing that."""
        with claimed(out):
            remove_checkpoints(_checkpoint_folder(out), self.digest)

    def _train(self, out: Path, started: float, sheet: Path | None) -> Manifest:
        data, budget, training = self.data, self.budget, self.method.module("training")
        has_schedule = min((n for key, n, _ in self.settings.flattened() if key.endswith("fit.steps")), default=0)
        if budget.minutes is None and budget.steps is None and not has_schedule:
            budget = replace(budget, minutes=DEFAULT_MINUTES)
        run = Run(budget, _checkpoint_folder(out), self.digest, started, str(self.method), sheet)
        networks = training.build(self.settings, data.models, pretrained=self.start is None)
        for name, weights_before in self.start.weights.items() if self.start else ():
            load_weights(networks[name], weights_before)
        parameters = sum(p.numel() for network in networks.values() for p in network.parameters())
        validation = data.validation[:: 1 + len(data.validation) * len(networks) // MOST_VALIDATION_PASSES]
        # Exporting and validating, roughly, on two slow cores.
        run.closing_seconds = 2 + parameters / 2e6 + len(networks) * (1.5 + 0.1 * len(validation))
        render_seconds = 0 if data.frames else min(MOST_RENDER_SECONDS, 1 + 0.5 * (budget.minutes or math.inf))
        run.closing_seconds += render_seconds + (0.3 * len(data.validation) if self.start else 0)
        arrays = training.train(networks, self.settings, data, run)
        arrays = {**(self.start.arrays if self.start else {}), **arrays}

        graphs = {name: export_onnx(network) for name, network in networks.items()}
        weights = {name: to_safetensors(network.state_dict()) for name, network in networks.items()}
        backbones = [m for network in networks.values() for m in network.modules() if isinstance(m, Backbone)]

        def content(error: float, renders: RenderRecord | None = None) -> ModelFile:
            manifest = Manifest(
                sixpose_version=sixpose.__version__,
                method=str(self.method),
                settings=self.settings.changed(run.adjusted).model_dump(mode="json"),
                objects=[ObjectRecord.model_validate(model, from_attributes=True) for model in data.models],
                data=self._data_record(len(validation), error, renders),
                training=self._training_record(run, parameters),
                backbones={backbone.name: backbone.licence for backbone in backbones},
                job=self.digest,
            )
            return ModelFile(manifest, data.models, graphs, weights, arrays)

        estimator, renders = Estimator(content(math.inf), threads=budget.threads), None
        if render_seconds:
            deadline = time.monotonic() + (render_seconds if budget.minutes else math.inf)
            renders = errors_on_renders(estimator, data, min(RENDERS, budget.steps or RENDERS), deadline)
        finished = content(median_error(estimator.solver, data.models, validation), renders)
        write_model(out, finished)
        run.finish()
        return finished.manifest

    def _data_record(self, validation_frames: int, error: float, renders: RenderRecord | None) -> DataRecord:
        data, split = self.data, None
        if data.dataset and data.frames:
            split = "well-spread views of the test scene" if data.in_scene else data.dataset.training_split
        return DataRecord(
            dataset=self.data.dataset.name if self.data.dataset else "meshes",
            real_frames=len(self.data.own_frames) if self.settings.uses_real_frames else 0,
            views=self.data.views,
            validation_frames=validation_frames,
            validation_error=error if math.isfinite(error) else None,
            split=split,
            test_frames=[mark(frame) for frame in (*data.frames, *data.validation) if data.in_scene]
            + (self.start.manifest.data.test_frames if self.start else []),
            renders=renders,
            adapted_from=self.start.manifest.job if self.start else None,
        )

    def _training_record(self, run: Run, parameters: int) -> TrainingRecord:
        states = run.states.values()
        seconds = sum(state.training_seconds for state in states)
        return TrainingRecord(
            recipe=self.recipe,
            minutes=run.elapsed / 60,
            steps=sum(state.step for state in states),
            samples=sum(state.samples for state in states),
            sampling_share=sum(state.sampling_seconds for state in states) / seconds if seconds else 0,
            seed=self.budget.seed,
            precision=run.device.precision,
            hardware=run.device.description,
            parameters=parameters,
        )


def _checkpoint_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.partial")
