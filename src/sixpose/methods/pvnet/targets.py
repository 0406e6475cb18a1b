"""What PVNet's network should output."""

import numpy as np

from sixpose.geometry import ObjectModel
from sixpose.imaging.warps import cell_centres
from sixpose.render.scene import Scene


def choose_keypoints(model: ObjectModel, count: int) -> np.ndarray:
    """(count + 1, 3), mm: each the vertex farthest from the centre and those before it, then the centre."""
    nearest = np.linalg.norm(model.vertices - model.centre, axis=1)
    chosen = []
    for _ in range(count):
        chosen.append(model.vertices[nearest.argmax()])
        nearest = np.minimum(nearest, np.linalg.norm(model.vertices - chosen[-1], axis=1))
    return np.array([*chosen, model.centre])


def field_targets(scene: Scene, object_id: int, keypoints: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The visible mask (h, w) bool, and for each of its cells the unit vectors to the keypoints, (cells, 2K)."""
    labels = scene.labels[stride // 2 :: stride, stride // 2 :: stride]
    wanted = np.zeros(len(scene.instances) + 1, bool)
    projected = np.zeros((len(wanted), len(keypoints), 2), np.float32)
    for label, instance in enumerate(scene.instances, 1):
        if instance.model.id == object_id:
            wanted[label] = True
            projected[label] = instance.camera.project(instance.pose.apply(keypoints))
    mask = wanted[labels]
    vectors = projected[labels[mask]] - cell_centres(mask.shape, stride)[mask][:, None]
    vectors /= np.maximum(np.hypot(vectors[..., :1], vectors[..., 1:]), 1e-3)
    return mask, vectors.reshape(-1, 2 * len(keypoints))
