"""The run that a budget buys, and what it could detect."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations, compress
from statistics import fmean, stdev

from scipy import special

from bench.core.errors import InputError
from bench.runs.forecast import Forecast, Sample
from bench.scoring import power
from bench.scoring.power import Place, Spread
from bench.scoring.task import Task

FINISHES = 0.9
"""The chance that a design should have of finishing within its budget."""
_WORTH_A_REPEAT = 0.97
"""One more repeat must bring a standard error below this part of what it was."""


@dataclass(frozen=True)
class Design:
    tasks: int
    """The first so many, since a suite's order takes from each template in turn."""
    repeats: int
    sizes: tuple[int, ...]
    """The tasks of each template. Only those that apply to every arm count, here and in what can be detected."""
    usd: float
    margin: float
    """The cost exceeds `usd` by more than this about one time in ten."""
    difference: float | None
    ratio: float | None
    saturated: bool = False
    """The money would pay for another repeat, which would add too little."""


class Planner:
    """`basis` is a pilot's forecast, or the assumed cost of any episode. `skipped` has task ids, by arm."""

    def __init__(
        self,
        tasks: Sequence[Task],
        arms: Sequence[str],
        basis: Forecast | float,
        skipped: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        self._tasks, self._tests = tasks, len(arms) - 1
        self._forecast = basis if isinstance(basis, Forecast) else None
        takers = [[arm for arm in arms if task.id not in (skipped or {}).get(arm, ())] for task in tasks]
        self._shared = [len(each) == len(arms) for each in takers]
        if not any(self._shared):
            raise InputError("None of these tasks applies to every arm.")
        costs = (
            sum(basis.usd(arm, task) if isinstance(basis, Forecast) else basis for arm in each)
            for task, each in zip(tasks, takers, strict=True)
        )
        self._running_total = list(accumulate(costs))
        self.accuracy, self.tokens = spreads(self._forecast.samples if self._forecast else (), arms)

    def best(self, max_usd: float) -> Design | None:
        """Tasks come before repeats, since they tell more for the same money. None if `least` is not paid for."""

        def fits(tasks: int, repeats: int) -> bool:
            return sum(self._cost(tasks, repeats)) <= max_usd

        tasks = next((count for count in range(len(self._tasks), self.least.tasks - 1, -1) if fits(count, 1)), None)
        if tasks is None:
            return None
        repeats = 1
        while tasks == len(self._tasks) and fits(tasks, repeats + 1):
            if not self._worth_another(repeats):
                return self.design(tasks, repeats, saturated=True)
            repeats += 1
        return self.design(tasks, repeats)

    @property
    def least(self) -> Design:
        """The cheapest in which all arms meet one task."""
        return self.design(self._shared.index(True) + 1)

    def design(self, tasks: int, repeats: int = 1, *, saturated: bool = False) -> Design:
        sizes, tests = self._sizes(tasks), self._tests
        difference = power.detectable_difference(self.accuracy, sizes, repeats, tests) if tests else None
        ratio = power.detectable_ratio(self.tokens, sizes, repeats, tests) if tests else None
        return Design(tasks, repeats, sizes, *self._cost(tasks, repeats), difference, ratio, saturated)

    def _sizes(self, tasks: int) -> tuple[int, ...]:
        return tuple(Counter(task.template for task in compress(self._tasks[:tasks], self._shared)).values())

    def _worth_another(self, repeats: int) -> bool:
        sizes = self._sizes(len(self._tasks))
        return any(
            spread.error(sizes, repeats + 1) < _WORTH_A_REPEAT * spread.error(sizes, repeats)
            for spread in (self.accuracy, self.tokens)
        )

    def _cost(self, tasks: int, repeats: int) -> tuple[float, float]:
        """The estimate, and a margin for the luck of both the pilot and the run."""
        usd = self._running_total[tasks - 1] * repeats
        if not self._forecast:
            return usd, 0.0
        seen = len(self._forecast.tasks)
        error = self._deviation * math.sqrt(1 / seen + 1 / (tasks * repeats))
        return usd, usd * error * float(special.stdtrit(seen - 1, FINISHES))

    @cached_property
    def _deviation(self) -> float:
        return stdev(self._forecast.tasks.values()) if self._forecast else 0.0


def spreads(samples: Sequence[Sample], arms: Sequence[str]) -> tuple[Spread, Spread]:
    """Of accuracy and of tokens, for a typical pair of these arms."""
    by_arm: dict[str, dict[Place, Sample]] = defaultdict(dict)
    for each in samples:
        if each.arm in arms:
            by_arm[each.arm][Place(each.template, each.task_id, each.repeat)] = each
    pairs = [{at: (a[at], b[at]) for at in a if at in b} for a, b in combinations(by_arm.values(), 2)]
    marks = ({at: float(a.correct - b.correct) for at, (a, b) in pair.items()} for pair in pairs)
    return power.ACCURACY.seen(marks), power.TOKENS.seen(_token_gaps(pairs))


def _token_gaps(pairs: Sequence[dict[Place, tuple[Sample, Sample]]]) -> Iterator[dict[Place, float]]:
    """Each arm's tokens relative to its own mean. The mean of their gaps varies as the ratio's logarithm does."""
    for pair in filter(None, pairs):
        first, second = (fmean(sides[side].tokens for sides in pair.values()) for side in (0, 1))
        if first and second:
            yield {at: a.tokens / first - b.tokens / second for at, (a, b) in pair.items()}
