"""A table as CSV, Markdown and LaTeX, in each of which a name stays text."""

import csv
import io
import re
from collections.abc import Callable

from sixpose.report.cells import Cell, Table

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a line's end, they would be its arguments.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "°": r"\textdegree{}",
    "φ": r"$\phi$",
    "×": r"$\times$",
    "Δ": r"$\Delta$",
    "‖": r"$\|$",
    "−": "$-$",
    "²": "$^2$",
}


def to_csv(table: Table) -> str:
    """A figure's interval has two columns of its own. Text that a spreadsheet would run begins with an apostrophe."""
    ranged = [any(line.cells[i].interval for line in table.lines) for i in range(len(table.columns))]
    rows = [[table.corner]]
    for title, wide in zip(_titles(table), ranged, strict=True):
        rows[0] += [title, f"{title}, low", f"{title}, high"] if wide else [title]
    for line in table.lines:
        rows.append([line.title])
        for cell, wide in zip(line.cells, ranged, strict=True):
            plain = cell.text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", cell.text) else cell.text
            ends = [f"{end:.1f}" for end in cell.interval] if cell.interval else ["", ""]
            rows[-1] += ["" if cell == Cell() else plain, *(ends if wide else ())]
    rows += [[note] for note in table.notes]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [re.sub(r"^(?=[-=+@])", "'", one_line(each)) for each in row] for row in rows
    )
    return text.getvalue()


def to_markdown(table: Table) -> str:
    """A pipe table, with intervals in brackets."""
    head, *body = _texts(table, _markdown)
    lines = [f"| {' | '.join(head)} |", "|---" * len(head) + "|", *(f"| {' | '.join(row)} |" for row in body)]
    return "\n".join([*lines, *(f"\n{_markdown(note)}" for note in table.notes)]) + "\n"


def to_latex(table: Table) -> str:
    """A `tabular` with the rules of booktabs."""
    head, *body = (" & ".join(row) + r" \\" for row in _texts(table, _latex))
    start = rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}"
    notes = [rf"\par {_latex(note)}" for note in table.notes]
    return "\n".join([start, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", *notes]) + "\n"


FORMATS: dict[str, Callable[[Table], str]] = {".csv": to_csv, ".md": to_markdown, ".tex": to_latex}


def one_line(text: str) -> str:
    """With a space for each run of blanks and control characters, which would end a row, or stop XML and TeX."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", text).strip()


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~!])", r"\\\1", text)


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _titles(table: Table) -> list[str]:
    """Ours go by their group's name alone."""
    return [
        f"{each.group}, published" if each.group and each.published else each.group or each.title
        for each in table.columns
    ]


def _texts(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    def text(cell: Cell) -> str:
        return cell.text + (" ({:.1f}–{:.1f})".format(*cell.interval) if cell.interval else "")

    rows = [[table.corner, *_titles(table)], *([line.title, *map(text, line.cells)] for line in table.lines)]
    return [[escape(one_line(each)) for each in row] for row in rows]
