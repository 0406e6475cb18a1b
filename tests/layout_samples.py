"""One object's frames, written as each layout's publisher writes them."""

from dataclasses import replace
from itertools import product

import numpy as np
import yaml
from bop_samples import random_pose

from sixpose.data.catalog import LINEMOD_K
from sixpose.data.images import write_image
from sixpose.data.meshes import write_mesh
from sixpose.geometry import Camera, Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.render.raster import rasterise
from sixpose.render.shapes import decoy

CAMERA = Camera.from_matrix(LINEMOD_K, 640, 480)
MODEL = replace(decoy(np.random.default_rng(2)), colors=None)
POSES = {number: random_pose(np.random.default_rng(number)) for number in range(8)}
IMAGE = np.zeros((480, 640, 3), np.uint8)


def _text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _rows(matrix):
    return "".join(" ".join(map(str, row)) + " \n" for row in np.atleast_2d(matrix))


def _mask(path, pose):
    write_image(path, rasterise(MODEL, pose, CAMERA).mask * np.uint8(255))


def _metres(path, pose):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.column_stack([pose.R, pose.t / 1000]))


def _mesh(path, scale=1.0):
    write_mesh(path, replace(MODEL, vertices=MODEL.vertices * scale))


def old_original(root):
    """With `OLDmesh.ply`, and depth."""
    move, folder = Pose(random_rotation(np.random.default_rng(0)), [300, -20, 5]), root / "duck"
    write_mesh(folder / "OLDmesh.ply", replace(MODEL, vertices=move.inverse().apply(MODEL.vertices)))
    _text(folder / "transform.dat", "12\n" + "".join(f"2 {x}\n" for x in np.column_stack([move.R, move.t / 1000]).flat))
    for number, pose in POSES.items():
        write_image(folder / f"data/color{number}.jpg", IMAGE)
        _text(folder / f"data/rot{number}.rot", "3 3\n" + _rows(pose.R))
        _text(folder / f"data/tra{number}.tra", "1 3\n" + _rows(pose.t[:, None] / 10))
        depth = rasterise(MODEL, pose, CAMERA).depth.astype("<u2")
        (folder / f"data/depth{number}.dpt").write_bytes(np.array(depth.shape, "<i4").tobytes() + depth.tobytes())
    return root


def preprocessed(root):
    """The duck's own scene, and the benchvise's, in which the duck is labelled too."""

    def truth(object_id, pose):
        return {
            "obj_id": object_id,
            "cam_R_m2c": pose.R.ravel().tolist(),
            "cam_t_m2c": pose.t.tolist(),
            "obj_bb": [0] * 4,
        }

    for scene, object_ids in ((9, [9]), (2, [9, 2])):
        folder = root / f"data/{scene:02d}"
        _mesh(root / f"models/obj_{scene:02d}.ply")
        _text(folder / "gt.yml", yaml.safe_dump({i: [truth(o, pose) for o in object_ids] for i, pose in POSES.items()}))
        _text(
            folder / "info.yml",
            yaml.safe_dump({i: {"cam_K": LINEMOD_K.ravel().tolist(), "depth_scale": 1.0} for i in POSES}),
        )
        _text(folder / "train.txt", "0004\n0006\n")
        _text(folder / "test.txt", "".join(f"{i:04d}\n" for i in POSES if i not in (4, 6)))
        for number, pose in POSES.items():
            write_image(folder / f"rgb/{number:04d}.png", IMAGE)
            _mask(folder / f"mask/{number:04d}.png", pose)
    return root


def singleshotpose(root):
    folder = root / "LINEMOD/duck"
    _mesh(folder / "duck.ply", 0.001)
    points = np.array([(0, 0, 0), *product(*zip(MODEL.vertices.min(axis=0), MODEL.vertices.max(axis=0), strict=True))])
    for number, pose in POSES.items():
        write_image(folder / f"JPEGImages/{number:06d}.jpg", IMAGE)
        shares = (CAMERA.project(pose.apply(points)) / (640, 480)).round(6)
        _text(folder / f"labels/{number:06d}.txt", "0 " + _rows([*shares.flat, *np.ptp(shares, axis=0)]))
    _text(folder / "train.txt", "LINEMOD\\duck\\JPEGImages\\000004.jpg\r\n\r\n")
    return root


def occlusion(root):
    """Even frames have PVNet's poses, and odd ones only the raw ones."""
    flip, cycle, folder = np.diag([1, -1, -1]), np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), root / "OCCLUSION_LINEMOD"
    _mesh(root / "LINEMOD/duck/duck.ply", 0.001)
    offset = np.array([7.0, -30, 12])
    _text(folder / "models/Duck/007.xyz", _rows((MODEL.vertices @ cycle.T + offset) / 1000))
    for number, pose in POSES.items():
        write_image(folder / f"RGB-D/rgb_noseg/color_{number:05d}.png", IMAGE)
        R = flip @ pose.R @ cycle.T
        centre = (flip @ pose.t - R @ offset) / 1000
        info = f"image size\n640 480\nDuck\nrotation:\n{_rows(R)}center:\n{_rows(centre)}extent:\n1 1 1\n"
        _text(folder / f"poses/Duck/info_{number:05d}.txt", info)
        if number % 2 == 0:
            _metres(folder / f"blender_poses/duck/pose{number}.npy", pose)
    write_image(folder / "RGB-D/rgb_noseg/color_00008.png", IMAGE)
    _text(folder / "poses/Duck/info_00008.txt", "image size\n640 480\nDuck\n")
    return folder


def custom(root):
    folder = root / "duck"
    _mesh(folder / "model.ply", 0.001)
    _text(folder / "camera.txt", _rows(LINEMOD_K))
    for number, pose in POSES.items():
        write_image(folder / f"rgb/{number}.jpg", IMAGE)
        _mask(folder / f"mask/{number}.png", pose)
        _metres(folder / f"pose/pose{number}.npy", pose)
    return folder
