"""What each of snap's stages is worth, and whether its depth, score and covariance can be trusted.

    python benchmarks/snap_checks.py MODEL.sixpose DATASET [--occlusion DATASET] [--photos DIR] [--cameras]

The model is snap's, of one of the dataset's objects. `--photos` is a folder of backgrounds to try beside the
procedural ones. Each line is one check, on the test frames unless it names others.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import chi2

from sixpose.data.dataset import Dataset
from sixpose.data.images import list_images, read_image
from sixpose.data.layouts import open_dataset
from sixpose.data.masks import visible_labels
from sixpose.data.results import Result
from sixpose.geometry import Camera, Estimate, Frame, Pose
from sixpose.geometry.lens import taken_rays
from sixpose.geometry.rotations import matrix_to_axis_angle, nearest_rotation
from sixpose.imaging.warps import resize
from sixpose.methods.estimator import Estimator
from sixpose.methods.snap.settings import Settings
from sixpose.metrics.scores import score_results
from sixpose.runtime.model_file import ModelFile, read_model
from sixpose.study.conditions import Condition, replace_background
from sixpose.study.evaluation import Exam, run_exam
from sixpose.training.data import TrainingData, poses_of

Change = Callable[[np.ndarray, Frame], tuple[np.ndarray, Camera]]
LENSES = {
    "960×540, barrel distortion": Camera(700, 705, 470, 275, 960, 540, (-0.25, 0.08, 0.002, -0.001, 0)),
    "800×600, fisheye": Camera(620, 620, 405, 295, 800, 600, (0.02, -0.01, 0.003, 0), fisheye=True),
}
STAGES = {
    "everything": {},
    "no outline": {"snaps": 0},
    "one snap": {"snaps": 1},
    "one look": {"looks": 1},
    "no despeckling": {"despeckle": False},
}


def changed(content: ModelFile, changes: dict) -> Estimator:
    settings = Settings(**content.manifest.settings).changed(changes).model_dump()
    return Estimator(replace(content, manifest=content.manifest.model_copy(update={"settings": settings})))


def best(estimator: Estimator, frames: Sequence[Frame], change: Change | None = None) -> dict[Frame, Estimate]:
    found = {}
    for frame in frames:
        image = read_image(frame.path)
        if poses := estimator.predict(*(change(image, frame) if change else (image, frame.camera))):
            found[frame] = poses[0]
    return found


def recall_of(found: dict[Frame, Estimate], exam: Exam) -> float:
    results = [Result(f.scene_id, f.image_id, e.object_id, e.score, e.pose, 0) for f, e in found.items()]
    return score_results(exam.dataset, results, exam.targets).add_recall


def truly_aimed(estimator: Estimator, exam: Exam) -> float:
    [model], found = estimator.models.values(), {}
    for frame in exam.frames:
        starts = [(model.id, pose) for pose in poses_of(frame, model.id)]
        if poses := estimator.solver.refine(read_image(frame.path), frame.camera, starts):
            found[frame] = poses[0]
    return recall_of(found, exam)


def scaled(zoom: float) -> Change:
    def change(image: np.ndarray, frame: Frame) -> tuple[np.ndarray, Camera]:
        size = round(zoom * frame.camera.width), round(zoom * frame.camera.height)
        return resize(image, *size), frame.camera.resized(*size)

    return change


def shifted(x: float, y: float) -> Change:
    def change(image: np.ndarray, frame: Frame) -> tuple[np.ndarray, Camera]:
        size = image.shape[1::-1]
        return cv2.warpAffine(image, np.array([[1.0, 0, x], [0, 1, y]]), size), frame.camera.window(-x, -y, *size)

    return change


def through(lens: Camera) -> Change:
    """As another camera in the same place would have taken it."""
    pixels = np.indices((lens.height, lens.width))[::-1].reshape(2, -1).T
    rays = taken_rays(lens, pixels).reshape(lens.height, lens.width, 3)
    return lambda image, frame: (cv2.remap(image, np.float32(frame.camera.project(rays)), None, cv2.INTER_CUBIC), lens)


def painted_out(dataset: Dataset) -> Change:
    def change(image: np.ndarray, frame: Frame) -> tuple[np.ndarray, Camera]:
        mask = cv2.dilate((visible_labels(dataset, frame) > 0).view(np.uint8), np.ones((11, 11)))
        return cv2.inpaint(image, mask, 3, cv2.INPAINT_TELEA), frame.camera

    return change


def is_covered(found: Estimate, truth: Pose) -> bool:
    error = np.append(matrix_to_axis_angle(nearest_rotation(truth.R) @ found.pose.R.T), truth.t - found.pose.t)
    return bool(error @ np.linalg.solve(found.covariance, error) < chi2.ppf(0.95, 6))


def check_absence(estimator: Estimator, exam: Exam) -> None:
    found = best(estimator, exam.frames, painted_out(exam.dataset))
    print(f"painted out: a pose in {len(found)} of {len(exam.frames)} frames", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--occlusion", type=Path)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--cameras", action="store_true", help="only other cameras, and the object painted out")
    arguments = parser.parse_args()
    content, dataset = read_model(arguments.model), open_dataset(arguments.dataset)
    [model], estimator = content.models, Estimator(content)
    exam = Exam.of(dataset, [model], None)
    if arguments.cameras:
        for name, lens in LENSES.items():
            print(f"{name}: {recall_of(best(estimator, exam.frames, through(lens)), exam):.1%}", flush=True)
        check_absence(estimator, exam)
        return
    tests = {"clean": (exam, Condition()), "salt-and-pepper 0.05": (exam, Condition("salt-pepper", 0.05))}
    if arguments.occlusion:
        tests["occlusion"] = Exam.of(open_dataset(arguments.occlusion), [model], None), Condition()
    for stage, changes in STAGES.items():
        variant = changed(content, changes)
        recalls = {name: run_exam(variant, *test, "detector", 0).scores.add_recall for name, test in tests.items()}
        print(f"{stage}:", ", ".join(f"{name} {recall:.1%}" for name, recall in recalls.items()), flush=True)
    aimed = {
        name: truly_aimed(estimator, test) for name, (test, condition) in tests.items() if condition == Condition()
    }
    print("true centres in the detector's place:", ", ".join(f"{name} {recall:.1%}" for name, recall in aimed.items()))

    if arguments.photos:
        photos = [read_image(path) for path in list_images(arguments.photos)]

        def on_a_photo(image: np.ndarray, frame: Frame) -> tuple[np.ndarray, Camera]:
            photo = resize(photos[frame.image_id % len(photos)], *image.shape[1::-1])
            return replace_background(image, dataset, frame, photo), frame.camera

        moved = best(estimator, exam.frames, on_a_photo)
        print(f"photographs as backgrounds: {recall_of(moved, exam):.1%}")

    plain = best(estimator, exam.frames)
    warps = {f"scaled by {zoom}": scaled(zoom) for zoom in (0.5, 0.75, 1.5, 2)}
    for name, change in (warps | {"shifted by (20.5, -10.5)": shifted(20.5, -10.5)}).items():
        moved = best(estimator, exam.frames[::2], change)
        shift = np.mean([moved[frame].pose.t[2] / plain[frame].pose.t[2] - 1 for frame in moved if frame in plain])
        print(f"{name}: mean depth moves {shift:+.3%}; {len(moved)} of {len(exam.frames[::2])} found", flush=True)

    check_absence(estimator, exam)
    held_out = best(estimator, TrainingData.split(dataset, [model.id]).validation)
    for name, found in {"held-out": held_out, "test": plain}.items():
        covered = sum(is_covered(each, poses_of(frame, model.id)[0]) for frame, each in found.items())
        print(f"the covariance's 95% region holds the true pose in {covered} of {len(found)} {name} frames")


if __name__ == "__main__":
    main()
