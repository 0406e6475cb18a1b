"""The commands that go with a user's own object. Each calls the function of its name in `sixpose`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import sixpose
from sixpose.cli import options, output

app = Typer()
Recording = Annotated[Path, Argument(help="A video, or a folder of images.")]
Folder = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]


@app.command()
def inspect(
    path: Annotated[Path, Argument(help="A mesh, a dataset's folder, or a .sixpose file.")],
    sheet: Annotated[
        Path | None, Option(metavar="IMAGE", help="Write views of objects, or a dataset's labels.")
    ] = None,
    units: options.Units = None,
    up: options.Up = None,
    color: options.Color = None,
    symmetries: options.Symmetries = None,
    as_json: options.Json = False,
) -> None:
    """Show an object's size and symmetries, or what a dataset or a model holds."""
    given = {"units": units, "up": up, "color": color, "symmetries": symmetries}
    facts = sixpose.inspect(path, sheet=sheet, **{name: values[-1] for name, values in given.items() if values})
    print(json.dumps(facts) if as_json else output.inspection_text(facts))


@app.command()
def adapt(
    model: options.Model,
    source: Recording,
    camera: options.Camera,
    out: options.ModelOut,
    rectified: options.Rectified = False,
    settings: options.Settings = None,
    minutes: Annotated[float | None, Option(help="Wall time.  [default: 5]")] = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    precision: options.Precision = "auto",
) -> None:
    """Improve a model on footage that has no labels."""
    adaptation = sixpose.adapt(**options.keywords(locals()))
    output.print_adaptation(adaptation, out)


@app.command()
def quantise(
    model: options.Model,
    source: Recording,
    camera: options.Camera,
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    rectified: options.Rectified = False,
    threads: options.Threads = None,
) -> None:
    """Write a faster copy of a model, whose networks run in int8."""
    sixpose.quantise(**options.keywords(locals()))
    print(f"Wrote {out}")


@app.command()
def label(
    model: options.Model,
    source: Recording,
    camera: options.Camera,
    out: Folder,
    rectified: options.Rectified = False,
    every: Annotated[int, Option(metavar="N", help="Look at one frame in N.")] = 1,
    reject: Annotated[str, Option(metavar="3,10-14", help="Frames to leave out, from the contact sheets.")] = "",
    min_score: Annotated[float, Option(help="Leave out poses that score less.")] = 0.4,
    threads: options.Threads = None,
) -> None:
    """Write a BOP dataset of footage, with a model's poses as its labels."""
    done = sixpose.label(**options.keywords(locals()))
    print(f"Wrote {done.folder}: {len(done.labelled)} of {done.frames} frames, model-labelled")
    print(f"Check the contact sheets, from {done.sheets[0]}; to leave frames out, run again with --reject")


@app.command()
def render(
    mesh: Annotated[list[Path], Option(metavar="FILE", help=options.MESH)],
    camera: options.Camera,
    out: Folder,
    frames: Annotated[int, Option(help="In train/.")] = 200,
    test_frames: Annotated[int | None, Option(help="In test/.  [default: a tenth as many]")] = None,
    copies: Annotated[int, Option(help="Of each object in a frame.")] = 1,
    views: Annotated[str, Option(metavar="any|upright", help="How the objects lie.")] = "any",
    rectified: options.Rectified = False,
    units: options.Units = None,
    up: options.Up = None,
    color: options.Color = None,
    symmetries: options.Symmetries = None,
    distance: options.Distance = None,
    backgrounds: options.Backgrounds = None,
    seed: options.Seed = 0,
) -> None:
    """Write a synthetic BOP dataset of some meshes."""
    folder = sixpose.render_dataset(**options.keywords(locals()))
    print(f"Wrote {folder}")


@app.command()
def export(model: options.Model, out: Folder) -> None:
    """Write a model's ONNX graphs, with a description of their inputs and outputs."""
    print("\n".join(f"Wrote {path}" for path in sixpose.export(model, out=out)))
