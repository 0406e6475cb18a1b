"""snap's settings."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field, model_validator

from sixpose.methods.base import MethodSettings, Recipe
from sixpose.methods.detector.settings import DETECTOR_MEANINGS, DetectorSettings
from sixpose.training.settings import Amount, Count, FitSettings, Positive, SampleSettings, Share, Size

VARIANTS: tuple[str, ...] = ()
DEPARTURES: tuple[tuple[str, str, str], ...] = ()

CROPS = SampleSettings(
    real=0.32,
    rendered=0.5,
    fused=0.11,
    empty=0.07,
    object_px=128,
    window=128,
    jitter=0.035,
    roll=40,
    scale=(0.7, 1.45),
    real_backgrounds=0.6,
    repainted=0.6,
    decoys=0.5,
    lookalikes=0.7,
    occlusion=0.55,
    occluders=2,
    crowding=0.1,
    real_occluders=0.4,
    truncation=0.04,
    shadows=0.7,
    colour="camera",
    colour_chance=0.75,
    faults=0.3,
)
DETECTOR = DetectorSettings(
    score_threshold=0.1,
    code_weight=0.15,
    samples=CROPS.changed(
        {"real": 0.25, "rendered": 0.3, "fused": 0.15, "empty": 0.3, "real_backgrounds": 0.7, "decoys": 1}
        | {"object_px": 32, "window": 96, "tiles": 2, "jitter": 0.35, "scale": (0.7, 1.4)}
        | {"repainted": 0.4, "occlusion": 0.45, "truncation": 0.02}
    ),
    fit=FitSettings(batch=4, rate=5e-3, optimiser="muon", weight_decay=0.05, clip=2, settle=0.15),
)
FROM_MESHES = {
    "sure_score": 0.7,
    "faint": 8,
    "patience": 3,
    "alike": 5,
    "nearer": 0.4,
    "copy_score": 0.75,
    "looks": 3,
    "well_sized": 0.035,
    "calibrated": True,
    "min_score": 0.27,
    "detector_share": 0.22,
    "shortfall": 0.18,
    "guess": 1.2,
    "samples.stray": 3.2,
    "samples.empty": 0.11,
    "samples.giants": 0.2,
    "samples.stand_ins": 0.7,
    "detector.samples.giants": 0.15,
    "samples.levelled": 0.85,
    "samples.spans": (32, 150),
    "samples.faults": 0.15,
    "samples.colour_chance": 0.6,
    "samples.occlusion": 0.3,
    "detector.backbone": "mobilenetv2_100.ra_in1k",
    "detector.score_threshold": 0.03,
    "detector.fit.rate": 3e-3,
    "detector.samples.spans": (24, 52),
    "detector.samples.window": 160,
    "detector.samples.tiles": 1,
    "detector.samples.jitter": 0.45,
    "detector.samples.company": 3,
    "detector.samples.decoys": 6,
    "detector.samples.empty": 0.1,
    "detector.samples.occlusion": 0.25,
    "detector.samples.truncation": 0,
    "detector.samples.faults": 0.1,
    "detector.samples.developed": 0.4,
    "detector.samples.colour_chance": 0.45,
    "detector.samples.recoloured": 0.03,
}
FROM_FOOTAGE = {
    "detector_share": 0.45,
    # The pose network sees no real object: it would learn its own errors. Its renders take the real colours.
    **{f"detector.samples.{key}": getattr(DETECTOR.samples, key) for key in ("real", "rendered", "fused", "empty")},
    **{f"{network}samples.real_backgrounds": 0.8 for network in ("", "detector.")},
    **{f"{network}samples.repainted": 0.9 for network in ("", "detector.")},
    **{f"{network}fit.rate": 1.5e-3 for network in ("", "detector.")},
}
MEANINGS = {
    "detector": DETECTOR_MEANINGS,
    "pose": {
        "images": "What a pinhole camera aimed at the object's centre sees, `across` diameters wide at its distance.",
        "points": "At stride 4, five channels for each object in turn: the model point under the cell, from the "
        "object's centre and over half its diameter; the logarithm of its expected error; the logit of being visible.",
        "outline": "At stride 2, two channels for each object in turn: the distance in px to its whole outline, "
        "negative inside; the logarithm of its expected error.",
    },
}
"""Of each network's inputs and outputs, for `export`."""


class Settings(MethodSettings):
    """`samples.window` is the crop's side, and `samples.jitter` its usual error of aim, in diameters."""

    backbone: str = "resnet18.a1_in1k"
    """A network from timm"""
    widths: tuple[Size, Size, Size, Size] = (48, 64, 96, 128)
    """Channels of the decoder at strides 4, 8, 16 and 32"""
    across: Annotated[float, Field(ge=1, le=3)] = 1.15
    """Width of a crop, in diameters"""
    despeckle: bool = True
    """Replace stuck pixels by the median of their neighbours"""
    snaps: Count = 4
    """Times that the mesh's outline is found and snapped onto the predicted one, at most; 0 for the points alone"""
    shortfall: Amount = 0
    """How far inside the true outline the predicted one lies on a photograph, px of the crop"""
    guess: Positive = 0.4
    """The expected error, px, above which a piece of outline counts as guessed, and for less"""
    looks: Annotated[int, Field(ge=1, le=8)] = 2
    """Crops of one detection, at most: another is taken while the solved pose is far from the last one's aim"""
    well_sized: Positive = 0.096
    """A pose whose depth is off the aim's by more than this share is far from it"""
    sure_score: Share = 0.45
    """A detection with this score is always looked at"""
    faint: Count = 4
    """Fainter detections of an object that are looked at while it has no good pose, at most"""
    patience: Count = 0
    """Once it has one: how many more in a row may give none before the search for other copies ends"""
    alike: Count = 0
    """The same for the places that have the colour of its best pose; 0 looks at none"""
    nearer: Amount = 0
    """Of two poses of one copy, the one is kept whose score over this power of its distance is larger"""
    copy_score: Share = 0
    """Share of an object's best score, or of the usual one if that is less, which a further copy needs"""
    calibrated: bool = False
    """Rescale each object's scores so that an ordinary render of it scores 0.6"""
    min_score: Share = 0.15
    """Lowest score of a pose that is reported"""
    samples: SampleSettings = CROPS
    fit: FitSettings = FitSettings(batch=16, rate=6e-3, optimiser="muon", weight_decay=0.08, clip=2, settle=0.1)
    detector_share: Annotated[float, Field(gt=0, lt=1)] = 0.18
    """Share of the minutes that the detector gets"""
    detector: DetectorSettings = DETECTOR

    @model_validator(mode="after")
    def _has_a_crop(self) -> Settings:
        if not self.samples.window:
            raise ValueError("samples.window is the crop's side, and must be above 0")
        return self

    @property
    def uses_real_frames(self) -> bool:
        """Whether training draws on photographs."""
        return self.samples.uses_real_frames or self.detector.samples.uses_real_frames

    @property
    def lowest_score(self) -> float:
        """Poses that score less are not reported, unless a user asks for them."""
        return self.min_score

    @property
    def mesh_spans(self) -> tuple[float, float]:
        """Crops and the detector's pyramid take size out of the task, so the range can be wide."""
        return 0.07, 0.6

    def for_meshes(self) -> Settings:
        """With no frames to say how far away the objects are, both networks learn a wide range of sizes."""
        return super().for_meshes().changed(FROM_MESHES)

    def for_footage(self) -> Settings:
        """Both networks learn the objects' real colours and surroundings."""
        return self.changed(FROM_FOOTAGE)


def recipe(name: Recipe, variant: str) -> Settings:
    """snap has no paper, so both recipes are the same."""
    return Settings()
