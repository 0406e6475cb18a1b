"""What a model file cannot do, and that stored formats keep opening."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from bop_samples import CAMERA, at, brick, refused
from onnx import TensorProto, helper
from parser_samples import MODEL, npy, rewritten

import sixpose
from sixpose.runtime import graphs, model_file
from sixpose.study.records import Study


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.sixpose"


def with_manifest(path, **changes):
    return rewritten(MODEL, path, "manifest", lambda content: json.dumps(json.loads(content) | changes))


def test_version_1_keeps_opening_on_both_runtimes(caplog):
    """The fixture's weights are random. It is never written again: a new format gets a file of its own."""
    facts, image = sixpose.inspect(MODEL), np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    assert (facts["format_version"], facts["method"], facts["objects"][0]["triangles"]) == (1, "snap", 12)
    for runtime in ("onnx", "torch"):
        estimator = sixpose.load(MODEL, runtime=runtime, threads=1)
        found = estimator.predict(image, CAMERA) + estimator.predict(image, CAMERA, starts=[("brick", at())])
        assert all(estimator.network_seconds.values()) and all(each.object_id == 1 for each in found)
    assert not caplog.records


def test_a_newer_model_or_row_asks_for_an_upgrade(path):
    with refused(path, "format version 2.*upgrade sixpose"):
        sixpose.load(rewritten(MODEL, path, "manifest", lambda _: '{"format_version": 2}'))
    with pytest.raises(sixpose.SixposeError, match=r"format version 2.*upgrade sixpose"):
        Study.model_validate_json('{"rows": [{"format_version": 2}]}')


def test_a_pickle_is_not_run(path, tmp_path):
    class Touching:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    with refused(path, "damaged"):
        sixpose.load(rewritten(MODEL, path, "arrays", lambda _: npy(np.array([Touching()]))))
    assert not (tmp_path / "touched").exists()


def test_a_manifest_names_no_module_and_no_place(path, tmp_path):
    with refused(path, "unknown method"):
        sixpose.load(with_manifest(path, method="json"))
    settings = sixpose.inspect(MODEL)["settings"] | {"backbone": f"local-dir:{tmp_path}"}
    with refused(path, "no backbone"):
        sixpose.load(with_manifest(path, settings=settings), runtime="torch")


def test_export_stays_in_its_folder(path, tmp_path):
    with zipfile.ZipFile(shutil.copy(MODEL, path), "a") as archive:
        for name in ("../../up", str(tmp_path / "absolute")):
            archive.writestr(f"graphs/{name}.onnx", archive.read("graphs/pose.onnx"))
            archive.writestr(f"arrays/{name}.npy", npy(np.zeros(1)))
    out = tmp_path / "a/b/out"
    assert len(sixpose.export(path, out=out)) == 9
    assert [each for each in tmp_path.rglob("*") if each.is_file() and out not in each.parents] == [path]


@pytest.mark.parametrize("constant", [False, True])
def test_a_graph_cannot_read_another_file(path, tmp_path, constant):
    (other := tmp_path / "other.bin").write_bytes(b"1234")
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[4], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=str(other))
    nodes, tensors = ([helper.make_node("Constant", [], ["w"], value=tensor)], []) if constant else ([], [tensor])
    graph = helper.make_graph(nodes, "", [], [helper.make_tensor_value_info("w", TensorProto.UINT8, [4])], tensors)
    rewritten(MODEL, path, "graphs/pose", lambda _: helper.make_model(graph).SerializeToString())
    for use in (sixpose.load, lambda path: sixpose.export(path, out=tmp_path / "out")):
        with refused(path, "refers to another file"):
            use(path)


def test_every_place_where_onnx_keeps_a_tensor_is_searched():
    def ways(message, passed=()):
        if message.name == "TensorProto":
            yield ()
        for field in message.fields:
            if field.message_type and field not in passed and "Type" not in field.message_type.name:
                yield from ((field, *rest) for rest in ways(field.message_type, (*passed, field)))

    found = list(ways(onnx.ModelProto.DESCRIPTOR))
    assert len(found) > 20
    for way in found:
        model = place = onnx.ModelProto()
        for field in way:
            place = getattr(place, field.name)
            place = place.add() if hasattr(place, "add") else place
        place.name = "location"
        assert not graphs.names_a_file(model.SerializeToString())
        place.external_data.add(key="location", value="other.bin")
        assert graphs.names_a_file(model.SerializeToString())


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("colors", np.zeros((7, 3), np.uint8)),
        ("faces", np.array([[0, 1, 2 + 2**32]])),
        ("vertices", np.full((8, 3), np.nan)),
        ("symmetries_discrete", np.zeros((1, 3, 3))),
        ("up", np.zeros(3)),
    ],
)
def test_arrays_that_do_not_fit_never_reach_compiled_code(path, name, array):
    with refused(path, "damaged"):
        sixpose.load(rewritten(MODEL, path, f"meshes/1/{name}", lambda _: npy(array)))


def test_a_textured_mesh_comes_back(path):
    model = brick(uv=np.random.default_rng(0).random((8, 2)), texture=np.full((5, 4, 3), 9, np.uint8))
    model_file.write_model(path, replace(model_file.read_model(MODEL), models=[model]))
    np.testing.assert_array_equal(model_file.read_model(path).models[0].texture, model.texture)


def test_what_unpacks_past_the_limit_is_refused_unread(path, monkeypatch):
    monkeypatch.delattr(zipfile.ZipExtFile, "read")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("manifest.json", "{}")
    with refused(path, "cannot be limited"):
        sixpose.load(path)
    for limit in ("MOST_MANIFEST_BYTES", "MOST_UNPACKED_BYTES"):
        monkeypatch.setattr(model_file, limit, 1000)
        with refused(MODEL, "manifest is larger" if "MANIFEST" in limit else "unpacks to more"):
            sixpose.load(MODEL)
