"""Poses, cameras, objects and frames. Millimetres, OpenCV camera axes, pixel centres at integers."""

from sixpose.geometry.camera import Camera
from sixpose.geometry.frame import Annotation, Estimate, Frame
from sixpose.geometry.object_model import ObjectModel
from sixpose.geometry.pose import Pose

__all__ = ["Annotation", "Camera", "Estimate", "Frame", "ObjectModel", "Pose"]
