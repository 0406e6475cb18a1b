"""How long training may take."""

from dataclasses import dataclass
from typing import Literal

from sixpose.errors import SixposeError, check_choice

DEFAULT_MINUTES = 15.0
Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class Budget:
    """Wall time for the whole model, or steps for each of its networks, with what else makes a run repeatable.

    With neither, a recipe that states its steps takes them, and any other takes the default minutes.
    """

    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    threads: int | None = None
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        if self.minutes is not None and self.steps is not None:
            raise SixposeError("give minutes or steps, not both")
        if self.minutes is not None and not 0 < self.minutes < float("inf"):
            raise SixposeError(f"minutes must be a positive number, not {self.minutes:g}")
        if self.steps is not None and self.steps < 1:
            raise SixposeError(f"steps must be 1 or more, not {self.steps}")
        check_seed(self.seed)
        check_choice("precision", self.precision, Precision)


def check_seed(seed: int) -> None:
    """Refuse a seed that a generator would not take."""
    if not 0 <= seed < 2**32:
        raise SixposeError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
