"""What makes sense next, given the plan so far and the profile of its series."""

from collections.abc import Sequence

from bench.suites.composed.plan import (
    DAY,
    HOUR,
    MINUTE,
    AggregateKind,
    FillKind,
    Grouping,
    GroupingKind,
    OperatorKind,
    OrderKind,
    Plan,
    RollupKind,
    ScreenKind,
    TrendKind,
)
from bench.suites.composed.quantities import CONVERSIONS
from bench.suites.composed.store import Profile

WIDTHS = [minutes * MINUTE for minutes in (10, 15, 20, 30, 45, 90)]
WIDTHS += [hours * HOUR for hours in (1, 2, 3, 4, 5, 6, 8, 12, 36, 48, 72, 168)]
_PAUSES = [minutes * MINUTE for minutes in (3, 5, 8, 12, 20, 40, 45, 75, 90, 150)]

_FOLLOWERS: dict[str, list[OperatorKind]] = {
    # What may come after a kind of series or an operator.
    "gauge": ["difference", "rate", "rolling_mean", "rolling_max", "trailing_mean"],
    "counter": ["increment", "counter_rate"],
    "difference": ["absolute", "rolling_mean"],
    "rate": ["absolute", "rolling_mean", "rolling_max"],
    "counter_rate": ["rolling_mean", "rolling_max", "trailing_mean"],
    "rolling_mean": ["difference", "rate"],
    "trailing_mean": ["difference"],
}
_ADDITIVE = ("count", "sum", "increase", "changes")


def is_measure(plan: Plan) -> bool:
    """Whether the values have a meaningful mean, as a state's codes and a counter's totals have not."""
    return plan.kind == "gauge" or any(not each.conversion for each in plan.operators)


def is_unbroken(plan: Plan) -> bool:
    """Whether neighbouring rows are still neighbours in time."""
    return not (plan.screen or plan.where)


def is_comparable(plan: Plan) -> bool:
    """Whether the values of all the series can be pooled, ranked together, or held against one threshold."""
    return is_measure(plan) and plan.unit is not None and plan.role != "correlation"


def screens(plan: Plan) -> list[ScreenKind]:
    if plan.kind != "gauge" or plan.period.seconds < 2 * DAY:
        return []
    return ["hours", "weekdays", "weekends"] if plan.period.seconds >= 7 * DAY else ["hours"]


def operators(plan: Plan) -> list[OperatorKind]:
    """A conversion may come first, and then up to two others."""
    chain = [each.kind for each in plan.operators if not each.conversion]
    if plan.role == "correlation" or len(chain) == 2:
        return []
    following = _FOLLOWERS.get(chain[-1] if chain else plan.kind, []) if is_unbroken(plan) else []
    convertible = plan.unit in CONVERSIONS and not (plan.operators or plan.companion)
    return [*following, "convert"] if convertible else following


def widths(profile: Profile, fewest: int, most: int, longest: int, usual: Sequence[int] = WIDTHS) -> list[int]:
    """The usual lengths of time that hold this many readings."""
    return [each for each in usual if fewest * profile.period <= each <= min(most * profile.period, longest)]


def pauses(profile: Profile) -> list[int]:
    """The limits that end a session when a few readings are left out, and that no pause will equal."""
    period = profile.period
    return [each for each in _PAUSES if 1.2 * period < each < 8 * period and (each % period or not profile.regular)]


def groupings(plan: Plan) -> list[GroupingKind | None]:
    if plan.role == "state":
        return ["state"]
    period = plan.period
    # A result's times are in UTC, so a period in local time goes only with dates and with no times.
    days, in_utc, dated = round(period.seconds / DAY), period.zone == "UTC", period.kind not in ("hours", "trailing")
    suits: dict[GroupingKind | None, bool] = {
        None: in_utc and is_measure(plan) and plan.role != "correlation",
        "whole": True,
        "tumbling": in_utc and not plan.screen,
        "sliding": in_utc and not plan.screen,
        "day": dated and days >= 3,
        "week": period.kind == "weeks",
        "month": period.kind == "months" and days > 31,
        "hour": dated and is_measure(plan) and days >= 3,
        "weekday": dated and is_measure(plan) and days >= 10,
        "session": in_utc and plan.where is not None and not plan.screen,
        "state": plan.kind == "state",
    }
    return [kind for kind, suited in suits.items() if suited]


def aggregates(plan: Plan, grouping: Grouping, uneven: bool) -> list[AggregateKind]:
    """`uneven` says that the readings are not evenly spaced, so that counting and weighting them tells something."""
    if plan.role == "correlation":
        return ["correlation"]
    if plan.kind == "state":
        return ["dwell"] if grouping.kind == "state" else ["changes", "last", "count"]
    if not is_measure(plan):
        return ["increase", "first", "last"]
    chain = [each.kind for each in plan.operators]
    one_series = len(plan.scope.keys) == 1 or plan.by == plan.signal.key
    stretch = one_series and grouping.kind not in ("hour", "weekday", "state")
    timed, session = stretch and plan.period.zone == "UTC", grouping.kind == "session"
    suits: dict[AggregateKind, object] = {
        "sum": chain[-1:] == ["increment"],
        "count": plan.where or uneven,
        "share_above": is_comparable(plan) and not plan.where,
        "first": stretch,
        "last": stretch,
        "span": session,
        "slope": stretch and is_unbroken(plan),
        "time_weighted": stretch and is_unbroken(plan) and uneven,
        "peak_time": timed and "rolling_max" not in chain,
        "first_time": timed and plan.where and not session,
        "last_time": timed and plan.where,
    }
    always: list[AggregateKind] = ["mean", "min", "max", "range", "stddev", "median", "percentile"]
    return always + [kind for kind, suited in suits.items() if suited]


def _is_reading(plan: Plan) -> bool:
    """Whether the first aggregate is still a state's code or a counter's total."""
    return not is_measure(plan) and plan.aggregates[0].kind in ("first", "last") and not plan.trend


def fills(plan: Plan) -> list[FillKind]:
    """An empty bucket is a zero only for what is counted, and can be estimated only if readings were lost."""
    kind = plan.aggregates[0].kind
    if kind in ("count", "sum"):
        return ["null", "zero"]
    if plan.where or kind in _ADDITIVE:
        return ["null"]
    return ["null", "previous"] if plan.kind == "state" else ["null", "previous", "linear"]


def trends(plan: Plan) -> list[TrendKind]:
    if _is_reading(plan):
        return ["change"] if plan.kind == "counter" else []
    kinds: list[TrendKind] = ["change", "percent_change", "moving_mean"]
    return [*kinds, "running_total", "share"] if plan.aggregates[0].kind in _ADDITIVE else kinds


def can_compare_results(plan: Plan) -> bool:
    """Whether the first measure is a number whose size means something."""
    return not plan.aggregates or not (plan.aggregates[0].is_time or _is_reading(plan) or plan.fill == "null")


def rollups(plan: Plan, grouping: Grouping) -> list[RollupKind]:
    if len(plan.aggregates) > 1 or grouping.kind in ("whole", "state"):
        return []
    if plan.having:
        return ["count"]
    kinds: list[RollupKind] = ["mean", "median", "min", "max"]
    return [each for each in kinds if each != plan.aggregates[0].kind]


def orders(plan: Plan, rows: int) -> list[OrderKind | None]:
    cyclic = plan.grouping is not None and plan.grouping.kind in ("hour", "weekday", "state")
    in_time = plan.has_buckets and not plan.by and not cyclic and rows > 2
    ranked = can_compare_results(plan) and rows > 1
    suits: dict[OrderKind | None, object] = {
        None: plan.grouping,
        "chronological": in_time and plan.grouping,
        "latest": in_time and (plan.where or plan.having) and not plan.fill,
        "sorted": ranked and plan.unit is not None and 2 < rows <= 30,
        "top": ranked and plan.unit is not None,
        "best": ranked and plan.by and plan.has_buckets,
    }
    return [kind for kind, suited in suits.items() if suited]
