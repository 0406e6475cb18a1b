"""What the tests of the examples and of the manual share."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def install_points(folder, monkeypatch):
    """Make the example method's package and entry point known, as an editable install does."""
    entry = (EXAMPLES / "points/pyproject.toml").read_text().partition('[project.entry-points."sixpose.methods"]')[2]
    record = folder / "site/sixpose_points-0.1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: sixpose-points\n")
    (record / "entry_points.txt").write_text("[sixpose.methods]" + entry.replace('"', ""))
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.syspath_prepend(EXAMPLES / "points")
