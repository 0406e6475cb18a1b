"""`sixpose score` beside a baseline that works as bop_toolkit does, each as a whole process; and how it scales.

    python benchmarks/score_speed.py RESULTS.csv DATASET [--depth RESULTS.csv DATASET TARGETS.json]

The baseline is plain NumPy, one pose at a time, with a SciPy KD-tree for each. A leaner one builds a tree only where
the object is symmetric. Both give ADD(-S), MSSD and MSPD alone, for one instance of each object in a frame and no
continuous symmetry.
"""

import argparse
import csv
import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from processes import timed

RUNS = 3


def baseline(results: Path, root: Path, symmetric: list[int], lean: bool) -> dict[str, float]:
    import trimesh
    from scipy.spatial import cKDTree

    infos = json.loads((root / "models_eval/models_info.json").read_text())
    points = {
        i: np.array(trimesh.load(root / f"models_eval/obj_{int(i):06d}.ply", process=False).vertices) for i in infos
    }
    scenes = {
        int(scene.name): [json.loads((scene / f"scene_{kind}.json").read_text()) for kind in ("gt", "camera")]
        for scene in (root / "test").iterdir()
    }
    rows = sorted(csv.DictReader(results.read_text().splitlines()), key=lambda row: -float(row["score"]))[::-1]
    best = {(int(row["scene_id"]), int(row["im_id"]), int(row["obj_id"])): row for row in rows}
    errors = []
    for target in json.loads((root / "test_targets_bop19.json").read_text()):
        scene, image, object_id = target["scene_id"], target["im_id"], target["obj_id"]
        row, info, x = best.get((scene, image, object_id)), infos[str(object_id)], points[str(object_id)]
        if row is None:
            errors.append((object_id, np.inf, np.inf, np.inf))
            continue
        truth = next(each for each in scenes[scene][0][str(image)] if each["obj_id"] == object_id)
        K = np.reshape(scenes[scene][1][str(image)]["cam_K"], (3, 3))
        estimated = np.array(row["R"].split(), float).reshape(3, 3) @ x.T + np.array(row["t"].split(), float)[:, None]
        G = np.column_stack([np.reshape(truth["cam_R_m2c"], (3, 3)), truth["cam_t_m2c"]])
        twins = [G @ np.reshape(S, (4, 4)) for S in [np.eye(4), *info.get("symmetries_discrete", [])]]
        true = [twin[:, :3] @ x.T + twin[:, 3:] for twin in twins]
        if object_id in symmetric or not lean:
            add = cKDTree(estimated.T).query(true[0].T)[0].mean()
        if object_id not in symmetric:
            add = np.linalg.norm(estimated - true[0], axis=0).mean()
        mssd = min(np.linalg.norm(estimated - each, axis=0).max() for each in true)
        mspd = min(
            np.linalg.norm(K[:2] @ estimated / estimated[2] - K[:2] @ each / each[2], axis=0).max() for each in true
        )
        errors.append((object_id, add / info["diameter"], mssd / info["diameter"], mspd))
    objects, add, mssd, mspd = np.transpose(errors)
    steps = np.arange(1, 11)[:, None]
    return {
        "add_recall": np.mean([(add[objects == i] < 0.1).mean() for i in np.unique(objects)]),
        "ar_mssd": (mssd < steps / 20).mean(),
        "ar_mspd": (mspd < 5 * steps).mean(),
    }


def repeated(results: Path, root: Path, times: int, folder: Path) -> tuple[Path, Path]:
    """A dataset of one scene that many times over, and the results likewise."""
    [scene], (header, *rows) = (root / "test").iterdir(), results.read_text().splitlines()
    targets, copy = json.loads((root / "test_targets_bop19.json").read_text()), folder / root.name
    for i in range(times):
        (copy / f"test/{i:06d}").mkdir(parents=True)
        for path in scene.glob("*.json"):
            shutil.copyfile(path, copy / f"test/{i:06d}" / path.name)
    for name in ("models", "models_eval", "camera.json"):
        (copy / name).symlink_to((root / name).resolve())
    (copy / "test_targets_bop19.json").write_text(
        json.dumps([t | {"scene_id": i} for i in range(times) for t in targets])
    )
    (folder / results.name).write_text(
        "\n".join([header, *(f"{i},{row.partition(',')[2]}" for i in range(times) for row in rows)])
    )
    return folder / results.name, copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--depth", type=Path, nargs=3)
    parser.add_argument("--baseline", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    results, root = arguments.results, arguments.dataset
    if arguments.baseline is not None:
        print(json.dumps(baseline(results, root, *arguments.baseline)))
        return
    import sixpose
    from sixpose.metrics.errors import add_s

    found = [pair for pair in sixpose.score(results, root).errors if pair.estimate]
    symmetric = sorted({pair.object_id for pair in found if pair.model.symmetric})
    commands = (
        ("-m", "sixpose", "score", results, "--dataset", root, "--json"),
        *((__file__, results, root, "--baseline", [symmetric, lean]) for lean in (0, 1)),
    )
    ours, *baselines = zip(*([timed(*command) for command in commands] for _ in range(RUNS)), strict=True)
    seconds = median(run[0] for run in ours)
    for name, theirs in zip(("baseline", "lean baseline"), baselines, strict=True):
        assert all(abs(json.loads(ours[0][2])[key] - value) < 1e-9 for key, value in json.loads(theirs[0][2]).items())
        slow = median(run[0] for run in theirs)
        print(f"sixpose {seconds:.2f} s, {name} {slow:.2f} s: {slow / seconds:.1f} times as fast")
    with tempfile.TemporaryDirectory() as folder:
        many, copy = repeated(results, root, 10, Path(folder))
        longer, memory, _ = timed("-m", "sixpose", "score", many, "--dataset", copy, "--json")
    print(f"ten times the rows and targets: {longer:.2f} s, {longer / seconds:.1f} times as long, {memory:.0f} MB")
    for _ in range(2):  # The first pass groups each mesh's vertices.
        began = time.perf_counter()
        errors = [add_s(pair.estimate, pair.truth, pair.model) for pair in found]
    print(f"ADD-S: {1000 * (time.perf_counter() - began) / len(errors):.2f} ms a pose")
    if arguments.depth:
        from dataclasses import replace

        pairs = [replace(pair) for pair in sixpose.score(*arguments.depth[:2], targets=arguments.depth[2]).errors]
        began, errors = time.perf_counter(), [pair.vsd for pair in pairs]
        print(f"VSD, with reading its depth image: {1000 * (time.perf_counter() - began) / len(errors):.2f} ms a pose")


if __name__ == "__main__":
    main()
