"""The figures that the review published, from `catalog.json`.

An accuracy there is a list in the order of `conditions`, which ends where the review has no more figures.
"""

from typing import Literal

from sixpose.data.catalog import TABLE

Benchmark = Literal["linemod", "occlusion"]

REVIEW: str = TABLE["review"]
"""The citation of the review."""
REVIEW_HARDWARE: str = TABLE["hardware"]
"""What the review's times were measured on."""
AVERAGE = "average"
"""In place of an object's name: the review's average over all objects."""

_ACCURACY = {entry["name"]: entry["accuracy"] for entry in TABLE["objects"]} | {AVERAGE: TABLE["average"]}


def published_accuracy(method: str, object_name: str, dataset: Benchmark, condition: str) -> float | None:
    """The review's ADD(-S) recall in percent, as printed, or None if it has none.

    `method` is `pvnet`, `efficientpose` (φ0), `efficientpose:3` or `aae`. `condition` is `clean`, or
    `salt-pepper:` with 0.004, 0.01 or 0.05.
    """
    figures = _ACCURACY.get(object_name, {}).get(dataset, {}).get(method, [])
    return dict(zip(TABLE["conditions"], figures, strict=False)).get(condition)


def published_note(method: str, object_name: str, dataset: Benchmark, condition: str) -> str | None:
    """What is wrong with the figure that `published_accuracy` gives, if it looks misprinted."""
    wanted = {"method": method, "object": object_name, "dataset": dataset, "condition": condition}
    notes = (note for note in TABLE["misprints"] if wanted.items() <= note.items())
    return next(("A misprint; the right figure is {corrected}. {why}".format(**note) for note in notes), None)


def misprints() -> list[list[str]]:
    """Of each in the review: where it is, what is printed, what is right, and why."""
    keys = "method", "object", "dataset", "condition"
    return [
        [
            ", ".join(note[key] for key in keys),
            f"{published_accuracy(*map(note.get, keys)):.2f}",
            note["corrected"],
            note["why"],
        ]
        for note in TABLE["misprints"]
    ] + TABLE["other_misprints"]


def published_network_ms(method: str) -> float | None:
    """The review's time for one forward pass, ms, on `REVIEW_HARDWARE`."""
    return TABLE["network_ms"].get(method)
