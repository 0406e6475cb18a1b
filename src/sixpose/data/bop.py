"""Datasets in BOP's layout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from sixpose.data.bop_files import ModelInfo, TargetEntry, mesh_name, read_checked
from sixpose.data.bop_scene import read_scene
from sixpose.data.catalog import recognise
from sixpose.data.meshes import read_mesh
from sixpose.errors import SixposeError, about_file
from sixpose.geometry import Camera, Frame, ObjectModel

Split = Literal["train", "test"]

# Of the folders that a split may have, the first that exists is read.
_SPLIT_FOLDERS = {
    "train": ("train", "train_real", "train_primesense", "train_pbr"),
    "test": ("test", "test_primesense"),
}


@dataclass(frozen=True)
class Target:
    """The task of finding `count` instances of one object in one test frame."""

    scene_id: int
    image_id: int
    object_id: int
    count: int


class Dataset:
    """A folder in BOP's layout. Meshes and splits are read when first asked for, and kept."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise SixposeError(f"{root}: {'not a folder' if root.exists() else 'no such folder'}")
        self.root = root
        self.name = root.resolve().name
        folders = [root / name for name in ("models", "models_cad", "models_eval")]
        folders = [folder for folder in folders if (folder / "models_info.json").exists()]
        if not folders:
            raise SixposeError(f"{root}: not a dataset in BOP's layout: it has no models/models_info.json")
        self._models_folder = folders[0]
        self._eval_folder = root / "models_eval" if (root / "models_eval").is_dir() else folders[0]
        self._infos = _read_infos(self._models_folder)
        self.object_ids = sorted(self._infos)
        self._models: dict[tuple[Path, int], ObjectModel] = {}
        self._frames: dict[Split, list[Frame]] = {}

    def object_name(self, object_id: int) -> str:
        """The name in `models_info.json`, else the object's name in LineMOD, else its id."""
        if object_id not in self._infos:
            raise self._unknown(object_id)
        info = self._infos[object_id]
        known = recognise(object_id, info.diameter)
        return info.name or (known.name if known else str(object_id))

    def find_objects(self, names: Sequence[str | int]) -> list[int]:
        """The ids of objects given by name, in any letter case, or by id: in order, and each once."""
        by_name = {self.object_name(object_id).casefold(): object_id for object_id in self.object_ids}
        found = []
        for name in names:
            text = str(name).strip().casefold()
            object_id = int(text) if text.isdecimal() and int(text) in self._infos else by_name.get(text)
            if object_id is None:
                raise self._unknown(name)
            found.append(object_id)
        return list(dict.fromkeys(found))

    def model(self, object_id: int) -> ObjectModel:
        """The mesh to render and train with."""
        return self._read_model(self._models_folder, object_id)

    def eval_model(self, object_id: int) -> ObjectModel:
        """The mesh to measure errors on: the resampled one in `models_eval/`, if there is that folder."""
        return self._read_model(self._eval_folder, object_id)

    def camera(self) -> Camera:
        """The camera in `camera.json`, or where there is none, that of the first training frame."""
        path = self.root / "camera.json"
        if not path.exists():
            if "train" not in self.splits:
                raise SixposeError(f"{self.root}: no camera.json, and no train/ folder to take a camera from")
            return self.frames("train")[0].camera
        camera = Camera.read(path)
        if not camera.width:
            raise SixposeError(f"{path}: no width and height")
        return camera

    @property
    def splits(self) -> list[Split]:
        """Those that it has."""
        return [s for s in get_args(Split) if any((self.root / name).is_dir() for name in _SPLIT_FOLDERS[s])]

    def frames(self, split: Split) -> list[Frame]:
        """The frames of a split, by scene and image id. No image is decoded."""
        if split not in self._frames:
            folder = next(filter(Path.is_dir, (self.root / name for name in _SPLIT_FOLDERS[split])), None)
            if folder is None:
                hint = "; train can use the meshes alone, with --mesh-only" * (split == "train")
                raise SixposeError(f"{self.root}: no {split}/ folder{hint}")
            scenes = {int(path.name): path for path in folder.glob("*") if path.name.isdecimal()}
            if not scenes:
                raise SixposeError(f"{folder}: no scene folders, such as 000001/")
            self._frames[split] = [frame for _, scene in sorted(scenes.items()) for frame in read_scene(scene)]
        return list(self._frames[split])

    def targets(self, path: Path | None = None) -> list[Target]:
        """The targets in a file: by default `test_targets_bop19.json`, or else every test annotation."""
        annotated = Counter(
            (frame.scene_id, frame.image_id, annotation.object_id)
            for frame in self.frames("test")
            for annotation in frame.annotations
        )
        if not annotated:
            raise SixposeError(f"{self.root}: the test split has no true poses (scene_gt.json)")
        if path is None:
            path = self.root / "test_targets_bop19.json"
            if not path.exists():
                return [Target(*key, count) for key, count in annotated.items()]
        targets: dict[tuple[int, int, int], Target] = {}
        for entry in read_checked(path, list[TargetEntry]):
            key = (entry.scene_id, entry.im_id, entry.obj_id)
            target = Target(*key, entry.inst_count)
            place = f"{path}: scene {entry.scene_id}, image {entry.im_id}, object {entry.obj_id}"
            if target.count > annotated[key]:
                raise SixposeError(
                    f"{place}: inst_count is {target.count}, but {self.name} has {annotated[key]} true poses"
                )
            if targets.setdefault(key, target) != target:
                raise SixposeError(f"{place}: listed twice, with different counts")
        if not targets:
            raise SixposeError(f"{path}: no targets")
        return list(targets.values())

    def _read_model(self, folder: Path, object_id: int) -> ObjectModel:
        if (folder, object_id) not in self._models:
            name = self.object_name(object_id)
            own_infos = _read_infos(folder) if (folder / "models_info.json").exists() else {}
            info = own_infos.get(object_id, self._infos[object_id])
            model = read_mesh(folder / mesh_name(object_id), object_id, name, info.diameter)
            _check_size(folder / mesh_name(object_id), model)
            with about_file(f"{folder / 'models_info.json'}: object {object_id}"):
                discrete, continuous = info.arrays()
            self._models[folder, object_id] = replace(
                model,
                symmetric=_is_symmetric(object_id, info),
                symmetries_discrete=discrete,
                symmetries_continuous=continuous,
                up=np.array(info.up if any(info.up) else model.up),
            )
        return self._models[folder, object_id]

    def _unknown(self, name: str | int) -> SixposeError:
        names = {object_id: self.object_name(object_id) for object_id in self.object_ids}
        there = ", ".join(name if name == str(key) else f"{name} ({key})" for key, name in names.items())
        return SixposeError(f"{self.root}: no object {name!r}; it has {there}")


def _read_infos(folder: Path) -> dict[int, ModelInfo]:
    path = folder / "models_info.json"
    infos = read_checked(path, dict[int, ModelInfo])
    if not infos:
        raise SixposeError(f"{path}: no objects")
    return infos


def _is_symmetric(object_id: int, info: ModelInfo) -> bool:
    if info.symmetric is not None:
        return info.symmetric
    known = recognise(object_id, info.diameter)
    return known.symmetric if known else bool(info.symmetries_discrete or info.symmetries_continuous)


def _check_size(path: Path, model: ObjectModel) -> None:
    """Refuse a mesh in other units than its diameter, which would make every threshold meaningless."""
    diagonal = np.linalg.norm(np.ptp(model.vertices, axis=0))
    if not 0.5 < diagonal / model.diameter < 3:  # In the same units, it is 1 to √3.
        raise SixposeError(
            f"{path}: the mesh is {diagonal:.4g} across, but models_info.json gives a diameter of "
            f"{model.diameter:.4g}; both must be in millimetres"
        )
