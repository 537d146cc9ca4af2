"""A comparison of two runs in words and tables."""

import math
from collections.abc import Iterator

from bench.report import wording
from bench.report.tables import Table
from bench.report.text import Heading, Part
from bench.report.versus.changes import ArmChange, FigureChange, RunChange, Tally
from bench.scoring.gate import Finding, Scale

_MOST_FLIPS = 25
_CHANGE: dict[Scale, wording.Style] = {
    "points": wording.points,
    "count": lambda gap: f"{gap:+,.2f}" if round(gap, 2) else "0.00",
    "ratio": wording.times,
}
_LEVEL: dict[str, wording.Style] = {"accuracy": wording.percent, "seconds": wording.seconds, "usd": wording.dollars}
_KEY = (
    "Figures are means for one episode, paired by task. Accuracy changes in points, and x marks new over base. "
    "The 95% intervals are clustered by template. Worse and better mean p < 0.05 after Holm's correction, among the "
    "gate's figures and among the rest."
)


def describe(change: RunChange) -> Iterator[Part]:
    yield _verdict(change)
    yield list(change.notes)
    for pair in change.pairs:
        base, new = pair.base, pair.new
        yield Heading(f"From {base.arm} in {base.run} to {new.arm} in {new.run}")
        agents = " then ".join(dict.fromkeys([base.agent, new.agent]))
        size = f"{wording.count(pair.tasks, 'task')} from {wording.count(pair.templates, 'template')}"
        yield Table(
            f"Paired on {size}, with {agents}",
            ["Figure", "Finding", "Base", "New", "Change (95% interval)"],
            [_figure_row(name, figure) for name, figure in pair.figures.items()],
            text_columns=2,
        )
        yield list(pair.left_out)
        yield "The set-up differs in:" if pair.differences else "Nothing differs in the recorded set-up."
        yield list(pair.differences)
        yield from _flips(pair)
    yield _KEY


def _verdict(change: RunChange) -> str:
    def found(finding: Finding, sizes: bool = True) -> str:
        return wording.listing(
            [
                _name(name)
                + (f" in {pair.new.arm}" if len(change.pairs) > 1 else "")
                + (f" ({_size(figure)})" if sizes else "")
                for pair in change.pairs
                for name, figure in pair.figures.items()
                if figure.finding == finding and (figure.gated or not change.fail_on)
            ]
        )

    worse, better, unsure = found("worse"), found("better"), found("too small to tell", sizes=False)
    templates = min(pair.templates for pair in change.pairs)
    sentences = []
    if change.fail_on:
        sentences.append(f"The gate on {wording.listing(change.fail_on)} {'trips' if worse else 'does not trip'}.")
    if worse or not change.fail_on:
        sentences.append(f"Worse: {worse}." if worse else "No figure is significantly worse.")
    if better:
        sentences.append(f"Better: {better}.")
    if unsure:
        why = "a large worsening is not ruled out"
        if templates < change.fewest_templates:
            why = f"it takes tasks from {change.fewest_templates} templates, and they share {templates}"
        sentences.append(f"The runs are too small to tell for {unsure}: {why}.")
    if any(pair.left_out for pair in change.pairs):
        sentences.append("Not every episode could be paired: see below.")
    return " ".join(sentences)


def _name(figure: str) -> str:
    return figure.replace("_", " ")


def _style(figure: FigureChange) -> wording.Style:
    """A script repeats itself, so one more byte in every episode is significant. That must not read as 1.00x."""
    gap = abs(figure.change.value - 1)
    if figure.scale == "ratio" and figure.change.significant and 0 < gap < 0.01:
        return lambda ratio: f"{ratio:.{math.ceil(-math.log10(gap))}f}x"
    return _CHANGE[figure.scale]


def _size(figure: FigureChange) -> str:
    return _style(figure)(figure.change.value) + (" points" if figure.scale == "points" else "")


def _figure_row(name: str, figure: FigureChange) -> list[str]:
    level, style = _LEVEL.get(name, wording.number), _style(figure)
    interval = wording.bounds(figure.change, style)
    return [
        _name(name) + (" (gate)" if figure.gated else ""),
        figure.finding,
        level(figure.base),
        level(figure.new),
        style(figure.change.value) + (f" ({interval})" if interval else ""),
    ]


def _flips(pair: ArmChange) -> Iterator[Part]:
    def mark(tally: Tally) -> str:
        return f"{tally.correct} of {tally.repeats} right" if tally.repeats > 1 else ("wrong", "right")[tally.correct]

    if not pair.flipped:
        yield "No task flipped."
    for worse, way in ((True, "worse"), (False, "better")):
        if flips := [flip for flip in pair.flipped if flip.worse == worse]:
            more = f" (the first {_MOST_FLIPS}; --format json has all)" if flips[_MOST_FLIPS:] else ""
            yield f"{wording.count(len(flips), 'task')} flipped for the {way}{more}:"
            yield [
                f"{flip.task_id}: {mark(flip.base)}, then {mark(flip.new)} ({wording.brief(flip.why, 160)})"
                for flip in flips[:_MOST_FLIPS]
            ]
