"""Writing a dataset in BOP's layout."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sixpose.data.bop_files import box_to_bop, mesh_name
from sixpose.data.images import write_image
from sixpose.data.meshes import write_mesh
from sixpose.errors import SixposeError
from sixpose.files import write_json
from sixpose.geometry import Annotation, Camera, ObjectModel

CAMERA_KEYS = ("fx", "fy", "cx", "cy", "width", "height")


class LabelledImage(NamedTuple):
    """Pixels (H, W, 3), uint8 RGB, with their camera and true poses."""

    rgb: np.ndarray
    camera: Camera
    annotations: Sequence[Annotation]
    labels: np.ndarray | None = None
    """(H, W): 1 + the index of the annotation seen at each pixel, or 0."""
    image_id: int | None = None
    """By default, its index."""


def write_dataset(root: Path, models: Sequence[ObjectModel], splits: Mapping[str, Iterable[LabelledImage]]) -> None:
    """Write meshes and splits. Each split becomes scene 1, with JPEG images.

    `models/models_info.json` is written last, so a new folder is no dataset until it is whole.
    """
    for split, images in splits.items():
        camera = _write_scene(root / split / "000001", images)
        if camera is not None:
            write_json(root / "camera.json", {key: getattr(camera, key) for key in CAMERA_KEYS} | {"depth_scale": 1.0})
    for model in models:
        write_mesh(root / "models" / mesh_name(model.id), model)
    write_json(root / "models" / "models_info.json", {model.id: model_info(model) for model in models})


def _write_scene(folder: Path, images: Iterable[LabelledImage]) -> Camera | None:
    """Write a scene, and return its last image's camera."""
    cameras, truths, infos, camera = {}, {}, {}, None
    for index, image in enumerate(images):
        rgb, camera, annotations, labels, number = LabelledImage(*image)
        image_id = index if number is None else number
        if camera.distortion:
            raise SixposeError(f"{folder}: BOP's layout cannot hold lens distortion; undistort the images")
        camera = camera.for_image(rgb)
        write_image(folder / "rgb" / f"{image_id:06d}.jpg", rgb)
        for i in range(0 if labels is None else len(annotations)):
            write_image(
                folder / "mask_visib" / f"{image_id:06d}_{i:06d}.png",
                np.where(labels == i + 1, 255, 0).astype(np.uint8),
            )
        cameras[image_id] = {
            "cam_K": camera.K.ravel().tolist(),
            "depth_scale": 1.0,
            "width": camera.width,
            "height": camera.height,
        }
        truths[image_id] = [_truth(annotation) for annotation in annotations]
        infos[image_id] = [_truth_info(annotation) for annotation in annotations]
    write_json(folder / "scene_camera.json", cameras)
    write_json(folder / "scene_gt.json", truths)
    write_json(folder / "scene_gt_info.json", infos)
    return camera


def _truth(annotation: Annotation) -> dict[str, Any]:
    pose = annotation.pose
    return {
        "obj_id": int(annotation.object_id),
        "cam_R_m2c": pose.R.ravel().tolist(),
        "cam_t_m2c": pose.t.tolist(),
    }


def _truth_info(annotation: Annotation) -> dict[str, Any]:
    info: dict[str, Any] = {"bbox_obj": box_to_bop(annotation.box)}
    if annotation.visible_fraction is not None:
        info["visib_fract"] = float(annotation.visible_fraction)
    return info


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
