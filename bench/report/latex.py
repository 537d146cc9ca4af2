"""The report's tables for a paper."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bench.report import tables, wording
from bench.report.opening import opening, scope
from bench.report.records import Report
from bench.report.tables import Table
from bench.report.text import all_tables

_PREAMBLE = r"% To \input. It needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}."
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # After a row's end, they would be its options.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "…": r"\ldots{}",
    }
)
_LIGATURE = re.compile(r"([-,])(?=\1)")
_HASH = re.compile(r"[0-9a-f]{16}(?=[0-9a-f])")
_NOT_LATIN = re.compile(r"[^\x00-\u017f]|[\u0126\u0127\u0138\u013f\u0140\u0149\u0166\u0167\u017f]")
"""Those that the T1 encoding lacks."""
_LONGEST_UNWRAPPED = 45
_LETTERS, _LINES = 110, 36
"""About what a page holds of a table, across and down."""
_FLOATS = 16
"""LaTeX holds only so many tables back while it looks for room."""


def render_latex(report: Report, first: Iterable[Table] = ()) -> str:
    """A verdict is its table's caption, and the caveats are under each such table, since one may be printed alone.

    `first` are further tables, which follow the opening.
    """
    leads = list(opening(report))
    notes = [*(lead.sentence for lead in leads if not lead.table), *report.caveats, scope(report)]
    shown = [(lead.table, lead.sentence, notes) for lead in leads if lead.table]
    for table in (*first, *all_tables(report, everything=True)):
        if table.rows:
            shown.append((table, table.title, [tables.COMPARISON_KEY] if table.headers[0] == "Comparison" else []))
    blocks = [_PREAMBLE, *([] if any(lead.table for lead in leads) else map(escape_latex, notes))]
    for number, page in enumerate((page for each in shown for page in _pages(*each)), 1):
        blocks += [page, *[r"\clearpage"] * (number % _FLOATS == 0)]
    return "\n\n".join(blocks)


def escape_latex(text: str) -> str:
    """pdfLaTeX stops at a character that it lacks, so there such a one is printed as its number."""
    text = _HASH.sub(r"\g<0>\\allowbreak{}", _LIGATURE.sub(r"\1{}", wording.printable(text).translate(_ESCAPES)))
    return _NOT_LATIN.sub(lambda each: rf"\ifdefined\Umathchardef {each[0]}\else(U+{ord(each[0]):04X})\fi{{}}", text)


def _pages(table: Table, caption: str, notes: list[str]) -> Iterator[str]:
    """A float cannot break across pages, so a long table goes on in another."""
    bands = _bands(table)
    tallest = max(len(cell) // _LONGEST_UNWRAPPED + 1 for row in table.rows for cell in row)
    step = max(_LINES // (len(bands) * tallest), 1)
    note = escape_latex(" ".join(filter(None, [table.caption, *notes])))
    for start in range(0, len(table.rows), step):
        part = replace(table, rows=table.rows[start : start + step])
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize",
            rf"\caption{{{escape_latex(caption)}{' (continued)' * bool(start)}}}\smallskip",
            "\n\\par\\medskip\n".join(_tabular(part, band) for band in bands),
            note and rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {note}}}",
            r"\end{table}",
        ]
        yield "\n".join(filter(None, lines))


def _bands(table: Table) -> list[list[int]]:
    """The columns of each band. A wide table goes on below, with its first columns repeated."""
    widths = [max(map(len, column)) + 2 for column in zip(table.headers, *table.rows, strict=True)]
    labels = list(range(table.text_columns))
    room = max(_LETTERS - sum(widths[at] for at in labels), _LETTERS // 2)
    bands: list[list[int]] = [[]]
    for column in range(table.text_columns, len(widths)):
        if bands[-1] and sum(widths[at] for at in (*bands[-1], column)) > room:
            bands.append([])
        bands[-1].append(column)
    return [labels + band for band in bands]


def _tabular(table: Table, band: list[int]) -> str:
    """One that is still wider than the text is scaled to fit."""
    long = [max(len(row[at]) for row in table.rows) > _LONGEST_UNWRAPPED for at in range(table.text_columns)]
    columns = "".join(rf"p{{{0.8 / sum(long):.2f}\linewidth}}" if each else "l" for each in long)
    head, *body = (" & ".join(escape_latex(row[at]) for at in band) + r" \\" for row in (table.headers, *table.rows))
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}{'r' * (len(band) - len(long))}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
    ]
    return "\n".join(lines)
