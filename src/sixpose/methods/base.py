"""What a method gives, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Generic, Literal, TypeVar

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.render.frames import USUAL_SPANS
from sixpose.runtime.network import Network
from sixpose.training.settings import STAGED, Settings

Recipe = Literal["budget", "paper"]
Arrays = dict[str, np.ndarray]
Boxes = Mapping[int, Sequence[np.ndarray]]
"""By object id, the (left, top, right, bottom) in px of each copy's whole outline."""
Starts = Sequence[tuple[int, Pose]]
"""Object ids, each with a pose near which to look."""
M = TypeVar("M", bound="MethodSettings")


class MethodSettings(Settings):
    """The settings of a whole method."""

    @property
    @abstractmethod
    def uses_real_frames(self) -> bool:
        """Whether training draws on photographs."""

    @property
    def training_noise(self) -> frozenset[Literal["gaussian", "impulse"]]:
        """The kinds of pixel noise that training pictures hold."""
        values = {(key.rpartition(".")[2], value) for key, value, _ in self.flattened() if value}
        if any(name == "faults" for name, _ in values):
            return frozenset(("gaussian", "impulse"))
        return frozenset(["gaussian"] if ("colour", "randaugment") in values else [])

    @property
    def lowest_score(self) -> float:
        """Poses that score less are not reported, unless a user asks for them."""
        return 0.0

    @property
    def mesh_spans(self) -> tuple[float, float]:
        """The apparent diameters to train for, over the frame's shorter side, where no frame or user says."""
        return USUAL_SPANS

    @property
    def is_grey(self) -> bool:
        """Whether it is for a camera with no colour, as `for_grey` makes it."""
        return {value for key, value, _ in self.flattened() if key.endswith("samples.grey")} == {1}

    def for_meshes(self: M) -> M:
        """The settings for training with no photograph: renders take the place of real and fused pictures."""
        values = {key: value for key, value, _ in self.flattened()}
        changes = {}
        for group in (key.removesuffix("rendered") for key in values if key.endswith("samples.rendered")):
            changes[group + "rendered"] = sum(values[group + kind] for kind in ("real", "rendered", "fused"))
            changes |= {group + key: 0 for key in ("real", "fused", "real_backgrounds", "real_occluders", "repainted")}
            changes |= {group + key: value for key, value in STAGED.items()}
        return self.changed(changes)

    def for_grey(self: M) -> M:
        """The settings for a camera with no colour."""
        return self.changed({key: 1 for key, _, _ in self.flattened() if key.endswith("samples.grey")})

    def for_footage(self: M) -> M | None:
        """The settings for going on from a trained model's own poses; None if its scores cannot pick the right ones."""
        return None


@dataclass(frozen=True, eq=False)
class Parts(Generic[M]):
    """A trained model, on either runtime."""

    settings: M
    models: Sequence[ObjectModel]
    networks: Mapping[str, Network]
    arrays: Mapping[str, np.ndarray]

    def camera(self, name: str) -> Camera:
        """The working camera of a network, as `camera_arrays` stored it."""
        fx, fy, cx, cy, width, height = self.arrays[f"{name}/camera"].tolist()
        return Camera(fx, fy, cx, cy, int(width), int(height))


def object_network(object_id: int) -> str:
    """The name of an object's network, in a method that gives each its own."""
    return f"object-{object_id}"


def camera_arrays(name: str, camera: Camera) -> Arrays:
    """A network's working camera, to be stored with the model."""
    return {f"{name}/camera": np.array(astuple(camera)[:6], np.float64)}


class Solver(ABC):
    """The NumPy half of a method: from an image, through its networks, to poses. It is built from `Parts`."""

    takes_boxes = False
    """Whether it can start from given boxes."""
    rests_on_boxes = False
    """Whether a box decides the position, so that a study scores it with true boxes too."""
    takes_starts = False
    """Whether it can start from given poses, with `refine` and `search`."""
    takes_distortion = False
    """Whether it allows for lens distortion itself. If not, it is given an undistorted image."""

    @abstractmethod
    def solve(self, image: np.ndarray, camera: Camera, boxes: Boxes | None = None) -> list[Estimate]:
        """The objects in an RGB image (H, W, 3) uint8, taken by a camera of that size."""

    def refine(self, image: np.ndarray, camera: Camera, starts: Starts) -> list[Estimate]:
        """The objects near some poses."""
        raise NotImplementedError

    def search(self, image: np.ndarray, camera: Camera, known: Sequence[Estimate]) -> list[Estimate]:
        """The poses that are known in this image, and those of any other objects."""
        raise NotImplementedError
