"""One scene folder of BOP's layout."""

from pathlib import Path

import numpy as np

from sixpose.data.bop_files import Id, ImageSize, SceneCamera, Truth, TruthInfo, box_from_bop, read_checked
from sixpose.data.images import image_size, list_images
from sixpose.errors import SixposeError
from sixpose.geometry import Annotation, Camera, Frame, Pose
from sixpose.geometry.rotations import are_rotations

SCORED_SENSORS = ("_3dlong", "_xyz", "_photoneo")


def read_scene(folder: Path) -> list[Frame]:
    """The frames of `DATASET/SPLIT/SCENE`, by image id. Scoring needs no images, so they may be absent."""
    sensor = _sensor(folder)
    cameras_path = folder / f"scene_camera{sensor}.json"
    cameras = read_checked(cameras_path, dict[Id, SceneCamera])
    annotations = _read_annotations(folder, sensor)
    if lacking := annotations.keys() - cameras.keys():
        raise SixposeError(f"{cameras_path}: no camera for image {min(lacking)}, which scene_gt.json lists")
    images, depths = _find_images(folder, f"rgb{sensor}", f"gray{sensor}"), _find_images(folder, f"depth{sensor}")
    size = (0, 0) if all(entry.width and entry.height for entry in cameras.values()) else _size(folder, images)
    frames = []
    for image_id, entry in sorted(cameras.items()):
        try:
            camera = Camera.from_matrix(np.array(entry.cam_K), entry.width or size[0], entry.height or size[1])
        except SixposeError as error:
            raise SixposeError(f"{cameras_path}: image {image_id}: {error}") from error
        path = images.get(image_id) or folder / "rgb" / f"{image_id:06d}.png"
        labels = annotations.get(image_id, ())
        frames.append(Frame(int(folder.name), image_id, path, camera, labels, depths.get(image_id), entry.depth_scale))
    return frames


def _sensor(folder: Path) -> str:
    """In a scene that several sensors took, the suffix of the one that BOP scores, or else of the first."""
    if (folder / "scene_camera.json").exists():
        return ""
    found = sorted(path.stem.removeprefix("scene_camera") for path in folder.glob("scene_camera_*.json"))
    return next((name for name in SCORED_SENSORS if name in found), found[0] if found else "")


def _read_annotations(folder: Path, sensor: str) -> dict[int, tuple[Annotation, ...]]:
    truths_path, infos_path = folder / f"scene_gt{sensor}.json", folder / f"scene_gt_info{sensor}.json"
    if not truths_path.exists():  # Some datasets withhold the poses of their test images.
        return {}
    infos = read_checked(infos_path, dict[int, list[TruthInfo]]) if infos_path.exists() else {}
    annotations = {}
    for image_id, truths in read_checked(truths_path, dict[int, list[Truth]]).items():
        details = infos[image_id] if image_id in infos else [TruthInfo()] * len(truths)
        if len(details) != len(truths):
            raise SixposeError(
                f"{infos_path}: image {image_id} has {len(details)} instances, but {len(truths)} in {truths_path.name}"
            )
        if not are_rotations(np.reshape([truth.cam_R_m2c for truth in truths], (-1, 3, 3))):
            raise SixposeError(f"{truths_path}: image {image_id}: cam_R_m2c is not a rotation")
        annotations[image_id] = tuple(map(_annotation, truths, details))
    return annotations


def _annotation(truth: Truth, info: TruthInfo) -> Annotation:
    pose = Pose(np.array(truth.cam_R_m2c), np.array(truth.cam_t_m2c))
    return Annotation(truth.obj_id, pose, info.visib_fract, box_from_bop(info.bbox_obj))


def _find_images(folder: Path, *names: str) -> dict[int, Path]:
    for stream in (folder / name for name in names):
        if stream.is_dir():
            return {int(path.stem): path for path in list_images(stream) if path.stem.isdecimal()}
    return {}


def _size(folder: Path, images: dict[int, Path]) -> tuple[int, int]:
    """The width and height that a scene's images share."""
    if images:
        return image_size(images[min(images)])
    root, kind = folder.parent.parent, folder.parent.name.partition("_")[2]
    stated = root / (f"camera_{kind}.json" if (root / f"camera_{kind}.json").exists() else "camera.json")
    size = read_checked(stated, ImageSize) if stated.exists() else ImageSize()
    if not (size.width and size.height):
        raise SixposeError(f"{folder}: no images in rgb/ or gray/, and no camera.json that gives their size")
    return size.width, size.height
