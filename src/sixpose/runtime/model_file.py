"""The `.sixpose` file: a zip of a JSON manifest, ONNX graphs, safetensors weights and NumPy arrays."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import read_array

from sixpose.errors import SixposeError, describe
from sixpose.files import write_bytes
from sixpose.geometry import ObjectModel
from sixpose.limits import LARGEST, check_faces
from sixpose.runtime.manifest import FORMAT_VERSION, Manifest, check_format

MOST_UNPACKED_BYTES, MOST_MANIFEST_BYTES = 8 << 30, 100_000_000
MESH_ARRAYS = {
    "vertices": (3,),
    "faces": (3,),
    "colors": (3,),
    "uv": (2,),
    "texture": (3,),
    "symmetries_discrete": (4, 4),
    "symmetries_continuous": (2, 3),
    "up": (),
}
"""The shape of one entry of each; of a texture, of one pixel."""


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
        _check_sizes(archive)

        def read(name: str) -> bytes:
            with archive.open(name) as member:  # Asked for all, zipfile inflates past the size that is stated.
                return member.read(archive.getinfo(name).file_size)

        def members(folder: str, suffix: str) -> dict[str, bytes]:
            names = (name for name in archive.namelist() if name.startswith(folder) and name.endswith(suffix))
            return {name[len(folder) : -len(suffix)]: read(name) for name in dict.fromkeys(names)}

        def arrays(folder: str) -> dict:
            return {k: read_array(io.BytesIO(v), allow_pickle=False) for k, v in members(folder, ".npy").items()}

        stated = read("manifest.json").decode("utf-8-sig")
        check_format(json.loads(stated), FORMAT_VERSION)
        manifest = Manifest.model_validate_json(stated)  # Unlike json, it refuses text that cannot be printed.
        models = [ObjectModel(**o.model_dump(), **_checked(path, arrays(f"meshes/{o.id}/"))) for o in manifest.objects]
        graphs, weights = members("graphs/", ".onnx"), members("weights/", ".safetensors")
        return ModelFile(manifest, models, graphs, weights, arrays("arrays/"))


def _check_sizes(archive: zipfile.ZipFile) -> None:
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise SixposeError("packed in a way whose size cannot be limited; zip it again with Deflate")
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise SixposeError(f"unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GB")
    if archive.getinfo("manifest.json").file_size > MOST_MANIFEST_BYTES:
        raise SixposeError(f"its manifest is larger than the limit of {MOST_MANIFEST_BYTES // 10**6} MB")


def _checked(path: Path, mesh: dict[str, np.ndarray]) -> dict:
    """A mesh's arrays, if they fit together. The compiled kernels do not check their indices."""
    for name, array in mesh.items():
        shaped = array.ndim > 0 and array.shape[1 + (name == "texture") :] == MESH_ARRAYS[name]
        if not shaped or array.dtype.kind not in "iuf" or not (np.abs(array) < np.float64(LARGEST)).all():
            raise ValueError(f"a mesh's {name} are not finite numbers of the right shape")
    count, faces = len(mesh["vertices"]), mesh["faces"]
    check_faces(path, len(faces))
    if not 0 <= faces.min() < faces.max() < count or any(len(mesh[k]) != count for k in {"colors", "uv"} & set(mesh)):
        raise ValueError("a mesh's faces or colours do not fit its vertices")
    if "texture" in mesh and not (mesh["texture"].size and "uv" in mesh):
        raise ValueError("a mesh's texture is empty, or has no coordinates")
    if "up" in mesh and not (len(mesh["up"]) == 3 and mesh["up"].any()):
        raise ValueError("a mesh's way up is not a direction")
    return mesh


@contextmanager
def reading_model(path: Path) -> Iterator[None]:
    """Turn whatever a damaged model file makes a library raise into one error that names the file."""
    try:
        yield
    except ImportError:
        raise
    except SixposeError as error:
        if str(path) in str(error) or isinstance(error.__cause__, ImportError):
            raise
        raise SixposeError(f"{path}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SixposeError(f"{path}: {describe(error)}") from error
    except Exception as error:
        raise SixposeError(f"{path}: damaged, or not a sixpose model: {describe(error)}") from error
