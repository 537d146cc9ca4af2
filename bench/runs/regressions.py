"""Sending one arm's recorded calls to another build, to find the replies that changed, broke or slowed."""

import json
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from bench.arms.definitions import Arm, variant_of
from bench.arms.launch import choose_runtime
from bench.core.arm import RunningArm
from bench.core.errors import InputError
from bench.core.frozen import Frozen
from bench.core.progress import progress
from bench.runs.folder import RunFolder
from bench.runs.plan import arm_differences, other_version, setup_differences, started_arm
from bench.runs.records import Episode, StartedArm
from bench.runs.resending import SUBMITTED, Resent, Tries, open_as_recorded
from bench.runs.signals import run_until_signalled
from bench.settings import Settings
from bench.suites.loading import cached_suite

Kind = Literal["broke", "changed", "slowed", "fixed", "reworded", "varied"]

SLOWER_TIMES = 2
SLOWER_SECONDS = 0.1
TRIES = 3
"""A call has slowed if it passes both margins in each of so many tries, since one may meet a cold or busy arm."""


class Finding(Frozen):
    kind: Kind
    task_id: str
    repeat: int
    place: str
    tool: str | None
    arguments: str
    """As JSON, or the submitted query."""
    recorded: str
    now: str
    """With `recorded`: the two replies, or the two times of a call that slowed."""


@dataclass
class Regressions:
    run: RunFolder
    started: StartedArm
    arm: Arm
    settings: Settings
    findings: list[Finding] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    counts: Counter[Literal["episodes", "calls", "undecided", "untimed"]] = field(default_factory=Counter)

    def find(self) -> None:
        manifest = self.run.manifest
        variant = variant_of(self.arm, self.started.variant.without)
        # Anyone can write a run folder, so its Python runs only in a container, whatever agent it names.
        runtime = choose_runtime(self.arm, self.settings, trusted=False)
        episodes = [
            each
            for each in self.run.episodes()
            if each.measures.variant == self.started.variant and each.measures.task_id in self.run.tasks
        ]
        suite = cached_suite(manifest.suite, self.settings)
        if suite.dataset.fingerprint != manifest.data_fingerprint:
            raise InputError(
                f"The suite {manifest.suite.name} now gives other data than {self.run.path} was run on."
                + other_version(manifest, "replay")
            )

        async def replay() -> None:
            async with open_as_recorded(self.arm, self.started, suite, self.settings, runtime) as running:
                now = started_arm(manifest, variant, running.info)
                comparable = now if manifest.format > 1 else now.model_copy(update={"words": None})
                self.differences = arm_differences(self.started, comparable)
                self.differences += setup_differences(self.started.info, now.info)
                with progress(f"Replaying on {variant.label}", len(episodes)) as step:
                    for episode in episodes:  # One at a time, so that no call waits for another.
                        await self._check(episode, running)
                        step(1)

        run_until_signalled(replay)

    async def _check(self, episode: Episode, running: RunningArm) -> None:
        tries = Tries(self.run, episode, running)

        async def kind_at(at: int) -> Kind:
            """A random sample, or rows that tie, would else trip the gate on the very build that was recorded."""
            kind = _kind(first[at])
            return "varied" if kind == "changed" and await tries.why_unrepeatable(at) else kind

        def found(kind: Kind, each: Resent, recorded: str, now: str) -> Finding:
            query = episode.answer.query if episode.answer and each.place == SUBMITTED else None
            return Finding(
                kind=kind,
                task_id=episode.measures.task_id,
                repeat=episode.measures.repeat,
                place=each.place,
                tool=each.call.name if each.call else None,
                arguments=json.dumps(each.call.arguments, ensure_ascii=False) if each.call else query or "",
                recorded=recorded,
                now=now,
            )

        def before(each: Resent) -> float:
            """A call that was not timed took no longer than its episode."""
            return episode.measures.seconds if each.old.seconds is None else each.old.seconds

        def slowed(each: Resent) -> bool:
            comparable = each.old.is_error == each.new.is_error
            return comparable and (each.new.seconds or 0) > max(
                SLOWER_TIMES * before(each), before(each) + SLOWER_SECONDS
            )

        fastest = first = await tries.sent()
        for number in range(1, TRIES):
            if any(map(slowed, fastest)):
                again = await tries.sent(number)
                fastest = [_faster(old, new) for old, new in zip_longest(fastest, again[: len(first)])]
        for at, each in enumerate(first):
            if each.differs:
                self.findings.append(found(await kind_at(at), each, each.old.text, each.new.text))
        for each in filter(slowed, fastest):
            bound = "at most " if each.old.seconds is None else ""
            self.findings.append(found("slowed", each, f"{bound}{before(each):.3f} s", f"{each.new.seconds:.3f} s"))
        self.counts["episodes"] += 1
        self.counts["calls"] += len(first)
        self.counts["undecided"] += sum(each.match == "undecided" for each in first)
        self.counts["untimed"] += sum(each.old.seconds is None and each.new.seconds is not None for each in first)


def _faster(one: Resent, other: Resent | None) -> Resent:
    if other is None or other.new.seconds is None or other.new.is_error != one.new.is_error:
        return one
    return other if other.new.seconds < (one.new.seconds or 0) else one


def _kind(each: Resent) -> Kind:
    if each.new.is_error:
        return "reworded" if each.old.is_error else "broke"
    return "fixed" if each.old.is_error else "changed"
