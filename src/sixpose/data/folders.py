"""Writing a whole folder, or none of it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sixpose.errors import SixposeError
from sixpose.files import claimed, draft_of, replace_folder, write_bytes, writing

SEAL = ".sixpose-written"
"""A digest of the folder as it was written, by which it is known to hold nothing of the user's."""
UNSEALED = (SEAL, ".DS_Store", "Thumbs.db", "desktop.ini")
"""File browsers write the others."""


@contextmanager
def new_folder(path: Path, command: str, *inputs: object) -> Iterator[Path]:
    """Give a draft that becomes `path` when the block ends well. Other runs are kept off until then.

    An existing folder is replaced only if it is empty, or is as the same command left it and holds none of the
    `inputs` that are paths.
    """
    target = path.resolve()
    if path.exists() and not path.is_dir():
        raise SixposeError(f"{path}: not a folder")
    if target == Path.cwd():
        raise SixposeError(f"{path}: this is the working folder; name a new one")
    with claimed(target):
        _check_replaceable(path, command)
        for each in (Path(each) for each in inputs if isinstance(each, str | os.PathLike)):
            if each.resolve().is_relative_to(target):
                raise SixposeError(f"{path}: writing there would overwrite {each}; name a new folder")
        draft = draft_of(target)
        with writing(path):
            draft.mkdir()
        yield draft
        write_bytes(draft / SEAL, _seal(draft, command))
        _check_replaceable(path, command)
        with writing(path):
            replace_folder(draft, target)


def _check_replaceable(path: Path, command: str) -> None:
    sealed = (path / SEAL).is_file() and (path / SEAL).read_bytes() == _seal(path, command)
    if path.exists() and any(path.iterdir()) and not sealed:
        raise SixposeError(
            f"{path}: it holds files that this command did not write, or that were changed; name a new folder"
        )


def _seal(folder: Path, command: str) -> bytes:
    files = (each for each in folder.rglob("*") if each.name not in UNSEALED and not each.is_dir())
    listing = sorted((str(each.relative_to(folder)), each.lstat().st_size, each.lstat().st_mtime_ns) for each in files)
    return hashlib.sha256(repr((command, listing)).encode()).hexdigest().encode()
