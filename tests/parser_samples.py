"""Good files for each parser, ways to damage them, and what reading them must then do.

test_damaged_files.py runs these briefly, and benchmarks/fuzz.py at length.
"""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import layout_samples
import numpy as np
from bop_samples import CAMERA, HALF_TURN, at, brick, make_dataset

import sixpose
from sixpose.data.depth import read_depth
from sixpose.data.layouts import open_dataset
from sixpose.data.results import read_results
from sixpose.errors import about_file
from sixpose.geometry import Annotation

MODEL = Path(__file__).parent / "fixtures" / "version-1.sixpose"
ODD_WORDS = [
    *b"0 -1 1e-320 1e30 1e308 1e999 NaN null true [] {} [[]] 70000 4294967296 &a *a !!bool 2001-13-45 ../x".split(),
    *(b"", b'""', b'"\\ud800"', b"\0", b"\r", "²".encode(), b"9" * 25, b"9" * 400, b"9" * 5000, b"[" * 2000),
]


@dataclass(frozen=True)
class Sample:
    """A good file's content, and what reads another content in its place. An error must name `place`."""

    content: bytes
    read: Callable[[bytes], None]
    place: Path


def damaged(content, rng):
    """With a few words replaced by odd ones, stretches lost or doubled, or bytes changed."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(content))
        end = start + rng.randint(0, 40)
        if rng.random() < 0.7 and (word := re.compile(rb'"\w+"|[-+.\w]+').search(content, start)):
            content = content[: word.start()] + rng.choice(ODD_WORDS) + content[word.end() :]
        else:
            stretch = content[start:end]
            content = content[:start] + rng.choice([b"", stretch * 2, rng.randbytes(len(stretch))]) + content[end:]
    return content


def check(sample, content):
    """Whether the content is read. It must give a valid result or one line that names the file, and no warning."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", RuntimeWarning)
        try:
            sample.read(content)
            refusal = None
        except sixpose.SixposeError as error:
            refusal = error
    warned = [each for each in warned if each.category is RuntimeWarning]
    assert not warned, f"{warned[0].filename}:{warned[0].lineno}: {warned[0].message}"
    if refusal:
        assert str(sample.place) in str(refusal) and "\n" not in str(refusal), str(refusal)
    return refusal is None


def rewritten(source, path, name, change):
    """A copy of a model file, with the members that start with `name` changed, or left out by None."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            content = change(old.read(member)) if member.startswith(name) else old.read(member)
            if content is not None:
                new.writestr(member, content)
    return path


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _file(path, use, root=None):
    """The sample of a file that `use` reads, by itself or as part of the folder `root`."""
    good = path.read_bytes()

    def read(content):
        path.write_bytes(content)
        try:
            use(root or path)
        finally:
            path.write_bytes(good)

    return Sample(good, read, root or path)


def _texts(folder, use, texts):
    for index, text in enumerate(texts):
        (folder / f"{index}.txt").write_text(text)
    return [_file(path, use) for path in sorted(folder.iterdir())]


def results(folder):
    def use(path):
        assert all(each.pose.is_finite and np.isfinite([each.score, each.seconds]).all() for each in read_results(path))

    row = "2,3,5,0.5,0 -1 0 1 0 0 0 0 1,1.5 -2 900,0.25\n"
    plain = "scene_id,im_id,obj_id,score,R,t,time\n" + row * 2
    lists = '2.0,3,5,5e-1,"[[0, -1, 0], [1, 0, 0], [0, 0, 1]]","[1.5,-2,900]",0.25\n# done'
    return _texts(folder, use, [plain, row, "My run\r\n" + plain.replace(",", ";").replace(".", ","), plain + lists])


def _check_camera(camera):
    assert np.isfinite([*camera.K.flat, *camera.distortion, camera.focal]).all()
    assert 0 <= camera.width * camera.height <= 80e6


def cameras(folder):
    def use(path):
        _check_camera(sixpose.Camera.read(path))
        if b"projection" in path.read_bytes():
            _check_camera(sixpose.Camera.read(path, rectified=True))

    for suffix in ("yaml", "xml", "json"):
        storage = cv2.FileStorage(str(folder / f"opencv.{suffix}"), cv2.FILE_STORAGE_WRITE)
        storage.writeComment("flags: +fix_aspectRatio")
        fields = {"image_width": 640, "image_height": 480, "fisheye_model": 0, "camera_matrix": CAMERA.K}
        for name, value in (fields | {"distortion_coefficients": np.array([[-0.2, 0.1, 0, 0, 0.5]])}).items():
            storage.write(name, value)
        storage.release()
    K, P = "500, 0, 320, 0, 500, 240, 0, 0, 1", "500, 0, 320, 0, 0, 500, 240, 0, 0, 0, 1, 0"
    texts = [
        '// BOP\n{"fx": 500, "fy": 500, "cx": 320, "cy": 240, "width": 640, "height": 480, "k1": 0.1}',
        f"K = np.array([{K}])",
        f"resolution: [640, 480]\ndistortion_model: equidistant\nD: [0.1, 0, 0, 0]\nK: [{K}]\n"
        f"projection_matrix:\n  data: [{P}]\nroi:\n  x_offset: 8\n  width: 320\n  height: 240\n---\n",
        f"[image]\nwidth\n640\nheight\n480\ncamera matrix\n{K}\ndistortion\n0.1 0 0 0\nprojection\n{P}\n".replace(
            ",", ""
        ),
    ]
    return _texts(folder, use, texts)


def _bop(root):
    model = brick(symmetries_discrete=HALF_TURN[None], symmetries_continuous=np.array([[[1.0, 0, 0], [0, 0, 0]]]))
    make_dataset(root, [[Annotation(1, at())]] * 2, [model])
    (root / "test/000001/train.txt").write_text("1\n")
    targets = [{"scene_id": 1, "im_id": 0, "obj_id": 1, "inst_count": 1}]
    (root / "test_targets_bop19.json").write_text(json.dumps(targets))
    return root


def _singleshotpose(root):
    (layout_samples.singleshotpose(root) / "LINEMOD/duck/duck.data").write_text(
        "fx = 572.4114\nfy = 573.57043\nu0 = 325.2611\nv0 = 242.04899\n"
    )
    return root


def layouts(folder):
    def use(root):
        dataset = open_dataset(root)
        for model in map(dataset.model, dataset.object_ids):
            assert np.isfinite(model.vertices[model.faces]).all() and 0 < model.diameter < np.inf
        frames = [frame for split in dataset.splits for frame in dataset.frames(split)]
        for frame in frames:
            _check_camera(frame.camera)
            assert all(each.pose.is_finite for each in frame.annotations)
            assert np.array([frame.scene_id, frame.image_id]).dtype == np.int64
            assert frame.depth_path is None or frame.image_id or read_depth(frame.depth_path, 1).ndim == 2
        _check_camera(dataset.camera())
        assert all(target.count > 0 for target in dataset.targets())

    others = [getattr(layout_samples, name) for name in ("old_original", "preprocessed", "occlusion", "custom")]
    samples = []
    for index, write in enumerate([_bop, _singleshotpose, *others]):
        top = folder / str(index)
        root = write(top)
        # One file of each kind: the second, as raw poses are read for odd frames only.
        kinds = {}
        for path in sorted(path for path in top.rglob("[!.]*.*") if path.suffix not in (".png", ".jpg", ".dpt")):
            kinds.setdefault(re.sub(r"\d+", "", str(path)), []).append(path)
        samples += [_file(paths[:2][-1], lambda _, root=root: use(root), top) for paths in kinds.values()]
    return samples


def models(folder):
    path, image = folder / "model.sixpose", np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)

    def use(path):
        json.dumps(sixpose.inspect(path), allow_nan=False)
        sixpose.export(path, out=folder / "exported")
        estimator = sixpose.load(path, threads=1)
        with about_file(path):
            found = estimator.predict(image, sixpose.Camera(75, 75, 31.5, 23.5, 64, 48))
        assert all(each.pose.is_finite for each in found)

    def read(name, content):
        use(rewritten(MODEL, path, name, lambda _: content))

    with zipfile.ZipFile(MODEL) as archive:
        names = [name for name in archive.namelist() if not name.startswith("weights")]
        members = [Sample(archive.read(name), partial(read, name), path) for name in names]
    # Damage to a whole file mostly fails a checksum, so this one has little else than the zip's own records.
    bare = rewritten(rewritten(MODEL, path, "weights", lambda _: None), folder / "bare", "graphs", lambda _: None)
    return [*members, _file(bare, sixpose.inspect)]


PARSERS = {each.__name__: each for each in (results, cameras, layouts, models)}
"""Each writes its samples into an empty folder, and returns them."""
