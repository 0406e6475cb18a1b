"""The methods, by name. `docs/adding-a-method.md` says what a method's three modules hold."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType
from typing import Literal

from sixpose.errors import SixposeError, check_choice
from sixpose.methods.base import MethodSettings, Recipe

BUILT_IN = {
    "snap": "sixpose.methods.snap",
    "pvnet": "sixpose.methods.pvnet",
    "efficientpose": "sixpose.methods.efficientpose",
    "aae": "sixpose.methods.aae",
}


@dataclass(frozen=True)
class Method:
    """A method, or one variant of it, such as `efficientpose:3`."""

    name: str
    variant: str
    package: str

    @classmethod
    def named(cls, text: str) -> Method:
        """Look up `NAME` or `NAME:VARIANT`, in any letter case."""
        name, _, variant = text.strip().lower().partition(":")
        packages = BUILT_IN
        if name not in packages:
            packages = BUILT_IN | {point.name.lower(): point.module for point in entry_points(group="sixpose.methods")}
        if name not in packages:
            known = ", ".join(packages)
            raise SixposeError(f"unknown method {text!r}; choose from {known}, or install the package that adds it")
        method = cls(name, variant, packages[name])
        variants = method.module("settings").VARIANTS
        if variant and variant not in variants:
            known = ", ".join([name, *(f"{name}:{other}" for other in variants)])
            raise SixposeError(f"unknown method {text!r}; choose from {known}")
        # The first variant is the default, and goes by the plain name.
        return cls(name, "", method.package) if variant in variants[:1] else method

    def module(self, name: Literal["settings", "solver", "training"]) -> ModuleType:
        """One of the method's three modules."""
        return import_module(f"{self.package}.{name}")

    def recipe(self, name: str) -> MethodSettings:
        """The settings of the `budget` or the `paper` recipe."""
        check_choice("recipe", name, Recipe)
        return self.module("settings").recipe(name, self.variant)

    def __str__(self) -> str:
        return f"{self.name}:{self.variant}" if self.variant else self.name
