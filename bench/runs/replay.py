"""Running a run's recorded tool calls again in fresh arms, and comparing the replies."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import anyio

from bench.arms.definitions import recorded_arm
from bench.arms.launch import choose_runtime
from bench.core.arm import RunningArm
from bench.core.progress import progress
from bench.runs.folder import RunFolder
from bench.runs.plan import change_differences, other_version, tool_differences
from bench.runs.records import Episode
from bench.runs.resending import SCHEMA, SUBMITTED, Tries, open_as_recorded
from bench.runs.signals import run_until_signalled
from bench.scoring.replies import Match
from bench.settings import Settings
from bench.suites.base import Suite

_OTHER_SCHEMA = f"{SCHEMA} is not the arm's"


@dataclass
class Replay:
    run: RunFolder
    suite: Suite
    settings: Settings
    arm_files: Sequence[str] = ()
    matches: Counter[Match] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    excuse: bool = False
    """Whether a call that cannot repeat is counted apart, in `excused`, and is no problem."""
    excused: Counter[str] = field(default_factory=Counter)

    def find_problems(self) -> list[str]:
        run_until_signalled(self.check)
        return sorted(self.problems)

    async def check(self) -> None:
        starts = [started for variant in self.run.manifest.variants if (started := self.run.manifest.started(variant))]
        arms = [recorded_arm(started.variant.arm, started.info, self.arm_files) for started in starts]
        # Anyone can write a run folder, so its Python runs only in a container, whatever agent it names.
        runtimes = [choose_runtime(arm, self.settings, trusted=False) for arm in arms]
        for started, arm, runtime in zip(starts, arms, runtimes, strict=True):
            variant = started.variant
            async with open_as_recorded(arm, started, self.suite, self.settings, runtime) as running:
                old, new = started.info, running.info
                if changed := change_differences(old.changes, new.changes) + tool_differences(old, new):
                    self.problems.append(f"{variant.label}: not as recorded: {', '.join(changed)}.{self._advice}")
                    continue
                queue = (each for each in self.run.episodes() if each.measures.variant == variant)
                with progress(f"Replaying {variant.label}", sum(1 for _ in self.run.manifest.planned(variant))) as step:
                    async with anyio.create_task_group() as workers:
                        for _ in range(self.settings.jobs):
                            workers.start_soon(self._work, running, queue, step)

    async def _work(self, arm: RunningArm, queue: Iterator[Episode], step: Callable[[int], None]) -> None:
        for episode in queue:
            fault = await self._first_fault(episode, arm)
            if fault:
                self.problems.append(f"{episode.measures.key}: {fault}.{self._advice}")
            step(1)

    async def _first_fault(self, episode: Episode, arm: RunningArm) -> str | None:
        tries = Tries(self.run, episode, arm)
        for at, each in enumerate(await tries.sent()):
            if each.differs and self.excuse and (why := await tries.why_unrepeatable(at)):
                self.excused[why] += 1
                continue
            if each.call or each.place == SUBMITTED:
                self.matches[each.match] += 1
            if each.differs and each.call:
                return f"{each.place}: recorded {each.old.text[:120]!r}, now {each.new.text[:120]!r}"
            if each.differs:
                return f"{each.place} now gives another result" if each.place == SUBMITTED else _OTHER_SCHEMA
        return None

    @property
    def _advice(self) -> str:
        return other_version(self.run.manifest, "replay")

    @property
    def summary(self) -> str:
        undecided = self.matches["undecided"]
        caveat = f" ({undecided:,} gave other rows under a limit with no settled order)" if undecided else ""
        reasons = "; ".join(f"{why}: {count:,}" for why, count in sorted(self.excused.items()))
        apart = f", and {self.excused.total():,} more that cannot repeat ({reasons})" if reasons else ""
        return f"{self.matches.total():,} tool calls replayed{caveat}{apart}"
