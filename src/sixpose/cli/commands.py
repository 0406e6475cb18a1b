"""The commands. Each calls the function of its name in `sixpose`, which is imported only then."""

import json
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Exit, Option, Typer

import sixpose
from sixpose.cli import options, output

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
    dataset: options.Dataset,
    out: Annotated[Path, Option(metavar="FILE", help="The .sixpose file to write.")],
    objects: options.Objects = None,
    mesh_only: Annotated[bool, Option("--mesh-only", help="Use the meshes and the camera, and no frame.")] = False,
    method: Annotated[str, Option(help="snap, pvnet, efficientpose, efficientpose:PHI or aae.")] = "snap",
    recipe: options.Recipe = "budget",
    changes: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")] = None,
    views: Annotated[
        str | None, Option(metavar="any|upright", help="To render.  [default: as the frames, or any]")
    ] = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    precision: options.Precision = "auto",
) -> None:
    """Train a model. Run again after a kill, it goes on."""
    manifest = sixpose.train(
        dataset=dataset,
        out=out,
        objects=objects,
        mesh_only=mesh_only,
        method=method,
        recipe=cast(Any, recipe),
        settings=options.parse_settings(changes),
        views=cast(Any, views),
        minutes=minutes,
        steps=steps,
        seed=seed,
        threads=threads,
        precision=cast(Any, precision),
    )
    output.print_training(manifest, out)


@app.command()
def predict(
    model: options.Model,
    source: Annotated[Path, Argument(help="An image, or a folder of images.")],
    camera: Annotated[Path, Option(metavar="FILE", help="BOP, OpenCV or ROS calibration, or a 3×3 matrix.")],
    draw: Annotated[Path | None, Option(help="Write overlays: to an image file, or into a folder.")] = None,
    min_score: options.MinScore = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find poses in images."""
    for prediction in sixpose.predict(model, source, camera, draw=draw, min_score=min_score, threads=threads):
        print(json.dumps(prediction.to_json()) if as_json else output.prediction_text(prediction), flush=True)


@app.command()
def evaluate(
    model: options.Model,
    dataset: options.Dataset,
    corrupt: Annotated[str, Option(metavar="KIND", help="salt-pepper:AMOUNT or background.")] = "clean",
    limit: options.Limit = None,
    boxes: Annotated[str, Option(metavar="detector|truth", help="Where AAE's boxes come from.")] = "detector",
    results: Annotated[Path | None, Option(metavar="OUT.csv", help="Write the poses in BOP's format.")] = None,
    min_score: options.MinScore = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score and time a model on a dataset's test frames."""
    evaluation = sixpose.evaluate(
        model,
        dataset,
        corrupt=corrupt,
        limit=limit,
        boxes=cast(Any, boxes),
        results=results,
        min_score=min_score,
        seed=seed,
        threads=threads,
    )
    output.print_scores(evaluation.to_json(), as_json)


@app.command()
def score(
    results: Annotated[Path, Argument(help="Poses in BOP's CSV format.")],
    dataset: options.Dataset,
    targets: Annotated[Path | None, Option(metavar="FILE", help="A BOP 2019 targets file.")] = None,
    errors: Annotated[Path | None, Option(metavar="OUT.csv", help="Write each pose's errors.")] = None,
    as_json: options.Json = False,
) -> None:
    """Score any method's results file."""
    output.print_scores(sixpose.score(results, dataset, targets=targets, errors=errors).to_json(), as_json)


@app.command()
def compare(
    dataset: options.Dataset,
    out: Annotated[Path, Option(metavar="DIR", help="The study's folder.")],
    occlusion: Annotated[Path | None, Option(metavar="DIR", help="A second dataset, only to test on.")] = None,
    methods: Annotated[str | None, Option(metavar="A,B", help="The methods to compare.  [default: all]")] = None,
    objects: options.Objects = None,
    recipe: options.Recipe = "budget",
    changes: Annotated[list[str] | None, Option("--set", metavar="METHOD.KEY=VALUE", help="Change a setting.")] = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    limit: options.Limit = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    precision: options.Precision = "auto",
) -> None:
    """Train and compare methods, and write a report. Run again, it skips what is finished."""
    comparison = sixpose.compare(
        dataset=dataset,
        out=out,
        occlusion=occlusion,
        methods=methods,
        objects=objects,
        recipe=cast(Any, recipe),
        settings=options.parse_settings(changes),
        minutes=minutes,
        steps=steps,
        limit=limit,
        seed=seed,
        threads=threads,
        precision=cast(Any, precision),
    )
    output.print_comparison(comparison)


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The demo's folder.")] = Path("demo"),
    minutes: Annotated[float | None, Option(help="Wall time for each method.  [default: 1.5]")] = None,
    steps: options.Steps = None,
    threads: options.Threads = None,
) -> None:
    """Run the whole study on a built-in object, in under 10 minutes."""
    output.print_comparison(sixpose.demo(out=out, minutes=minutes, steps=steps, threads=threads))
