"""`sixpose data fetch`."""

import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from sixpose.api.arguments import split_names
from sixpose.data.archives import unpack
from sixpose.data.catalog import TRAINS_ON_TEST_FRAMES
from sixpose.errors import SixposeError, describe, needs_extra
from sixpose.files import PathLike, check_writable, read_text, write_bytes

PUBLISHER = "bop-benchmark"
RECORD = ".fetched"
"""In a dataset's folder: the archives that are unpacked in it, a line each."""


def fetch(datasets: str | Sequence[str], *, out: PathLike, parts: str | Sequence[str] = ()) -> list[Path]:
    """Download BOP datasets from the Hugging Face hub, each into a folder of its name in `out`, and return those.

    It takes the meshes and the test frames, and any further `parts`, such as `train_pbr`. Run again, it goes on
    from the last byte that it got. No file that is there is replaced.
    """
    names, extras = (
        [name.lower() for name in split_names("datasets", datasets)],
        split_names("parts", parts) if parts else [],
    )
    for name in names:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,40}", name):
            raise SixposeError(f"{name!r} is not the name of a BOP dataset, such as lm, lmo or tless")
    check_writable(Path(out) / RECORD)
    for name in names:
        _fetch(name, Path(out) / name, extras)
    return [Path(out) / name for name in names]


def _fetch(name: str, folder: Path, extras: Sequence[str]) -> None:
    with needs_extra("fetch"):
        import huggingface_hub as hub

    repository, downloads = f"{PUBLISHER}/{name}", folder.with_name(f".{name}.downloads")
    done = read_text(folder / RECORD).split() if (folder / RECORD).exists() else []
    try:
        for archive in _chosen(name, hub.list_repo_files(repository, repo_type="dataset"), extras):
            if archive not in done:
                path = _download(hub.hf_hub_url(repository, archive, repo_type="dataset"), downloads / archive)
                unpack(path, folder)
                done.append(archive)
                write_bytes(folder / RECORD, "\n".join(done).encode() + b"\n")
                path.unlink()
    except SixposeError:
        raise
    except Exception as error:  # The hub's client raises its own errors, and those of its transports.
        cause = (
            "the hub has no such dataset" if isinstance(error, hub.errors.RepositoryNotFoundError) else describe(error)
        )
        raise SixposeError(f"{repository}: cannot download: {cause}") from error
    shutil.rmtree(downloads, ignore_errors=True)


def _download(url: str, path: Path) -> Path:
    """Go on from the bytes of an earlier run, which `hf_hub_download` would throw away."""
    from huggingface_hub import get_hf_file_metadata
    from huggingface_hub.file_download import http_get

    remote = get_hf_file_metadata(url)
    part = path.with_name(f"{path.name}.{hashlib.sha256(str(remote.etag).encode()).hexdigest()[:12]}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    with part.open("ab") as file:
        http_get(
            remote.location, file, resume_size=file.tell(), expected_size=remote.size, displayed_filename=path.name
        )
    return part.replace(path)


def _chosen(name: str, files: Sequence[str], extras: Sequence[str]) -> list[str]:
    """The archives to take, in order. The test frames are the benchmark's own, unless training needs the rest."""
    there = {found[1]: file for file in sorted(files) if (found := re.fullmatch(rf"{name}_(\w+)\.zip", file))}
    endings = ("all", "") if name in TRAINS_ON_TEST_FRAMES else ("bop19", "bop24", "all", "")
    tests = [part for end in endings for part in there if part.startswith("test") and part.endswith(end)]
    wanted = list(dict.fromkeys(["base", *tests[:1], *extras, "models"]))
    for part in wanted:
        if part not in there:
            raise SixposeError(f"{PUBLISHER}/{name} has no part {part!r}; it has {', '.join(there) or 'none'}")
        if f"{name}_{part}.z01" in files:
            raise SixposeError(f"{PUBLISHER}/{name}: {part} comes in several pieces; download and join them with 7-Zip")
    return [there[part] for part in wanted]
