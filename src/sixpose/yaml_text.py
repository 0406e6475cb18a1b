"""YAML from users' files."""

from typing import Any

import yaml

DEEPEST = 50
"""Levels of nesting. Older releases of libyaml recurse until the process dies."""
MOST_VALUES = 20_000_000
"""With each alias counted as all that it repeats."""
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str) -> Any:
    """The first document as dicts, lists and strings, whatever its tags. Bad text raises ValueError."""
    try:
        _check_size(text)
        return next(yaml.load_all(text, _LOADER), None)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {min(mark.line + 1, len(text.splitlines()))}: " if mark else ""
        cause = "a tab; indent with spaces" if mark and text[mark.index :].startswith("\t") else error.problem
        raise ValueError(f"{place}not valid YAML: {cause}") from error
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {error}") from error


def _check_size(text: str) -> None:
    values, opened, sizes = 0, [], dict[str | None, int]()
    for event in yaml.parse(text, _LOADER):
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.DocumentEndEvent):
            return
        if len(opened) > DEEPEST or values > MOST_VALUES:
            raise ValueError(f"past the limits for YAML of {DEEPEST} levels and {MOST_VALUES:,} values")
