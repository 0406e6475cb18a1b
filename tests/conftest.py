"""Settings and fixtures for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings
from method_samples import QUICK, STEPS

import sixpose
from sixpose.data.dataset import Dataset
from sixpose.data.layouts import open_dataset
from sixpose.study.toy_dataset import write_toy_datasets
from sixpose.training.data import TrainingData

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("repeatable")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each file's tests share a process, and so do all that need the toy models, so that fixtures are made once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("models" if "toy_models" in item.fixturenames else item.path.stem))


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The folder that `SIXPOSE_DATA` names, with real data in `lm/`, `lmo/` and `results/`."""
    folder = os.environ.get("SIXPOSE_DATA")
    if not folder:
        pytest.skip("needs real data: set SIXPOSE_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def toy_folders(tmp_path_factory) -> tuple[Path, Path]:
    """A small generated dataset, and its occluded test set."""
    return write_toy_datasets(tmp_path_factory.mktemp("toy"), train=12, test=4)


@pytest.fixture(scope="session")
def toy_data(toy_folders) -> TrainingData:
    return TrainingData.split(open_dataset(toy_folders[0]), [1])


@pytest.fixture(scope="session")
def linemod(shared_data) -> Dataset:
    return open_dataset(shared_data / "lm")


@pytest.fixture(scope="session")
def toy_models(toy_folders, tmp_path_factory) -> dict[str, Path]:
    """A barely trained model file of each method, which gives some pose in every frame."""
    folder = tmp_path_factory.mktemp("models")
    for method, changes in QUICK.items():
        out = folder / f"{method}.sixpose"
        sixpose.train(dataset=toy_folders[0], method=method, settings=changes, steps=STEPS[method], out=out)
    return {method: folder / f"{method}.sixpose" for method in QUICK}
