"""Results as text on stdout."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sixpose.metrics.labels import FORMS

if TYPE_CHECKING:
    from sixpose.api.adapt import Adaptation
    from sixpose.api.compare import Comparison
    from sixpose.api.predict import Prediction
    from sixpose.runtime.manifest import Manifest


def print_training(manifest: Manifest, out: Path) -> None:
    """What was trained, and how well it does on the frames held out."""
    training, data = manifest.training, manifest.data
    print(f"Wrote {out}: {manifest.method} for {', '.join(each.name for each in manifest.objects)}")
    print(_cost(training.model_dump()))
    if data.validation_error is not None:
        print(f"Median ADD(-S) on {data.validation_frames} held-out frames: {data.validation_error:.3f} diameters")
    elif data.validation_frames:
        print(f"It misses half or more of the {data.validation_frames} held-out frames; train for longer")
    if renders := data.renders:
        print(f"Measured on {renders.frames} renders, which are easier than photographs:")
        print(f"  {renders.found} found, and {renders.correct} within a tenth of the diameter")
        if renders.found:
            print(f"  typical errors: {renders.median_mm:.1f} mm and {renders.median_degrees:.1f} degrees")


def print_adaptation(adaptation: Adaptation, out: Path) -> None:
    """What was learnt from, or why nothing was."""
    if adaptation.kept_because:
        print(f"Kept the old model: {adaptation.kept_because}. {out} is a copy of it.")
        return
    counts = ", ".join(f"{count} of {name}" for name, count in adaptation.sure_frames.items())
    print(f"Wrote {out}: adapted to its own sure poses ({counts}) in {adaptation.frames} frames")
    print(_cost(adaptation.manifest.training.model_dump()))


def inspection_text(facts: dict[str, Any]) -> str:
    """What `inspect` found."""
    lines = []
    if facts["kind"] == "dataset":
        lines += [
            f"{facts['layout']} layout",
            *(f"{split}: {count:,} frames" for split, count in facts["frames"].items()),
        ]
        lines += [f"Training frames: {facts['training_split']}"] * bool(facts["training_split"])
        lines += [f"Does not fit: {problem}" for problem in facts["problems"]]
    if facts["kind"] == "model":
        data = facts["data"]
        lines += [
            f"{facts['method']} for {data['views']} views, from {data['real_frames']} real frames",
            _cost(facts["training"]),
        ]
    for each in facts.get("objects", [facts]):
        lines.append(each["summary"])
        for axis in each["symmetries_continuous"]:
            lines.append(f"  any turn about ({_numbers(axis['axis'])}) through ({_numbers(axis['offset'])}) mm")
        for matrix in each["symmetries_discrete"]:
            degrees = math.degrees(math.acos(max(-1, min(1, (sum(matrix[:11:5]) - 1) / 2))))
            lines.append(f"  a turn of {degrees:.4g}°: {_numbers(matrix)}")
    return "\n".join(lines)


def _numbers(values: Sequence[float]) -> str:
    return " ".join(f"{round(value, 3) + 0:g}" for value in values)


def _cost(training: dict[str, Any]) -> str:
    return "{steps:,} steps and {samples:,} samples in {minutes:.1f} minutes ({precision}; {hardware})".format(
        **training
    )


def prediction_text(prediction: Prediction) -> str:
    """A line for each pose."""
    lines = [
        f"{prediction.frame}: {each.object}{f' #{each.track_id}' if each.track_id else ''}, score {each.score:.2f}, "
        f"{each.visible_fraction:.0%} visible, "
        f"t = {' '.join(f'{x:.1f}' for x in each.pose.t)} mm, R = {' '.join(f'{x:.4f}' for x in each.pose.R.flat)}"
        for each in prediction.poses
    ]
    return "\n".join(lines) or f"{prediction.frame}: nothing found"


def print_scores(scores: dict[str, Any], as_json: bool) -> None:
    """The scores of `score` or `evaluate`."""
    if as_json:
        print(json.dumps(scores))
        return
    if scores["targets"] is None:
        print(f"No scores, since the dataset withholds its true poses. The results are of {scores['frames']} frames.")
        return
    low, high = scores["add_interval"]
    rows = [[label, form.format(scores[key])] for key, (label, form) in FORMS.items() if scores.get(key) is not None]
    rows[0][1] += f" (95% interval {low:.1%} to {high:.1%})"
    _print_table([*rows, ["Targets with a pose", f"{scores['found']} of {scores['targets']}"]])
    if len(scores["per_object"]) > 1:
        titles = {"add_recall": "ADD(-S)", "ar_vsd": "VSD", "ar_mssd": "MSSD", "ar_mspd": "MSPD", "ap": "AP"}
        keys = [key for key in titles if scores[key] is not None]
        print()
        _print_table(
            [["Object", "Targets", *(titles[key] for key in keys)]]
            + [
                [i, str(own["targets"]), *("–" if own[key] is None else f"{own[key]:.2%}" for key in keys)]
                for i, own in scores["per_object"].items()
            ]
        )


def print_differences(names: Sequence[str], scores: Sequence[dict[str, Any]], changes: dict[str, Any]) -> None:
    """Two files' recalls side by side."""
    rows = [["", *names, "Difference", "95% interval", ""]]
    for key, change in changes.items():
        interval = "{:+.2%} to {:+.2%}".format(*change["interval"])
        verdict = "beyond chance" if change["beyond_chance"] else "within chance"
        rows.append(
            [FORMS[key][0], *(f"{each[key]:.2%}" for each in scores), f"{change['difference']:+.2%}", interval, verdict]
        )
    _print_table(rows)


def print_comparison(comparison: Comparison) -> None:
    """The study's headline table, and where its report is."""
    from sixpose.report.summary import summary_table

    _print_table(summary_table(comparison.rows))
    print(f"\nResults: {comparison.results.resolve()}\nReport: {comparison.report.resolve()}")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
