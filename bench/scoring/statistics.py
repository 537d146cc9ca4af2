"""Intervals and tests for tasks that come in clusters. docs/statistics.md gives the method and its measured coverage.

Every function takes one figure for each task and, in the same order, the name of that task's cluster. Variances come
from leaving out one cluster at a time, which stays honest when clusters are few and of unequal size.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from bench.core.frozen import Frozen

ALPHA = 0.05
POWER = 0.8

_UNSEEN = 0.5
"""The weight of an imagined cluster at each extreme: a sample with no spread is no proof that there is none."""

Floats = NDArray[np.float64]


class Estimate(Frozen):
    """A figure with its 95% interval, which is None where too few clusters carry the figure."""

    value: float
    low: float | None = None
    high: float | None = None


class Contrast(Estimate):
    """A paired difference or ratio, tested against no difference."""

    p: float | None = None
    p_holm: float | None = None
    """`p`, corrected for the other contrasts of its table."""
    detectable: float | None = None
    """For a difference, the smallest true one that would be found 80% of the time, after the correction."""

    @property
    def significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < ALPHA


class _Clusters:
    def __init__(self, names: Sequence[str]) -> None:
        self._index = np.unique(names, return_inverse=True)[1]
        self.sizes = self.totals([1.0] * len(names))
        self.count = len(self.sizes)
        self.effective = float(self.sizes.sum() ** 2 / (self.sizes**2).sum())
        """Kish's count: as many clusters of equal size would tell as much."""
        self.freedom = max(self.effective - 1, 1.0)

    def totals(self, values: Sequence[float]) -> Floats:
        return np.bincount(self._index, weights=values).astype(np.float64)

    def variance_of_mean(self, values: Sequence[float]) -> float:
        shifts = _others(self.totals(values)) / _others(self.sizes) - np.mean(values)
        return float((shifts**2).sum()) * (self.count - 1) / self.count

    def p_value(self, effect: float, error: float, freedom: float) -> float:
        """Two-sided, and never below that of all clusters pointing one way by chance."""
        if math.isclose(effect, 0, abs_tol=1e-12):
            return 1.0
        by_t = 2 * float(special.stdtr(freedom, -abs(effect) / error)) if error else 0.0
        return max(by_t, 2.0 ** (1 - self.count))


class Curve:
    """The share of tasks solved within each budget, as a mean over some arms.

    An arm gives, for each task, the cost of each try at it. That of a wrong one is infinite.
    """

    def __init__(self, *arms: Sequence[Sequence[float]]) -> None:
        tries = [
            (task, cost, 1 / len(costs) / len(arms)) for arm in arms for task, costs in enumerate(arm) for cost in costs
        ]
        self._tasks, self._costs, self._weights = map(np.array, zip(*tries, strict=True))
        self.steps: Floats = np.sort(self._costs[np.isfinite(self._costs)])
        """The cost of each correct try."""

    def within(self, budgets: Sequence[float] | Floats) -> list[float]:
        """For each task, how often it is solved within a budget, as a mean over these ascending ones."""
        enough = 1 - np.searchsorted(budgets, self._costs) / len(budgets)
        return list(np.bincount(self._tasks, weights=self._weights * enough))

    def points(self) -> list[tuple[float, float]]:
        """Each budget at which the curve rises, and the share that it rises to."""
        budgets, places = np.unique(self._costs, return_inverse=True)
        shares = np.bincount(places, weights=self._weights).cumsum() / self._weights.sum()
        return [(float(budget), _tidy(share)) for budget, share in zip(budgets, shares, strict=True) if budget < np.inf]


def proportion(shares: Sequence[float], clusters: Sequence[str]) -> Estimate:
    """The mean of figures between 0 and 1. With clusters all right or all wrong, the interval is near Jeffreys'."""
    groups, value = _Clusters(clusters), float(np.mean(shares))
    if groups.count < 2:
        return Estimate(value=_tidy(value))
    seen = groups.effective
    weight = seen + 2 * _UNSEEN
    centre = (seen * value + _UNSEEN) / weight
    spread = min(seen * groups.variance_of_mean(shares), value * (1 - value))
    squares = seen * (spread + (value - centre) ** 2) + _UNSEEN * (centre**2 + (1 - centre) ** 2)
    trials = centre * (1 - centre) * weight * (weight + 1) / squares - 1
    low, high = special.betaincinv(trials * centre, trials * (1 - centre), [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(value=_tidy(value), low=_tidy(min(low, value)), high=_tidy(max(high, value)))


def difference(a: Sequence[float], b: Sequence[float], clusters: Sequence[str], tests: int = 1) -> Contrast:
    """The mean of `a - b` for paired figures between 0 and 1, as one of `tests` contrasts that are judged together."""
    return _difference(a, b, clusters, tests, 1.0)


def curve_gap(a: Curve, b: Curve, clusters: Sequence[str], tests: int = 1) -> Contrast | None:
    """The mean height of `a` above `b`, over every budget at which either rises. None if neither does."""
    budgets = np.sort(np.concatenate([a.steps, b.steps]))
    if not budgets.size:
        return None
    worth = 1 - float(np.searchsorted(budgets, budgets).mean()) / budgets.size
    return _difference(a.within(budgets), b.within(budgets), clusters, tests, worth)


def count_difference(a: Sequence[float], b: Sequence[float], clusters: Sequence[str]) -> Contrast:
    """The mean of `a - b` for paired counts. Unlike a ratio, it can be tested where one side has none."""
    return _difference(a, b, clusters, 1, 1.0, bound=math.inf)


def _difference(
    a: Sequence[float], b: Sequence[float], clusters: Sequence[str], tests: int, worth: float, bound: float = 1
) -> Contrast:
    """`worth` is the mean figure of a correct answer. The error is at least as if one cluster disagreed by that."""
    gaps = [first - second for first, second in zip(a, b, strict=True)]
    groups, value = _Clusters(clusters), float(np.mean(gaps))
    if groups.count < 2:
        return Contrast(value=_tidy(value))
    error = max(math.sqrt(groups.variance_of_mean(gaps)), worth / groups.count)
    margin = _quantile(groups.freedom, 1 - ALPHA / 2) * error
    detectable = detectable_effect(error, groups.freedom, groups.count, tests)
    return Contrast(
        value=_tidy(value),
        low=_tidy(max(value - margin, -bound)),
        high=_tidy(min(value + margin, bound)),
        p=_tidy_p(groups.p_value(value, error, groups.freedom)),
        detectable=_tidy(detectable) if detectable is not None and detectable <= bound else None,
    )


def fewest_clusters(tests: int) -> int:
    """With fewer, even all pointing one way is not significant among so many tests."""
    return math.floor(math.log2(tests / ALPHA)) + 2


def detectable_effect(error: float, freedom: float, clusters: int, tests: int) -> float | None:
    """The smallest true effect that is found 80% of the time. None if so few clusters can show nothing."""
    if clusters < fewest_clusters(tests):
        return None
    return (_quantile(freedom, 1 - ALPHA / 2 / tests) + _quantile(freedom, POWER)) * error


def ratio(a: Sequence[float], b: Sequence[float], clusters: Sequence[str], drift: float = 0) -> Contrast | None:
    """The total of `a` over the total of `b`, for paired amounts that are never negative. None if `b` is all zero.

    `drift` is the standard deviation of the ratio's logarithm that all clusters share, and so cannot reveal.
    """
    groups = _Clusters(clusters)
    above, below = groups.totals(a), groups.totals(b)
    if not below.any():
        return None
    value = float(above.sum() / below.sum())
    if min(np.count_nonzero(above), np.count_nonzero(below)) < 2:
        return Contrast(value=_tidy(value))
    shifts = np.log(_others(above) / _others(below) / value)
    spread = float(np.linalg.norm(shifts))
    error = math.hypot(spread, drift)
    # Costs are skewed. Where a few clusters make up most of the error, it is known no better than from those few.
    freedom = (
        max(min(groups.freedom, 2 * error**4 / float((shifts**4).sum())), 1.0) if spread > 1e-12 else groups.freedom
    )
    factor = math.exp(_quantile(freedom, 1 - ALPHA / 2) * error)
    return Contrast(
        value=_tidy(value),
        low=_tidy(value / factor),
        high=_tidy(value * factor),
        p=_tidy_p(groups.p_value(math.log(value), error, freedom)),
    )


def amount(values: Sequence[float], clusters: Sequence[str], per: Sequence[float] | None = None) -> Estimate | None:
    """The mean of amounts such as tokens or dollars, for each task or for each unit of `per`."""
    found = ratio(values, [1.0] * len(values) if per is None else per, clusters)
    return found and Estimate(value=found.value, low=found.low, high=found.high)


def pass_k(correct: int, tries: int, k: int) -> float:
    """The unbiased estimate of the chance that `k` tries at a task are all correct."""
    return math.comb(correct, k) / math.comb(tries, k)


def holm(contrasts: Sequence[Contrast | None]) -> list[Contrast | None]:
    """The same contrasts, with `p_holm` set on each that has a `p`."""
    corrected = list(contrasts)
    ranked = sorted((each.p, index, each) for index, each in enumerate(contrasts) if each and each.p is not None)
    highest = 0.0
    for rank, (p, index, contrast) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        corrected[index] = contrast.model_copy(update={"p_holm": _tidy_p(highest)})
    return corrected


def _quantile(freedom: float, probability: float) -> float:
    return float(special.stdtrit(freedom, probability))


def _others(totals: Floats) -> Floats:
    return np.asarray(totals.sum() - totals)


def _tidy(number: float) -> float:
    """Without the last digits, in which CPUs and library versions differ."""
    return round(float(f"{number:.7g}"), 10) + 0.0


def _tidy_p(p: float) -> float:
    return float(f"{p:.4g}")
