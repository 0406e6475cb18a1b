"""`sixpose convert`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from sixpose.data.bop_writer import LabelledImage, write_models, write_scene
from sixpose.data.dataset import Dataset
from sixpose.data.depth import read_depth
from sixpose.data.fit import misfits
from sixpose.data.folders import new_folder
from sixpose.data.layouts import open_dataset
from sixpose.data.masks import visible_labels
from sixpose.errors import SixposeError
from sixpose.files import PathLike, read_bytes, write_bytes, write_json
from sixpose.geometry import Frame
from sixpose.progress import console, progress_bar


def convert(source: PathLike, out: PathLike) -> dict[str, int]:
    """Write a dataset of any layout in BOP's, with masks and `scene_gt_info.json`. Return the frames of each split.

    Meshes keep their own frame, frames keep their numbers, images are copied as they are, and each frame is in one
    split. A dataset whose meshes, poses and camera do not fit together is refused.
    """
    dataset = open_dataset(Path(source))
    if Path(out).resolve().is_relative_to(dataset.root.resolve()):
        raise SixposeError(f"{out}: it lies inside {source}; name a folder beside that")
    if problems := misfits(dataset):
        raise SixposeError(f"{source}: {problems[0]}")
    splits = {split: dataset.frames(split) for split in dataset.splits}
    if "test" in splits:
        splits["test"] = [frame for frame in splits["test"] if (frame.scene_id, frame.image_id) not in dataset.lent]
    models, total, done = {i: dataset.model(i) for i in dataset.object_ids}, sum(map(len, splits.values())), 0
    with new_folder(Path(out), "convert", source) as folder, progress_bar("converting") as show:

        def images(frames: Iterator[Frame]) -> Iterator[LabelledImage]:
            nonlocal done
            for frame in frames:
                yield _labelled(dataset, frame)
                done += 1
                show(done / total, f"{done} frames")

        for split, frames in splits.items():
            for scene_id, own in groupby(frames, key=lambda frame: frame.scene_id):
                write_scene(folder, split, scene_id, images(own), models)
        write_models(folder / "models", list(models.values()))
        write_models(folder / "models_eval", [dataset.eval_model(i) for i in models])
        if any(frame.annotations for frame in splits.get("test", ())):
            # With no targets file of the source's, the masks that were just written say what is visible.
            targets = (dataset if dataset.targets_file else open_dataset(folder)).targets()
            entries = [
                {"scene_id": t.scene_id, "im_id": t.image_id, "obj_id": t.object_id, "inst_count": t.count}
                for t in targets
                if (t.scene_id, t.image_id) not in dataset.lent
            ]
            if entries:
                write_json(folder / "test_targets_bop19.json", entries)
        elif dataset.targets_file:
            write_bytes(folder / dataset.targets_file.name, read_bytes(dataset.targets_file))
    if dataset.other_splits:
        console.print(f"Left out, since only one split of each kind is written: {', '.join(dataset.other_splits)}")
    return {str(split): len(frames) for split, frames in splits.items()}


def _labelled(dataset: Dataset, frame: Frame) -> LabelledImage:
    truths = [
        replace(each, box=dataset.model(each.object_id).box(each.pose, frame.camera)) if each.box is None else each
        for each in frame.annotations
    ]
    depth, scale = None if frame.depth_path is None else read_depth(frame.depth_path, 1), frame.depth_scale
    if depth is not None and ((depth % 1).any() or depth.max() > 65535):  # It is to be written as 16 bits.
        depth, scale = depth * (65535 / depth.max()), scale * float(depth.max()) / 65535
    labels = visible_labels(dataset, frame)
    return LabelledImage(frame.path, frame.camera, truths, labels, frame.image_id, depth, scale)
