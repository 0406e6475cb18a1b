"""`data fetch`, against a stand-in for the hub on this machine."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from bop_samples import at, make_dataset, refused
from method_samples import command

from sixpose.data.archives import unpack
from sixpose.data.layouts import open_dataset
from sixpose.geometry import Annotation


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, files = self.path.partition("?")[0], self.server.files
        name, headers = path.rpartition("/")[2], {"X-Repo-Commit": "a" * 40}
        if path.startswith("/api/datasets/bop-benchmark/parts/tree"):
            body = json.dumps(
                [{"type": "file", "path": n, "size": len(c), "oid": "b" * 40} for n, c in files.items()]
            ).encode()
        elif path.startswith("/datasets/bop-benchmark/parts/resolve/") and name in files:
            body = files[name]
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
            self.server.sent += [name] * (self.command == "GET")
            if "Range" in self.headers:
                start = int(self.headers["Range"].removeprefix("bytes=").partition("-")[0])
                headers["Content-Range"], body = f"bytes {start}-{len(body) - 1}/{len(body)}", body[start:]
                self.server.sent.append(start)
        else:
            body, headers = None, {"X-Error-Code": "RepoNotFound"}
        self.send_response(404 if body is None else 206 if "Content-Range" in headers else 200)
        for key, value in (headers | {"Content-Length": len(body or b"")}).items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(body if body and self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    source = make_dataset(tmp_path / "source", [[Annotation(1, at())]]).root

    def part(pattern, top=""):
        return zipped({top + str(p.relative_to(source)): p.read_bytes() for p in source.glob(pattern) if p.is_file()})

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.sent, server.files = (
        [],
        {
            "parts_base.zip": part("*", "parts/"),
            "parts_models.zip": part("models/*"),
            "parts_test_primesense_bop19.zip": part("test/**/*"),
            "parts_test_primesense_all.zip": b"large",
            "parts_train_pbr.zip": zipped({"train_pbr/notes.txt": "large"}),
        },
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_fetch_that_fails_goes_on_where_it_was(hub, tmp_path):
    whole, out = hub.files["parts_models.zip"], tmp_path / "data"
    hub.files["parts_models.zip"] = whole[:-30]
    done = command("data", "fetch", "parts", "--out", out)
    assert (done.returncode, "parts_models.zip: damaged" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    hub.files["parts_models.zip"], hub.sent = whole, []
    assert command("data", "fetch", "Parts", "--out", out, "--parts", "train_pbr").returncode == 0
    assert hub.sent == ["parts_train_pbr.zip", "parts_models.zip"]
    assert (len(open_dataset(out / "parts").targets()), [path.name for path in out.iterdir()]) == (1, ["parts"])


def test_half_an_archive_is_not_downloaded_again(hub, tmp_path):
    whole, downloads = hub.files["parts_base.zip"], tmp_path / "data/.parts.downloads"
    version = hashlib.sha256(hashlib.sha256(whole).hexdigest().encode()).hexdigest()[:12]
    downloads.mkdir(parents=True)
    (downloads / f"parts_base.zip.{version}.part").write_bytes(whole[:100])
    assert command("data", "fetch", "parts", "--out", tmp_path / "data").returncode == 0
    assert hub.sent[:2] == ["parts_base.zip", 100]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["other"], "no such dataset"), (["../x"], "not the name"), (["parts", "--parts", "val"], "it has base")],
)
def test_what_is_not_there_is_named(hub, tmp_path, arguments, cause):
    done = command("data", "fetch", *arguments, "--out", tmp_path / "data")
    assert (done.returncode, cause in done.stderr, hub.sent) == (1, True, [])


@pytest.mark.parametrize("name", ["../outside.txt", "parts/../../outside.txt", "..\\outside.txt", "link"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name):
    member, archive = zipfile.ZipInfo(name), tmp_path / "bad.zip"
    member.external_attr = (0o120777 if name == "link" else 0o100644) << 16
    archive.write_bytes(zipped({"fine.txt": "a", member: "../outside.txt"}))
    with refused(archive, "nothing was unpacked"):
        unpack(archive, tmp_path / "parts")
    assert list(tmp_path.iterdir()) == [archive]


def test_unpacking_replaces_no_file(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"mine.txt": "theirs", "new.txt": "theirs"}))
    (tmp_path / "mine.txt").write_text("mine")
    unpack(tmp_path / "a.zip", tmp_path)
    assert [(tmp_path / name).read_text() for name in ("mine.txt", "new.txt")] == ["mine", "theirs"]
