"""`examples/`."""

import array
import runpy
import sys
from dataclasses import dataclass, field, make_dataclass, replace
from importlib import import_module
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from bop_samples import brick, refused
from example_samples import EXAMPLES, install_points
from method_samples import parts_with, true_scene

import sixpose
from sixpose import Camera, Estimate, Pose, SixposeError
from sixpose.data.images import read_image
from sixpose.data.video import Video, video_writer
from sixpose.metrics.errors import add

ros = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "ros2/conversions.py")))
QUARTER_TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
CAMERA = Camera(500, 510, 319.5, 239.5, 640, 480)


def message(name, **kinds):
    """A stand-in for a ROS message's class. It too refuses a field that it lacks."""
    return make_dataclass(name, [(key, kind, field(default_factory=kind)) for key, kind in kinds.items()], slots=True)


Vector = message("Vector3", x=float, y=float, z=float)
RosPose = message("Pose", position=Vector, orientation=message("Quaternion", x=float, y=float, z=float, w=float))
Result = message(
    "ObjectHypothesisWithPose",
    hypothesis=message("ObjectHypothesis", class_id=str, score=float),
    pose=message("PoseWithCovariance", pose=RosPose, covariance=list),
)
Box = message("BoundingBox3D", center=RosPose, size=Vector)
Detection = message("Detection3D", header=str, results=list, bbox=Box, id=str)
Detections = message("Detection3DArray", header=str, detections=list)
Region = message("RegionOfInterest", x_offset=int, y_offset=int, width=int, height=int)


@dataclass
class Image:
    encoding: str
    height: int
    width: int
    step: int
    data: array.array
    header: str = "stamp and frame"

    @classmethod
    def of(cls, pixels, encoding, padding=0):
        rows = np.pad(np.uint8(pixels).reshape(len(pixels), -1), ((0, 0), (0, padding)), constant_values=77)
        return cls(encoding, *pixels.shape[:2], rows.shape[1], array.array("B", rows.tobytes()))


def camera_info(camera=CAMERA, **changes):
    fields = {"k": camera.K.ravel(), "d": array.array("d", [0] * 5), "distortion_model": "plumb_bob", "roi": Region()}
    sizes = {"width": camera.width, "height": camera.height, "binning_x": 0, "binning_y": 0}
    return SimpleNamespace(**fields | sizes | changes)


def numbers(vector):
    """ROS's messages take Python's own floats."""
    values = [getattr(vector, name) for name in vector.__slots__]
    assert {type(value) for value in values} == {float}
    return values


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("order", ["rgb", "bgr", "rgba", "bgra"])
def test_an_image_becomes_rgb_whatever_its_order_and_row_step(order, padding):
    rgba = np.random.default_rng(0).integers(256, size=(4, 7, 4))
    image = Image.of(rgba[..., ["rgba".index(letter) for letter in order]], f"{order}8", padding)
    assert np.array_equal(ros.image_to_rgb(image), rgba[..., :3])


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_image_gets_its_colour(pattern):
    colour = {"r": 200, "g": 120, "b": 30}
    mosaic = np.tile(np.reshape([colour[letter] for letter in pattern], (2, 2)), (3, 4))
    assert (ros.image_to_rgb(Image.of(mosaic, f"bayer_{pattern}8", 3)) == (200, 120, 30)).all()


@pytest.mark.parametrize(
    ("encoding", "pair", "rgb"),
    [
        ("mono8", [[90], [90]], (90, 90, 90)),
        ("yuv422", [[90, 81], [240, 81]], (255, 0, 0)),
        ("yuv422_yuy2", [[81, 90], [81, 240]], (255, 0, 0)),
    ],
)
def test_grey_and_yuv_images(encoding, pair, rgb):
    converted = ros.image_to_rgb(Image.of(np.tile(pair, (3, 2, 1)), encoding, 2))
    np.testing.assert_allclose(converted, np.tile(rgb, (3, 4, 1)), atol=2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"encoding": "16UC1"}, "'16UC1' is not one of"), ({"height": 5}, "84 bytes"), ({"width": 8}, "rows of 21")],
)
def test_an_image_that_cannot_be_read_is_refused(changes, cause):
    with pytest.raises(SixposeError, match=cause):
        ros.image_to_rgb(replace(Image.of(np.zeros((4, 7, 3)), "rgb8"), **changes))


@pytest.mark.parametrize(
    ("model", "d", "lens"),
    [
        ("plumb_bob", [0] * 5, {}),
        ("", [], {}),
        ("plumb_bob", [-0.2, 0.1, 0, 0, 0], {"distortion": (-0.2, 0.1, 0, 0, 0)}),
        ("rational_polynomial", [0.1] * 8, {"distortion": (0.1,) * 8}),
        ("equidistant", [0] * 4, {"distortion": (0,) * 4, "fisheye": True}),
    ],
)
def test_camera_info_gives_the_camera_and_its_lens(model, d, lens):
    assert ros.info_to_camera(camera_info(distortion_model=model, d=array.array("d", d))) == replace(CAMERA, **lens)


def test_a_region_and_binning_move_and_shrink_the_camera():
    # The principal point lies between the sensor's columns 319 and 320, which become 219 and 220, and then 109 and 110.
    camera = ros.info_to_camera(camera_info(roi=Region(100, 40, 401, 300), binning_x=2, binning_y=4))
    assert camera == Camera(250, 127.5, 109.5, 49.5, 200, 75)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"k": np.zeros(9)}, "not been calibrated"),
        ({"distortion_model": "omni", "d": [0.1] * 5}, "'omni' is not supported"),
        ({"width": 0}, "no width"),
    ],
)
def test_camera_info_that_cannot_be_used_is_refused(changes, cause):
    with pytest.raises(SixposeError, match=cause):
        ros.info_to_camera(camera_info(**changes))


def test_a_detection_is_in_metres_and_its_box_is_about_the_mesh_and_not_its_origin():
    model, detection, result = (
        replace(brick(), vertices=brick().vertices + np.array([300, 0, 0])),
        Detection(),
        Result(),
    )
    estimate = Estimate("brick", 1, np.float32(0.75), Pose(QUARTER_TURN, [10, -20, 900]), track_id=3)
    ros.fill_detection(detection, result, estimate, model)
    assert (detection.id, detection.results, result.hypothesis.class_id) == ("3", [result], "brick")
    assert (result.hypothesis.score, type(result.hypothesis.score)) == (0.75, float)
    assert numbers(result.pose.pose.position) == pytest.approx([0.01, -0.02, 0.9])
    assert numbers(result.pose.pose.orientation) == pytest.approx([0, 0, 0.5**0.5, 0.5**0.5])
    assert result.pose.covariance == [0] * 36
    assert numbers(detection.bbox.center.position) == pytest.approx([0.01, 0.28, 0.9])
    assert detection.bbox.center.orientation == result.pose.pose.orientation
    assert numbers(detection.bbox.size) == pytest.approx([0.04, 0.08, 0.08])


def test_a_covariance_has_position_first_and_in_metres():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(50, 6)) @ rng.normal(size=(6, 6))
    radians, mm = errors[:, :3], errors[:, 3:]
    expected = np.cov(np.hstack([mm / 1000, radians]).T)
    np.testing.assert_allclose(ros.covariance_to_ros(np.cov(errors.T)), expected.ravel())


@pytest.fixture
def node(toy_models, monkeypatch):
    """The node, on a stand-in for rclpy that records what it subscribes to, publishes and logs."""

    class Node:
        def __init__(self, name):
            self.topics, self.published, self.warnings = {}, [], []

        def declare_parameter(self, name, default):
            return SimpleNamespace(value={"model": str(toy_models["snap"])}[name])

        def create_publisher(self, kind, topic, qos):
            return SimpleNamespace(publish=self.published.append)

        def create_subscription(self, kind, topic, callback, qos):
            self.topics[topic] = callback

        def get_logger(self):
            return SimpleNamespace(warning=lambda text, **_: self.warnings.append(text))

    modules = {
        "conversions": vars(ros),
        "rclpy": {},
        "rclpy.executors": {"ExternalShutdownException": RuntimeError},
        "rclpy.node": {"Node": Node},
        "rclpy.qos": {"QoSProfile": dict, "ReliabilityPolicy": SimpleNamespace(BEST_EFFORT=2)},
        "sensor_msgs.msg": {"CameraInfo": SimpleNamespace, "Image": Image},
        "vision_msgs.msg": {
            "Detection3D": Detection,
            "Detection3DArray": Detections,
            "ObjectHypothesisWithPose": Result,
        },
    }
    for name, content in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**content))
    return runpy.run_path(str(EXAMPLES / "ros2/node.py"))["PoseNode"]()


def test_the_node_waits_for_a_camera_and_then_publishes_the_poses(node, toy_models, toy_data):
    rgb = read_image(toy_data.frames[0].path)
    image = Image.of(rgb[..., ::-1], "bgr8", 4)
    node.topics["image"](image)
    assert (node.published, node.warnings) == ([], ["waiting for camera_info"])

    node.topics["camera_info"](camera_info(toy_data.camera))
    node.topics["image"](image)
    [published], expected = (
        node.published,
        sixpose.Tracker(sixpose.load(toy_models["snap"]), toy_data.camera).update(rgb),
    )
    assert {published.header, *(each.header for each in published.detections)} == {image.header}
    assert len(published.detections) == len(expected) > 0
    for detection, estimate in zip(published.detections, expected, strict=True):
        assert numbers(detection.results[0].pose.pose.position) == pytest.approx(estimate.pose.t / 1000)


def test_live_prints_the_poses_of_each_frame(toy_models, toy_folders, toy_data, tmp_path, monkeypatch, capsys):
    clip, capture, estimator = tmp_path / "clip.avi", cv2.VideoCapture, sixpose.load(toy_models["snap"])
    with video_writer(clip, 30) as write:
        for frame in toy_data.frames[:2]:
            write(read_image(frame.path))
    best = sixpose.Tracker(estimator, toy_data.camera).update(next(Video(clip).frames())[1])[0]
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: {2: capture(str(clip))}[index])
    arguments = [toy_models["snap"], toy_folders[0] / "camera.json", "--index", 2]
    monkeypatch.setattr(sys, "argv", ["live.py", *map(str, arguments)])
    with pytest.raises(SystemExit, match="camera 2 sends no frames"):
        runpy.run_path(str(EXAMPLES / "live.py"), run_name="__main__")
    first, *_, last = capsys.readouterr().out.splitlines()
    x, y, z = best.pose.apply(estimator.models[1].centre)
    assert first == f"frame 0: toy #1, score {best.score:.2f}, centre at {x:.0f} {y:.0f} {z:.0f} mm"
    assert last.startswith("frame 1: toy #")


def test_the_example_method_finds_the_true_pose_from_its_own_targets(toy_data, tmp_path, monkeypatch):
    install_points(tmp_path, monkeypatch)
    settings, solver, training = (
        import_module(f"sixpose_points.{part}") for part in ("settings", "solver", "training")
    )
    [model], working = toy_data.models, toy_data.camera.resized(360, 270)
    for frame in toy_data.frames[:3]:
        maps = training.targets(true_scene(toy_data.dataset, frame, working).padded(32), model)
        outputs = [maps["mask"] - 0.5, maps["points"]]
        parts = parts_with(settings.Settings(), [model], "object-1", lambda _, outputs=outputs: outputs, working)
        [found] = solver.Solver(parts).solve(read_image(frame.path), frame.camera)
        assert found.score == 1
        assert add(found.pose, frame.annotations[0].pose, model) < 0.01
    outputs[0] = -abs(outputs[0])
    assert solver.Solver(parts).solve(read_image(frame.path), frame.camera) == []


def test_the_example_method_enters_a_study_and_its_model_needs_its_package(toy_folders, tmp_path, monkeypatch):
    monkeypatch.setattr("sixpose.study.cells.memory_mb", lambda *_: None)  # It takes a new process.
    with monkeypatch.context() as patch:
        install_points(tmp_path, patch)
        budget = {"steps": 1, "limit": 1, "corrupt": "clean"}
        [row] = sixpose.compare(dataset=toy_folders[0], methods="points", out=tmp_path / "study", **budget).rows
    assert (row.method, row.frames, row.training.steps) == ("points", 1, 1)
    assert row.network_ms > 0
    [model] = tmp_path.glob("study/models/*.sixpose")
    with refused(model, "unknown method 'points'.*install the package"):
        sixpose.load(model)
