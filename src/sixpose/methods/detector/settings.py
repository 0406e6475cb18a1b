"""The detector's settings."""

from sixpose.training.settings import Amount, FitSettings, SampleSettings, Settings, Share, Size

DETECTOR_MEANINGS = {
    "images": "A frame, resized so that objects are `samples.spans` px across, or where that is null to the focal "
    "length in the array detector/camera (fx, fy, cx, cy, width, height); padded with black to a multiple of 32.",
    "heat": "At stride 8, a channel for each object: the logit of its centre projecting there.",
    "codes": "At stride 8: the centre's x and y from the cell, over 8; 4 × log(apparent diameter / 64); and the whole "
    "box's left, top, right and bottom from the centre, over 8, less (-1, -1, 1, 1) × 8 / 3.",
}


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
