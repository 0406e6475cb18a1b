import json
import shutil
from dataclasses import replace

import layout_samples as samples
import numpy as np
import pytest
from bop_samples import refused
from method_samples import QUICK, command
from scipy.spatial import cKDTree

import sixpose
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset, original, pvnet
from sixpose.data.layouts.listed import mesh_reader
from sixpose.data.meshes import write_mesh
from sixpose.data.results import Result, write_results
from sixpose.data.splits import read_list
from sixpose.geometry import Pose


def labelled(dataset, name):
    """By frame number: its split, and where the object's vertices project."""
    [object_id], found = dataset.find_objects([name]), {}
    for split in dataset.splits:
        for frame in dataset.frames(split):
            for each in frame.annotations:
                if each.object_id == object_id:
                    assert frame.image_id not in found
                    found[frame.image_id] = (
                        split,
                        frame.camera.project(each.pose.apply(dataset.model(object_id).vertices)),
                    )
    return found


@pytest.mark.parametrize(
    ("folder", "name", "without"),
    [("original", "cat", ""), ("original/cat", "cat", ""), ("pvnet", "ape", ""), ("pvnet/LINEMOD/ape", "ape", "pose")],
)
def test_published_samples_project_where_bops_do(shared_data, linemod, tmp_path, folder, name, without):
    source = shared_data / "layouts" / folder
    if without:
        source = shutil.copytree(source, tmp_path / name, ignore=shutil.ignore_patterns(without))
    sixpose.convert(source, tmp_path / "bop")
    [object_id] = linemod.find_objects([name])
    theirs = {f.image_id: f for split in ("train", "test") for f in linemod.frames(split, [object_id])}
    for root in (source, tmp_path / "bop"):
        ours = labelled(open_dataset(root), name)
        assert len(ours) == (3 if name == "cat" else 5)
        for number, (_, pixels) in ours.items():
            frame = theirs[number]
            expected = frame.camera.project(frame.annotations[0].pose.apply(linemod.model(object_id).vertices))
            assert cKDTree(expected).query(pixels)[0].max() < 1
    assert sixpose.inspect(source)["problems"] == []


@pytest.mark.parametrize(
    ("write", "training"),
    [
        (samples.old_original, 1),
        (samples.preprocessed, 2),
        (samples.singleshotpose, 1),
        (samples.occlusion, 0),
        (samples.custom, 6),
    ],
)
def test_each_layout_reads_the_same_before_and_after_converting(tmp_path, write, training):
    source = write(tmp_path / "source")
    sixpose.convert(source, tmp_path / "bop")
    before, after = (labelled(open_dataset(root), "duck") for root in (source, tmp_path / "bop"))
    assert before.keys() == after.keys() == samples.POSES.keys()
    assert sum(split == "train" for split, _ in before.values()) == training
    for number, pose in samples.POSES.items():
        assert before[number][0] == after[number][0]
        expected = samples.CAMERA.project(pose.apply(samples.MODEL.vertices))
        assert np.abs(np.array([before[number][1], after[number][1]]) - expected).max() < 0.05


def test_convert_writes_masks_counts_depth_and_the_images_as_they_are(tmp_path):
    source = samples.old_original(tmp_path / "source")
    assert "1 train frames and 7 test frames" in command("convert", source, tmp_path / "bop").stdout
    dataset, scene = open_dataset(tmp_path / "bop"), tmp_path / "bop/test/000009"
    frame = dataset.frames("test")[0]
    [info] = json.loads((scene / "scene_gt_info.json").read_text())[str(frame.image_id)]
    mask = read_image(scene / f"mask_visib/{frame.image_id:06d}_000000.png")[..., 0] > 0
    assert info["px_count_all"] == info["px_count_valid"] == info["px_count_visib"] == mask.sum() > 500
    assert (info["visib_fract"], info["bbox_visib"]) == (1, pytest.approx(info["bbox_obj"], abs=1))
    assert frame.path.read_bytes() == (source / f"duck/data/color{frame.image_id}.jpg").read_bytes()
    write_results(tmp_path / "true.csv", [Result(9, number, 9, 1, pose) for number, pose in samples.POSES.items()])
    assert [sixpose.score(tmp_path / "true.csv", root).ar for root in (source, dataset.root)] == pytest.approx([1, 1])
    with refused(source, "inside"):
        sixpose.convert(source, source / "bop")


def test_the_occlusion_scene_of_linemod_preprocessed_is_only_for_testing(tmp_path):
    root = samples.preprocessed(tmp_path)
    scene = open_dataset(root / "data/02")
    assert (scene.object_ids, scene.splits, len(scene.targets())) == ([9], ["test"], 8)
    assert {a.object_id for f in open_dataset(root).frames("train", [2]) for a in f.annotations} == {2}


def test_a_layout_trains_and_the_model_says_which_frames(tmp_path):
    root, out = samples.custom(tmp_path), tmp_path / "duck.sixpose"
    manifest = sixpose.train(dataset=root, method="pvnet", settings=QUICK["pvnet"], steps=1, out=out)
    assert (manifest.data.split, sixpose.evaluate(out, root).frames) == ("a seeded 80% of well-spread views", 2)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("model.ply", lambda path: samples._mesh(path), "both be in millimetres"),
        ("camera.txt", lambda path: np.savetxt(path, samples.CAMERA.resized(512, 384).K), "not where the labels say"),
        ("camera.txt", lambda path: np.savetxt(path, samples.CAMERA.resized(1920, 1440).K), "outside the images"),
    ],
)
def test_inspect_draws_the_labels_and_says_what_does_not_fit(tmp_path, name, change, cause):
    root = samples.custom(tmp_path)
    assert sixpose.inspect(root, sheet=tmp_path / "labels.png")["problems"] == []
    assert (read_image(tmp_path / "labels.png")[..., 1] > 200).sum() > 1000
    change(root / name)
    assert cause in sixpose.inspect(root)["problems"][0]
    with refused(root, cause):
        sixpose.convert(root, tmp_path / "bop")


@pytest.mark.parametrize(
    ("write", "name", "content", "cause"),
    [
        (samples.old_original, "duck/data/rot3.rot", b"3 3\n1 0", "9 numbers"),
        (samples.old_original, "duck/data/rot3.rot", b"3 3\n" + b"1 " * 9, "not hold a rotation"),
        (samples.custom, "pose/pose3.npy", b"\x80\x04pickle", "not a NumPy file"),
        (samples.singleshotpose, "LINEMOD/duck/labels/000003.txt", b"0" + b" 0.1 0.7 0.3" * 7, "not those of the mesh"),
        (samples.singleshotpose, "LINEMOD/duck/train.txt", b"4\n99\n", "lists frame 99"),
        (samples.preprocessed, "data/09/gt.yml", b"0: [", "not valid YAML"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, write, name, content, cause):
    root = write(tmp_path)
    (root / name).write_bytes(content)
    with refused(root / name, cause):
        open_dataset(root).frames("test")


@pytest.mark.parametrize(
    "text", ["4\n12\n", "\ufeff0004\r\n\r\n0012", 'Frames of 2024\n# mine\n"a b/color4.jpg";\ncolor_00012.png\n']
)
def test_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "train.txt").write_bytes(text.encode())
    assert read_list(tmp_path / "train.txt") == {4, 12}


@pytest.mark.parametrize(("scale", "signs"), [(1, (1, 1, 1)), (1, original.SIGNS), (1000, pvnet.SIGNS)])
def test_a_symmetric_object_keeps_bops_symmetry_in_another_frame(shared_data, tmp_path, scale, signs):
    eggbox = open_dataset(shared_data / "lmo").eval_model(10)
    move = Pose(np.diag(signs), [30, -20, 50])
    write_mesh(tmp_path / "mesh.ply", replace(eggbox, vertices=move.apply(eggbox.vertices) / scale))
    [turn] = mesh_reader(tmp_path / "mesh.ply", 10, "eggbox", scale, signs)().symmetries_discrete
    np.testing.assert_allclose(
        turn @ move.matrix, move.matrix @ eggbox.symmetries_discrete[0], atol=1
    )  # It is resampled.
