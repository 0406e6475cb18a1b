"""EfficientPose's settings and recipes."""

from __future__ import annotations

import math
from typing import Annotated, Literal

from pydantic import Field, model_validator

from sixpose.methods.base import MethodSettings, Recipe
from sixpose.training.settings import WINDOWS, Amount, Count, FitSettings, Positive, SampleSettings, Share, Size

_SCALED = ("backbone", "input_size", "channels", "bifpn_layers", "head_depth", "refinements", "groups")
_SCALING = {
    "0": ("efficientnet_b0.ra_in1k", 512, 64, 3, 3, 1, 4),
    "1": ("efficientnet_b1.ft_in1k", 640, 88, 4, 3, 1, 4),
    "2": ("efficientnet_b2.ra_in1k", 768, 112, 5, 3, 1, 7),
    "3": ("efficientnet_b3.ra2_in1k", 896, 160, 6, 4, 2, 10),
    "4": ("efficientnet_b4.ra2_in1k", 1024, 224, 7, 4, 2, 14),
    "5": ("efficientnet_b5.sw_in12k_ft_in1k", 1280, 288, 7, 4, 2, 18),
    "6": ("tf_efficientnet_b6.aa_in1k", 1408, 384, 8, 5, 3, 24),
}
MEANINGS = {
    "network": {
        "images": "An undistorted frame at the focal length in the array camera (fx, fy, cx, cy, width, height), "
        "padded with black to a multiple of the largest stride.",
        "classes": "For each anchor, by level, row, column and shape: a logit for each object.",
        "boxes": "For each anchor: the box centre's offset over the anchor's size, and the log of the sizes' ratio.",
        "rotations": "For each anchor: an axis times its angle over π; or, by the setting rotation, the first two "
        "columns of the rotation as seen along the ray to the object.",
        "translations": "For each anchor: the projected centre's offset in strides, and a depth: in metres, or by the "
        "setting depth 4 × log(80 px / apparent diameter).",
    }
}
"""Of each network's inputs and outputs, for `export`."""
VARIANTS = tuple(_SCALING)
"""φ."""
DEPARTURES = (
    ("Starting weights", "EfficientDet's, from COCO", "the backbone's, from ImageNet"),
    ("BatchNorm in the heads and projections", "frozen", "trained, having no pretrained statistics"),
    ("Choice of schedule and checkpoint", "on the test split", "on one in ten training frames, held out"),
    ("Training for Occlusion", "on 15% of its scene", "none, except in the rows marked in-scene"),
)


class Settings(MethodSettings):
    """The defaults are the paper's."""

    backbone: str
    """An EfficientNet from timm"""
    input_size: Annotated[int, Field(ge=0, multiple_of=128)]
    """Side of the square that frames are fitted into, px; 0 takes frames of any size"""
    channels: Size
    """Channels of the pyramid and the heads"""
    bifpn_layers: Size
    """BiFPN layers"""
    head_depth: Size
    """Convolutions in a head"""
    refinements: Count
    """Rounds of iterative refinement"""
    groups: Count
    """GroupNorm groups in the pose heads; 0 uses BatchNorm, which pools nothing over the picture"""
    levels: tuple[Annotated[int, Field(ge=3, le=4)], Annotated[int, Field(ge=4, le=7)]] = (3, 7)
    """Finest and coarsest pyramid level"""
    learned_fusion: bool = True
    """Train the weights with which the pyramid mixes its levels, or else keep them equal"""
    pooling_px: Annotated[int, Field(ge=0, multiple_of=32)] = 0
    """Side of the squares that squeeze-and-excitation pools over; 0 for the whole picture"""
    frozen_norms: bool = True
    """Keep the backbone's BatchNorm as pretrained"""
    frozen_stages: Count = 0
    """Backbone stages, with the stem, that are not trained"""
    anchor_scales: Annotated[tuple[Positive, ...], Field(min_length=1)] = (
        4,
        4 * 2 ** (1 / 3),
        4 * 2 ** (2 / 3),
    )
    """Anchor sizes, in strides"""
    anchor_ratios: Annotated[tuple[Positive, ...], Field(min_length=1)] = (1, 0.5, 2)
    """Anchor shapes, height over width"""
    positive_iou: Share = 0.5
    """Overlap that makes an anchor positive"""
    negative_iou: Share = 0.4
    """Overlap that leaves an anchor negative"""
    rotation: Literal["axis-angle", "ray-columns"] = "axis-angle"
    """Axis-angle in the camera's frame, or two matrix columns relative to the viewing ray"""
    depth: Literal["metres", "log-size"] = "metres"
    """Depth in metres, or as the logarithm of the apparent size"""
    split_loss: Amount = 0
    """Above 0, rotation, position and depth each get their own transformation loss, and this is rotation's weight"""
    pose_weight: Positive = 0.02
    """Weight of the transformation loss, per mm"""
    loss_points: Size = 500
    """Model points in the transformation loss"""
    score_threshold: Share = 0.5
    """Lowest score of a detection"""
    merge: bool = False
    """Average the poses of the anchors that a detection suppresses"""
    samples: SampleSettings = SampleSettings(
        real=1, rendered=0, roll=180, scale=(0.7, 1.3), untouched=0.02, colour="randaugment"
    )
    fit: FitSettings = FitSettings(
        batch=1,
        rate=1e-4,
        schedule="plateau",
        lowest_rate=1e-7,
        steps=895_000,
        clip=0.001,
        clip_each=True,
        checks=500,
    )

    @model_validator(mode="after")
    def _fits_together(self) -> Settings:
        if self.levels[0] >= self.levels[1]:
            raise ValueError("the pyramid needs two levels or more")
        if self.groups and self.channels % self.groups:
            raise ValueError("groups must divide channels")
        return self

    @property
    def strides(self) -> list[int]:
        """Of the pyramid's levels, finest first."""
        return [2**level for level in range(self.levels[0], self.levels[1] + 1)]

    @property
    def multiple(self) -> int:
        """What the sides of the network's input must be multiples of."""
        return self.input_size or math.lcm(self.strides[-1], self.pooling_px or 1)

    @property
    def uses_real_frames(self) -> bool:
        """Whether training draws on photographs."""
        return self.samples.uses_real_frames


def recipe(name: Recipe, variant: str) -> Settings:
    """The settings of a recipe at a φ."""
    paper = Settings.model_validate(dict(zip(_SCALED, _SCALING[variant or "0"], strict=True)))
    if name == "paper":
        return paper
    return paper.changed(
        {
            "input_size": 0,
            "channels": 2 * paper.channels,
            "bifpn_layers": paper.bifpn_layers - 2,
            "head_depth": paper.head_depth - 1,
            "groups": 0,
            "levels": (4, 5),
            "learned_fusion": False,
            "pooling_px": 32,
            "frozen_norms": False,
            "frozen_stages": 2,
            "anchor_scales": (3.5,),
            "anchor_ratios": (1,),
            "positive_iou": 0.4,
            "negative_iou": 0.3,
            "rotation": "ray-columns",
            "depth": "log-size",
            "split_loss": 3,
            "pose_weight": 0.04,
            "loss_points": 100,
            "merge": True,
        }
    ).model_copy(
        update={
            "samples": WINDOWS.changed({"colour": "randaugment", "colour_chance": 0.4}),
            "fit": FitSettings(batch=4, rate=4e-3, optimiser="muon", weight_decay=0.05, clip=2, settle=0.3),
        }
    )
