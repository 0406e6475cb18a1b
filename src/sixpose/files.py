"""Reading with clear errors, and writing that never leaves half a file."""

import ctypes
import json
import os
import re
import shutil
import sys
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from sixpose.errors import SixposeError, describe

PathLike = str | os.PathLike[str]
CANNOT_WRITE = ": cannot write: "
"""In an error, between the path and the cause."""


def read_bytes(path: Path) -> bytes:
    """The content of a file."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise SixposeError(f"{path}: {describe(error)}") from error


def read_text(path: Path) -> str:
    """The content of a UTF-8 text file, without its byte-order mark."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SixposeError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def read_json(path: Path) -> Any:
    """The value in a JSON file."""
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise SixposeError(f"{path}: not valid JSON: {describe(error)}") from error


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, making its folder if need be."""
    with file_writer(path) as write:
        write(content)


@contextmanager
def file_writer(path: Path) -> Iterator[Callable[[bytes], object]]:
    """Give a function that adds to a file, which appears whole when the block ends well."""
    with drafted(path) as draft, writing(path), draft.open("wb") as file:
        yield file.write
        file.flush()
        os.fsync(file.fileno())


def draft_of(path: Path) -> Path:
    """A new, hidden name beside a file or folder, with the same suffix."""
    return path.parent / f"{_hidden_name(path)}.{uuid.uuid4().hex[:8]}.tmp{path.suffix[:10]}"


def _hidden_name(path: Path) -> str:
    """Short enough to add to. The checksum tells apart names that begin alike."""
    return f".{path.stem[:40]}.{zlib.crc32(os.fsencode(path.name)):08x}"


def remove_drafts(folder: Path, of: Path | None = None) -> None:
    """Remove the drafts in a folder, or only those of one path. No other run may be writing them."""
    pattern = (r"\..*" if of is None else re.escape(_hidden_name(of))) + r"\.[0-9a-f]{8}\.tmp(\..*)?"
    for draft in [each for each in folder.glob(".*") if re.fullmatch(pattern, each.name)]:
        with suppress(OSError):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keep other runs from a file or folder, and remove its drafts before and after. A killed run's claim lapses."""
    from filelock import FileLock, Timeout  # Slow to import, and most commands claim nothing.

    lock = path.parent / f"{_hidden_name(path)}.lock"
    with ExitStack() as stack:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(lock, timeout=0))
            except Timeout as error:
                raise SixposeError(f"{path}: another run is writing it; wait for that, or give another path") from error
        try:
            remove_drafts(path.parent, path)
            yield
        finally:
            remove_drafts(path.parent, path)
            with suppress(OSError):
                lock.unlink()  # While it is held: filelock takes no lock on a file that has lost its name.


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Give the name of a file to write, which takes the place of `path` when the block ends well."""
    draft = draft_of(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        with writing(path):
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def replace_folder(draft: Path, path: Path) -> None:
    """Put a folder in the place of `path`, and remove the one that was there."""
    if not path.exists():
        draft.rename(path)
    elif _exchanged(draft, path):
        shutil.rmtree(draft, ignore_errors=True)
    else:
        old = draft_of(path)
        try:
            path.rename(old)
            draft.rename(path)
        finally:
            shutil.rmtree(old, ignore_errors=True) if path.exists() else old.rename(path)


def _exchanged(first: Path, second: Path) -> bool:
    """Swap two names in one step, so that no kill falls between two renames. Most of Linux's local disks can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    at_fdcwd, rename_exchange = -100, 2
    return rename is not None and rename(at_fdcwd, bytes(first), at_fdcwd, bytes(second), rename_exchange) == 0


def write_json(path: Path, value: Any) -> None:
    """Write a JSON file whole or not at all."""
    write_bytes(path, json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into an error that names `path`."""
    try:
        yield
    except OSError as error:
        raise SixposeError(f"{path}{CANNOT_WRITE}{describe(error)}") from error


def check_writable(path: Path) -> None:
    """Fail now, and not after a long run, if a file cannot be written at `path`."""
    if path.is_dir():
        raise SixposeError(f"{path}{CANNOT_WRITE}it is a folder")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()


def refuse_overwriting(output: Path, *inputs: PathLike | None) -> None:
    """Fail if `output` is one of the inputs, under any of its names."""
    if output.exists() and any(path is not None and Path(path).exists() and output.samefile(path) for path in inputs):
        raise SixposeError(f"{output}: writing there would overwrite an input; give another path")
