import numpy as np
import pytest
from bop_samples import CAMERA, brick, random_pose
from hypothesis import given, settings
from hypothesis import strategies as st
from method_samples import parts_with

from sixpose.geometry import Camera, Pose
from sixpose.methods.base import Parts, camera_arrays
from sixpose.methods.detector.settings import DetectorSettings
from sixpose.methods.detector.solver import DISTANCES, NETWORK, Detector
from sixpose.methods.detector.targets import detector_targets
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.shapes import toy


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_true_targets_give_each_copys_centre_size_and_whole_box_at_the_frames_scale(seed):
    rng, models, working = np.random.default_rng(seed), [brick(1), brick(2)], CAMERA.resized(384, 288)
    placed = [
        (model, Pose(random_pose(rng).R, rng.normal([x, 0, 900], 20)))
        for model, x in zip([*models, models[0]], (-300, 0, 300), strict=True)
    ]
    scene = Scene.on(np.zeros((288, 384, 3), np.uint8))
    for model, pose in placed:
        scene.draw(Instance(model, pose, working), Lighting.random(rng))
    scene.paste(np.full((125, 384, 4), 255, np.uint8), 0, 0)
    targets = detector_targets(scene, models)
    outputs = 8 * targets["heat"] - 6, targets["codes"]
    detector = Detector(parts_with(None, models, NETWORK, lambda _: outputs, working), DetectorSettings())
    found = sorted(detector.detect(np.zeros((480, 640, 3), np.uint8), CAMERA), key=lambda each: each.centre[0])
    for detection, (model, pose) in zip(found, placed, strict=True):
        truth = Instance(model, pose, CAMERA)
        assert detection.model is model
        said = [*detection.centre, detection.span, *detection.box]
        np.testing.assert_allclose(said, [*truth.pixel, truth.span, *truth.box], atol=0.01)


@pytest.mark.parametrize(
    ("size", "distances", "widths"),
    [
        ((640, 480), None, [576, 288, 160, 96]),
        ((1920, 1080), None, [1024, 512, 256, 128, 64]),
        ((640, 480), (500, 900), [192]),
    ],
)
def test_a_pyramid_covers_the_working_range_and_reports_in_the_frames_pixels(size, distances, widths):
    model, camera, seen = toy(), Camera(600, 600, 320, 240, *size), []

    def network(images):
        seen.append(images.shape[2])
        logits = np.full((1, 1, images.shape[1] // 8, images.shape[2] // 8), -9, np.float32)
        logits[0, 0, 2, 3] = 3 if len(seen) == len(widths) else -9
        return logits, np.zeros((1, 7, *logits.shape[2:]), np.float32)

    arrays = camera_arrays("detector", camera) | ({DISTANCES: np.array(distances)} if distances else {})
    settings = DetectorSettings().changed({"samples.spans": (24, 52)})
    [found] = Detector(Parts(None, [model], {"detector": network}, arrays), settings).detect(
        np.zeros((*size[::-1], 3), np.uint8), camera
    )
    assert seen == widths
    assert found.centre + 0.5 == pytest.approx(np.array([28, 20]) * found.span / 64, rel=0.03)
