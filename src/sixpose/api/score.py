"""Scoring a results file."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from sixpose.data.layouts import open_dataset
from sixpose.data.results import read_results
from sixpose.errors import SixposeError, needs_extra
from sixpose.files import PathLike, refuse_overwriting, write_bytes
from sixpose.metrics import toolkit
from sixpose.metrics.checks import check_overlap, check_units, subject
from sixpose.metrics.errors import TAUS
from sixpose.metrics.scores import Difference, PoseErrors, Scores, differences, score_results

_ERROR_COLUMNS = ("add", "adi", "mssd", "mspd", "proj", "re", "te")


@dataclass(frozen=True)
class PairedScores:
    """Two methods on the same targets."""

    first: Scores
    second: Scores
    differences: dict[str, Difference]
    """By the name of each recall, the first's less the second's."""


def score(
    results: PathLike,
    dataset: PathLike | None = None,
    *,
    split: str | None = None,
    targets: PathLike | None = None,
    errors: PathLike | None = None,
    eval_path: PathLike | None = None,
    report: PathLike | None = None,
) -> Scores:
    """Score the poses in a BOP results file against the test split of a dataset.

    Without `dataset`, it is the one in `BOP_PATH` that the file's name gives. `split` is a BOP dataset's folder to
    test on, such as `val`. `targets` is a BOP targets file; it defaults to the dataset's own, or else to every
    visible instance. `errors` is a CSV file to write, with the errors of each target that has an estimate (mm, px,
    degrees). `eval_path` is a folder for bop_toolkit's score files, and `report` a web page to write.
    """
    return _score([results], dataset, split, targets, errors, eval_path, report)[0]


def score_pair(
    results: PathLike,
    other: PathLike,
    dataset: PathLike | None = None,
    *,
    split: str | None = None,
    targets: PathLike | None = None,
    errors: PathLike | None = None,
    eval_path: PathLike | None = None,
    report: PathLike | None = None,
) -> PairedScores:
    """As `score`, for two files, with whether they differ beyond chance. `errors` gets the first one's."""
    first, second = _score([results, other], dataset, split, targets, errors, eval_path, report)
    return PairedScores(first, second, differences(first, second))


def _score(
    files: Sequence[PathLike],
    dataset: PathLike | None,
    split: str | None,
    targets: PathLike | None,
    errors: PathLike | None,
    eval_path: PathLike | None,
    report: PathLike | None,
) -> list[Scores]:
    paths = [toolkit.results_path(Path(each)) for each in files]
    root, named_split = (Path(dataset), None) if dataset is not None else toolkit.named_dataset(paths[0])
    if dataset is None and toolkit.named_dataset(paths[-1]) != (root, named_split):
        raise SixposeError(f"{paths[-1]}: its name gives another dataset or split than {paths[0]}'s does")
    data = open_dataset(root, split or named_split)
    outputs = [Path(each) for each in (errors, report) if each is not None]
    for output in outputs:
        refuse_overwriting(output, *paths, targets)
        if (
            output.is_file()
            and output.suffix not in (".csv", ".html")
            and output.resolve().is_relative_to(root.resolve())
        ):
            raise SixposeError(f"{output}: writing there would overwrite a file of the dataset; give another path")
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise SixposeError(f"{report}: the errors and the report need a path each")
    if eval_path is not None and len({path.stem for path in paths}) < len(paths):
        raise SixposeError(f"{paths[1]}: the score files go by its name, which {paths[0]} has too; rename one")
    with needs_extra("report"):  # By name, so that scoring imports no plotting library unless it is asked to.
        page = None if report is None else import_module("sixpose.report.score_page")
    every, wanted = [read_results(path) for path in paths], data.targets(None if targets is None else Path(targets))
    scored = []
    for path, estimates in zip(paths, every, strict=True):
        check_overlap(path, estimates, wanted, data.name)
        scored.append(score_results(data, estimates, wanted))
        check_units(path, scored[-1].errors)
    if errors is not None:
        _write_errors(Path(errors), scored[0].errors)
    for path, scores in zip(paths, scored, strict=True):
        if eval_path is not None:
            toolkit.write_scores(Path(eval_path) / path.stem, scores)
    if page and report is not None:
        names = [path.stem for path in paths]
        names = names if len(set(names)) == len(names) else [f"{i}: {path}" for i, path in enumerate(paths, 1)]
        changes = differences(*scored) if len(scored) == 2 else {}
        page.write_score_report(Path(report), data.name, dict(zip(names, scored, strict=True)), changes)
    return scored


def _write_errors(path: Path, errors: Sequence[PoseErrors]) -> None:
    has_depth = all(pair.frame.depth_path for pair in errors)
    rows = [["scene_id", "im_id", "obj_id", *_ERROR_COLUMNS, *(f"vsd_tau_{tau:.2f}" for tau in TAUS if has_depth)]]
    for pair in errors:
        if pair.estimate is not None:
            values = [getattr(pair, name) for name in _ERROR_COLUMNS] + (list(pair.vsd) if has_depth else [])
            rows.append([*map(str, subject(pair)), *(f"{value:.6f}" for value in values)])
    write_bytes(path, "".join(",".join(row) + "\n" for row in rows).encode())
