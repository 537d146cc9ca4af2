"""Errors in two parts: what is wrong, and the advice that the `helpful-errors` switch removes."""

import difflib
from collections.abc import Collection, Iterable

from bench.server.toolkit import ToolFailure

_FEW = 12
"""So few choices are simply listed."""
_LONGEST_NAME = 120


class Mistake(ToolFailure):
    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(problem)
        self.advice = advice


def unknown(kind: str, name: str, known: Collection[str], otherwise: str = "") -> Mistake:
    return Mistake(f"Unknown {kind} {name[:_LONGEST_NAME]!r}.", suggest(name, known, otherwise))


def suggest(name: str, known: Collection[str], otherwise: str = "") -> str:
    """A sentence that names the nearest choices."""
    if close := nearest(name, known):
        return f"Nearest: {', '.join(close)}."
    return f"Choose from: {', '.join(sorted(known))}." if 0 < len(known) <= _FEW else otherwise


def nearest(name: str, known: Iterable[str], count: int = 3, least: float = 0.6) -> list[str]:
    """The likeliest meant, in any letter case. Containing the name counts as well as resembling it."""
    wanted = name[:_LONGEST_NAME].casefold()
    matcher = difflib.SequenceMatcher(b=wanted, autojunk=False)
    scored = []
    for candidate in set(known):
        folded = candidate[:_LONGEST_NAME].casefold()
        matcher.set_seq1(folded)
        contains = len(wanted) >= 3 and wanted in folded
        if contains or matcher.quick_ratio() >= least:
            score = max(matcher.ratio(), 0.6 + 0.3 * matcher.ratio() if contains else 0)
            if score >= least:
                scored.append((-score, candidate))
    return [candidate for _, candidate in sorted(scored)[:count]]
