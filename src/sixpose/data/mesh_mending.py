"""Mesh files as programs write them, made into ones that trimesh reads rightly.

By itself it cuts concave faces wrongly, returns part of a truncated file, and drops a texture that it cannot find.
Every function here raises ValueError for a damaged file.
"""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from sixpose.errors import SixposeError
from sixpose.files import read_bytes
from sixpose.geometry.polygons import triangulated

_PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_PLY_TYPES |= {"float": "f4", "double": "f8"}
_PLY_TYPES |= {np.dtype(code).name: code for code in _PLY_TYPES.values()}
_BARE = {"x", "y", "z", "nx", "ny", "nz"}
_PLY_LAYOUT = re.compile(
    r"format (\w+).*?element vertex (\d+)\s+(?P<vertex>(?:property \w+ \w+\s+)+)element face (\d+)\s+"
    r"property list (\w+) (\w+) vertex_ind\w+\s+((?:property \w+ \w+\s+)*)(element|$)",
    re.DOTALL,
)


def mended_stl(content: bytes) -> bytes:
    """Binary with nothing after its triangles, or UTF-8 text."""
    size = 84 + 50 * int.from_bytes(content[80:84], "little")
    if len(content) >= size:
        return content[:size]
    text = _text(content)
    if "\0" in text[:1000] or not text.lstrip().lower().startswith("solid"):
        raise ValueError(f"{len(content):,} of its {size:,} bytes are there")
    if "endsolid" not in text.rstrip().rpartition("\n")[2].lower():
        raise ValueError("it does not end with endsolid")
    return text.encode()


def mended_obj(content: bytes) -> bytes:
    """UTF-8 text, whose faces are triangles."""
    text = _text(content)
    if not re.search(r"^f(?:[ \t]+\S+){4}", text, re.MULTILINE):
        return text.encode()
    lines, vertices, polygons = text.replace("\\\n", " ").split("\n"), [], {}
    for number, words in enumerate(map(str.split, lines)):
        if words[:1] == ["v"]:
            vertices.append(words[1:4])
        elif words[:1] == ["f"] and len(words) > 4:
            indices = [int(word.partition("/")[0]) for word in words[1:]]
            polygons[number] = [i - 1 if i > 0 else len(vertices) + i for i in indices]
    for number, triangles in zip(
        polygons, triangulated(np.array(vertices, float), list(polygons.values())), strict=True
    ):
        corners = lines[number].split()[1:]
        lines[number] = "\n".join("f " + " ".join(corners[i] for i in triangle) for triangle in triangles)
    return "\n".join(lines).encode()


def off_as_ply(content: bytes) -> bytes:
    """With its vertex colours."""
    kind, _, body = re.sub(r"#.*", "", _text(content)).partition("OFF")
    counts, *rows = [words for line in body.split("\n") if (words := line.split())]
    vertices, faces = int(counts[0]), int(counts[1])
    header = ["ply", "format ascii 1.0", f"element vertex {vertices}", *(f"property double {axis}" for axis in "xyz")]
    points = [row[:3] for row in rows[:vertices]]
    if "C" in kind:
        header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        colours = np.array([row[6 if "N" in kind else 3 :][:3] for row in rows[:vertices]], float)
        colours *= 255 if colours.max() <= 1 else 1
        points = [[*point, *colour] for point, colour in zip(points, colours.astype(int).astype(str), strict=True)]
    header += [f"element face {faces}", "property list uint int vertex_indices", "end_header"]
    polygons = [row[: int(row[0]) + 1] for row in rows[vertices : vertices + faces]]
    return "\n".join([*header, *map(" ".join, points + polygons), ""]).encode()


def mended_ply(content: bytes, header: bytes) -> bytes:
    """With triangles for faces, if its faces follow its vertices and hold no other list."""
    if b"format ascii" in header:
        _check_ascii_length(content, header)
    layout = _layout(header)
    if not layout:
        return content
    body = content[content.index(b"\n", len(header)) + 1 :]
    body, count = (_ascii_triangles if layout[1] == "ascii" else _binary_triangles)(body, layout)
    return re.sub(rb"element face \d+", b"element face %d" % count, header) + b"end_header\n" + body


def bare_triangles(content: bytes) -> tuple[np.ndarray, np.ndarray] | None:
    """The vertices (V, 3) and faces (F, 3) of a binary PLY that has no colours and only triangles; otherwise None.

    BOP's evaluation meshes are such, and importing trimesh takes as long as scoring on them does.
    """
    header, _, body = content.partition(b"end_header\n")
    layout = _layout(header[:4096])
    if not layout or layout[1] == "ascii" or layout[7] or layout[8] or set(layout["vertex"].split()[2::3]) - _BARE:
        return None
    try:
        point, length, index, _ = _types(layout)
        points = np.frombuffer(body, point, int(layout[2]))
        faces = np.frombuffer(body, [("length", length), ("corners", index, 3)], offset=points.nbytes)
        vertices = np.column_stack([points[axis] for axis in "xyz"]).astype(np.float64)
    except (KeyError, ValueError):
        return None
    return (vertices, faces["corners"]) if len(faces) == int(layout[4]) and (faces["length"] == 3).all() else None


class Materials:
    """Finds the files that a mesh names, for trimesh: where it says, or else beside it."""

    def __init__(self, mesh: Path) -> None:
        self._folder = mesh.parent
        self.missing: list[str] = []
        """The textures that are nowhere."""

    def get(self, name: str) -> bytes:
        """A file's content. A material library's is made UTF-8, with nothing but a name for each texture."""
        stated = PureWindowsPath(name.strip().strip('"'))
        places = self._folder / stated.as_posix(), self._folder / stated.name
        inside = [path for path in places if path.resolve().is_relative_to(self._folder.resolve().parent)]
        path = next(filter(Path.is_file, inside), None)
        is_library = stated.suffix.lower() == ".mtl"
        if path is None:
            self.missing += [] if is_library else [name]
            raise SixposeError(f"{name} is missing")
        if not is_library:
            return read_bytes(path)
        options = r"(?im)^(\s*map_kd\s+)(?:-\w+\s+(?:(?:[-.\d]+|on|off)\s+)+)*"
        return re.sub(options, r"\1", _text(read_bytes(path))).encode()

    __getitem__ = get


def _text(content: bytes) -> str:
    """Only comments and names are ever other than ASCII."""
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _check_ascii_length(content: bytes, header: bytes) -> None:
    elements = re.findall(rb"^element\s+(\w+)\s+(\d{1,18})", header, re.MULTILINE)
    promised = sum(int(count) for _, count in elements)
    rows = content[len(header) :].rstrip().splitlines()[1:]
    whole = len(rows)
    if rows and elements and elements[-1][0] == b"face":
        corners, *indices = rows[-1].split()
        whole -= corners.isdigit() and len(indices) < float(corners)
    if whole < promised:
        raise ValueError(f"{whole} of its {promised} vertices and faces are there")


def _ascii_triangles(body: bytes, layout: re.Match[str]) -> tuple[bytes, int]:
    lines, first, count = body.splitlines(), int(layout[2]), int(layout[4])
    if all(line.lstrip()[:2] == b"3 " for line in lines[first : first + count]):
        return body, count
    names, rows = layout["vertex"].split()[2::3], [line.split() for line in lines[first : first + count]]
    vertices = np.loadtxt(lines[:first], usecols=[names.index(axis) for axis in "xyz"], ndmin=2)
    cuts = triangulated(vertices, [list(map(int, row[1 : int(row[0]) + 1])) for row in rows])
    faces = [
        b" ".join([b"3", *(row[i + 1] for i in triangle), *row[int(row[0]) + 1 :]])
        for row, triangles in zip(rows, cuts, strict=True)
        for triangle in triangles
    ]
    return b"\n".join([*lines[:first], *faces, *lines[first + count :], b""]), len(faces)


def _layout(header: bytes) -> re.Match[str] | None:
    return _PLY_LAYOUT.search(re.sub(r"(?m)^(comment|obj_info).*\n", "", header.decode("latin-1")))


def _types(layout: re.Match[str]) -> tuple[np.dtype[Any], ...]:
    """Of a vertex, of a face's number of corners, of each corner, and of the rest of a face."""

    def record(properties: str) -> np.dtype[Any]:
        words = properties.split()
        return np.dtype([(name, order + _PLY_TYPES[kind]) for kind, name in zip(words[1::3], words[2::3], strict=True)])

    order = ">" if "big" in layout[1] else "<"
    return record(layout["vertex"]), *(np.dtype(order + _PLY_TYPES[layout[i]]) for i in (5, 6)), record(layout[7])


def _binary_triangles(body: bytes, layout: re.Match[str]) -> tuple[bytes, int]:
    (point, length, index, rest), count = _types(layout), int(layout[4])
    points = np.frombuffer(body, point, int(layout[2]))
    place = start = points.nbytes
    if len(body) - start == count * (length.itemsize + 3 * index.itemsize + rest.itemsize):
        return body, count
    polygons, tails = [], []
    for _ in range(count):
        polygons.append(
            np.frombuffer(body, index, int(np.frombuffer(body, length, 1, place)[0]), place + length.itemsize)
        )
        place += length.itemsize + polygons[-1].nbytes + rest.itemsize
        tails.append(body[place - rest.itemsize : place])
    cuts, three = (
        triangulated(np.column_stack([points[axis] for axis in "xyz"]), polygons),
        np.array(3, length).tobytes(),
    )
    faces = [
        three + polygon[list(triangle)].tobytes() + tail
        for polygon, tail, triangles in zip(polygons, tails, cuts, strict=True)
        for triangle in triangles
    ]
    return body[:start] + b"".join(faces) + body[place:], len(faces)
