"""One model on one exam under one condition: a cell of the study, kept on disk once it is finished."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sixpose.data.catalog import recognise
from sixpose.data.images import read_image
from sixpose.data.results import write_results
from sixpose.draw.overlay import close_up, to_jpeg
from sixpose.errors import SixposeError
from sixpose.files import read_bytes, write_bytes
from sixpose.methods.estimator import Estimator
from sixpose.study.conditions import Condition
from sixpose.study.evaluation import Evaluation, Exam, run_exam
from sixpose.study.records import Boxes, Example, Rank, Role, Row, Training


class Outcome(BaseModel):
    """What a cell adds to the report."""

    row: Row
    examples: list[Example]


@dataclass(frozen=True, eq=False)
class Cell:
    """The estimator knows one object."""

    estimator: Estimator
    exam: Exam
    role: Role
    condition: Condition
    boxes: Boxes

    def outcome(self, folder: Path) -> Outcome:
        """Read the outcome from the folder, or else run the cell and leave it there, with its poses."""
        manifest = self.estimator.manifest
        parts = (
            manifest.method,
            manifest.objects[0].id,
            self.role,
            self.condition,
            self.boxes,
            self._digest(),
        )
        path = folder / ("-".join(map(str, parts)).replace(":", "-") + ".json")
        with suppress(SixposeError, ValidationError):
            return Outcome.model_validate_json(read_bytes(path))
        evaluation = run_exam(self.estimator, self.exam, self.condition, self.boxes, manifest.training.seed)
        row = self._row(evaluation)
        outcome = Outcome(row=row, examples=self._examples(evaluation, row) if row.condition == "clean" else [])
        write_results(path.with_suffix(".csv"), evaluation.results)
        write_bytes(path, outcome.model_dump_json().encode())
        return outcome

    def _digest(self) -> str:
        inputs = (self.estimator.manifest, self.estimator.threads, self.exam.digest)
        return hashlib.sha256(repr(inputs).encode()).hexdigest()[:8]

    def _row(self, evaluation: Evaluation) -> Row:
        manifest, noise = self.estimator.manifest, self.estimator.settings.training_noise
        [subject] = manifest.objects
        known = recognise(subject.id, subject.diameter, rounding=0.02 * subject.diameter)
        training = Training(
            **manifest.training.model_dump(),
            real_frames=manifest.data.real_frames,
            split=manifest.data.split,
            impulse_noise="impulse" in noise,
            gaussian_noise="gaussian" in noise,
        )
        return Row(
            method=manifest.method,
            object=subject.name,
            object_id=subject.id,
            linemod=known is not None and known.name == subject.name,
            dataset=self.exam.dataset.name,
            role=self.role,
            condition=str(self.condition),
            boxes=self.boxes,
            training=training,
            **evaluation.to_json(),
        )

    def _examples(self, evaluation: Evaluation, row: Row) -> list[Example]:
        assert evaluation.scores is not None
        found = sorted((pair for pair in evaluation.scores.errors if pair.estimate), key=lambda pair: pair.add_or_s)
        frames = {(frame.scene_id, frame.image_id): frame for frame in self.exam.frames}
        ranks: dict[Rank, int] = {"best": 0, "median": len(found) // 2, "worst": -1}
        examples = []
        for rank, index in ranks.items() if found else ():
            pair = found[index]
            assert pair.estimate is not None
            image = read_image(frames[pair.scene_id, pair.image_id].path)
            picture = close_up(image, pair.model, pair.truth, pair.estimate, pair.camera)
            examples.append(
                Example(
                    **row.model_dump(include={"method", "object", "dataset", "boxes"}),
                    rank=rank,
                    scene_id=pair.scene_id,
                    image_id=pair.image_id,
                    error=pair.add_or_s / pair.model.diameter,
                    jpeg=to_jpeg(picture),
                )
            )
        return examples
