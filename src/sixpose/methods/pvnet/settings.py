"""PVNet's settings and recipes."""

from typing import Annotated

from pydantic import Field

from sixpose.methods.base import MethodSettings, Recipe
from sixpose.training.settings import WINDOWS, FitSettings, Positive, SampleSettings, Share, Size

MEANINGS = {
    "object": {
        "images": "An undistorted frame at the focal length in the array camera (fx, fy, cx, cy, width, height), "
        "padded with black to a multiple of 32.",
        "mask": "At the settings' stride: the logits of background and of object.",
        "field": "At the same stride: x and y of the direction toward each of the array keypoints, in turn.",
    }
}
"""Of each network's inputs and outputs, for `export`."""
VARIANTS = ()
DEPARTURES = (
    ("Renders", "10,000 by Blender Cycles", "rasterised afresh, with Phong shading"),
    ("Backgrounds that are not from the dataset", "SUN2012 photographs", "procedural"),
    ("Start of PnP", "P3P", "the better of P3P and SQPnP"),
    ("A covariance near zero", "drops the keypoint", "is raised to 0.01 px²"),
    ("Several copies", "the modes of the centre's hypotheses", "one centre after another, by RANSAC"),
    ("Real frames", "all of the training split", "nine in ten; the rest validate"),
)


class Settings(MethodSettings):
    """The defaults are the paper's."""

    backbone: str = "resnet18.a1_in1k"
    """A ResNet from timm"""
    stages: Annotated[int, Field(ge=3, le=4)] = 4
    """ResNet stages used"""
    dilated: bool = True
    """Keep the last stages at stride 8 by dilation"""
    widths: Annotated[tuple[Size, ...], Field(min_length=2, max_length=5)] = (256, 128, 64, 32, 32)
    """Decoder channels; five reach stride 1, and each one fewer doubles the stride"""
    align_corners: bool = True
    """Upsample with corners aligned, which makes a window differ from a frame"""
    keypoints: Annotated[int, Field(ge=3)] = 8
    """Farthest surface points, beside the centre"""
    beta: Positive = 1.0
    """Where the vectors' smooth L1 loss turns linear"""
    field_weight: Positive = 1.0
    """Weight of the vectors' loss against the mask's"""
    random_sizes: bool = True
    """Give each batch its own crop size"""
    hypotheses: Size = 512
    """Voting hypotheses for each keypoint"""
    covariance_hypotheses: Size = 4096
    """Further hypotheses for each covariance"""
    voters: Size = 30_000
    """Mask pixels that vote, at most"""
    inlier_cosine: Share = 0.99
    """Agreement that counts as a vote"""
    uncertainty: bool = True
    """Weigh keypoints by their covariance in PnP"""
    copies: Annotated[int, Field(ge=1, le=100)] = 16
    """Copies of an object that are looked for, at most"""
    copy_score: Share = 0.7
    """Share of the best copy's score that another needs"""
    samples: SampleSettings = SampleSettings(
        real=0.01,
        rendered=0.495,
        fused=0.495,
        jitter=0.4,
        roll=30,
        scale=(0.83, 1.25),
        cutouts=12,
        colour="jitter",
    )
    fit: FitSettings = FitSettings(batch=32, rate=1e-3, schedule="halving", lowest_rate=1e-5, steps=126_000)

    @property
    def stride(self) -> int:
        """Image pixels to a cell of the mask and the field."""
        return 2 ** (5 - len(self.widths))

    @property
    def uses_real_frames(self) -> bool:
        """Whether training draws on photographs."""
        return self.samples.uses_real_frames


def recipe(name: Recipe, variant: str) -> Settings:
    """The settings of a recipe."""
    if name == "paper":
        return Settings()
    return Settings(
        stages=3,
        dilated=False,
        widths=(128, 96, 64),
        align_corners=False,
        beta=0.02,
        field_weight=3,
        random_sizes=False,
        hypotheses=256,
        covariance_hypotheses=1024,
        voters=1000,
        samples=WINDOWS,
        fit=FitSettings(batch=4, rate=5e-3, optimiser="muon", weight_decay=0.05, clip=2, settle=0.2),
    )
