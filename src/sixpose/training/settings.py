"""Settings that every method shares, and changing them by name. A misspelt key is an error."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sixpose.errors import SixposeError, describe
from sixpose.imaging.colour import Colour

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """A group of settings. The docstring under each field is what the report prints for it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    def flattened(self, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
        """Each setting's dotted key, value and meaning."""
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Settings):
                yield from value.flattened(f"{prefix}{name}.")
            else:
                yield prefix + name, value, field.description or ""

    def changed(self: S, changes: Mapping[str, Any]) -> S:
        """A copy with new values, by dotted key."""
        keys = [key for key, _, _ in self.flattened()]
        values = self.model_dump()
        for key, value in changes.items():
            if key not in keys:
                near = difflib.get_close_matches(key, keys, cutoff=0.5) or keys
                raise SixposeError(f"unknown setting {key!r}; did you mean {', '.join(near)}?")
            *groups, name = key.split(".")
            group = values
            for part in groups:
                group = group[part]
            group[name] = value
        try:
            return type(self).model_validate(values)
        except ValidationError as error:
            raise SixposeError(f"bad setting: {describe(error)}") from error


class FitSettings(Settings):
    """How one network is optimised."""

    batch: Size
    """Pictures in a step"""
    rate: Positive
    """Highest learning rate"""
    optimiser: Literal["adam", "muon"] = "adam"
    """Adam, or Muon for the weight matrices and Adam for the rest"""
    schedule: Literal["constant", "halving", "plateau", "decay"] = "decay"
    """Learning rate: constant; halved ten times; halved when validation stalls; or warmed up and run down"""
    lowest_rate: Amount = 0
    """Floor of the learning rate"""
    steps: Count = 0
    """Length of training when no budget is given; 0 for the default minutes"""
    weight_decay: Amount = 0
    """Decoupled weight decay"""
    clip: Amount = 0
    """Largest gradient norm; 0 for no clipping"""
    clip_each: bool = False
    """Clip each tensor by itself"""
    settle: Share = 0
    """Last share of training in which BatchNorm's statistics are fixed, as they are in use"""
    checks: Count = 0
    """Validations during training, of which the best is kept; 0 keeps the last weights"""


class SampleSettings(Settings):
    """How training scenes are made."""

    real: Amount
    """Share of real frames"""
    rendered: Amount
    """Share of renders"""
    fused: Amount = 0
    """Share of real cut-outs pasted on other backgrounds"""
    empty: Amount = 0
    """Share of pictures not aimed at the object"""
    object_px: Count = 0
    """Frames are shrunk until the object is typically at most this many px across; 0 keeps their size"""
    window: Annotated[int, Field(ge=0, multiple_of=32)] = 0
    """Side of a training window, px; 0 for whole frames"""
    tiles: Size = 1
    """Windows along each side of one training picture"""
    jitter: Share | None = None
    """How far the object may lie from the middle, over the picture's size; none leaves it where it was"""
    stray: Amount = 2.2
    """How many times as far off a quarter of the crops are aimed"""
    roll: Amount = 0
    """Largest turn of a real frame, degrees"""
    scale: tuple[Positive, Positive] = (1, 1)
    """Range of zoom"""
    spans: tuple[Positive, Positive] | None = None
    """Range of a render's apparent diameter, px, whatever its distance; none leaves that to distance and zoom"""
    levelled: Share = 0
    """Chance that a crop is turned so that the object is roughly upright in it"""
    untouched: Share = 0
    """Chance that a real frame is not augmented"""
    real_backgrounds: Share = 0
    """Chance that a background comes from a real frame rather than being procedural"""
    repainted: Share = 0
    """Chance that a render has the colours that real frames show, in place of the mesh's own"""
    staged: bool = False
    """Renders get a room's light, their own shadow and a finish, among clutter that is lit likewise"""
    recoloured: Share = 0
    """Chance that a staged render is of any colour, as a bare mesh always is"""
    heaps: Share = 0
    """Chance that a staged render lies on touching copies of itself"""
    cutouts: Count = 0
    """Real cut-outs of other objects in a fused picture, at most"""
    company: Amount = 0
    """Mean number of further renders, anywhere in the picture"""
    decoys: Amount = 0
    """Mean number of procedural objects behind a pasted one"""
    giants: Share = 0
    """Chance of a copy too large to count, so that no part is taken for the whole"""
    stand_ins: Share = 0
    """Chance that an empty picture has a procedural object where the known one would be"""
    lookalikes: Share = 0
    """Chance that an empty picture's photograph or decoys have the object's colour; less in other pictures"""
    occlusion: Share = 0
    """Chance of an occluder"""
    occluders: Size = 1
    """Occluders of an occluded object, at most"""
    crowding: Share = 0
    """Chance that an occluder is a known object, which may be another copy"""
    real_occluders: Share = 0
    """Chance that any other occluder is cut from a real frame rather than being procedural"""
    truncation: Share = 0
    """Chance that the frame's edge cuts through the object"""
    shadows: Share = 0
    """Chance that a render casts a shadow"""
    colour: Colour = "none"
    """Colour augmentation"""
    colour_chance: Share = 1
    """Chance of colour augmentation"""
    developed: Share = 0
    """Chance of a camera's processing: demosaicing, smeared colour, sharpening and JPEG"""
    grey: Share = 0
    """Chance that a picture has no colour"""
    faults: Share = 0
    """Chance of motion blur, Gaussian noise or impulse noise"""

    @model_validator(mode="after")
    def _shows_the_object(self) -> SampleSettings:
        if not self.real + self.rendered + self.fused:
            raise ValueError("one of real, rendered and fused must be above 0")
        return self

    @property
    def uses_real_frames(self) -> bool:
        """Whether any photograph enters a picture."""
        return bool(self.real or self.fused or self.real_backgrounds or self.real_occluders or self.repainted)


STAGED = {"staged": True, "recoloured": 0.1, "heaps": 0.08, "shadows": 0.85, "developed": 0.85, "grey": 0.05}
"""What every method's samples change to when there is no real frame to show how things look."""

WINDOWS = SampleSettings(
    real=0.4,
    rendered=0.35,
    fused=0.15,
    empty=0.1,
    object_px=80,
    window=96,
    tiles=2,
    jitter=0.15,
    roll=30,
    scale=(0.83, 1.25),
    real_backgrounds=0.6,
    repainted=0.6,
    cutouts=1,
    decoys=0.5,
    lookalikes=0.5,
    occlusion=0.45,
    occluders=2,
    real_occluders=0.4,
    truncation=0.04,
    shadows=0.7,
    colour="camera",
    colour_chance=0.7,
)
"""Small windows around the object, for networks that train on two cores and then run on whole frames.

They come as mosaics, so that a network cannot take its bearings from the padding at a window's edge.
"""
