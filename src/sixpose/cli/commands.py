"""The commands. Each calls the function of its name in `sixpose`, which is imported only then."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import sixpose
from sixpose.cli import datasets, options, output, own_object

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"sixpose {sixpose.__version__}")
        raise Exit


@app.callback()
def sixpose_command(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Find the 6D pose of known objects in RGB images."""


@app.command()
def train(
    out: options.ModelOut,
    mesh: Annotated[list[Path] | None, Option(metavar="FILE", help=options.MESH)] = None,
    camera: Annotated[Path | None, Option(metavar="FILE", help=options.CALIBRATION)] = None,
    rectified: options.Rectified = False,
    units: options.Units = None,
    up: options.Up = None,
    color: options.Color = None,
    symmetries: options.Symmetries = None,
    distance: options.Distance = None,
    backgrounds: options.Backgrounds = None,
    grey: Annotated[bool, Option("--grey", "--gray", help="For a camera with no colour.")] = False,
    dataset: Annotated[Path | None, Option(metavar="DIR", help="A dataset in any layout, in place of --mesh.")] = None,
    objects: options.Objects = None,
    mesh_only: Annotated[bool, Option("--mesh-only", help="Use the meshes and the camera, and no frame.")] = False,
    method: Annotated[str, Option(help="snap, pvnet, efficientpose[:PHI], aae, or one that is installed.")] = "snap",
    recipe: options.Recipe = "budget",
    settings: options.Settings = None,
    views: Annotated[
        str | None, Option(metavar="any|upright", help="To render.  [default: as the frames, or any]")
    ] = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    precision: options.Precision = "auto",
) -> None:
    """Train a model from meshes or from a dataset. Run again after a kill, it goes on."""
    manifest = sixpose.train(**options.keywords(locals()))
    output.print_training(manifest, out)


@app.command()
def predict(
    model: options.Model,
    source: Annotated[str, Argument(help="An image, a folder of images, a video, or a camera's index.")],
    camera: options.Camera,
    rectified: options.Rectified = False,
    track: Annotated[bool | None, Option("--track/--no-track", help="Follow objects.  [default: in video]")] = None,
    draw: Annotated[Path | None, Option(help="Write overlays: an image, a folder or a video.")] = None,
    results: options.Results = None,
    min_score: options.MinScore = None,
    threads: options.Threads = None,
    runtime: options.Runtime = "onnx",
    as_json: options.Json = False,
) -> None:
    """Find poses in images, in a video, or from a live camera until Ctrl-C."""
    predictions = sixpose.predict(**options.keywords(locals()))
    with closing(predictions):
        for prediction in predictions:
            print(json.dumps(prediction.to_json()) if as_json else output.prediction_text(prediction), flush=True)


app.add_typer(own_object.app)


@app.command()
def evaluate(
    model: options.Model,
    dataset: options.Dataset,
    split: options.Split = None,
    targets: options.Targets = None,
    corrupt: Annotated[str, Option(metavar="KIND", help=f"One of {options.CORRUPTIONS}.")] = "clean",
    limit: options.Limit = None,
    boxes: Annotated[str, Option(metavar="detector|truth", help="Where AAE's or snap's boxes come from.")] = "detector",
    results: options.Results = None,
    min_score: options.MinScore = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    runtime: options.Runtime = "onnx",
    as_json: options.Json = False,
) -> None:
    """Score and time a model on a dataset's test frames."""
    evaluation = sixpose.evaluate(**options.keywords(locals()))
    output.print_scores(evaluation.to_json(), as_json)


app.add_typer(datasets.app)


@app.command()
def compare(
    dataset: options.Dataset,
    out: Annotated[Path, Option(metavar="DIR", help="The study's folder.")],
    occlusion: Annotated[Path | None, Option(metavar="DIR", help="A second dataset, only to test on.")] = None,
    methods: Annotated[str | None, Option(metavar="A,B", help="The methods to compare.  [default: built-in]")] = None,
    objects: options.Objects = None,
    protocol: Annotated[
        str, Option(metavar="held-out|in-scene", help="Whether to train in the test scene too.")
    ] = "held-out",
    corrupt: Annotated[
        list[str] | None,
        Option(metavar="all|A,B", help=f"Of {options.CORRUPTIONS} or without.  [default: salt-pepper,background]"),
    ] = None,
    results: Annotated[list[str] | None, Option(metavar="NAME=FILE.csv", help="A method that ran elsewhere.")] = None,
    recipe: options.Recipe = "budget",
    settings: Annotated[list[str] | None, Option("--set", metavar="METHOD.KEY=VALUE", help="Change a setting.")] = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    limit: options.Limit = None,
    corrupt_limit: Annotated[int | None, Option(help="The same for corrupted frames alone.")] = None,
    seed: options.Seed = 0,
    seeds: Annotated[int, Option(help="Train each model this many times, from --seed up.")] = 1,
    threads: options.Threads = None,
    precision: options.Precision = "auto",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")] = None,
    workers: Annotated[int | None, Option(help="Run this many jobs at once, on a local Dask cluster.")] = None,
) -> None:
    """Train and compare methods, and write a report. Run again, it skips what is finished."""
    given = options.keywords(locals())
    given |= {"corrupt": ",".join(corrupt) if corrupt else None, "results": options.parse_results(results)}
    output.print_comparison(sixpose.compare(**given))


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The demo's folder.")] = Path("demo"),
    minutes: Annotated[float | None, Option(help="Wall time for each method.  [default: 1.5]")] = None,
    steps: options.Steps = None,
    threads: options.Threads = None,
) -> None:
    """Run the whole study on a built-in object, in under 10 minutes."""
    output.print_comparison(sixpose.demo(out=out, minutes=minutes, steps=steps, threads=threads))
