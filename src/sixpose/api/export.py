"""`sixpose export`."""

import io
from pathlib import Path

import numpy as np

from sixpose.data.bop_files import mesh_name
from sixpose.data.bop_writer import model_info
from sixpose.data.folders import new_folder
from sixpose.data.meshes import write_mesh
from sixpose.files import PathLike, write_bytes, write_json
from sixpose.methods.registry import Method
from sixpose.runtime.model_file import read_model, reading_model
from sixpose.runtime.network import describe_graph

INPUT = (
    "RGB pictures, 0 to 255; the graph normalises them. Pixel centres are at integers. A map's cell (row, column) at "
    "stride s lies at pixel x = s × column + (s - 1) / 2, and y likewise."
)


def export(model: PathLike, *, out: PathLike) -> list[Path]:
    """Write a model's ONNX graphs, meshes and arrays into a folder, and return the files.

    `description.json` gives the name, type, shape and meaning of each graph's inputs and outputs.
    """
    content = read_model(Path(model))
    manifest = content.manifest
    with reading_model(Path(model)):
        settings = Method.named(manifest.method).module("settings")
        settings.Settings(**manifest.settings)
        ends = {name: describe_graph(graph) for name, graph in content.graphs.items()}
        if any(len(set(map(_plain, names))) < len(names) for names in (content.graphs, content.arrays)):
            raise ValueError("two of its members would go to one file")
    meanings, graphs, arrays = getattr(settings, "MEANINGS", {}), {}, {}
    with new_folder(Path(out), "export", model) as folder:
        for name, graph in content.graphs.items():
            inputs, outputs = ends[name]
            own = meanings.get(name.partition("-")[0], {})
            graphs[name] = {
                "file": f"{_plain(name)}.onnx",
                "inputs": [each | {"meaning": f"{own.get(each['name'], '')} {INPUT}".strip()} for each in inputs],
                "outputs": [each | {"meaning": own.get(each["name"])} for each in outputs],
            }
            write_bytes(folder / f"{_plain(name)}.onnx", graph)
        for name, array in content.arrays.items():
            arrays[name], buffer = f"arrays/{_plain(name)}.npy", io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            write_bytes(folder / arrays[name], buffer.getvalue())
        objects = []
        for each in content.models:
            write_mesh(folder / "models" / mesh_name(each.id), each)
            places = {"id": each.id, "mesh": f"models/{mesh_name(each.id)}", "centre": each.centre.tolist()}
            objects.append(places | model_info(each))
        facts = manifest.model_dump(mode="json", include={"sixpose_version", "method", "settings", "backbones"})
        write_json(folder / "description.json", {"graphs": graphs, "objects": objects, "arrays": arrays} | facts)
    return sorted(path for path in Path(out).rglob("[!.]*") if path.is_file())


def _plain(name: str) -> str:
    """A name from a model file, as the name of a file that stays in its folder."""
    return "".join(letter if letter.isalnum() else "-" for letter in name)
