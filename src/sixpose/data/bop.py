"""Datasets in BOP's layout."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import get_args

import numpy as np

from sixpose.data.bop_files import ModelInfo, TargetEntry, mesh_name, read_checked
from sixpose.data.bop_scene import read_scene
from sixpose.data.catalog import recognise
from sixpose.data.dataset import Dataset, Split
from sixpose.data.meshes import read_mesh
from sixpose.data.splits import LINEMOD_SHARE, describe_split, listed_frames, spread_views
from sixpose.errors import SixposeError, about_file
from sixpose.geometry import Camera, Frame, ObjectModel

# Of the folders that a split may have, the first that exists is read.
_SPLIT_FOLDERS = {
    "train": ("train", "train_real", "train_primesense", "train_pbr", "train_*"),
    "test": ("test", "test_primesense", "test_*", "val", "val_*"),
}


class BopDataset(Dataset):
    """With no training split, a test scene lends the frames in its `train.txt`; LineMOD's always lend some."""

    layout = "BOP"

    def __init__(self, root: Path, test_split: str | None = None) -> None:
        """`test_split` is the folder to test on, with or without its type: `test`, `test_kinect` or `val`."""
        super().__init__(root)
        if test_split and not re.fullmatch(r"[\w.-]+/?", test_split):
            raise SixposeError(f"{root}: the split must be the name of a folder in it, such as val, not {test_split!r}")
        folders = model_folders(root)
        if not folders:
            raise SixposeError(f"{root}: not a dataset in BOP's layout: it has no models/models_info.json")
        self._models_folder = folders[0]
        self._eval_folder = root / "models_eval" if (root / "models_eval").is_dir() else folders[0]
        self._infos = _read_infos(self._models_folder)
        self.object_ids = sorted(self._infos)
        self._models: dict[tuple[Path, int], ObjectModel] = {}
        self._scene, self._test_split = cache(read_scene), test_split

    def object_name(self, object_id: int) -> str:
        """The name in `models_info.json`, else the object's name in LineMOD, else its id."""
        if object_id not in self._infos:
            raise self._unknown(object_id)
        info = self._infos[object_id]
        known = recognise(object_id, info.diameter)
        return info.name or (known.name if known else str(object_id))

    def model(self, object_id: int) -> ObjectModel:
        """The mesh to render and train with."""
        return self._read_model(self._models_folder, object_id)

    def eval_model(self, object_id: int) -> ObjectModel:
        """The mesh to measure errors on: the resampled one in `models_eval/`, if there is that folder."""
        return self._read_model(self._eval_folder, object_id)

    def camera(self) -> Camera:
        """The camera in `camera.json` or the first `camera_TYPE.json`, or else that of the first training frame."""
        path = min(self.root.glob("camera*.json"), key=lambda each: (each.stem != "camera", each), default=None)
        if path is None:
            if self._folder("train") is None:
                raise SixposeError(f"{self.root}: no camera.json, and no train/ folder to take a camera from")
            return self.frames("train", [min(self._scenes("train"))])[0].camera
        camera = Camera.read(path)
        if not camera.width:
            raise SixposeError(f"{path}: no width and height")
        return camera

    @property
    def splits(self) -> list[Split]:
        """Those that it has."""
        return [split for split in get_args(Split) if self._folder(split) or (split == "train" and self.lent)]

    @property
    def training_split(self) -> str:
        """How its training frames were chosen, in words."""
        if folder := self._folder("train"):
            return f"the dataset's {folder.name}/"
        scenes = self._scenes("test")
        return describe_split({(scenes[scene] / "train.txt").is_file() for scene, _ in self.lent}, LINEMOD_SHARE)

    @property
    def other_splits(self) -> list[str]:
        """The folders of frames that it has beside its `splits`."""
        folders = {path.parent.parent for path in self.root.glob("*/*/scene_camera*.json")}
        return sorted(folder.name for folder in folders if folder not in map(self._folder, get_args(Split)))

    @property
    def targets_file(self) -> Path | None:
        """The dataset's own, if it has one for the split that is tested on."""
        folder = self._folder("test")
        return super().targets_file if folder is None or folder.name.startswith("test") else None

    @cached_property
    def lent(self) -> set[tuple[int, int]]:
        """The scene and image ids of the test frames that stand in for a training split."""
        if self._folder("train") or not self._folder("test"):
            return set()
        lent, entries = set(), read_checked(self.targets_file, list[TargetEntry]) if self.targets_file else []
        for scene, folder in self._scenes("test").items():
            if (folder / "train.txt").is_file():
                numbers = listed_frames(folder / "train.txt", [frame.image_id for frame in self._scene(folder)])
            elif scene in self._infos and recognise(scene, self._infos[scene].diameter):
                frames, tested = self._scene(folder), {entry.im_id for entry in entries if entry.scene_id == scene}
                own = all(each.object_id == scene for frame in frames for each in frame.annotations)
                free = [frame for frame in frames if own and frame.image_id not in tested]
                numbers = spread_views(free, int(LINEMOD_SHARE * len(frames)))
            else:
                continue
            lent |= {(scene, number) for number in numbers}
        return lent

    def frames(self, split: Split, scenes: Collection[int] | None = None) -> list[Frame]:
        """The frames of a split, or of some of its scenes, by scene and image id. No image is decoded."""
        if split == "train" and self.lent:
            return [frame for frame in self.frames("test", scenes) if (frame.scene_id, frame.image_id) in self.lent]
        folders = [folder for scene, folder in self._scenes(split).items() if scenes is None or scene in scenes]
        return [frame for folder in folders for frame in self._scene(folder)]

    def _folder(self, split: Split) -> Path | None:
        name = self._test_split if split == "test" else None
        patterns = (name, f"{name}_primesense", f"{name}_*") if name else _SPLIT_FOLDERS[split]
        return next((path for each in patterns for path in sorted(self.root.glob(each)) if path.is_dir()), None)

    def _scenes(self, split: Split) -> dict[int, Path]:
        folder = self._folder(split)
        if folder is None:
            hint = "; train can use the meshes alone, with --mesh-only" * (split == "train")
            raise SixposeError(
                f"{self.root}: no {self._test_split if split == 'test' and self._test_split else split}/ folder{hint}"
            )
        scenes = {int(path.name): path for path in folder.glob("*") if path.name.isdecimal()}
        if not scenes:
            raise SixposeError(f"{folder}: no scene folders, such as 000001/")
        return dict(sorted(scenes.items()))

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


def model_folders(root: Path) -> list[Path]:
    """Those of a dataset that have a `models_info.json`, the one to train with first."""
    folders = [root / name for name in ("models", "models_cad", "models_reconst", "models_eval")]
    return [folder for folder in folders if (folder / "models_info.json").exists()]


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
