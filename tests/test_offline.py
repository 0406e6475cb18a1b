"""With the network cut. The mock refuses every look-up and connection, and keeps a list of them."""

import os
import socket
import subprocess
import sys

import huggingface_hub.constants
import pytest
import timm
import torch
from method_samples import QUICK
from parser_samples import MODEL
from safetensors.torch import save_file

import sixpose
from sixpose.training.layers import Backbone

NAME = "lcnet_050.ra2_in1k"


@pytest.fixture(autouse=True)
def attempts(monkeypatch, tmp_path):
    made = []

    def refuse(*arguments, **_):
        made.append(arguments)
        raise OSError("the network is cut")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, refuse)
    monkeypatch.delenv("SIXPOSE_BACKBONES", raising=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    template = "http://127.0.0.1/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    return made


def random_weights(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(weights := timm.create_model(NAME).state_dict(), path)
    return weights


def test_a_first_download_says_how_to_supply_the_weights(attempts, monkeypatch, tmp_path):
    monkeypatch.setattr("time.sleep", lambda _: None)
    advice = f"timm/{NAME}/resolve/main/model.safetensors as {NAME}.safetensors.*SIXPOSE_BACKBONES"
    with pytest.raises(sixpose.SixposeError, match=f"cannot download.*{advice}"):
        Backbone(NAME, [3], pretrained=True)
    assert attempts
    monkeypatch.setenv("SIXPOSE_BACKBONES", str(tmp_path))
    with pytest.raises(sixpose.SixposeError, match=f"no such file.*{advice}"):
        Backbone(NAME, [3], pretrained=True)


def test_a_backbone_that_was_downloaded_is_not_asked_for_again(attempts, tmp_path):
    folder = tmp_path / f"cache/models--timm--{NAME}"
    weights = random_weights(folder / "snapshots" / ("a" * 40) / "model.safetensors")
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text("a" * 40)
    assert torch.equal(Backbone(NAME, [3], pretrained=True).body.conv_stem.weight, weights["conv_stem.weight"])
    assert not attempts


def test_the_commands_open_no_connection(attempts, monkeypatch, tmp_path, toy_folders):
    random_weights(tmp_path / f"{NAME}.safetensors")
    monkeypatch.setenv("SIXPOSE_BACKBONES", str(tmp_path))
    data, model, poses = toy_folders[0], tmp_path / "toy.sixpose", tmp_path / "poses.csv"
    small = QUICK["snap"] | {"backbone": NAME, "detector.backbone": NAME, "fit.batch": 2}
    sixpose.train(dataset=data, settings=small, steps=1, threads=1, out=model)
    assert sixpose.evaluate(model, data, limit=1).frames == 1
    poses.write_text("1,0,1,1,1 0 0 0 1 0 0 0 1,0 0 600,-1\n")
    assert sixpose.score(poses, data, report=tmp_path / "score.html").found == 1
    assert sixpose.export(MODEL, out=tmp_path / "exported")
    assert not attempts


def test_telemetry_is_off_for_compiled_code_and_for_workers():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"


def test_a_wait_that_is_meant_as_no_limit_is_one_that_a_socket_can_take():
    program = "import sixpose, huggingface_hub.constants as c; print(c.HF_HUB_ETAG_TIMEOUT, c.HF_HUB_DOWNLOAD_TIMEOUT)"
    given = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_DOWNLOAD_TIMEOUT": "300"}
    assert subprocess.check_output([sys.executable, "-c", program], env=given).split() == [b"86400", b"300"]
