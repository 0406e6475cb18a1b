"""The 6D pose of known objects in RGB images."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# Both libraries send usage data unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Users set a huge wait to mean no limit, and past 24 days the hub's transport fails every download with an overflow.
for _name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
    if os.environ.get(_name, "").isdecimal():
        os.environ[_name] = str(min(int(os.environ[_name]), 86_400))

__version__ = "0.1.0"

# Each name is imported on first use, so that `sixpose --help` is quick and the core needs no PyTorch.
_HOMES = {
    "Camera": "geometry",
    "Estimate": "geometry",
    "Estimator": "methods.estimator",
    "Frame": "geometry",
    "ObjectModel": "geometry",
    "Pose": "geometry",
    "SixposeError": "errors",
    "Tracker": "methods.tracking",
    "adapt": "api.adapt",
    "compare": "api.compare",
    "convert": "api.convert",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "fetch": "api.fetch",
    "inspect": "api.inspect",
    "label": "api.label",
    "load": "methods.estimator",
    "predict": "api.predict",
    "quantise": "api.quantise",
    "render_dataset": "api.render",  # `sixpose.render` is the renderer's package.
    "score": "api.score",
    "score_pair": "api.score",
    "train": "api.train",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from sixpose.api.adapt import adapt as adapt
    from sixpose.api.compare import compare as compare
    from sixpose.api.convert import convert as convert
    from sixpose.api.demo import demo as demo
    from sixpose.api.evaluate import evaluate as evaluate
    from sixpose.api.export import export as export
    from sixpose.api.fetch import fetch as fetch
    from sixpose.api.inspect import inspect as inspect
    from sixpose.api.label import label as label
    from sixpose.api.predict import predict as predict
    from sixpose.api.quantise import quantise as quantise
    from sixpose.api.render import render_dataset as render_dataset
    from sixpose.api.score import score as score
    from sixpose.api.score import score_pair as score_pair
    from sixpose.api.train import train as train
    from sixpose.errors import SixposeError as SixposeError
    from sixpose.geometry import Camera as Camera
    from sixpose.geometry import Estimate as Estimate
    from sixpose.geometry import Frame as Frame
    from sixpose.geometry import ObjectModel as ObjectModel
    from sixpose.geometry import Pose as Pose
    from sixpose.methods.estimator import Estimator as Estimator
    from sixpose.methods.estimator import load as load
    from sixpose.methods.tracking import Tracker as Tracker


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sixpose' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sixpose.{_HOMES[name]}"), name)
