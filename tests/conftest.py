"""Settings and fixtures for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The folder that `SIXPOSE_DATA` names, with real data in `lm/`, `lmo/` and `results/`."""
    folder = os.environ.get("SIXPOSE_DATA")
    if not folder:
        pytest.skip("needs real data: set SIXPOSE_DATA")
    return Path(folder)
