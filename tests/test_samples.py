from dataclasses import replace

import numpy as np
import pytest
from bop_samples import refused
from hypothesis import given, settings
from hypothesis import strategies as st

from sixpose.geometry import Annotation, Pose
from sixpose.methods.registry import Method
from sixpose.render.raster import rasterise
from sixpose.training.data import TrainingData
from sixpose.training.photos import Photos
from sixpose.training.samples import SceneMaker
from sixpose.training.settings import WINDOWS, SampleSettings


@pytest.fixture(scope="module")
def makers(toy_data):
    only = {"real": 0, "rendered": 0, "fused": 0, "empty": 0, "occlusion": 0, "real_backgrounds": 0, "tiles": 1}
    kinds = [WINDOWS.changed(only | {kind: 1, "truncation": 0}) for kind in ("real", "rendered", "fused")]
    kinds += [Method.named(name).recipe("paper").samples for name in ("pvnet", "efficientpose")]
    return [SceneMaker(toy_data, toy_data.models, each, 0) for each in kinds]


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), kind=st.integers(0, 4))
def test_each_kind_of_sample_has_its_object_where_its_pose_says(makers, seed, kind):
    scene = makers[kind].scene(np.random.default_rng(seed))
    [instance] = scene.instances
    camera = replace(instance.camera, width=scene.labels.shape[1], height=scene.labels.shape[0])
    drawn, labelled = rasterise(instance.model, instance.pose, camera).mask, scene.labels == 1
    assert (drawn & labelled).sum() / (drawn | labelled).sum() > 0.9
    np.testing.assert_allclose(np.argwhere(drawn).mean(axis=0), np.argwhere(labelled).mean(axis=0), atol=0.5)


def test_a_mosaic_keeps_each_tiles_labels_under_its_instances(toy_data):
    maker = SceneMaker(toy_data, toy_data.models, WINDOWS.changed({"tiles": 3}), 0)
    scene, again = (maker.scene(np.random.default_rng(3)) for _ in range(2))
    np.testing.assert_array_equal(scene.image, again.image)
    assert len(np.unique(scene.labels)) > 5
    for label, instance in enumerate(scene.instances, 1):
        pixels = np.argwhere(scene.labels == label)[:, ::-1]
        assert ((pixels > instance.box[:2] - 2) & (pixels < instance.box[2:] + 2)).all()


def test_in_a_photograph_unlabelled_is_not_absent(toy_data):
    photo, drawn = (
        SceneMaker(toy_data, toy_data.models, SampleSettings(real=real, rendered=1 - real), 0).scene(
            np.random.default_rng(0)
        )
        for real in (1, 0)
    )
    assert (photo.knows(1), photo.knows(2), drawn.knows(2)) == (True, False, True)


def test_validation_frames_come_from_the_training_split_and_are_not_trained_on(toy_data):
    assert toy_data.validation
    assert not set(toy_data.validation) & set(toy_data.frames)
    assert {*toy_data.validation, *toy_data.frames} == set(toy_data.dataset.frames("train"))
    assert toy_data.views == "upright"


def test_poses_in_metres_are_refused(toy_data, monkeypatch):
    frame = toy_data.frames[0]
    pose = frame.annotations[0].pose
    tiny = replace(frame, annotations=(Annotation(1, Pose(pose.R, pose.t / 1000)),))
    monkeypatch.setattr(toy_data.dataset, "frames", lambda split: [tiny])
    with refused(toy_data.dataset.root, "millimetres"):
        TrainingData.split(toy_data.dataset, [1])


def test_lookalike_backgrounds_are_of_the_objects_colour_but_not_the_object(linemod):
    data = TrainingData.split(linemod, [1])
    photos, rng, distances = Photos(replace(data, frames=data.frames[:5]), data.camera), np.random.default_rng(0), []
    for lookalike in [True, False] * 100:
        scene, pixel = photos.place(rng, 1, lookalike)
        x, y = pixel.astype(int)
        distances.append(np.linalg.norm(scene.image[y, x] - scene.image[scene.labels == 1].mean(axis=0)))
        assert not (lookalike and scene.labels[y, x])
    assert np.median(distances[::2]) < 0.7 * np.median(distances[1::2])
