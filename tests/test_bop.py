import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from bop_samples import CAMERA, HALF_TURN, at, brick, editing_json, make_dataset, random_pose, refused

import sixpose
from sixpose.data.dataset import Target
from sixpose.data.images import read_image, write_image
from sixpose.data.layouts import open_dataset
from sixpose.data.meshes import write_mesh
from sixpose.geometry import Annotation
from sixpose.study.evaluation import Exam

POSE = random_pose(np.random.default_rng(0))
FRAMES = [
    [Annotation(1, POSE, 0.5, np.array([-3, 20, 31, 42])), Annotation(1, at())],
    [],
    [Annotation(7, at())],
]
AXES = np.array([[[0.0, 0, 1], [1, 2, 3]]])
MODELS = [
    brick(),
    brick(7, "Plate", symmetric=True, symmetries_discrete=HALF_TURN[None], symmetries_continuous=AXES),
]
INFO, SCENE = "models/models_info.json", "test/000001"


@pytest.fixture
def root(tmp_path):
    return make_dataset(tmp_path / "parts", FRAMES, MODELS).root


def read_everything(root):
    dataset = open_dataset(root)
    return dataset.targets(), [dataset.eval_model(object_id) for object_id in dataset.object_ids]


def test_round_trip(root):
    dataset = open_dataset(root)
    assert (dataset.name, dataset.object_ids) == ("parts", [1, 7])
    first, second, _ = dataset.frames("test")
    assert (second.scene_id, second.image_id, second.camera, second.annotations) == (1, 1, CAMERA, ())
    assert read_image(first.path).shape == (480, 640, 3)
    full, bare = first.annotations
    assert np.array_equal(full.pose.matrix, POSE.matrix)
    assert (full.visible_fraction, full.box.tolist()) == (0.5, [-3, 20, 31, 42])
    assert (bare.visible_fraction, bare.box) == (None, None)
    plate = dataset.model(7)
    assert (plate.id, plate.name, plate.diameter, plate.symmetric) == (7, "Plate", 120, True)
    assert np.array_equal(plate.symmetries_discrete, [HALF_TURN])
    assert np.array_equal(plate.symmetries_continuous, AXES)
    assert dataset.eval_model(7) is plate


def test_writing_is_deterministic(root, tmp_path):
    def content(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    assert content(make_dataset(tmp_path / "again", FRAMES, MODELS).root) == content(root) != {}


def test_distortion_is_not_dropped_silently(tmp_path):
    with refused(tmp_path, "distortion"):
        make_dataset(tmp_path, FRAMES, camera=replace(CAMERA, distortion=(0.1, 0, 0, 0, 0)))


def test_objects_are_found_by_name_or_id(root):
    assert open_dataset(root).find_objects(["PLATE", 1, " brick", "07"]) == [7, 1]
    with refused(root, r"no object 'cat'; it has brick \(1\), Plate \(7\)"):
        open_dataset(root).find_objects(["cat"])
    with refused(root, "no object 2"):
        open_dataset(root).model(2)


def test_names_and_symmetry_come_from_the_catalog_or_the_symmetries(root):
    with editing_json(root / INFO) as infos:
        infos["1"] = {"diameter": 102.099, "symmetries_discrete": [HALF_TURN.ravel().tolist()]}
        del infos["7"]["name"], infos["7"]["symmetric"]
    models = read_everything(root)[1]
    assert [(model.name, model.symmetric) for model in models] == [("ape", False), ("7", True)]


def test_errors_use_the_evaluation_meshes(root):
    write_mesh(root / "models_eval/obj_000001.ply", replace(brick(), faces=brick().faces[:5]))
    assert (len(open_dataset(root).model(1).faces), len(open_dataset(root).eval_model(1).faces)) == (12, 5)


def test_image_size_comes_from_an_image_or_camera_json(root):
    with editing_json(root / SCENE / "scene_camera.json") as cameras:
        for camera in cameras.values():
            del camera["width"], camera["height"]
    assert open_dataset(root).frames("test")[2].camera == CAMERA
    shutil.rmtree(root / SCENE / "rgb")
    (root / "camera.json").unlink()
    with refused(root / SCENE, "no images"):
        open_dataset(root).frames("test")
    (root / "camera.json").write_text('{"width": 640, "height": 480}')
    assert open_dataset(root).frames("test")[2].camera == CAMERA


def test_targets(root):
    assert open_dataset(root).targets() == [Target(1, 0, 1, 2), Target(1, 2, 7, 1)]
    path = root / "test_targets_bop19.json"
    entry = {"scene_id": 1, "im_id": 0, "obj_id": 1, "inst_count": 1}
    path.write_text(json.dumps([entry, entry]))
    assert open_dataset(root).targets() == [Target(1, 0, 1, 1)]
    for entries, cause in [
        ([], "no targets"),
        ([entry | {"im_id": 9}], "image 9, object 1: inst_count is 1, but parts has 0"),
        ([entry, entry | {"inst_count": 2}], "twice"),
        ([entry, {"scene_id": 1, "im_id": 0}], "obj_id"),
    ]:
        path.write_text(json.dumps(entries))
        with refused(path, cause):
            open_dataset(root).targets(path)


def test_missing_folders_are_named(root):
    with refused(root / "none", "no such folder"):
        open_dataset(root / "none")
    with refused(root / "test", "not a dataset"):
        open_dataset(root / "test")
    with refused(root, "no train/ folder"):
        open_dataset(root).frames("train")


@pytest.mark.parametrize("name", [INFO, *(f"{SCENE}/scene_{kind}.json" for kind in ("gt", "camera", "gt_info"))])
@pytest.mark.parametrize("text", ["", '{"0": ', "[]", "null", '{"0": 3}', '{"x": []}', '{"0": [null]}'])
def test_malformed_json_is_named(root, name, text):
    (root / name).write_text(text)
    with refused(root / name, "JSON|Input should be"):
        read_everything(root)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("scene_gt.json", lambda gt: gt["0"][0].update(cam_t_m2c=[0, 0]), "cam_t_m2c"),
        ("scene_gt.json", lambda gt: gt["0"][0].update(cam_t_m2c=[0, 0, np.nan]), "finite"),
        ("scene_gt.json", lambda gt: gt["0"][0].update(cam_R_m2c=[0] * 9), "not a rotation"),
        ("scene_camera.json", lambda cameras: cameras.pop("2"), "no camera for image 2"),
        ("scene_camera.json", lambda cameras: cameras["1"].update(cam_K=[0] * 9), "image 1: .*focal"),
        ("scene_gt_info.json", lambda infos: infos["0"].pop(), "1 instances, but 2"),
        ("models_info.json", lambda infos: infos["1"].update(diameter=0), "diameter"),
        (
            "models_info.json",
            lambda infos: infos["7"]["symmetries_continuous"][0].update(axis=[0] * 3),
            "axis",
        ),
    ],
)
def test_wrong_content_is_named(root, name, change, cause):
    path = next(root.rglob(name))
    with editing_json(path) as content:
        change(content)
    with refused(path, cause):
        read_everything(root)


def test_mesh_in_metres_is_refused(root):
    write_mesh(root / "models/obj_000001.ply", replace(brick(), vertices=brick().vertices / 1000))
    with refused(root / "models/obj_000001.ply", "millimetres"):
        open_dataset(root).model(1)


def test_occlusion_boxes_agree_with_the_projected_meshes(shared_data):
    dataset = open_dataset(shared_data / "lmo")
    offsets = [
        annotation.box - dataset.eval_model(annotation.object_id).box(annotation.pose, frame.camera)
        for frame in dataset.frames("test")[:50]
        for annotation in frame.annotations
        if annotation.box is not None
    ]
    assert np.abs(np.median(offsets, axis=0)).max() < 0.25
    symmetric = [key for key in dataset.object_ids if dataset.eval_model(key).symmetric]
    assert symmetric == dataset.find_objects(["eggbox", "glue"])


def test_any_split_type_grey_tiff_images_and_a_sensors_suffix(root):
    scene = root / "test_3dlong" / "000001"
    (root / "test").rename(scene.parent)
    for path in list(scene.glob("*.json")):
        path.rename(path.with_stem(f"{path.stem}_3dlong"))
    for path in (scene / "rgb").iterdir():
        write_image(scene / "gray_3dlong" / f"{path.stem}.tif", np.full((480, 640), 9, np.uint8))
    shutil.copytree(scene.parent, root / "train_pbr")
    dataset = open_dataset(root)
    assert (len(dataset.targets()), len(dataset.frames("train"))) == (2, 3)
    assert read_image(dataset.frames("test")[0].path)[0, 0].tolist() == [9, 9, 9]
    with refused(root, "no val/ folder"):
        open_dataset(root, "val").frames("test")


def test_only_the_scenes_of_the_targets_are_read_and_2024_targets_name_frames(root):
    (root / "test/000002").mkdir()
    (root / "test_targets_bop24.json").write_text('[{"scene_id": 1, "im_id": 0}]')
    assert open_dataset(root).targets() == [Target(1, 0, 1, 2)]


def test_a_test_set_without_poses_still_gets_a_results_file(toy_folders, toy_models, tmp_path):
    root = shutil.copytree(toy_folders[0], tmp_path / "toy", ignore=shutil.ignore_patterns("scene_gt*"))
    with refused(root, "give --results"):
        sixpose.evaluate(toy_models["snap"], root)
    evaluation = sixpose.evaluate(toy_models["snap"], root, results=tmp_path / "poses.csv")
    assert (evaluation.frames, evaluation.to_json()["add_recall"]) == (4, None)
    assert sixpose.score(tmp_path / "poses.csv", toy_folders[0]).found > 0


@pytest.mark.parametrize("listed", [False, True])
def test_bops_linemod_lends_training_frames_that_are_never_evaluated_on(shared_data, tmp_path, listed):
    root = tmp_path / "lm"
    shutil.copytree(
        shared_data / "lm",
        root,
        ignore=shutil.ignore_patterns("*.jpg", "*.png", "train", "000006"),
        copy_function=shutil.copyfile,
    )
    for folder in (root, root / "test/000001"):
        folder.chmod(0o755)
    ids = [frame.image_id for frame in open_dataset(root).frames("test")]
    entries = [{"scene_id": 1, "im_id": i, "obj_id": 1, "inst_count": 1} for i in ids[::5]]
    (root / "test_targets_bop19.json").write_text(json.dumps(entries))
    if listed:
        (root / "test/000001/train.txt").write_text(
            "Training frames\n" + "".join(f"rgb/{i:06d}.jpg\r\n" for i in ids[:12])
        )
    dataset = open_dataset(root)
    train, exam = dataset.frames("train"), Exam.of(dataset, [dataset.model(1)], None)
    assert (len(train), len(exam.frames), len(dataset.targets())) == ((12, 102, 105) if listed else (78, 105, 105))
    assert not set(train) & set(exam.frames)
    assert ("train.txt" if listed else "seeded 15%") in dataset.training_split
    assert open_dataset(shared_data / "lmo").splits == ["test"]
