"""The error that users see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args


class SixposeError(Exception):
    """Bad input or a failed run. The message is one line that names the file or value, and the cause."""


class DivergedError(SixposeError):
    """Training met a NaN."""


def check_choice(what: str, value: str, choices: Any) -> None:
    """Refuse a value that is not one of a `Literal` type's, or of a collection's."""
    known = get_args(choices) or choices
    if value not in known:
        raise SixposeError(f"unknown {what} {value!r}; choose from {', '.join(known)}")


def describe(error: Exception) -> str:
    """The cause of a library's exception, as one line."""
    from pydantic import ValidationError  # Slow to import, and `--help` imports this module.

    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"])
        return f"{place}: {first['msg']}" if place else first["msg"]
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return " ".join(str(error).split())[:300] or type(error).__name__


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a missing package into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SixposeError(
            f"this needs {error.name}, of the extra sixpose[{extra}]; run: pip install {_requirements(extra)}"
        ) from error


def _requirements(extra: str) -> str:
    """An extra's own packages, since no index has sixpose, and the wheel or clone that it came from may be gone."""
    from importlib import metadata  # Slow to import.

    lines = [line for installed in metadata.distributions(name="sixpose") for line in installed.requires or ()]
    wanted = (line.partition(";")[0].strip() for line in lines if re.search(f"extra == ['\"]{extra}['\"]", line))
    return " ".join(f'"{each}"' for each in dict.fromkeys(wanted)) or f'".[{extra}]"'


@contextmanager
def about_file(path: object) -> Iterator[None]:
    """Name the file in an error from code that saw only its content."""
    try:
        yield
    except SixposeError as error:
        raise SixposeError(f"{path}: {error}") from error
