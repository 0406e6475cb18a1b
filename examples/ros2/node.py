"""A ROS 2 node: `image` and `camera_info` in, `detections` out, in metres in the camera's optical frame."""

from contextlib import suppress

import rclpy
from conversions import fill_detection, image_to_rgb, info_to_camera
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

import sixpose


class PoseNode(Node):
    """Publishes an array for each image that it has time for; an empty one if it finds nothing."""

    def __init__(self) -> None:
        super().__init__("sixpose")
        if not (model := self.declare_parameter("model", "").value):
            raise sixpose.SixposeError("name a model: --ros-args -p model:=part.sixpose")
        self._estimator = sixpose.load(model)
        self._info: CameraInfo | None = None
        self._camera: sixpose.Camera | None = None
        self._publisher = self.create_publisher(Detection3DArray, "detections", 10)
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(CameraInfo, "camera_info", self._on_info, newest)
        self.create_subscription(Image, "image", self._on_image, newest)

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _on_image(self, image: Image) -> None:
        try:
            estimates = self._find(image)
        except sixpose.SixposeError as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5.0)
            return
        detections = [Detection3D(header=image.header) for _ in estimates]
        for detection, estimate in zip(detections, estimates, strict=True):
            fill_detection(detection, ObjectHypothesisWithPose(), estimate, self._estimator.models[estimate.object_id])
        self._publisher.publish(Detection3DArray(header=image.header, detections=detections))

    def _find(self, image: Image) -> list[sixpose.Estimate]:
        if self._info is None:
            raise sixpose.SixposeError("waiting for camera_info")
        if (camera := info_to_camera(self._info)) != self._camera:
            self._camera, self._tracker = camera, sixpose.Tracker(self._estimator, camera)
        return self._tracker.update(image_to_rgb(image))


def main() -> None:
    """Run until Ctrl-C."""
    rclpy.init()
    try:
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(PoseNode())
    except sixpose.SixposeError as error:
        raise SystemExit(str(error)) from error
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
