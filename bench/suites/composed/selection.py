"""The first phases of a plan: which series, which period, and which second series."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from bench.core.rng import Rng
from bench.suites.composed.features import FEATURES, TIERS, Tier
from bench.suites.composed.plan import DAY, HOUR, Companion, CompanionRole, Condition, Period, PeriodKind, Scope
from bench.suites.composed.quantities import COMPARISONS, Quantity
from bench.suites.composed.steering import Choice, Chooser
from bench.suites.composed.store import MICROS, Profile, Store, instant
from bench.suites.composed.truth import require

_MOST_SERIES = 12
FEWEST_READINGS, MOST_READINGS = 12, 12_000
_WHOLE_DAYS = [days * DAY for days in (1, 2, 3, 4, 5, 7, 10, 14, 21)]
LENGTHS: dict[PeriodKind, list[int]] = {
    "hours": [hours * HOUR for hours in (3, 4, 6, 8, 12, 18, 30, 36, 60)],
    "trailing": [hours * HOUR for hours in (6, 12, 24, 36, 48, 72, 120)],
    "days": _WHOLE_DAYS,
    "local_days": _WHOLE_DAYS,
    "weeks": [weeks * 7 * DAY for weeks in (2, 3, 4, 6, 8)],
    "months": [28 * DAY, 59 * DAY, 89 * DAY],
}


@dataclass(frozen=True)
class Dice:
    """The choices for one plan."""

    rng: Rng
    chooser: Chooser
    tier: Tier
    without: frozenset[str] = frozenset()
    """Features that are never chosen."""

    def pick(self, axis: str, choices: Sequence[Choice]) -> Choice:
        """One of those that the tier has."""
        rank = TIERS.index(self.tier)
        offered = [each for each in choices if f"{axis}:{each}" not in self.without]
        allowed = [each for each in offered if each is None or TIERS.index(FEATURES[f"{axis}:{each}"]) <= rank]
        require(allowed, f"no {axis} fits")
        return self.chooser.choose(self.rng, axis, allowed)


def choose_quantity(dice: Dice, quantities: Sequence[Quantity]) -> Quantity:
    # Only gauges go with most of the later choices, so the other kinds are offered less often.
    offered = quantities if dice.rng.chance(0.4) else [each for each in quantities if each.kind == "gauge"]
    kind = dice.pick("kind", list(dict.fromkeys(each.kind for each in offered)))
    return dice.rng.choice([each for each in quantities if each.kind == kind])


def choose_scope(dice: Dice, quantity: Quantity) -> Scope:
    rng, members = dice.rng, quantity.members
    key = rng.choice(list(members))
    way = dice.pick("scope", ["one", "several", "attributes"])
    keys, attributes = [key], list(quantity.selector)
    if way == "several":
        alike = [other for other, member in members.items() if member.unit == members[key].unit]
        require(len(alike) > 1, "no other series has this unit")
        keys = sorted(rng.sample(alike, rng.integer(2, 5)))
    if way != "attributes":
        return Scope(keys=tuple(keys), directory=quantity.directory)
    column, value = rng.choice(list(members[key].attributes.items()))
    keys = [other for other, member in members.items() if member.attributes[column] == value]
    require(len(keys) <= _MOST_SERIES, "too many series")
    attributes.append(Condition(column=column, value=value))
    return Scope(keys=tuple(keys), directory=quantity.directory, attributes=tuple(attributes))


def choose_period(dice: Dice, profile: Profile, series: int, zone: str) -> Period:
    """A period within the series' span, with neither too few readings nor too many."""
    rng = dice.rng
    shortest = FEWEST_READINGS * profile.period
    longest = min(MOST_READINGS * profile.period // series, profile.end - profile.start - DAY)
    lengths = {kind: [each for each in offered if shortest <= each <= longest] for kind, offered in LENGTHS.items()}
    if zone == "UTC":
        lengths["local_days"] = []
    if profile.end - profile.start < 59 * DAY:
        lengths["months"] = []
    kind = dice.pick("period", [kind for kind, fitting in lengths.items() if fitting])
    length = rng.choice(lengths[kind])
    begin = rng.integer(profile.start, profile.end - length)
    if profile.gaps and rng.chance(0.6):
        gap = rng.choice(profile.gaps)
        begin = min(max((sum(gap) - length) // 2 + rng.integer(0, length // 4), profile.start), profile.end - length)
    zone = zone if kind == "local_days" else "UTC"
    start = opening(kind, instant(begin * MICROS).astimezone(ZoneInfo(zone)))
    # On the wall clock, so that local days end at midnight across a clock change.
    end = start + timedelta(seconds=length)
    if kind == "months":
        end = (end + timedelta(days=5)).replace(day=1)
    require(start.timestamp() > profile.start - profile.period, "the period starts before the series")
    return Period(kind=kind, start=start.astimezone(UTC), end=end.astimezone(UTC), zone=zone)


def opening(kind: PeriodKind, time: datetime) -> datetime:
    hour = time.replace(minute=0, second=0)
    if kind in ("hours", "trailing"):
        return hour
    back = {"weeks": hour.weekday(), "months": hour.day - 1}.get(kind, 0)
    return hour.replace(hour=0) - timedelta(days=back)


def companions(
    store: Store, others: Sequence[Quantity], quantity: Quantity, keys: Sequence[str]
) -> dict[CompanionRole, list[Companion]]:
    """The second series that suit each role: of the same subject, and read at the same times unless it is a state."""
    found: dict[CompanionRole, list[Companion]] = {}
    first = quantity.members[keys[0]]
    for other in others:
        key = next((key for key, member in other.members.items() if member.subject == first.subject), None)
        if other is quantity or other.kind == "counter" or key is None or (key != keys[0] and len(keys) > 1):
            continue
        if key == keys[0] and not all(each in other.members for each in keys):
            continue
        roles: list[CompanionRole] = []
        if other.kind == "state":
            roles.append("state")
        elif _aligned(store.series(quantity.signal, keys[0]).profile, store.series(other.signal, key).profile):
            roles.append("correlation")
            if all(other.members[each].unit == first.unit for each in (keys if key == keys[0] else [key])):
                roles += COMPARISONS.get((quantity.signal.noun, other.signal.noun), ())
        own = None if key == keys[0] else key
        for role in roles:
            found.setdefault(role, []).append(Companion(role=role, signal=other.signal, key=own))
    return found


def _aligned(one: Profile, other: Profile) -> bool:
    return (one.period, one.regular, one.start) == (other.period, other.regular, other.start)
