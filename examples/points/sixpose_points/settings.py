"""The settings, which `--set` changes and the model file records."""

from sixpose.methods.base import MethodSettings, Recipe
from sixpose.training.settings import WINDOWS, FitSettings, Positive, SampleSettings, Size

VARIANTS = ()
DEPARTURES = ()


class Settings(MethodSettings):
    """The defaults suit a few minutes on a CPU."""

    backbone: str = "resnet18.a1_in1k"
    """A network from timm that pools nothing over the whole picture"""
    channels: Size = 64
    """Channels of the decoder"""
    inlier_px: Positive = 3.0
    """Largest projection error of a point that agrees with a pose, px"""
    samples: SampleSettings = WINDOWS
    fit: FitSettings = FitSettings(batch=2, rate=2e-3, optimiser="muon", weight_decay=0.02, clip=2, settle=0.2)

    @property
    def uses_real_frames(self) -> bool:
        """Whether training draws on photographs."""
        return self.samples.uses_real_frames


def recipe(name: Recipe, variant: str) -> Settings:
    """The method has no paper, so `budget` and `paper` are the same."""
    return Settings()
