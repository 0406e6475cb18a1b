"""What the layouts other than BOP's share."""

import io
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from sixpose.data import catalog
from sixpose.data.dataset import Dataset, Split
from sixpose.data.images import image_size, list_images
from sixpose.data.meshes import read_mesh
from sixpose.data.splits import LINEMOD_SHARE, describe_split, listed_frames, spread_views
from sixpose.errors import SixposeError, describe
from sixpose.files import read_bytes, read_text
from sixpose.geometry import Camera, Frame, ObjectModel, Pose
from sixpose.geometry.rotations import are_rotations
from sixpose.limits import LARGEST


@dataclass(frozen=True)
class Scene:
    """A folder of frames, not yet read."""

    id: int
    folder: Path
    """Where its `train.txt` and `test.txt` would be."""
    read: Callable[[], list[Frame]]


class ListedDataset(Dataset):
    """A frame is in the split that a list puts it in. With no list, a `share` of well-spread views is for training."""

    def __init__(
        self,
        root: Path,
        layout: str,
        objects: dict[int, tuple[str, Callable[[], ObjectModel]]],
        scenes: Sequence[Scene],
        share: float = LINEMOD_SHARE,
    ) -> None:
        """`objects` holds, by id, a name and what reads the mesh."""
        super().__init__(root)
        self.layout, self.object_ids = layout, sorted(objects)
        self._objects, self._scenes, self._share = objects, sorted(scenes, key=lambda scene: scene.id), share
        self._split = cache(self._read_split)

    def object_name(self, object_id: int) -> str:
        """LineMOD's name for it, or its folder's."""
        if object_id not in self._objects:
            raise self._unknown(object_id)
        return self._objects[object_id][0]

    def model(self, object_id: int) -> ObjectModel:
        """The layout's own mesh, in its own frame, in mm."""
        self.object_name(object_id)
        return self._objects[object_id][1]()

    def camera(self) -> Camera:
        """That of the first frame."""
        return next(frame.camera for split in self.splits for frame in self.frames(split, [self._scenes[0].id]))

    @property
    def splits(self) -> list[Split]:
        """Those that it has."""
        return ["train", "test"] if self._share else ["test"]

    @property
    def training_split(self) -> str:
        """How its training frames were chosen, in words."""
        return describe_split({(scene.folder / "train.txt").is_file() for scene in self._scenes}, self._share)

    def frames(self, split: Split, scenes: Collection[int] | None = None) -> list[Frame]:
        """The frames of a split, or of some of its scenes, by scene and image id. No image is decoded."""
        if split not in self.splits:
            raise SixposeError(f"{self.root}: it is all for testing; train can use the meshes alone, with --mesh-only")
        return [f for scene in self._scenes if scenes is None or scene.id in scenes for f in self._split(scene)[split]]

    def _read_split(self, scene: Scene) -> dict[str, list[Frame]]:
        frames = {frame.image_id: frame for frame in sorted(scene.read(), key=lambda frame: frame.image_id)}
        if not frames:
            raise SixposeError(f"{scene.folder}: no frame has both an image and a pose")
        paths = {split: scene.folder / f"{split}.txt" for split in ("train", "test") if self._share}
        lists = {split: listed_frames(path, frames) for split, path in paths.items() if path.is_file()}
        if lists:
            train = lists["train"] if "train" in lists else frames.keys() - lists["test"]
        else:
            train = spread_views(list(frames.values()), int(self._share * len(frames)))
        test = lists.get("test", frames.keys()) - train
        if "test" in lists and not test:
            raise SixposeError(
                f"{paths['test']}: every frame that it lists is in train.txt too; remove it, or change it"
            )
        return {"train": [frames[i] for i in sorted(train)], "test": [frames[i] for i in sorted(test)]}


def identities(names: Sequence[str]) -> list[tuple[int, str]]:
    """The id and name of each folder's object: LineMOD's if it is one of those, and otherwise the next free id."""
    known = [catalog.named(name) for name in names]
    free = (i for i in range(1, 2 * len(names) + 16) if not any(known) or i > len(catalog.OBJECTS))
    return [(each.id, each.name) if each else (next(free), name) for name, each in zip(names, known, strict=True)]


def identified(folders: Sequence[Path]) -> list[tuple[Path, int, str]]:
    """Each folder, with its object's id and name."""
    named = identities([folder.resolve().name for folder in folders])
    return [(folder, *identity) for folder, identity in zip(folders, named, strict=True)]


def mesh_reader(
    path: Path, object_id: int, name: str, scale: float, signs: tuple[int, int, int] | None, move: Pose | None = None
) -> Callable[[], ObjectModel]:
    """What reads a mesh once, whose numbers times `scale` are mm, and then moves it.

    `signs` turn BOP's axes of LineMOD's symmetric objects into the layout's. With None, it is not LineMOD's.
    """

    @cache
    def read() -> ObjectModel:
        model, known = read_mesh(path, object_id, name), catalog.named(name)
        vertices = scale * model.vertices if move is None else move.apply(scale * model.vertices)
        model = replace(model, vertices=vertices, diameter=scale * model.diameter)
        if known is None or signs is None:
            return model
        from_bop = Pose(np.diag(signs), model.centre).matrix
        turns = from_bop @ catalog.symmetries(known) @ np.linalg.inv(from_bop)
        return replace(model, symmetric=known.symmetric, symmetries_discrete=turns)

    return read


def object_folders(root: Path, is_object: Callable[[Path], bool]) -> list[Path]:
    """The root, if it is one object's folder; or else such folders in it, or in its `LINEMOD`."""
    places = [root] if is_object(root) else [*root.iterdir(), *root.glob("LINEMOD/*")]
    return sorted(place for place in places if place.is_dir() and is_object(place))


def numbered(folder: Path, suffix: str = "") -> dict[int, Path]:
    """A folder's images, or its files with a suffix, by the number that each name ends in."""
    if not folder.is_dir():
        return {}
    paths = sorted(folder.glob(f"[!.]*{suffix}")) if suffix else list_images(folder)
    return {int(found[0]): path for path in paths if (found := re.search(r"\d{1,18}$", path.stem))}


def sized(K: np.ndarray, images: dict[int, Path]) -> Camera:
    """The camera of some images."""
    return Camera.from_matrix(K, *(image_size(images[min(images)]) if images else (0, 0)))


def read_numbers(path: Path, count: int, skip: int = 0) -> np.ndarray:
    """The first `count` numbers of a text file, after `skip` lines."""
    return numbers_in(path, " ".join(read_text(path).strip().splitlines()[skip:]), count)


def numbers_in(path: Path, text: str, count: int) -> np.ndarray:
    """The first `count` numbers in some of a file's text."""
    try:
        numbers = np.array(text.split()[:count], np.float64)
    except ValueError:
        numbers = np.zeros(0)
    if len(numbers) != count or not (np.abs(numbers) < LARGEST).all():
        raise SixposeError(f"{path}: it must hold {count} numbers")
    return numbers


def checked_pose(path: Path, R: np.ndarray, t: np.ndarray) -> Pose:
    """The pose that a file holds."""
    pose = Pose(R, t)
    if not ((np.abs(pose.matrix) < LARGEST).all() and are_rotations(pose.R)):
        raise SixposeError(f"{path}: it does not hold a rotation and a translation")
    return pose


def read_metre_pose(path: Path) -> Pose:
    """The 3×4 matrix in a NumPy file, whose translation is in metres."""
    content = io.BytesIO(read_bytes(path))
    try:
        with np.errstate(all="ignore"):
            matrix = np.load(content, allow_pickle=False).astype(np.float64)[:3].reshape(3, 4) * (1, 1, 1, 1000)
    except Exception as error:  # NumPy parses the header as Python's syntax, and passes on all its errors.
        raise SixposeError(f"{path}: not a NumPy file of a 3×4 matrix: {describe(error)}") from error
    return checked_pose(path, matrix[:, :3], matrix[:, 3])
