"""What scripts that were written for bop_toolkit expect: its file names, its variables and its score files."""

import os
import re
from pathlib import Path

from sixpose.errors import SixposeError
from sixpose.files import write_json
from sixpose.metrics.scores import Scores

_NAME = re.compile(r"[^_]+_(?P<dataset>[^_-]+)-(?P<split>[a-z]+)(?:-(?P<type>[^_]+))?(?:_.*)?")


def results_path(given: Path) -> Path:
    """The file itself, or if there is none, the one of that name in `BOP_RESULTS_PATH`."""
    elsewhere = Path(os.environ.get("BOP_RESULTS_PATH", "")) / given
    return elsewhere if not given.exists() and elsewhere.exists() else given


def named_dataset(results: Path) -> tuple[Path, str]:
    """The folder in `BOP_PATH`, and its split, that a file named `METHOD_DATASET-SPLIT[-TYPE][_ID].csv` is about."""
    named, root = _NAME.fullmatch(results.stem), os.environ.get("BOP_PATH")
    if not (named and root):
        raise SixposeError(f"{results}: give --dataset; or set BOP_PATH, and name the file as in method_lmo-test.csv")
    return Path(root) / named["dataset"], "_".join(filter(None, named.group("split", "type")))


def write_scores(folder: Path, scores: Scores) -> None:
    """Write `scores_bop19.json` and `scores_bop24.json`. What the data cannot give is null, and an unknown time -1."""
    seconds = -1 if scores.seconds_per_image is None else scores.seconds_per_image
    recalls = {"": scores.ar, "_vsd": scores.ar_vsd, "_mssd": scores.ar_mssd, "_mspd": scores.ar_mspd}
    write_json(
        folder / "scores_bop19.json",
        {f"bop19_average_recall{end}": each for end, each in recalls.items()}
        | {"bop19_average_time_per_image": seconds},
    )
    precisions = {"": scores.ap, "_mssd": scores.ap_mssd, "_mspd": scores.ap_mspd, "_mssd_mm": scores.ap_mssd_mm}
    write_json(
        folder / "scores_bop24.json",
        {f"bop24_mAP{end}": each for end, each in precisions.items()}
        | {"bop25_mAP": scores.ap_mssd, "bop25_mAP_mm": scores.ap_mssd_mm, "bop24_average_time_per_image": seconds},
    )
