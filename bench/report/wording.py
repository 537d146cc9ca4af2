"""How figures are written, the same in the terminal, in Markdown and in HTML."""

import re
from collections.abc import Callable, Sequence

from bench.scoring.statistics import Contrast, Estimate

Style = Callable[[float], str]

SCRIPT_CAUTION = (
    "A script's calls are written in advance, so its figures check the tasks and tools, and do not rank the arms."
)
SCRIPT_FIGURES = "These are the script's choices, and say nothing of what a model would use."
NOT_EXERCISED = "not exercised"

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def percent(share: float) -> str:
    return f"{share:.1%}"


def whole_percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly so."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}" if round(difference, 3) else "0.0"


def times(ratio: float) -> str:
    return f"{ratio:,.2f}x" if ratio >= 0.1 or not ratio else f"{ratio:.2g}x"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def seconds(value: float) -> str:
    return number(value) if value >= 1 else f"{value:.3f}"


def brief(text: str, most: int = 140) -> str:
    """On one line, for a table's cell."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"


def budget(amount: float, plural: str) -> str:
    return f"{amount:,.10g} {plural.removesuffix('s') if amount == 1 else plural}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 else f"${usd:.4f}"


def cost(usd: float | None, at_most: float | None) -> str:
    if usd is not None:
        return dollars(usd)
    return "unknown" if at_most is None else f"at most {dollars(at_most)}"


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def detectable(difference: Contrast) -> str:
    return "none" if difference.detectable is None else f"{100 * difference.detectable:.1f}"


def value(estimate: Estimate | None, style: Style) -> str:
    """Empty for a figure that is not known. A star marks a contrast that is significant after correction."""
    if estimate is None:
        return ""
    return style(estimate.value) + ("*" if isinstance(estimate, Contrast) and estimate.significant else "")


def bounds(estimate: Estimate | None, style: Style) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    return f"{style(estimate.low).rstrip('%x')} to {style(estimate.high).rstrip('%x')}"


def with_bounds(estimate: Estimate | None, style: Style) -> str:
    interval = bounds(estimate, style)
    return f"{value(estimate, style)} ({interval})" if interval else value(estimate, style)


def share(estimate: Estimate | None) -> str:
    return with_bounds(estimate, percent)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def printable(text: str) -> str:
    """On one line, with what could drive a terminal or reorder text written as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
