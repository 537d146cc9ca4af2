"""A run against a replay of its calls on another build."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile
from operator import eq
from typing import get_args

from bench import __version__
from bench.arms.definitions import Arm, resolve_arm
from bench.core.errors import InputError
from bench.core.frozen import Frozen
from bench.report.text import Heading, Part
from bench.report.versus.pairing import Side, choose, labels, sides_of
from bench.report.wording import count, listing, printable
from bench.runs.folder import RunFolder
from bench.runs.regressions import SLOWER_SECONDS, SLOWER_TIMES, TRIES, Finding, Kind, Regressions
from bench.settings import Settings

GATES: dict[str, tuple[Kind, ...]] = {"accuracy": ("broke", "changed"), "errors": ("broke",), "seconds": ("slowed",)}

_MEANINGS: dict[Kind, str] = {
    "broke": "a result then, an error now",
    "changed": "another result",
    "slowed": f"over {SLOWER_TIMES} times as long and {SLOWER_SECONDS} s longer, in each of {TRIES} tries",
    "fixed": "an error then, a result now",
    "reworded": "another error",
    "varied": "another result, from a call that does not repeat on one build either",
}
_MOST_SHOWN = 20
_LEAD_IN = 40


class ReplayChange(Frozen):
    format: int = 1
    run: str
    recorded_arm: str
    replayed_on: str
    fail_on: tuple[str, ...]
    tripped: bool
    episodes: int
    calls: int
    counts: dict[Kind, int]
    notes: tuple[str, ...]
    differences: tuple[str, ...]
    findings: tuple[Finding, ...]


def compare_replay(
    run: RunFolder, target: str, settings: Settings, fail_on: Collection[str] = (), recorded_arm: str | None = None
) -> ReplayChange:
    if odd := [name for name in fail_on if name not in GATES]:
        raise InputError(
            f"No agent runs in a replay, so its {odd[0]} cannot change. Gate on {listing([*GATES], 'or')}."
        )
    arm = resolve_arm(target)
    side = _recorded(choose(sides_of(run), recorded_arm), arm)
    nothing = InputError(printable(f"{run.path} holds no call to replay for {side.label}."))
    if (started := run.manifest.started(side.entry.variant)) is None:
        raise nothing
    replay = Regressions(run, started, arm, settings)
    replay.find()
    if not replay.counts["calls"]:
        raise nothing
    counts, made_by = Counter(each.kind for each in replay.findings), run.manifest.kit_version
    notes = []
    if made_by != __version__:
        notes.append(f"Version {made_by} of the kit made the run, so a change may be the kit's and not the build's.")
    if undecided := replay.counts["undecided"]:
        notes.append(f"Not counted: {count(undecided, 'call')} gave other rows under a limit with no settled order.")
    if replay.counts["untimed"]:
        notes.append("The run did not time its calls, so each is held to the time of its whole episode.")
    return ReplayChange(
        run=str(run.path),
        recorded_arm=side.label,
        replayed_on=arm.name,
        fail_on=tuple(name for name in GATES if name in fail_on),
        tripped=any(counts[kind] for name in fail_on for kind in GATES[name]),
        episodes=replay.counts["episodes"],
        calls=replay.counts["calls"],
        counts={kind: counts[kind] for kind in get_args(Kind)},
        notes=tuple(notes),
        differences=tuple(replay.differences),
        findings=tuple(replay.findings),
    )


def _recorded(sides: list[Side], arm: Arm) -> Side:
    """The only arm, else the one of this name, else the one with the same origin."""
    origin = arm.recipe.changes.base if arm.recipe else arm.name
    kin = [side for side in sides if side.origin == origin and not side.entry.variant.without]
    for found in (
        sides,
        [side for side in sides if side.label == arm.name],
        [s for s in kin if s.label == origin],
        kin,
    ):
        if len(found) == 1:
            return found[0]
    raise InputError(printable(f"{sides[0].run.path} has {labels(sides)}. Say whose calls to replay with --arm."))


def describe(change: ReplayChange) -> Iterator[Part]:
    gate = f"The gate on {listing(change.fail_on)} {'trips' if change.tripped else 'does not trip'}. "
    found = [f"{amount:,} {kind}" for kind, amount in change.counts.items() if amount]
    yield (
        f"{gate if change.fail_on else ''}Replayed {count(change.calls, 'call')} of {change.recorded_arm} in "
        f"{change.run} on {change.replayed_on}: {listing(found) or 'none changed, broke or slowed'}."
    )
    yield list(change.notes)
    yield "The set-up differs in:" if change.differences else "Nothing differs in the recorded set-up."
    yield list(change.differences)
    for kind, meaning in _MEANINGS.items():
        alike: dict[tuple[str | None, str, str], list[Finding]] = defaultdict(list)
        for each in change.findings:
            if each.kind == kind:
                alike[each.tool, each.arguments, "" if kind == "slowed" else each.now].append(each)
        if alike:
            yield Heading(f"{kind.capitalize()}: {meaning}")
        for first, *others in sorted(alike.values(), key=len, reverse=True)[:_MOST_SHOWN]:
            yield f"{first.task_id}, {first.place}" + (f", and {count(len(others), 'call')} like it" if others else "")
            yield [*([f"sent: {_cut(first.arguments, 300)}"] if first.arguments else []), *_excerpts(first)]
        if len(alike) > _MOST_SHOWN:
            yield f"And {count(len(alike) - _MOST_SHOWN, 'other call')}: --format json has all."


def _excerpts(finding: Finding) -> Iterator[str]:
    """Of two results, a line that differs. Either way, from shortly before the place where they part."""
    labels, (old, new) = ["recorded", "now"], (finding.recorded, finding.now)
    if finding.kind in ("changed", "varied"):
        lines = old.split("\n"), new.split("\n")
        places = _telling_lines(*lines)
        old, new = ("(none)" if at is None else each[at] for each, at in zip(lines, places, strict=True))
        labels = [name if at is None else f"{name}, line {at + 1}" for name, at in zip(labels, places, strict=True)]
    shared = sum(takewhile(bool, map(eq, old, new)))
    start = shared - _LEAD_IN if shared > 2 * _LEAD_IN else 0
    for label, text in zip(labels, (old, new), strict=True):
        yield f"{label}: {'...' if start else ''}{_cut(text[start:], 240)}"


def _telling_lines(old: list[str], new: list[str]) -> list[int | None]:
    """In each, the first that the other lacks, since rows may come in any order. Else the first that has moved."""
    lacking = [(old, Counter(old) - Counter(new)), (new, Counter(new) - Counter(old))]
    if any(extra for _, extra in lacking):
        return [next((at for at, line in enumerate(lines) if line in extra), None) for lines, extra in lacking]
    return [next((at for at, line in enumerate(old) if line != new[at]), 0)] * 2


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."
