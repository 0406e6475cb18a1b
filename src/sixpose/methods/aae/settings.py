"""AAE's settings and recipes."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, model_validator

from sixpose.imaging.colour import Colour
from sixpose.methods.base import MethodSettings, Recipe
from sixpose.methods.detector.settings import DETECTOR_MEANINGS, DetectorSettings
from sixpose.training.settings import Amount, Count, FitSettings, Positive, Share, Size

MEANINGS = {
    "detector": DETECTOR_MEANINGS,
    "object": {
        "images": "A square around the object's box, 1.2 times its longer side.",
        "codes": "The row of the array codes with the largest cosine to this picks a row of the array rotations.",
    },
}
"""Of each network's inputs and outputs, for `export`."""
VARIANTS = ()
DEPARTURES = (
    ("Backgrounds", "VOC2012 photographs", "procedural"),
    ("Crops", "resized from a whole render; stretched at an image's edge", "rendered at size; padded with black"),
    ("Codebook rolls", "count 0° and 360° as two", "all differ"),
    ("Perspective correction", "two turns, about x and y", "the one turn onto the viewing ray"),
    ("True boxes", "whole pixels", "the dataset's, or else the projected mesh's, not rounded"),
    ("Detector", "RetinaNet or SSD, trained apart", "a small centre detector, trained within the budget"),
)
WITH_PHOTOGRAPHS = {
    "real": 0.3,
    "rendered": 0.4,
    "fused": 0.15,
    "roll": 30,
    "real_backgrounds": 0.6,
    "repainted": 0.6,
    "decoys": 0.5,
    "lookalikes": 0.5,
    "occlusion": 0.35,
    "real_occluders": 0.4,
    "colour_chance": 0.7,
}
"""The budget detector's samples. It is no part of the autoencoder, and gets the frames that the other methods do."""


class Settings(MethodSettings):
    """The defaults are the paper's."""

    size: Size = 128
    """Side of a crop, px"""
    widths: Annotated[tuple[Size, ...], Field(min_length=1)] = (128, 256, 512, 512)
    """Channels of the encoder's layers"""
    decoder_widths: Annotated[tuple[Size, ...], Field(min_length=1)] = (512, 512, 256, 128)
    """Channels of the decoder's layers"""
    decoder_kernel: Literal[3, 5] = 5
    """Side of the decoder's kernels"""
    batch_norm: bool = False
    """Normalise after each convolution"""
    code: Size = 128
    """Length of a code"""
    bootstrap: Annotated[float, Field(gt=0, le=1)] = 0.25
    """Share of each picture's largest errors that the loss counts"""
    all_views: bool = True
    """Train on every rotation, even if the object is always upright"""
    distance: Amount = 700
    """Depth of the rendered views, mm; 0 for the object's typical depth"""
    supersample: Annotated[int, Field(ge=1, le=4)] = 1
    """Anti-aliasing of the rendered views"""
    pairs: Size = 20_000
    """Views rendered for training, each once"""
    random_lights: bool = False
    """Light the input from anywhere, and not only from above, right and behind the camera"""
    shift: Share = 0.2
    """Largest shift of the input, over the box's size"""
    zoom: tuple[Positive, Positive] = (1, 1.2)
    """Range of zoom, half of the time"""
    black_cells: Share = 0.5
    """Chance of black cells over the input"""
    occlusion: Share = 0
    """Chance of a procedural occluder"""
    colour: Colour = "randomise"
    """Colour augmentation"""
    grey: bool = False
    """Views have no colour"""
    subdivisions: Annotated[int, Field(ge=0, le=5)] = 4
    """Of the icosahedron of codebook views, at most: fewer if the budget is short"""
    rolls: Annotated[int, Field(ge=1, le=360)] = 36
    """Codebook turns about the optical axis, in a whole circle"""
    refits: Count = 0
    """Times that the box of the found pose replaces the codebook's, to correct the distance"""
    best_views: Annotated[int, Field(ge=1, le=100)] = 1
    """Poses for each box: those of the best views that differ by more than a symmetry"""
    fit: FitSettings = FitSettings(batch=64, rate=2e-4, schedule="constant", steps=30_000)
    detector_share: Annotated[float, Field(gt=0, lt=1)] = 0.25
    """Share of the minutes that the detector gets"""
    detector: DetectorSettings = DetectorSettings().changed({"fit.steps": 30_000})

    @model_validator(mode="after")
    def _fits_together(self) -> Settings:
        if self.size % 2 ** max(len(self.widths), len(self.decoder_widths)):
            raise ValueError("size must halve evenly once for each layer")
        return self

    @property
    def uses_real_frames(self) -> bool:
        """Whether training draws on photographs. The autoencoder never does."""
        return self.detector.samples.uses_real_frames

    def for_grey(self) -> Settings:
        """The autoencoder and its codebook lose their colour too."""
        return super().for_grey().changed({"grey": True})


def recipe(name: Recipe, variant: str) -> Settings:
    """The settings of a recipe."""
    if name == "paper":
        return Settings()
    return Settings(
        size=64,
        widths=(32, 64, 128, 256),
        decoder_widths=(256, 128, 64, 16),
        decoder_kernel=3,
        batch_norm=True,
        all_views=False,
        distance=0,
        supersample=2,
        random_lights=True,
        shift=0.05,
        zoom=(0.92, 1.08),
        black_cells=0.1,
        occlusion=0.15,
        rolls=72,
        refits=2,
        fit=FitSettings(batch=32, rate=4e-3, optimiser="muon", weight_decay=0.02),
        detector=DetectorSettings(code_weight=1.5).changed(
            {"fit.optimiser": "muon", "fit.rate": 5e-3, "fit.weight_decay": 0.05}
            | {f"samples.{key}": value for key, value in WITH_PHOTOGRAPHS.items()}
        ),
    )
