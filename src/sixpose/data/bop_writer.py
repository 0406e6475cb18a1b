"""Writing a dataset in BOP's layout."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sixpose.data.bop_files import box_to_bop, mesh_name
from sixpose.data.images import write_image
from sixpose.data.meshes import write_mesh
from sixpose.errors import SixposeError
from sixpose.files import write_json
from sixpose.geometry import Annotation, Camera, ObjectModel

CAMERA_KEYS = ("fx", "fy", "cx", "cy", "width", "height")
LabelledImage = tuple[np.ndarray, Camera, Sequence[Annotation]]
"""Pixels (H, W, 3), uint8 RGB, with their camera and true poses."""


def write_dataset(root: Path, models: Sequence[ObjectModel], splits: Mapping[str, Iterable[LabelledImage]]) -> None:
    """Write meshes and splits. Each split becomes scene 1, with JPEG images numbered from 0.

    `models/models_info.json` is written last, so a new folder is no dataset until it is whole.
    """
    for split, images in splits.items():
        camera = _write_scene(root / split / "000001", images)
        if camera is not None:
            write_json(root / "camera.json", {key: getattr(camera, key) for key in CAMERA_KEYS} | {"depth_scale": 1.0})
    for model in models:
        write_mesh(root / "models" / mesh_name(model.id), model)
    write_json(root / "models" / "models_info.json", {model.id: _model_info(model) for model in models})


def _write_scene(folder: Path, images: Iterable[LabelledImage]) -> Camera | None:
    """Write a scene, and return its last image's camera."""
    cameras, truths, infos, camera = {}, {}, {}, None
    for image_id, (rgb, camera, annotations) in enumerate(images):
        if camera.distortion:
            raise SixposeError(f"{folder}: BOP's layout cannot hold lens distortion; undistort the images")
        camera = camera.for_image(rgb)
        write_image(folder / "rgb" / f"{image_id:06d}.jpg", rgb)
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


def _model_info(model: ObjectModel) -> dict[str, Any]:
    info = {"name": model.name, "diameter": float(model.diameter), "symmetric": bool(model.symmetric)}
    for key, values in (("min", model.vertices.min(axis=0)), ("size", np.ptp(model.vertices, axis=0))):
        info |= {f"{key}_{axis}": value for axis, value in zip("xyz", values.tolist(), strict=True)}
    if len(model.symmetries_discrete):
        info["symmetries_discrete"] = model.symmetries_discrete.reshape(-1, 16).tolist()
    if len(model.symmetries_continuous):
        axes = model.symmetries_continuous.tolist()
        info["symmetries_continuous"] = [{"axis": axis, "offset": offset} for axis, offset in axes]
    return info
