"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sixpose.errors import SixposeError

Model = Annotated[Path, Argument(help="A .sixpose file.")]
Dataset = Annotated[Path, Option(metavar="DIR", help="A dataset in any layout.")]
Objects = Annotated[str | None, Option(metavar="A,B", help="Names or ids.  [default: all]")]
Recipe = Annotated[str, Option(metavar="budget|paper", help="Settings for a CPU, or each paper's own.")]
Minutes = Annotated[float | None, Option(help="Wall time for one model.  [default: 15, or the paper's steps]")]
Steps = Annotated[int | None, Option(help="Steps for each network, in place of minutes: a repeatable run.")]
Seed = Annotated[int, Option(help="Of everything random.")]
Threads = Annotated[int | None, Option(help="CPU threads.  [default: one a core]")]
Runtime = Annotated[str, Option(metavar="onnx|torch|cuda", help="What runs the networks; cuda is a GPU.")]
Precision = Annotated[str, Option(metavar="auto|float32|bfloat16", help="Of training.")]
Limit = Annotated[int | None, Option(help="Test on this many frames, evenly spaced.")]
MinScore = Annotated[float | None, Option(help="Leave out poses that score less.  [default: the model's]")]
CORRUPTIONS = "background; or salt-pepper, gaussian, defocus, motion, jpeg, exposure or occluder, with :AMOUNT"
MESH = "PLY, OBJ, STL, OFF, GLB, glTF or STEP. Repeat it for more objects."
CALIBRATION = "BOP, OpenCV or ROS calibration, or a 3×3 matrix."
ModelOut = Annotated[Path, Option(metavar="FILE", help="The .sixpose file to write.")]
Camera = Annotated[Path, Option(metavar="FILE", help=CALIBRATION)]
Rectified = Annotated[bool, Option("--rectified", help="The images are rectified: take a ROS file's P.")]
Units = Annotated[list[str] | None, Option(metavar="mm|cm|m|in", help="Of a mesh.  [default: mm; m for glTF]")]
Up = Annotated[list[str] | None, Option(metavar="AXIS", help="A mesh's way up.  [default: +z; +y for glTF]")]
Color = Annotated[list[str] | None, Option(metavar="COLOUR|any", help="Such as red or #c04020, for the mesh's own.")]
Symmetries = Annotated[list[str] | None, Option(metavar="auto|none|FILE", help="Found, none, or in BOP's JSON.")]
Distance = Annotated[str | None, Option(metavar="MIN:MAX", help="How far away, mm.  [default: by size and camera]")]
Backgrounds = Annotated[Path | None, Option(metavar="DIR", help="Your photographs, without the objects.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
Results = Annotated[Path | None, Option(metavar="OUT.csv", help="Write the poses in BOP's format.")]
Split = Annotated[str | None, Option(metavar="NAME", help="A BOP dataset's folder to test on.  [default: test]")]
Targets = Annotated[Path | None, Option(metavar="FILE", help="A BOP targets file.  [default: the dataset's]")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on stdout.")]


def keywords(given: dict[str, Any]) -> dict[str, Any]:
    """A command's `locals()`, as the arguments of its function."""
    chosen = {name: value for name, value in given.items() if name != "as_json"}
    return chosen | ({"settings": _parse_settings(given["settings"])} if "settings" in given else {})


def _parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    """Values by key, from `KEY=VALUE`. Commas make a list; the settings' own types convert the rest."""
    settings: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise SixposeError(f"--set needs KEY=VALUE, not {pair!r}")
        if "," in value or value.startswith("["):
            settings[key] = [part.strip() for part in value.strip("[]()").split(",") if part.strip()]
        else:
            settings[key] = None if value.lower() == "null" else value
    return settings


def parse_results(pairs: list[str] | None) -> dict[str, list[str]]:
    """Files by name, from `NAME=FILE`. A name may repeat."""
    files: dict[str, list[str]] = {}
    for pair in pairs or ():
        name, _, path = (part.strip() for part in pair.partition("="))
        if not (name and path):
            raise SixposeError(f"--results needs NAME=FILE.csv, not {pair!r}")
        files.setdefault(name, []).append(path)
    return files
