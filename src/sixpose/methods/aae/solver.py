"""From a box and AAE's code to a pose."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.boxes import box_centres, box_sizes
from sixpose.geometry.rotations import toward
from sixpose.geometry.twins import symmetry_transforms
from sixpose.imaging.warps import crop_square
from sixpose.methods import base
from sixpose.methods.aae.settings import Settings
from sixpose.methods.detector.solver import Detector

PADDING = 1.2
"""A crop's side over the longer side of the object's box."""
SAME_VIEW = np.radians(15)
UNIT_CAMERA = Camera(1, 1, 0, 0)
"""Boxes are compared as this camera sees them, which takes both focal lengths out of the sums."""


class Solver(base.Solver):
    """Looks each box's crop up in its object's codebook."""

    takes_boxes = rests_on_boxes = True

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._parts, self._detector = parts, Detector(parts, parts.settings.detector)
        names = {model.id: base.object_network(model.id) for model in parts.models}
        self._encoders = {i: parts.networks[name] for i, name in names.items()}
        self._codebooks = {
            i: [parts.arrays[f"{name}/{key}"] for key in ("codes", "rotations", "boxes", "distance")]
            for i, name in names.items()
        }

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """The score is the cosine to the nearest view, times the detector's score if it gave the box."""
        detections = self._detector.detect(image, camera) if boxes is None else []
        found = []
        for model in self._parts.models:
            scored = [(each.box, each.score) for each in detections if each.model is model]
            scored += [(np.asarray(box, np.float64), 1.0) for box in (boxes or {}).get(model.id, ())]
            scored = [(box, score) for box, score in scored if (box_sizes(box) > 0).all()]
            if scored:
                found += self._estimate(image, camera, model, scored)
        return found

    def _estimate(
        self,
        image: np.ndarray,
        camera: Camera,
        model: ObjectModel,
        scored: Sequence[tuple[np.ndarray, float]],
    ) -> list[Estimate]:
        settings, (book, rotations, view_boxes, distance) = self._parts.settings, self._codebooks[model.id]
        crops = [crop_square(image, box_centres(b), PADDING * box_sizes(b).max(), settings.size) for b, _ in scored]
        [codes] = self._encoders[model.id](np.array(crops))
        found = []
        for (box, score), code in zip(scored, unit_codes(codes), strict=True):
            # einsum keeps to this thread. BLAS would leave others spinning against ONNX Runtime's.
            cosines = np.einsum("ij,j->i", book, code)
            seen = camera.rays(box.reshape(2, 2))[:, :2].ravel()
            for view in best_views(model, cosines, rotations, settings.best_views):
                pose = place(model, rotations[view], view_boxes[view], float(distance), seen, settings.refits)
                found.append(Estimate(model.name, model.id, score * float(np.clip(cosines[view], 0, 1)), pose))
        return found


def best_views(model: ObjectModel, cosines: np.ndarray, rotations: np.ndarray, count: int) -> list[int]:
    """The rows of the best `count` of a codebook's rotations (N, 3, 3), each unlike those before up to symmetry."""
    chosen = [int(cosines.argmax())]
    if count > 1:
        turns, left = symmetry_transforms(model)[:, :3, :3].astype(np.float32), cosines.copy()
        flat = rotations.reshape(-1, 9).astype(np.float32)
        while len(chosen) < count:
            for twin in rotations[chosen[-1]] @ turns:
                left[flat @ twin.ravel().astype(np.float32) > 1 + 2 * np.cos(SAME_VIEW)] = -np.inf
            if not np.isfinite(left.max()):
                break
            chosen.append(int(left.argmax()))
    return chosen


def unit_codes(codes: np.ndarray) -> np.ndarray:
    """Codes (N, C) scaled to length 1."""
    return codes / np.maximum(np.linalg.norm(codes, axis=1, keepdims=True), 1e-12)


def place(
    model: ObjectModel, R: np.ndarray, view_box: np.ndarray, distance: float, box: np.ndarray, refits: int
) -> Pose:
    """The pose at which a codebook's view fills a box. Both boxes (4,) are at focal length 1.

    The view has rotation R (3, 3), and lies on the optical axis at `distance` mm. The ratio of the boxes'
    diagonals gives the depth. Off the axis the same look means another rotation, which is corrected for.
    """
    centre = np.array([0, 0, distance])
    for _ in range(refits + 1):
        ratio = np.linalg.norm(box_sizes(view_box)) / np.linalg.norm(box_sizes(box))
        lean = (box_centres(view_box) - centre[:2] / centre[2]) / ratio
        centre = np.array([*(box_centres(box) - lean), 1]) * centre[2] * ratio
        pose = Pose.placing(model.centre, centre, toward(centre) @ R)
        view_box = model.box(pose, UNIT_CAMERA)
    return pose
