"""`sixpose inspect`."""

from pathlib import Path
from typing import Any

from sixpose.api import parts
from sixpose.data.bop import Dataset
from sixpose.data.bop_writer import model_info
from sixpose.data.images import write_image
from sixpose.data.meshes import FORMATS
from sixpose.draw.sheets import views_sheet
from sixpose.errors import SixposeError
from sixpose.files import PathLike, refuse_overwriting
from sixpose.geometry import ObjectModel
from sixpose.runtime.model_file import read_model


def inspect(
    path: PathLike,
    *,
    units: str | None = None,
    up: str | None = None,
    color: str | None = None,
    symmetries: str | None = None,
    sheet: PathLike | None = None,
) -> dict[str, Any]:
    """Describe a mesh file, a dataset's folder or a model file, in JSON's types and in mm.

    A mesh is read as `train` reads it. `units` is mm, cm, m or in. `up` is an axis such as +z. `color` is a CSS
    colour, R,G,B, or `any` to ignore the file's. `symmetries` is `auto`, `none`, or a JSON file with BOP's
    `symmetries_discrete` and `symmetries_continuous`, such as this function's result. `sheet` is an image to write,
    of each object from eight sides.
    """
    path = Path(path)
    if path.suffix.lower() in FORMATS and not path.is_dir():
        models = parts.read_parts(path, units, up, color, symmetries)
        facts = {"kind": "mesh"} | _object(models[0])
    elif units or up or color or symmetries:
        raise SixposeError(
            f"{path}: units, up, color and symmetries go with a mesh, whose name ends in {', '.join(FORMATS)}"
        )
    elif path.is_dir():
        dataset = Dataset(path)
        models = [dataset.model(i) for i in dataset.object_ids]
        frames = {split: len(dataset.frames(split)) for split in dataset.splits}
        facts = {"kind": "dataset", "name": dataset.name, "frames": frames, "objects": list(map(_object, models))}
    else:
        content = read_model(path)
        models = list(content.models)
        facts = {"kind": "model"} | content.manifest.model_dump(mode="json") | {"objects": list(map(_object, models))}
    if sheet is not None:
        refuse_overwriting(Path(sheet), path)
        write_image(Path(sheet), views_sheet(models))
    return facts


def _object(model: ObjectModel) -> dict[str, Any]:
    none: dict[str, Any] = {"symmetries_discrete": [], "symmetries_continuous": []}
    counts = {"vertices": len(model.vertices), "triangles": len(model.faces)}
    return {"id": model.id, **none, **model_info(model), **counts, "summary": parts.describe_part(model)}
