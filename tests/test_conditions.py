from pathlib import Path

import numpy as np
import pytest
from bop_samples import CAMERA, at, make_dataset

from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Frame
from sixpose.render.clutter import Clutter
from sixpose.render.raster import rasterise
from sixpose.study.conditions import KINDS, Condition, choose_conditions

GREY = np.full((480, 640, 3), 128, np.uint8)


def test_salt_and_pepper_hits_the_stated_share_of_channels_by_seed_and_frame():
    noise = Condition.parse("Salt-Pepper: 0.05")
    first, second = (Frame(1, image_id, Path(), CAMERA) for image_id in (1, 2))
    noisy = noise.apply(GREY, None, first, 0)
    assert [(noisy == value).mean() for value in (0, 255)] == pytest.approx([0.025, 0.025], abs=0.001)
    assert (noisy != 128).all(axis=2).mean() < 0.001
    assert (GREY == 128).all()
    np.testing.assert_array_equal(noisy, noise.apply(GREY, None, first, 0))
    assert (noisy != noise.apply(GREY, None, second, 0)).any()
    assert (noisy != noise.apply(GREY, None, first, 1)).any()
    assert str(noise) == "salt-pepper:0.05"


def test_a_replaced_background_keeps_a_disc_around_each_object(tmp_path):
    labels = [Annotation(1, at(-300)), Annotation(1, at(150, 0, 500))]
    dataset, condition = make_dataset(tmp_path, [labels, labels]), Condition.parse(" Background")
    first, second = dataset.frames("test")
    replaced = condition.apply(GREY, dataset, first, 0)
    rows, columns = np.mgrid[:480, :640]
    radii = np.minimum(np.hypot(columns - 169.5, rows - 239.5) / 36.36, np.hypot(columns - 469.5, rows - 239.5) / 72.72)
    changed = (replaced != 128).any(axis=2)
    assert not changed[radii < 0.99].any()
    assert changed[(radii > 1.01) & (radii < 1.1)].mean() > 0.95
    assert replaced[radii > 1].std() > 20
    np.testing.assert_array_equal(replaced, condition.apply(GREY, dataset, first, 0))
    assert (replaced != condition.apply(GREY, dataset, second, 0)).any()
    assert str(condition) == "background"


@pytest.mark.parametrize("kind", KINDS)
def test_a_stronger_condition_changes_more_and_each_is_repeatable(tmp_path, kind):
    dataset = make_dataset(tmp_path, [[Annotation(1, at(z=400))]])
    [frame], image = dataset.frames("test"), Clutter(0).background(np.random.default_rng(0), 640, 480)
    changes = {}
    for condition in choose_conditions([kind])[1:]:
        spoiled = condition.apply(image, dataset, frame, 0)
        np.testing.assert_array_equal(spoiled, Condition.parse(str(condition)).apply(image, dataset, frame, 0))
        assert spoiled.dtype == np.uint8
        changes[condition.strength - KINDS[kind].neutral] = np.abs(spoiled - image.astype(int)).mean()
    assert all(changes[a] < changes[b] for a in changes for b in changes if 0 < a / b < 1)
    assert min(changes.values()) > 0


@pytest.mark.parametrize("text", ["defocus:5", "motion:20"])
def test_blur_moves_no_edge(text):
    image = np.zeros((81, 81, 3), np.uint8)
    image[30:51, 30:51] = 255
    blurred = Condition.parse(text).apply(image, None, Frame(1, 1, Path(), CAMERA), 0)
    assert np.abs(blurred - blurred[::-1, ::-1].astype(int)).max() <= 1
    assert (blurred > 0).sum() > 1.5 * (image > 0).sum()


@pytest.mark.parametrize("share", [0, 0.1, 0.5])
def test_an_occluder_hides_the_stated_share(tmp_path, share):
    dataset = make_dataset(tmp_path, [[Annotation(1, at(z=400))]])
    [frame], mask = dataset.frames("test"), rasterise(dataset.model(1), at(z=400), CAMERA).mask
    hidden = (Condition("occluder", share).apply(GREY, dataset, frame, 0) != 128).any(axis=2)
    assert hidden[mask].mean() == pytest.approx(share, abs=0.01)


def test_conditions_are_chosen_by_name_by_kind_or_all_at_once():
    chosen = choose_conditions(["JPEG", "gaussian:7", "jpeg:5"])
    assert list(map(str, chosen)) == ["clean", "jpeg:40", "jpeg:15", "jpeg:5", "gaussian:7"]
    assert {each.kind for each in choose_conditions(["all"])} == {"clean", "background", *KINDS}


@pytest.mark.parametrize(
    "text", ["jpeg:0", "fog:1", "salt-pepper", "salt-pepper:5", "salt-pepper:nan", "clean:1", "background:1"]
)
def test_a_bad_condition_is_named(text):
    with pytest.raises(SixposeError, match=text):
        Condition.parse(text)
