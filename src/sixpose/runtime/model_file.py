"""The `.sixpose` file: a zip of a JSON manifest, ONNX graphs, safetensors weights and NumPy arrays."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sixpose.errors import SixposeError, describe
from sixpose.files import write_bytes
from sixpose.geometry import ObjectModel
from sixpose.runtime.manifest import FORMAT_VERSION, Manifest

MOST_UNPACKED_BYTES = 8 << 30
MESH_ARRAYS = ("vertices", "faces", "colors", "uv", "texture", "symmetries_discrete", "symmetries_continuous", "up")


@dataclass(frozen=True, eq=False)
class ModelFile:
    """All that predicting needs. Graphs and weights go by the name of their network."""

    manifest: Manifest
    models: Sequence[ObjectModel]
    graphs: Mapping[str, bytes]
    weights: Mapping[str, bytes]
    arrays: Mapping[str, np.ndarray]


def write_model(path: Path, content: ModelFile) -> None:
    """Write a model file whole or not at all."""
    arrays = {f"arrays/{name}": array for name, array in content.arrays.items()}
    for model in content.models:
        present = (name for name in MESH_ARRAYS if getattr(model, name) is not None)
        arrays |= {f"meshes/{model.id}/{name}": getattr(model, name) for name in present}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("manifest.json", content.manifest.model_dump_json(indent=1))
        for name, graph in content.graphs.items():
            archive.writestr(f"graphs/{name}.onnx", graph)
        for name, weights in content.weights.items():
            archive.writestr(f"weights/{name}.safetensors", weights)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    write_bytes(path, buffer.getvalue())


def read_model(path: Path) -> ModelFile:
    """Read a model file, checking every member against its checksum. Nothing is unpickled or unpacked to disk."""
    with reading_model(path), zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise SixposeError(f"{path}: unpacks to more than {MOST_UNPACKED_BYTES >> 30} GB")
        stated = json.loads(archive.read("manifest.json"))
        if stated["format_version"] > FORMAT_VERSION:
            raise SixposeError(
                f"{path}: has format version {stated['format_version']}, and this sixpose reads up to "
                f"{FORMAT_VERSION}; upgrade sixpose"
            )
        manifest = Manifest.model_validate(stated)

        def members(folder: str, suffix: str) -> dict[str, bytes]:
            names = (name for name in archive.namelist() if name.startswith(folder) and name.endswith(suffix))
            return {name[len(folder) : -len(suffix)]: archive.read(name) for name in names}

        def arrays(folder: str) -> dict:
            return {k: np.load(io.BytesIO(v), allow_pickle=False) for k, v in members(folder, ".npy").items()}

        models = [ObjectModel(**o.model_dump(), **arrays(f"meshes/{o.id}/")) for o in manifest.objects]
        for model in models:
            # The rasteriser does not check its indices.
            if model.vertices.shape[1] != 3 or model.vertices[model.faces].shape[1:] != (3, 3):
                raise ValueError("a mesh has the wrong shape")
            if model.faces.min() < 0:
                raise ValueError("a mesh has a negative index")
        graphs, weights = members("graphs/", ".onnx"), members("weights/", ".safetensors")
        return ModelFile(manifest, models, graphs, weights, arrays("arrays/"))


@contextmanager
def reading_model(path: Path) -> Iterator[None]:
    """Turn whatever a damaged model file makes a library raise into one error that names the file."""
    try:
        yield
    except (SixposeError, ImportError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SixposeError(f"{path}: {describe(error)}") from error
    except Exception as error:
        raise SixposeError(f"{path}: damaged, or not a sixpose model: {describe(error)}") from error
