from statistics import fmean

import pytest

from sixpose.data import catalog
from sixpose.data.catalog import recognise
from sixpose.data.review import AVERAGE, published_accuracy, published_network_ms, published_note

CONDITIONS = ["clean", "salt-pepper:0.004", "salt-pepper:0.01", "salt-pepper:0.05"]


def column(method, dataset, condition):
    names = [entry["name"] for entry in catalog.TABLE["objects"]]
    figures = (published_accuracy(method, name, dataset, condition) for name in names)
    return [figure for figure in figures if figure is not None]


def test_an_object_needs_both_its_id_and_its_diameter():
    assert recognise(6, 154.546).name == "cat"
    assert recognise(10, 164.62758848).symmetric
    assert recognise(6, 102.099) is None
    assert recognise(99, 154.546) is None


@pytest.mark.parametrize(
    ("method", "dataset", "condition"),
    [(method, "linemod", condition) for method in ("pvnet", "efficientpose") for condition in CONDITIONS]
    + [(method, "occlusion", "clean") for method in ("pvnet", "efficientpose", "efficientpose:3")]
    + [("efficientpose:3", "linemod", "clean")],
)
def test_columns_give_the_printed_averages(method, dataset, condition):
    figures = column(method, dataset, condition)
    assert len(figures) == {"linemod": 13, "occlusion": 8}[dataset]
    assert fmean(figures) == pytest.approx(published_accuracy(method, AVERAGE, dataset, condition), abs=0.011)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_notes_correct_the_averages_of_aae(condition):
    total = sum(51.0 if figure == 5.1 else figure for figure in column("aae", "linemod", condition))
    assert published_accuracy("aae", AVERAGE, "linemod", condition) == pytest.approx(total / 15, abs=0.011)
    assert f"{total / 13:.2f}" in published_note("aae", AVERAGE, "linemod", condition)


def test_figures_are_as_printed():
    assert published_accuracy("pvnet", "cat", "occlusion", "clean") == 19.21
    assert published_accuracy("aae", "ape", "linemod", "salt-pepper:0.05") == 0
    assert published_accuracy("aae", "phone", "linemod", "clean") == 5.1
    assert "51.0" in published_note("aae", "phone", "linemod", "clean")
    assert published_note("pvnet", "phone", "linemod", "clean") is None
    assert published_network_ms("pvnet") == 242.9


def test_what_was_not_published_is_none():
    assert published_accuracy("aae", "cat", "occlusion", "clean") is None
    assert published_accuracy("efficientpose:3", "cat", "linemod", "salt-pepper:0.01") is None
    assert published_accuracy("pvnet", "teapot", "linemod", "clean") is None
    assert published_network_ms("snap") is None
