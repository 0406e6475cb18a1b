"""The commands that score results and handle datasets. Each calls a function of `sixpose`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import sixpose
from sixpose.cli import options, output

app, data = Typer(), Typer(no_args_is_help=True, help="Get public datasets.")


@app.command()
def score(
    results: Annotated[Path, Argument(help="Poses in BOP's CSV format.")],
    other: Annotated[Path | None, Argument(help="A second such file, to compare with.")] = None,
    dataset: Annotated[Path | None, Option(metavar="DIR", help="In any layout.  [default: by BOP_PATH]")] = None,
    split: options.Split = None,
    targets: options.Targets = None,
    errors: Annotated[Path | None, Option(metavar="OUT.csv", help="Write each pose's errors.")] = None,
    eval_path: Annotated[Path | None, Option(metavar="DIR", help="Write bop_toolkit's score files.")] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a page that shows why.")] = None,
    as_json: options.Json = False,
) -> None:
    """Score any method's results file, or compare two."""
    shared: dict[str, Any] = {"split": split, "targets": targets, "errors": errors, "eval_path": eval_path}
    if other is None:
        output.print_scores(sixpose.score(results, dataset, report=report, **shared).to_json(), as_json)
        return
    pair = sixpose.score_pair(results, other, dataset, report=report, **shared)
    changes = {name: asdict(each) for name, each in pair.differences.items()}
    if as_json:
        print(json.dumps(pair.first.to_json() | {"other": pair.second.to_json(), "differences": changes}))
    else:
        output.print_differences([str(results), str(other)], [pair.first.to_json(), pair.second.to_json()], changes)


@app.command()
def convert(
    source: Annotated[Path, Argument(help="A dataset in any layout.")],
    out: Annotated[Path, Argument(help="The folder to write.")],
) -> None:
    """Write a dataset in BOP's layout, with masks."""
    counts = sixpose.convert(source, out)
    print(f"Wrote {out}: " + " and ".join(f"{count:,} {split} frames" for split, count in counts.items()))


@data.command()
def fetch(
    datasets: Annotated[list[str], Argument(help="BOP's names, such as lm and lmo.")],
    out: Annotated[Path, Option(metavar="DIR", help="Each gets a folder in this one.")] = Path("data"),
    parts: Annotated[str, Option(metavar="A,B", help="More than meshes and test frames, such as train_pbr.")] = "",
) -> None:
    """Download BOP datasets from the Hugging Face hub. Run again, it goes on."""
    print("\n".join(f"Fetched {folder}" for folder in sixpose.fetch(datasets, out=out, parts=parts)))


app.add_typer(data, name="data")
