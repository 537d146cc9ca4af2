"""What changed from one run to another: the figures, the tasks that flipped, and whether the gate trips."""

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from bench.core.errors import InputError
from bench.core.frozen import Frozen
from bench.report import wording
from bench.report.figures import AMOUNTS, CORRECT
from bench.report.pool import Figure
from bench.report.versus.pairing import Pair, Side, choose, labels, mark_again, pair_across, pair_within, sides_of
from bench.runs.folder import RunFolder
from bench.scoring import gate
from bench.scoring.statistics import Contrast, fewest_clusters

FIGURES: dict[str, Figure] = {
    "accuracy": CORRECT,
    "tokens": AMOUNTS["tokens"],
    "bytes_read": AMOUNTS["bytes_read"],
    "calls": AMOUNTS["tool_calls"],
    "errors": AMOUNTS["tool_errors"],
    "seconds": AMOUNTS["seconds"],
    "usd": AMOUNTS["usd"],
}


class Source(Frozen):
    run: str
    arm: str
    agent: str


class FigureChange(Frozen):
    base: float
    new: float
    scale: gate.Scale
    change: Contrast
    """New less base, or new over base where `scale` is `ratio`."""
    finding: gate.Finding
    gated: bool


class Tally(Frozen):
    correct: int
    repeats: int


class Flip(Frozen):
    task_id: str
    base: Tally
    new: Tally
    worse: bool
    why: str
    """What was wrong, on the side that did worse."""


class ArmChange(Frozen):
    base: Source
    new: Source
    tasks: int
    templates: int
    differences: tuple[str, ...]
    left_out: tuple[str, ...]
    figures: dict[str, FigureChange]
    flipped: tuple[Flip, ...]


class RunChange(Frozen):
    format: int = 1
    fail_on: tuple[str, ...]
    tripped: bool
    fewest_templates: int
    """With fewer, no change could trip this gate, or with no gate be significant."""
    notes: tuple[str, ...]
    pairs: tuple[ArmChange, ...]


class _Measured(NamedTuple):
    pair: int
    figure: str
    base: float
    new: float
    shift: gate.Shift
    gated: bool


def compare_runs(
    base: RunFolder,
    new: RunFolder | None,
    fail_on: Collection[str] = (),
    base_arm: str | None = None,
    new_arm: str | None = None,
) -> RunChange:
    """With no `new`, the arms of `base` are compared with each other."""
    pairs, notes = _pairs(base, new, base_arm, new_arm)
    measured = [each for place, pair in enumerate(pairs) for each in _measure(place, pair, fail_on)]
    gated = [each for each in measured if each.gated]
    changes: list[dict[str, FigureChange]] = [{} for _ in pairs]
    # The gate's figures are corrected for each other alone, so that it loses no power to those only shown.
    for family in (gated, [each for each in measured if not each.gated]):
        for each, (change, finding) in zip(family, gate.judge([each.shift for each in family]), strict=True):
            changes[each.pair][each.figure] = FigureChange(
                base=each.base, new=each.new, scale=each.shift.scale, change=change, finding=finding, gated=each.gated
            )
    if any(each.figure == "bytes_read" for each in gated):
        notes.append("Tokens are not known for this agent, so the gate on tokens takes bytes read.")
    if any(each["accuracy"].finding == "worse" and "better" in (f.finding for f in each.values()) for each in changes):
        notes.append("Where accuracy fell, a lower cost may only mean that episodes failed sooner.")
    if any(figures["seconds"].finding in ("worse", "better") for figures in changes):
        notes.append("Seconds also hold the load on the machine and the provider, and the effect of --jobs.")
    if any(pair.scripted for pair in pairs):
        notes.append("A script's calls are written in advance: it shows what broke, and not what helps a model.")
    return RunChange(
        fail_on=tuple(name for name in gate.GATES if name in fail_on),
        tripped=any(each.gated and each.finding == "worse" for figures in changes for each in figures.values()),
        fewest_templates=fewest_clusters(len(gated or measured)),
        notes=tuple(notes),
        pairs=tuple(map(_arm_change, pairs, changes)),
    )


def _pairs(
    base: RunFolder, new: RunFolder | None, base_arm: str | None, new_arm: str | None
) -> tuple[list[Pair], list[str]]:
    notes = []
    if new is None:
        pairs = pair_within(sides_of(base), base_arm, new_arm)
    else:
        bases, news = choose(sides_of(base), base_arm), choose(sides_of(new), new_arm)
        pairs = pair_across(bases, news)
        paired = {side for pair in pairs for side in (pair.base, pair.new)}
        for run, sides in ((base, bases), (new, news)):
            if alone := [side for side in sides if side not in paired]:
                notes.append(f"Not compared, for want of a counterpart: {labels(alone)} of {run.path}.")
            if base.manifest.kit_version != new.manifest.kit_version and (moved := mark_again(sides[0].pool)):
                notes.append(f"Today's rules change the mark of {wording.count(moved, 'episode')} of {run.path}.")
    empty = [
        " ".join([f"{pair.base.label} and {pair.new.label} have no scored task in common.", *_left_out(pair)])
        for pair in pairs
        if not pair.task_ids
    ]
    if empty:  # A gate must not pass an arm of which it has seen nothing.
        others = " To compare the other arms, name one with --arm." if len(empty) < len(pairs) else ""
        raise InputError(wording.printable(empty[0] + others))
    return pairs, notes


def _measure(place: int, pair: Pair, fail_on: Collection[str]) -> Iterator[_Measured]:
    clusters, gated = pair.base.pool.clusters(pair.task_ids), set(fail_on)
    for name, figure in FIGURES.items():
        base, new = (side.entry.means(figure, pair.task_ids) for side in (pair.base, pair.new))
        if base and new:
            shift = gate.shift_of(name, base, new, clusters, scripted=pair.scripted)
            yield _Measured(place, name, fmean(base), fmean(new), shift, name in gated)
        elif name == "tokens" and name in gated:
            gated.add("bytes_read")


def _arm_change(pair: Pair, figures: dict[str, FigureChange]) -> ArmChange:
    base, new = (
        Source(run=str(side.run.path), arm=side.label, agent=side.run.manifest.agent.label)
        for side in (pair.base, pair.new)
    )
    return ArmChange(
        base=base,
        new=new,
        tasks=len(pair.task_ids),
        templates=len(set(pair.base.pool.clusters(pair.task_ids))),
        differences=tuple(pair.differences()),
        left_out=tuple(_left_out(pair)),
        figures={name: figures[name] for name in FIGURES if name in figures},
        flipped=tuple(sorted(_flips(pair), key=lambda flip: not flip.worse)),
    )


def _left_out(pair: Pair) -> Iterator[str]:
    if pair.altered:
        yield f"Left out, since the question or its answer differs between the runs: {_some(sorted(pair.altered))}."
    for role, side, other in (("base", pair.base, pair.new), ("new", pair.new, pair.base)):
        if alone := sorted(side.entry.scored.keys() - other.entry.scored.keys() - pair.altered):
            yield f"Left out, since only the {role} side has a mark: {_some(alone)}."
        if broken := sum(each.correct is None for each in side.entry.episodes.values()):
            yield f"Left out of the {role} side for an infrastructure error: {wording.count(broken, 'episode')}."
        if missing := len(side.entry.planned) - len(side.entry.episodes):
            yield f"The {role} side is unfinished: it lacks {wording.count(missing, 'episode')}."


def _some(task_ids: Sequence[str]) -> str:
    return f"{wording.count(len(task_ids), 'task')} ({', '.join(task_ids[:3])}{', ...' if task_ids[3:] else ''})"


def _flips(pair: Pair) -> Iterator[Flip]:
    def tally(side: Side, task_id: str) -> Tally:
        tries = side.entry.scored[task_id]
        return Tally(correct=sum(bool(each.correct) for each in tries), repeats=len(tries))

    for task_id in pair.task_ids:
        base, new = tally(pair.base, task_id), tally(pair.new, task_id)
        if lost := base.correct * new.repeats - new.correct * base.repeats:
            wrong = next(
                each for each in (pair.new if lost > 0 else pair.base).entry.scored[task_id] if not each.correct
            )
            errors = f"{wording.count(wrong.tool_errors, 'tool error')}; " if wrong.tool_errors else ""
            why = errors + (wrong.diagnosis or wrong.reason)
            yield Flip(task_id=task_id, base=base, new=new, worse=lost > 0, why=why)
