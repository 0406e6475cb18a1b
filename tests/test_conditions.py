from pathlib import Path

import numpy as np
import pytest
from bop_samples import CAMERA, at, make_dataset

from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Frame
from sixpose.study.conditions import Condition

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


@pytest.mark.parametrize(
    "text", ["fog:1", "salt-pepper", "salt-pepper:5", "salt-pepper:nan", "clean:1", "background:1"]
)
def test_a_bad_condition_is_named(text):
    with pytest.raises(SixposeError, match=text):
        Condition.parse(text)
