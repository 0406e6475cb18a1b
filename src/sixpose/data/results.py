"""Estimated poses in BOP's CSV format."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sixpose.errors import SixposeError
from sixpose.files import file_writer, read_text
from sixpose.geometry import Pose
from sixpose.limits import LARGEST, check_bytes

MAX_BYTES, MAX_LINES = 500_000_000, 2_000_000
"""Of a results file that is read."""

_COLUMNS = ("scene_id", "im_id", "obj_id", "score", "R", "t", "time")
_ALIASES = {"imageid": "im_id", "objectid": "obj_id"}
_DELIMITERS = ",;\t|"
_HEADER_LINES = 50
"""How far down the header may be."""
_ID = re.compile(r"\d{1,18}(\.00?)?")
"""Data frames write 7 as 7.0, but 7.000 may be seven thousand."""


@dataclass(frozen=True, eq=False)
class Result:
    """One estimated pose in one frame of a dataset."""

    scene_id: int
    image_id: int
    object_id: int
    score: float
    """Higher is surer."""
    pose: Pose
    seconds: float = -1.0
    """The time taken for the whole image; -1 if it is not known."""


def image_seconds(results: Iterable[Result]) -> list[float]:
    """Each image's time, the longest of its rows'; or none at all if any is not known."""
    times: dict[tuple[int, int], float] = {}
    for result in results:
        if result.seconds < 0:
            return []
        times[result.scene_id, result.image_id] = max(result.seconds, times.get((result.scene_id, result.image_id), 0))
    return list(times.values())


def write_results(path: Path, results: Iterable[Result]) -> None:
    """Write a results file, translations in mm. A pose that is not finite is a miss, and gets no row."""
    with results_writer(path) as write:
        write(results)


@contextmanager
def results_writer(path: Path) -> Iterator[Callable[[Iterable[Result]], object]]:
    """Give a function that adds rows to a results file, which appears when the block ends well."""
    with file_writer(path) as write:
        write(",".join(_COLUMNS).encode() + b"\n")
        yield lambda results: write("".join(_line(each) for each in results if each.pose.is_finite).encode())


def _line(result: Result) -> str:
    numbers = (result.score, result.pose.R, result.pose.t, result.seconds)
    cells = ",".join(" ".join(map(repr, np.ravel(values).tolist())) for values in numbers)
    return f"{result.scene_id},{result.image_id},{result.object_id},{cells}\n"


def read_results(path: Path) -> list[Result]:
    """The rows of a results file, in order, whether a program wrote it or a spreadsheet saved it again."""
    check_bytes(path, MAX_BYTES, "a results file")
    lines = read_text(path).splitlines()
    if len(lines) > MAX_LINES:
        raise SixposeError(f"{path}: {len(lines):,} lines, and the limit is {MAX_LINES:,}")
    results = []
    start, delimiter, names = _find_header(path, lines)
    for number, line in enumerate(lines[start:], start + 1):
        try:
            cells = _split(line, delimiter)
            comment = line.startswith("#") and len(cells) < 6  # A whole row may start with "#N/A".
            if any(cells) and not comment and (any(map(str.isdigit, cells)) or _column_names(cells) != names):
                results.append(_parse_row(names, cells))
        except (ValueError, csv.Error) as error:
            raise SixposeError(f"{path}: line {number}: {error}") from error
    return results


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The index of the first line of data, the delimiter, and the name of each column."""
    partial = None
    for index, line in enumerate(lines[:_HEADER_LINES]):
        for delimiter in _DELIMITERS:
            names = _column_names(_split(line[:2000], delimiter))
            if len(set(names) & set(_COLUMNS)) < 3:
                continue
            if missing := [name for name in _COLUMNS[:-1] if name not in names]:
                partial = f"{path}: line {index + 1}: the header lacks {', '.join(missing)}"  # Or it is a title.
            elif repeated := [name for name in _COLUMNS if names.count(name) > 1]:
                raise SixposeError(f"{path}: line {index + 1}: the header has {repeated[0]} twice")
            else:
                return index + 1, delimiter, names
    if partial:
        raise SixposeError(partial)
    start = next((i for i, line in enumerate(lines[:_HEADER_LINES]) if _is_row(line[:2000])), 0)
    # Commas come last, since they may be decimal commas.
    delimiter = next((mark for mark in _DELIMITERS[1:] if "".join(lines[start : start + 1]).count(mark) >= 5), ",")
    return start, delimiter, list(_COLUMNS)


def _is_row(line: str) -> bool:
    """Whether a line is meant as a pose, even a broken one, and not as a title or a comment."""
    numbered = re.match(r'[\s"]*\d+"?\s*[,;\t|]', line)
    return bool(numbered) or (len(re.findall(r"\d+", line)) >= 12 and not line.startswith("# "))


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _column_names(cells: list[str]) -> list[str]:
    """BOP's spelling of each cell that names one of its columns, and "" for the others."""
    known = {name.lower().replace("_", ""): name for name in _COLUMNS} | _ALIASES
    return [known.get(re.sub(r"[\s_#-]", "", cell[:20].lower()), "") for cell in cells]


def _parse_row(names: list[str], cells: list[str]) -> Result:
    if any(cells[len(names) :]) or any(names[len(cells) :]):
        raise ValueError(f"{len(cells)} fields, but a row has {len(names)} ({','.join(names)})")
    row = dict(zip(names, cells, strict=False))
    scene_id, image_id, object_id = (_parse_id(name, row[name]) for name in _COLUMNS[:3])
    pose = Pose(np.array(_parse_numbers("R", row["R"], 9)), np.array(_parse_numbers("t", row["t"], 3)))
    (score,) = _parse_numbers("score", row["score"], 1)
    (seconds,) = _parse_numbers("time", row.get("time") or "-1", 1)
    return Result(scene_id, image_id, object_id, score, pose, seconds)


def _parse_id(name: str, cell: str) -> int:
    if not _ID.fullmatch(cell):
        raise ValueError(f"{name} must be a whole number in plain digits, not {cell[:40]!r}")
    return int(cell.partition(".")[0])


def _parse_numbers(name: str, cell: str, count: int) -> list[float]:
    """The numbers in a cell. A comma parts two of them, or is a decimal comma: only one gives `count`."""
    text = cell.replace("[", " ").replace("]", " ").replace("−", "-")
    words = text.replace(",", " ").split()
    if len(words) != count:
        words = text.replace(",", ".").split()
    try:
        numbers = list(map(float, words))
    except ValueError:
        numbers = []
    if len(numbers) != count or not math.hypot(*numbers) < LARGEST:
        wanted = "a finite number" if count == 1 else f"{count} finite numbers"
        raise ValueError(f"{name} must be {wanted}, not {cell[:40] + '...' * (len(cell) > 40)!r}")
    return numbers
