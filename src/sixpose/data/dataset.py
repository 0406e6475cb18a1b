"""What every dataset gives, whatever its layout."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sixpose.data.bop_files import TargetEntry, read_checked
from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Camera, Frame, ObjectModel

Split = Literal["train", "test"]
TARGET_FILES = ("test_targets_bop19.json", "test_targets_bop24.json")
LEAST_VISIBLE = 0.1
"""As in BOP, an instance that shows less of itself than this is not to be found."""


@dataclass(frozen=True)
class Target:
    """The task of finding `count` instances of one object in one test frame."""

    scene_id: int
    image_id: int
    object_id: int
    count: int


class Dataset(ABC):
    """Objects and frames, in mm. Meshes and scenes are read when first asked for, and kept."""

    layout: str
    object_ids: list[int]

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise SixposeError(f"{root}: {'not a folder' if root.exists() else 'no such folder'}")
        self.root, self.name = root, root.resolve().name

    @abstractmethod
    def object_name(self, object_id: int) -> str:
        """Its name, or else its id."""

    @abstractmethod
    def model(self, object_id: int) -> ObjectModel:
        """The mesh to render and train with."""

    def eval_model(self, object_id: int) -> ObjectModel:
        """The mesh to measure errors on."""
        return self.model(object_id)

    @abstractmethod
    def camera(self) -> Camera:
        """The camera to render for."""

    @property
    @abstractmethod
    def splits(self) -> list[Split]:
        """Those that it has."""

    @property
    @abstractmethod
    def training_split(self) -> str:
        """How its training frames were chosen, in words."""

    @abstractmethod
    def frames(self, split: Split, scenes: Collection[int] | None = None) -> list[Frame]:
        """The frames of a split, or of some of its scenes, by scene and image id. No image is decoded."""

    @property
    def lent(self) -> set[tuple[int, int]]:
        """The scene and image ids of the test frames that stand in for a training split."""
        return set()

    @property
    def other_splits(self) -> list[str]:
        """The folders of frames that it has beside its `splits`."""
        return []

    @property
    def targets_file(self) -> Path | None:
        """The dataset's own, if it has one."""
        return next(filter(Path.exists, (self.root / name for name in TARGET_FILES)), None)

    def find_objects(self, names: Sequence[str | int]) -> list[int]:
        """The ids of objects given by name, in any letter case, or by id: in order, and each once."""
        by_name = {self.object_name(object_id).casefold(): object_id for object_id in self.object_ids}
        found = []
        for name in names:
            text = str(name).strip().casefold()
            object_id = int(text) if text.isdecimal() and int(text) in self.object_ids else by_name.get(text)
            if object_id is None:
                raise self._unknown(name)
            found.append(object_id)
        return list(dict.fromkeys(found))

    def test_frames(self, path: Path | None = None) -> list[Frame]:
        """The frames that a targets file names: by default the dataset's own, or else all that are not lent."""
        path = path or self.targets_file
        if path is None:
            return [frame for frame in self.frames("test") if (frame.scene_id, frame.image_id) not in self.lent]
        named = {(entry.scene_id, entry.im_id) for entry in read_checked(path, list[TargetEntry])}
        if not named:
            raise SixposeError(f"{path}: no targets")
        frames = self.frames("test", {scene for scene, _ in named})
        return [frame for frame in frames if (frame.scene_id, frame.image_id) in named]

    def targets(self, path: Path | None = None) -> list[Target]:
        """Those in a targets file, by default the dataset's own.

        Where there is none, or it names only frames, they are the instances of which a tenth or more is visible.
        """
        path, frames = path or self.targets_file, self.test_frames(path)
        labels = [((f.scene_id, f.image_id, each.object_id), each) for f in frames for each in f.annotations]
        if not labels and (frames or path is None):
            raise SixposeError(f"{self.root}: the test split has no true poses (scene_gt.json)")
        entries = read_checked(path, list[TargetEntry]) if path else []
        if all(entry.obj_id is None for entry in entries):
            if lacking := {(e.scene_id, e.im_id) for e in entries} - {(f.scene_id, f.image_id) for f in frames}:
                raise SixposeError("{}: {} has no scene {}, image {}".format(path, self.name, *min(lacking)))
            return [Target(*key, n) for key, n in Counter(key for key, each in labels if is_visible(each)).items()]
        annotated, targets = Counter(key for key, _ in labels), dict[tuple[int, int, int], Target]()
        for entry in entries:
            place = f"{path}: scene {entry.scene_id}, image {entry.im_id}"
            if entry.obj_id is None or entry.inst_count is None:
                raise SixposeError(f"{place}: obj_id or inst_count is missing")
            key, place = (entry.scene_id, entry.im_id, entry.obj_id), f"{place}, object {entry.obj_id}"
            target = Target(*key, entry.inst_count)
            if target.count > annotated[key]:
                raise SixposeError(
                    f"{place}: inst_count is {target.count}, but {self.name} has {annotated[key]} true poses"
                )
            if targets.setdefault(key, target) != target:
                raise SixposeError(f"{place}: listed twice, with different counts")
        return list(targets.values())

    def _unknown(self, name: str | int) -> SixposeError:
        names = {object_id: self.object_name(object_id) for object_id in self.object_ids}
        there = ", ".join(name if name == str(key) else f"{name} ({key})" for key, name in names.items())
        return SixposeError(f"{self.root}: no object {name!r}; it has {there}")


def impossible_depth(model: ObjectModel, camera: Camera, depth: float) -> str | None:
    """Why no picture can show an object at a depth in mm, if none can."""
    if depth < model.diameter / 4 or camera.focal * model.diameter < 2 * depth:
        cause = "the camera's z axis must point forward"
        if depth > -model.diameter:
            cause = "mesh and poses must both be in millimetres, or in metres for PVNet and singleshotpose"
        sizes = f"{model.name} is {model.diameter:.4g} across at a typical depth of {depth:.4g}"
        return f"{sizes}, which no picture can show; {cause}"
    return None


def is_visible(annotation: Annotation) -> bool:
    """Whether enough of an instance shows for it to be found."""
    return annotation.visible_fraction is None or annotation.visible_fraction >= LEAST_VISIBLE
