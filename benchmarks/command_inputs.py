"""The files that `commands.py` times commands on. Each is drawn once, and kept."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import trimesh

import sixpose
from sixpose.data.bop_writer import CAMERA_KEYS, LabelledImage, write_dataset, write_models
from sixpose.data.images import write_image
from sixpose.data.meshes import write_mesh
from sixpose.data.results import Result, write_results
from sixpose.data.video import video_writer
from sixpose.files import write_json
from sixpose.geometry import Annotation, Camera, Pose
from sixpose.geometry.rotations import about_axis
from sixpose.render.frames import Studio
from sixpose.render.shapes import toy
from sixpose.render.workshop import Workshop
from sixpose.runtime.model_file import read_model

SEED = 2**41
SHOTS = 20
"""Longer inputs repeat this many pictures."""
ROWS_A_TARGET = 5


class Inputs:
    def __init__(self, folder: Path, model: Path | None) -> None:
        self.folder, self.clutter = folder, Workshop(SEED, stock=8)
        self.model = model.absolute() if model else folder / "toy.sixpose"
        if not self.model.exists():
            write_mesh(folder / "toy.ply", toy())
            sixpose.train(mesh=folder / "toy.ply", camera=self.camera(640), views="upright", minutes=5, out=self.model)
        [self.part] = read_model(self.model).models

    def camera(self, width: int) -> Path:
        path, camera = self.folder / f"camera-{width}.json", asdict(self._studio(width).camera)
        write_json(path, {key: camera[key] for key in CAMERA_KEYS})
        return path

    def images(self, width: int, copies: int, count: int) -> Path:
        folder = self.folder / f"images-{width}-{copies}-{count}"
        for i, shot in enumerate(() if folder.exists() else self._shots(width, copies, count)):
            write_image(folder / f"{i}.jpg", shot.rgb)
        return folder

    def video(self, frames: int) -> Path:
        """The object rocks to and fro."""
        path, studio = self.folder / f"video-{frames}.mp4", self._studio(640)
        if not path.exists():
            [still], pictures = studio.arrange(np.random.default_rng(SEED), [self.part]), []
            for i in range(SHOTS):
                pose = Pose.placing(self.part.centre, still.centre + 2 * i, still.pose.R @ about_axis(2, 0.04 * i))
                pictures.append(studio.frame(np.random.default_rng(SEED), [replace(still, pose=pose)]).image)
            with video_writer(path, 30) as write:
                for picture in islice(cycle(pictures + pictures[::-1]), frames):
                    write(picture)
        return path

    def dataset(self, frames: int) -> Path:
        folder = self.folder / f"dataset-{frames}"
        if not folder.exists():
            write_dataset(folder, [self.part], {split: self._shots(640, 1, frames) for split in ("train", "test")})
        return folder

    def mesh(self, triangles: int) -> Path:
        """A lumpy ring."""
        path, sections = self.folder / f"ring-{triangles}.stl", round((triangles / 2) ** 0.5)
        if not path.exists():
            ring = trimesh.creation.torus(40, 15, sections, sections)
            ring.vertices *= 1 + 0.15 * np.sin(ring.vertices @ [0.05, 0.11, 0.07])[:, None]
            ring.export(path)
        return path

    def results(self, rows: int) -> tuple[Path, Path]:
        """A results file, and its dataset, which needs no images."""
        path, root, rng = (
            self.folder / f"results-{rows}.csv",
            self.folder / f"truth-{rows}",
            np.random.default_rng(SEED),
        )
        if not path.exists():
            studio = self._studio(640)
            poses = dict(enumerate(studio.arrange(rng, [self.part])[0].pose for _ in range(rows // ROWS_A_TARGET)))
            for name in ("models", "models_eval"):
                write_models(root / name, [self.part])
            truths = {
                i: [{"obj_id": 1, "cam_R_m2c": pose.R.ravel().tolist(), "cam_t_m2c": pose.t.tolist()}]
                for i, pose in poses.items()
            }
            files = {
                "camera": json.loads(self.camera(640).read_text()),
                "test/000001/scene_gt": truths,
                "test/000001/scene_camera": {i: {"cam_K": studio.camera.K.ravel().tolist()} for i in poses},
                "test_targets_bop19": [{"scene_id": 1, "im_id": i, "obj_id": 1, "inst_count": 1} for i in poses],
            }
            for name, value in files.items():
                write_json(root / f"{name}.json", value)
            guesses = [(i, Pose(p.R, p.t + rng.normal(0, 8, 3))) for i, p in list(poses.items()) * ROWS_A_TARGET]
            write_results(path, [Result(1, i, 1, rng.random(), pose) for i, pose in guesses])
        return path, root

    def _studio(self, width: int, distances: tuple[float, float] | None = None) -> Studio:
        height = width * 3 // 4
        return Studio(Camera(width, width, width / 2, height / 2, width, height), "upright", self.clutter, distances)

    def _shots(self, width: int, copies: int, count: int) -> Iterator[LabelledImage]:
        studio, rng = self._studio(width, (1500, 1900) if copies > 1 else None), np.random.default_rng(SEED)
        scenes = [studio.frame(rng, studio.arrange(rng, [self.part] * copies)) for _ in range(min(count, SHOTS))]
        for scene in islice(cycle(scenes), count):
            yield LabelledImage(scene.image, studio.camera, [Annotation(1, each.pose) for each in scene.instances])
