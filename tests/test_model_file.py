import numpy as np
import pytest
from bop_samples import refused
from parser_samples import npy, rewritten

import sixpose
from sixpose.data.images import read_image
from sixpose.errors import SixposeError
from sixpose.geometry import Estimate, Pose
from sixpose.methods.registry import BUILT_IN
from sixpose.metrics.errors import add
from sixpose.runtime.model_file import read_model

methods = pytest.mark.parametrize("method", BUILT_IN)


def test_onnx_runtime_gives_pytorchs_maps_for_a_batch_of_crops(toy_models):
    # A barely trained snap's maps hold no pose, so the least difference sends its solver elsewhere.
    crops = np.random.default_rng(0).integers(0, 256, (3, 64, 64, 3), np.uint8)
    ours, theirs = (
        sixpose.load(toy_models["snap"], runtime=name).solver._looker._network(crops) for name in ("onnx", "torch")
    )
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-3)


@pytest.mark.parametrize("method", [name for name in BUILT_IN if name != "snap"])
def test_onnx_runtime_gives_pytorchs_poses(toy_models, toy_data, method):
    frame, [model] = toy_data.frames[0], toy_data.models
    ours, theirs = (
        sixpose.load(toy_models[method], runtime=runtime).predict(read_image(frame.path), frame.camera)
        for runtime in ("onnx", "torch")
    )
    assert ours
    # Barely trained networks give near ties, so the order is not compared.
    assert min(add(ours[0].pose, other.pose, model) for other in theirs) < 0.005 * model.diameter


@methods
@pytest.mark.parametrize("size", [(1, 1), (310, 672), (33, 17)])
def test_any_image_size_gives_finite_poses_or_none(toy_models, method, size, caplog):
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    found = sixpose.load(toy_models[method]).predict(image, sixpose.Camera(700, 650, 100, 120, *size[::-1]))
    assert all(each.pose.is_finite and 0 <= each.score <= 1 for each in found)
    assert not caplog.records


def test_the_file_holds_the_mesh_and_says_how_it_was_made(toy_models, toy_data):
    content = read_model(toy_models["efficientpose"])
    for name in ("vertices", "faces", "colors"):
        np.testing.assert_array_equal(getattr(content.models[0], name), getattr(toy_data.models[0], name))
    manifest = content.manifest
    assert (manifest.format_version, manifest.training.samples, manifest.data.real_frames) == (1, 12, 11)
    assert manifest.backbones == {"efficientnet_b0.ra_in1k": "apache-2.0"}
    assert manifest.settings["fit"]["batch"] == 1


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("manifest", lambda content: None),
        ("manifest", lambda content: content[:50]),
        ("manifest", lambda content: content.replace(b'"stages": 3', b'"stages": 9')),
        ("graphs", lambda content: content[:1000]),
        ("graphs", lambda content: None),
        ("arrays", lambda content: None),
        ("arrays", lambda content: npy(np.array([print], object))),
        ("meshes/1/faces", lambda content: npy(np.array([[0, 1, 10**7]]))),
    ],
)
def test_a_damaged_member_is_one_clear_error(toy_models, tmp_path, name, change):
    path = rewritten(toy_models["pvnet"], tmp_path / "bad.sixpose", name, change)
    with refused(path, "damaged"):
        sixpose.load(path)


def test_a_flipped_bit_is_noticed(toy_models, tmp_path):
    content = bytearray(toy_models["pvnet"].read_bytes())
    content[len(content) // 4] ^= 1
    (path := tmp_path / "bad.sixpose").write_bytes(content)
    with refused(path, "damaged"):
        sixpose.load(path)


def test_a_failing_method_and_a_nan_are_misses(toy_models, toy_data, monkeypatch):
    estimator, frame = sixpose.load(toy_models["pvnet"]), toy_data.frames[0]
    for solve in (
        lambda *_: np.linalg.inv(np.zeros((2, 2))),
        lambda *_: [Estimate("toy", 1, 1, Pose(np.eye(3), [0, 0, np.nan]))],
    ):
        monkeypatch.setattr(estimator.solver, "solve", solve)
        assert estimator.predict(read_image(frame.path), frame.camera) == []


@pytest.mark.parametrize(
    "image", [np.zeros((9, 9, 4), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8), None]
)
def test_an_image_that_is_not_rgb_bytes_is_refused(toy_models, toy_data, image):
    with pytest.raises(SixposeError, match="uint8"):
        sixpose.load(toy_models["aae"]).predict(image, toy_data.camera)
