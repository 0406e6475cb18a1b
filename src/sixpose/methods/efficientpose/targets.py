"""What EfficientPose's network should output."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sixpose.geometry import Camera, ObjectModel
from sixpose.geometry.boxes import box_sizes, overlaps
from sixpose.methods.efficientpose import coding
from sixpose.methods.efficientpose.settings import Settings
from sixpose.render.scene import Scene

IGNORED = -1
LEAST_SIDE = 0.25
"""An instance whose visible box is shorter than this share of its apparent diameter is not to be found."""


def anchor_targets(
    scene: Scene, models: Sequence[ObjectModel], working: Camera, settings: Settings
) -> dict[str, np.ndarray]:
    """Targets for a scene's A anchors, of which P are positive.

    `classes` (1, A, objects) holds 1, 0 or `IGNORED`. The rest have a row for each positive anchor, in order:
    its `object` index; `box` and `translation` codes; the `rotation` (3, 3) in its `frame` (3, 3); the model's
    `centre` in mm; and the mm that the centre moves sideways for a unit of its code, `step`.
    """
    anchors = coding.make_anchors(*scene.labels.shape, settings)
    indices = {model.id: index for index, model in enumerate(models)}
    classes = np.zeros((len(anchors.boxes), len(models)), np.int8)
    classes[:, [not scene.knows(model.id) for model in models]] = IGNORED
    owners, best, boxes = np.full(len(classes), -1), np.zeros(len(classes)), {}
    areas = ndimage.find_objects(scene.labels)
    for i, (instance, area) in enumerate(zip(scene.instances, areas, strict=False)):
        if area is None or instance.model.id not in indices:
            continue
        box = np.array([area[1].start, area[0].start, area[1].stop, area[0].stop]) - 0.5
        overlap = overlaps(anchors.boxes, box)
        classes[overlap > settings.negative_iou, indices[instance.model.id]] = IGNORED
        if box_sizes(box).max() >= LEAST_SIDE * instance.span:
            overlap[overlap.argmax()] += 1
            taken = (overlap >= settings.positive_iou) & (overlap > best)
            owners[taken], best[taken], boxes[i] = i, overlap[taken], box

    positive = np.flatnonzero(owners >= 0)
    shapes = {
        "box": (4,),
        "translation": (3,),
        "rotation": (3, 3),
        "frame": (3, 3),
        "centre": (3,),
        "step": (2,),
    }
    rows = {name: np.zeros((len(positive), *shape), np.float32) for name, shape in shapes.items()}
    objects = np.zeros(len(positive), np.int64)
    for i, box in boxes.items():
        instance, mine = scene.instances[i], owners[positive] == i
        own, centre = anchors[positive[mine]], instance.centre
        ray, depth = centre / centre[2], centre[2] * working.focal / instance.camera.focal
        frame = coding.rotation_frame(ray, settings)
        objects[mine] = indices[instance.model.id]
        rows["box"][mine] = own.encode_box(box)
        rows["translation"][mine, :2] = own.encode_pixel(instance.pixel)
        rows["translation"][mine, 2] = coding.encode_depth(depth, ray, instance.model, working, settings)
        rows["rotation"][mine], rows["frame"][mine] = frame.T @ instance.pose.R, frame
        rows["centre"][mine] = centre[0], centre[1], depth
        rows["step"][mine] = own.strides * depth / (working.fx, working.fy)
    classes[positive] = 0
    classes[positive, objects] = 1
    return {"classes": classes[None], "object": objects, **rows}
