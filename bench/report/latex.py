"""The report's tables for a paper."""

import re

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
_LONGEST_UNWRAPPED = 45
_FLOATS = 16
"""LaTeX holds only so many tables back while it looks for room."""


def render_latex(report: Report) -> str:
    """A verdict is its table's caption, and the caveats are under each such table, since one may be printed alone."""
    leads = list(opening(report))
    notes = [*(lead.sentence for lead in leads if not lead.table), *report.caveats, scope(report)]
    shown = [(lead.table, lead.sentence, notes) for lead in leads if lead.table]
    for table in all_tables(report, everything=True):
        if table.rows:
            shown.append((table, table.title, [tables.COMPARISON_KEY] if table.headers[0] == "Comparison" else []))
    blocks = [_PREAMBLE, *([] if any(lead.table for lead in leads) else map(escape_latex, notes))]
    for number, each in enumerate(shown, 1):
        blocks += [_float(*each), *[r"\clearpage"] * (number % _FLOATS == 0)]
    return "\n\n".join(blocks)


def escape_latex(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", wording.printable(text).translate(_ESCAPES))


def _float(table: Table, caption: str, notes: list[str]) -> str:
    """One that is wider than the text is scaled to fit."""
    long = [max(len(row[at]) for row in table.rows) > _LONGEST_UNWRAPPED for at in range(table.text_columns)]
    columns = "".join(rf"p{{{0.8 / sum(long):.2f}\linewidth}}" if each else "l" for each in long)
    head, *body = (" & ".join(map(escape_latex, row)) + r" \\" for row in (table.headers, *table.rows))
    note = escape_latex(" ".join(filter(None, [table.caption, *notes])))
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{escape_latex(caption)}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns.ljust(len(columns) + len(table.headers) - len(long), 'r')}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        note and rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {note}}}",
        r"\end{table}",
    ]
    return "\n".join(filter(None, lines))
