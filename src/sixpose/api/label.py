"""`sixpose label`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sixpose.api.arguments import read_camera
from sixpose.data.bop_writer import LabelledImage, write_dataset
from sixpose.data.folders import new_folder
from sixpose.data.footage import Footage, recorded
from sixpose.data.images import write_image
from sixpose.draw.sheets import contact_picture, sheet
from sixpose.errors import SixposeError
from sixpose.files import PathLike, write_json
from sixpose.geometry import Camera
from sixpose.methods.estimator import Estimator, load
from sixpose.methods.labelling import SURE, in_undistorted_view, labelled_image, sightings
from sixpose.progress import progress_bar

SHEET_COLUMNS, SHEET_PICTURES = 6, 48


@dataclass(frozen=True)
class Labelling:
    """What `label` wrote."""

    folder: Path
    frames: int
    """Looked at."""
    labelled: list[int]
    """The numbers of the frames in the dataset."""
    sheets: list[Path]


def label(
    model: PathLike,
    source: PathLike,
    camera: Camera | PathLike,
    *,
    out: PathLike,
    rectified: bool = False,
    every: int = 1,
    reject: str | Iterable[int] = (),
    min_score: float = SURE,
    threads: int | None = None,
) -> Labelling:
    """Write the frames of a video or a folder in which a model finds poses, undistorted, as a BOP `train/` split.

    One frame in `every` is looked at. Contact sheets show each pose with its frame's number. To leave frames out,
    call again with their numbers in `reject`, such as `"3,10-14"`. The labels are the model's, and say so.
    """
    if every < 1:
        raise SixposeError(f"every must be 1 or more, not {every}")
    lens, rejected, footage = read_camera(camera, rectified), _ranges(reject), recorded(source)
    estimator = load(model, threads=threads, min_score=min_score)
    numbers: list[int] = []
    sheets: list[str] = []
    looked = 0

    def images(folder: Path) -> Iterator[LabelledImage]:
        nonlocal looked
        pictures: list[np.ndarray] = []
        with progress_bar("labelling") as show:
            for shot, poses in sightings(estimator, footage, lens, every):
                looked += 1
                show(min(shot.share, 0.999), f"{looked} frames")
                poses = in_undistorted_view(poses, estimator.models, lens.for_image(shot.image))
                if poses and not any(shot.number in each for each in rejected):
                    numbers.append(shot.number)
                    sized = lens.for_image(shot.image)
                    pictures += [contact_picture(shot.image, e, estimator.models, sized, shot.number) for e in poses]
                    yield labelled_image(shot, poses, estimator.models, sized)
                if len(pictures) >= SHEET_PICTURES:
                    _flush(folder, pictures, sheets)
        _flush(folder, pictures, sheets)

    with new_folder(Path(out), "label", model, source, camera) as folder:
        write_dataset(folder, list(estimator.models.values()), {"train": images(folder)})
        if not numbers:
            raise SixposeError(f"{source}: no frame is left with a pose that scores {min_score:g}; nothing was written")
        write_json(folder / "labels.json", _provenance(estimator, Path(model), footage, rejected))
    return Labelling(Path(out), looked, numbers, [Path(out) / name for name in sheets])


def _flush(folder: Path, pictures: list[np.ndarray], sheets: list[str]) -> None:
    if pictures:
        sheets.append(f"contact-sheet-{len(sheets) + 1:03d}.jpg")
        write_image(folder / sheets[-1], sheet(pictures, SHEET_COLUMNS))
        pictures.clear()


def _ranges(reject: str | Iterable[int]) -> list[range]:
    if not isinstance(reject, str):
        return [range(number, number + 1) for number in reject]
    ranges = []
    for word in filter(None, re.split(r"[\s,;]+", re.sub(r"\s*[-–]\s*", "-", reject))):
        named = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", word)
        ranges.append(range(int(named[1]), int(named[2] or named[1]) + 1) if named else range(0))
        if not ranges[-1]:
            raise SixposeError(f"frames to reject are numbers and ranges, such as 3,10-14, not {word!r}")
    return ranges


def _provenance(estimator: Estimator, model: Path, footage: Footage, rejected: Sequence[range]) -> dict[str, object]:
    return {
        "labels": "model-labelled: estimates, not measurements",
        "model": model.name,
        "method": estimator.manifest.method,
        "footage": footage.path.name,
        "min_score": estimator.min_score,
        "rejected": [[each[0], each[-1]] for each in rejected],
    }
