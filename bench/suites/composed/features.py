"""What a plan is made of, and what follows from that: its tier, shape and intents."""

from typing import Literal, get_args

from bench.suites.composed.plan import Plan

Tier = Literal["foundation", "standard", "analytical"]
TIERS: tuple[Tier, ...] = get_args(Tier)

MOST_STEPS: dict[Tier, int] = {"foundation": 1, "standard": 2, "analytical": 4}
STEP_AXES = ("screen", "companion", "operator", "where", "fill", "trend", "having", "rollup")
"""The optional parts of a plan. Each makes the question a sentence longer."""

_BY_TIER = {
    # The choices on each axis that each tier adds.
    "workload": ("plant fleet hosts", "", ""),
    "kind": ("gauge counter state", "", ""),
    "scope": ("one several attributes", "", ""),
    "period": ("hours trailing days weeks months", "local_days", ""),
    "quality": ("any good", "", ""),
    "screen": ("hours weekdays weekends", "", ""),
    "companion": ("", "", "difference ratio correlation state"),
    "operator": (
        "convert",
        "difference rate increment counter_rate rolling_mean rolling_max absolute",
        "trailing_mean",
    ),
    "where": ("level", "average", ""),
    "grouping": ("none whole tumbling day", "sliding week month hour weekday", "session state"),
    "by": ("series", "attribute pool", ""),
    "aggregate": (
        "mean min max count first last",
        "sum range stddev median percentile share_above first_time last_time peak_time increase changes",
        "span slope correlation time_weighted dwell",
    ),
    "fill": ("", "null zero previous", "linear"),
    "trend": ("", "", "change percent_change moving_mean running_total share"),
    "having": ("", "level average", ""),
    "rollup": ("", "", "mean min max median count"),
    "order": ("chronological latest sorted top", "best", ""),
}
FEATURES: dict[str, Tier] = {
    f"{axis}:{choice}": tier
    for axis, choices in _BY_TIER.items()
    for tier, added in zip(TIERS, choices, strict=True)
    for choice in added.split()
}
"""Every feature, with the lowest tier that has it."""

_INTENT_FEATURES = {
    # By TQTS-Bench's numbers. A bare axis stands for all its choices.
    1: "grouping:tumbling grouping:sliding grouping:day grouping:week grouping:month grouping:hour grouping:weekday "
    "grouping:whole grouping:session grouping:state operator:rolling_mean operator:rolling_max operator:trailing_mean",
    2: "operator:difference operator:rate operator:increment operator:counter_rate aggregate:increase aggregate:slope "
    "aggregate:changes trend:change trend:percent_change trend:moving_mean trend:running_total",
    3: "aggregate:first aggregate:last aggregate:first_time aggregate:last_time aggregate:peak_time grouping:none "
    "grouping:session order:latest order:best",
    4: "companion",
    5: "quality:good screen where having aggregate:share_above",
    6: "rollup trend:share aggregate:mean aggregate:min aggregate:max aggregate:sum aggregate:count aggregate:range "
    "aggregate:stddev aggregate:median aggregate:percentile aggregate:share_above aggregate:slope "
    "aggregate:correlation aggregate:time_weighted aggregate:dwell aggregate:span",
    7: "order",
    8: "scope:attributes by:attribute",
    9: "operator:convert operator:increment operator:counter_rate aggregate:increase aggregate:dwell period:local_days",
}


def features(plan: Plan) -> list[str]:
    scope, several = plan.scope, len(plan.scope.keys) > 1
    by = "series" if plan.by == plan.signal.key else "attribute" if plan.by else "pool"
    choices = [
        ("workload", plan.workload),
        ("kind", plan.kind),
        ("scope", "attributes" if scope.attributes else "several" if several else "one"),
        ("period", plan.period.kind),
        ("quality", "good" if plan.good_only else "any"),
        ("screen", plan.screen and plan.screen.kind),
        ("companion", plan.role),
        *(("operator", each.kind) for each in plan.operators),
        ("where", plan.where and plan.where.kind),
        ("grouping", plan.grouping.kind if plan.grouping else "none"),
        ("by", several and by),
        *(("aggregate", each.kind) for each in plan.aggregates),
        ("fill", plan.fill),
        ("trend", plan.trend),
        ("having", plan.having and plan.having.kind),
        ("rollup", plan.rollup),
        ("order", plan.order and plan.order.kind),
    ]
    return [f"{axis}:{choice}" for axis, choice in choices if choice]


def tier(plan: Plan) -> Tier:
    """The lowest tier that has the plan's features and room for its steps."""
    present = features(plan)
    steps = sum(feature.startswith(STEP_AXES) for feature in present)
    roomy = next(each for each in TIERS if steps <= MOST_STEPS[each])
    return max(roomy, *(FEATURES.get(feature, roomy) for feature in present), key=TIERS.index)


def intents(plan: Plan) -> tuple[int, ...]:
    present = {name for feature in features(plan) for name in (feature, feature.partition(":")[0])}
    return tuple(intent for intent, names in _INTENT_FEATURES.items() if present & set(names.split()))


def family(plan: Plan) -> str:
    return plan.grouping.family if plan.grouping else "readings"


def cluster(plan: Plan) -> str:
    """A coarse shape: the grouping, and the hardest thing done around it. It stands for a template in statistics."""
    works = {
        "paired": plan.companion,
        "filled": plan.fill,
        "staged": plan.trend or plan.rollup,
        "derived": any(not each.conversion for each in plan.operators),
        "filtered": plan.screen or plan.where or plan.having,
    }
    return f"composed-{family(plan)}-{next((name for name, present in works.items() if present), 'plain')}"


def shape(plan: Plan) -> str:
    """The plan's computation, without the data that it is about, its periods and its constants."""
    about_data = ("workload", "kind", "scope", "period", "quality")
    return " ".join(feature for feature in features(plan) if not feature.startswith(about_data))
