"""Datasets as their publishers lay them out, recognised from their files."""

from importlib import import_module
from pathlib import Path

from sixpose.data.bop import BopDataset, model_folders
from sixpose.data.dataset import Dataset
from sixpose.errors import SixposeError

READERS = ("original", "preprocessed", "occlusion", "pvnet", "custom")
"""Modules whose `recognise(root)` gives a dataset, or None."""


def open_dataset(root: Path, test_split: str | None = None) -> Dataset:
    """The dataset in a folder. `test_split` names the folder of a BOP dataset to test on, such as `val`."""
    if test_split not in (None, "test") or not root.is_dir() or model_folders(root):
        return BopDataset(root, test_split)
    for name in READERS:
        if dataset := import_module(f"{__name__}.{name}").recognise(root):
            return dataset
    raise SixposeError(
        f"{root}: not a dataset: it has no models/models_info.json, as BOP's layout does, and is none of original "
        "LineMOD, Linemod_preprocessed, singleshotpose, and PVNet's LINEMOD, OCCLUSION_LINEMOD and custom folders"
    )
