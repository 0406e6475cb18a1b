"""Writing a dataset in BOP's layout."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sixpose.data.bop_files import box_to_bop, mesh_name
from sixpose.data.images import write_image
from sixpose.data.meshes import write_mesh
from sixpose.errors import SixposeError
from sixpose.files import read_bytes, write_bytes, write_json
from sixpose.geometry import Annotation, Camera, ObjectModel
from sixpose.render.visibility import whole_mask

CAMERA_KEYS = ("fx", "fy", "cx", "cy", "width", "height")


class LabelledImage(NamedTuple):
    """Pixels (H, W, 3), uint8 RGB, or a file to copy, with their camera and true poses."""

    rgb: np.ndarray | Path
    camera: Camera
    annotations: Sequence[Annotation]
    labels: np.ndarray | None = None
    """(H, W): 1 + the index of the annotation seen at each pixel, or 0. With them, masks are written."""
    image_id: int | None = None
    """By default, its index."""
    depth: np.ndarray | None = None
    """(H, W), in units of `depth_scale` mm, 0 where it is missing."""
    depth_scale: float = 1.0


def write_dataset(root: Path, models: Sequence[ObjectModel], splits: Mapping[str, Iterable[LabelledImage]]) -> None:
    """Write meshes and splits. Each split becomes scene 1.

    `models/models_info.json` is written last, so a new folder is no dataset until it is whole.
    """
    for split, images in splits.items():
        write_scene(root, split, 1, images, {model.id: model for model in models})
    write_models(root / "models", models)


def write_models(folder: Path, models: Sequence[ObjectModel]) -> None:
    """Write meshes, and then their `models_info.json`."""
    for model in models:
        write_mesh(folder / mesh_name(model.id), model)
    write_json(folder / "models_info.json", {model.id: model_info(model) for model in models})


def write_scene(
    root: Path, split: str, scene_id: int, images: Iterable[LabelledImage], models: Mapping[int, ObjectModel]
) -> None:
    """Write a scene, and its last image's camera as the dataset's. Pixels become JPEG files."""
    folder, cameras, truths, infos, camera = root / split / f"{scene_id:06d}", {}, {}, {}, None
    for index, image in enumerate(LabelledImage(*each) for each in images):
        image_id, camera = index if image.image_id is None else image.image_id, image.camera
        if camera.distortion:
            raise SixposeError(f"{folder}: BOP's layout cannot hold lens distortion; undistort the images")
        if isinstance(image.rgb, Path):
            write_bytes(folder / "rgb" / f"{image_id:06d}{image.rgb.suffix.lower()}", read_bytes(image.rgb))
        else:
            camera = camera.for_image(image.rgb)
            write_image(folder / "rgb" / f"{image_id:06d}.jpg", image.rgb)
        if image.depth is not None:
            write_image(folder / "depth" / f"{image_id:06d}.png", np.rint(image.depth).clip(0, 65535).astype(np.uint16))
        size = {"width": camera.width, "height": camera.height}
        cameras[image_id] = {"cam_K": camera.K.ravel().tolist(), "depth_scale": image.depth_scale, **size}
        truths[image_id] = [_truth(annotation) for annotation in image.annotations]
        infos[image_id] = [_truth_info(annotation) for annotation in image.annotations]
        for i, each in enumerate(image.annotations if image.labels is not None else ()):
            name, seen = f"{image_id:06d}_{i:06d}.png", np.asarray(image.labels == i + 1)
            whole, count = whole_mask(models[each.object_id], each.pose, camera)
            for kind, mask in (("mask", whole), ("mask_visib", seen)):
                write_image(folder / kind / name, mask * np.uint8(255))
            infos[image_id][i] = _mask_info(whole, count, seen, image.depth) | infos[image_id][i]
    write_json(folder / "scene_camera.json", cameras)
    if any(truths.values()) or not truths:  # A test set may withhold its poses.
        write_json(folder / "scene_gt.json", truths)
        write_json(folder / "scene_gt_info.json", infos)
    if camera is not None:
        write_json(root / "camera.json", {key: getattr(camera, key) for key in CAMERA_KEYS} | {"depth_scale": 1.0})


def _truth(annotation: Annotation) -> dict[str, Any]:
    pose = annotation.pose
    return {"obj_id": int(annotation.object_id), "cam_R_m2c": pose.R.ravel().tolist(), "cam_t_m2c": pose.t.tolist()}


def _truth_info(annotation: Annotation) -> dict[str, Any]:
    info: dict[str, Any] = {"bbox_obj": box_to_bop(annotation.box)}
    if annotation.visible_fraction is not None:
        info["visib_fract"] = float(annotation.visible_fraction)
    return info


def _mask_info(whole: np.ndarray, count: int, seen: np.ndarray, depth: np.ndarray | None) -> dict[str, Any]:
    rows, columns = np.nonzero(seen)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) if len(rows) else None
    return {
        "bbox_visib": box_to_bop(box),
        "px_count_all": count,
        "px_count_valid": int((whole if depth is None else whole & (depth > 0)).sum()),
        "px_count_visib": len(rows),
        "visib_fract": min(len(rows) / max(count, 1), 1.0),
    }


def model_info(model: ObjectModel) -> dict[str, Any]:
    """An object's entry in `models_info.json`, in mm."""
    info = {"name": model.name, "diameter": float(model.diameter), "symmetric": bool(model.symmetric)}
    info["up"] = model.up.tolist()
    for key, values in (("min", model.vertices.min(axis=0)), ("size", np.ptp(model.vertices, axis=0))):
        info |= {f"{key}_{axis}": value for axis, value in zip("xyz", values.tolist(), strict=True)}
    if len(model.symmetries_discrete):
        info["symmetries_discrete"] = model.symmetries_discrete.reshape(-1, 16).tolist()
    if len(model.symmetries_continuous):
        axes = model.symmetries_continuous.tolist()
        info["symmetries_continuous"] = [{"axis": axis, "offset": offset} for axis, offset in axes]
    return info
