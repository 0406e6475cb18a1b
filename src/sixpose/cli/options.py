"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sixpose.errors import SixposeError

Model = Annotated[Path, Argument(help="A .sixpose file.")]
Dataset = Annotated[Path, Option(metavar="DIR", help="A dataset in BOP's layout.")]
Objects = Annotated[str | None, Option(metavar="A,B", help="Names or ids.  [default: all]")]
Recipe = Annotated[str, Option(metavar="budget|paper", help="Settings for a CPU, or each paper's own.")]
Minutes = Annotated[float | None, Option(help="Wall time for one model.  [default: 15, or the paper's steps]")]
Steps = Annotated[int | None, Option(help="Steps for each network, in place of minutes: a repeatable run.")]
Seed = Annotated[int, Option(help="Of everything random.")]
Threads = Annotated[int | None, Option(help="CPU threads.  [default: one a core]")]
Precision = Annotated[str, Option(metavar="auto|float32|bfloat16", help="Of training.")]
Limit = Annotated[int | None, Option(help="Test on this many frames, evenly spaced.")]
MinScore = Annotated[float | None, Option(help="Leave out poses that score less.  [default: the model's]")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on stdout.")]


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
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
