import numpy as np
from bop_samples import CAMERA, brick, random_pose
from hypothesis import given, settings
from hypothesis import strategies as st
from method_samples import parts_with

from sixpose.geometry import Pose
from sixpose.methods.detector.settings import DetectorSettings
from sixpose.methods.detector.solver import NETWORK, Detector
from sixpose.methods.detector.targets import detector_targets
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting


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
