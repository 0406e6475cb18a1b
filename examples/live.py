"""Print where each object is, in every frame of a live camera, until Ctrl-C."""

import argparse
from collections.abc import Iterator
from contextlib import closing, suppress

import cv2
import numpy as np

import sixpose


def camera_frames(index: int, camera: sixpose.Camera) -> Iterator[np.ndarray]:
    """RGB frames (H, W, 3) uint8, through OpenCV. For another camera's SDK, replace this function."""
    capture = cv2.VideoCapture(index)
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # The newest frame, and not the next in a queue.
    if camera.width:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.height)
    try:
        while True:
            grabbed, bgr = capture.read()
            if not grabbed:
                raise SystemExit(f"camera {index} sends no frames: it is not connected, or in use")
            yield cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    finally:
        capture.release()


def follow(model: str, calibration: str, index: int) -> None:
    """Track the objects, and print a line for each in each frame."""
    estimator, camera = sixpose.load(model), sixpose.Camera.read(calibration)
    tracker = sixpose.Tracker(estimator, camera)
    with closing(camera_frames(index, camera)) as frames:
        for number, rgb in enumerate(frames):
            for found in tracker.update(rgb):
                # `pose.t` is the mesh's origin, which may lie far from the object.
                x, y, z = found.pose.apply(estimator.models[found.object_id].centre)
                place = f"centre at {x:.0f} {y:.0f} {z:.0f} mm"
                print(f"frame {number}: {found.object} #{found.track_id}, score {found.score:.2f}, {place}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a .sixpose file")
    parser.add_argument("calibration", help="the camera's calibration file")
    parser.add_argument("--index", type=int, default=0, help="the camera's index (default 0)")
    try:
        with suppress(KeyboardInterrupt):
            follow(**vars(parser.parse_args()))
    except sixpose.SixposeError as error:
        raise SystemExit(str(error)) from error
