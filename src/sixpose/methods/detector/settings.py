"""The detector's settings."""

from sixpose.training.settings import Amount, FitSettings, SampleSettings, Settings, Share, Size


class DetectorSettings(Settings):
    """The defaults train on renders alone."""

    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    """A network from timm that pools nothing over the whole picture"""
    channels: Size = 64
    """Channels of the head"""
    score_threshold: Share = 0.3
    """Lowest score of a detection"""
    code_weight: Amount = 0.5
    """Weight of the errors of centre, size and box, against the heat map's"""
    samples: SampleSettings = SampleSettings(
        real=0,
        rendered=0.85,
        empty=0.15,
        object_px=64,
        window=96,
        tiles=2,
        jitter=0.25,
        scale=(0.8, 1.25),
        decoys=1.5,
        occlusion=0.2,
        shadows=0.7,
        colour="camera",
    )
    fit: FitSettings = FitSettings(batch=4, rate=2e-3, weight_decay=0.02, clip=2, settle=0.2)
