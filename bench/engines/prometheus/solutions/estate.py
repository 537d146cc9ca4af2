"""The templates of the `estate` workload."""

from dataclasses import replace
from datetime import UTC, datetime

from bench.core.answer import Answer
from bench.engines.prometheus.solutions.asking import (
    Asking,
    Params,
    Solver,
    interval,
    longest,
    longest_spell,
    number,
    peak,
    series,
)
from bench.engines.prometheus.solutions.finding import (
    DAY,
    Found,
    converted,
    find,
    find_at,
    find_in_period,
    find_place,
    find_tags,
    times_of,
    with_grid,
)
from bench.engines.prometheus.solutions.grid import labelled
from bench.server.language import OwnScript

HOUR = 3600
_REFUSED = Answer(refused=True)
_SHIFTS = ("early", "late", "night")


def _of(found: Found, function: str) -> Asking[float]:
    return number(found.grid.over(function, found.values))


def _top(found: Found, query: str) -> Asking[tuple[tuple[str], float]]:
    [row] = yield from series(f"topk(1, {query})")
    return found.asset(row), row["value"]


def reading_at(p: Params) -> OwnScript:
    place = yield from find_place(p["site"])
    if not (tags := (yield from find_tags(place, p["asset"], p["measure"]))):
        return _REFUSED
    found = (yield from with_grid(place, tags)).between(None, place.moment(p["first"], p["hour"]) + 1)
    return Answer(value=(yield from _of(found, "last_over_time")), unit=found.unit)


def last_good_reading(p: Params) -> OwnScript:
    found = yield from find(p)
    time = yield from number(found.grid.over("last_over_time", times_of(found.values)))
    return Answer(value=(yield from _of(found, "last_over_time")), unit=found.unit, interval=interval(time))


def shift_mean(p: Params) -> OwnScript:
    found = yield from find(p)
    shifts = (p["shift"], _SHIFTS[(_SHIFTS.index(p["shift"]) + 1) % len(_SHIFTS)])
    opens, closes = (int(found.place.convention(rf"(\d\d):00 \({shift}\)")) for shift in shifts)
    found = found.between(*(found.place.moment(p["first"], hour) for hour in (opens, opens + (closes - opens) % 24)))
    means = yield from series(found.grid.over("avg_over_time", found.values))
    return Answer(value=means[0]["value"], unit=found.unit) if means else _REFUSED


def peak_across_tags(p: Params) -> OwnScript:
    found = yield from find_in_period(p)
    return Answer(value=(yield from _of(found, "max_over_time")), unit=found.unit)


def running_hours(p: Params) -> OwnScript:
    """Looks every five seconds, which is well within the tolerance."""
    found = (yield from find(p)).every(5, held="30d")
    found = found.between(*found.place.bounds(p))
    steps = found.grid.over("sum_over_time", f"{found.values} == bool " + found.place.convention(r"(\d) running"))
    return Answer(value=(yield from number(f"{steps} * {found.grid.step} / {HOUR}")), unit="h")


def refills(p: Params) -> OwnScript:
    found = yield from find_in_period(p)
    least, most = (yield from _of(found, "min_over_time")), (yield from _of(found, "max_over_time"))
    low, high = (least + share * (most - least) for share in (0.35, 0.65))
    full = f"(({found.values} < {low} or {found.values} > {high}) > bool {high})"
    return Answer(value=(yield from number(found.grid.over("sum_over_time", f"{found.grid.steps(full)} > bool 0"))))


def _biggest_jump(found: Found) -> Asking[int]:
    """The time of the reading that lies furthest from the one before."""
    _, time = yield from peak(found.grid, f"abs({found.grid.steps(found.values)})", times_of(found.values))
    return time


def step_time(p: Params) -> OwnScript:
    return Answer(interval=interval((yield from _biggest_jump((yield from find(p))))))


def step_size(p: Params) -> OwnScript:
    found = yield from find(p)
    at = yield from _biggest_jump(found)
    before, after = (part.grid.mean(part.values) for part in (found.between(None, at), found.between(at, None)))
    return Answer(value=(yield from number(f"{after} - {before}")), unit=found.unit)


def frozen(p: Params) -> OwnScript:
    found = yield from find(p)
    grid, times = found.grid, times_of(found.values)
    start, end = yield from longest(grid, grid.since(times, f"{times} unless {grid.steps(found.values)} == 0"), times)
    return Answer(interval=interval(start, end)) if end - start > 3 * HOUR + grid.step else _REFUSED


def hunting(p: Params) -> OwnScript:
    found = yield from find(p)
    usual, high = (yield from _of(found, "avg_over_time")), (yield from _of(found, "max_over_time"))
    swings = times_of(f"(abs({found.values} - {usual}) > {0.25 * (high - usual)})")
    opens = yield from number(found.grid.over("min_over_time", swings))
    return Answer(interval=interval(opens, (yield from number(found.grid.over("max_over_time", swings)))))


def warm_spell(p: Params) -> OwnScript:
    found = yield from find(p)
    usual, high = (yield from _of(found, "quantile_over_time(0.5")), (yield from _of(found, "max_over_time"))
    spell = yield from longest_spell(found.grid, found.values, times_of(found.values), usual + 0.3 * (high - usual))
    return Answer(interval=interval(*spell))


def over_limit(p: Params) -> OwnScript:
    found = yield from find_in_period(p)
    limits = yield from find_at(found.place, p["asset"], f"{p['measure']} high alarm limit")
    limit = yield from _of(limits.between(None, found.place.bounds(p)[1]), "last_over_time")
    highest = converted((yield from _of(found, "max_over_time")), found.unit, limits.unit)
    return Answer(value=highest - limit, unit=limits.unit)


def two_sites(p: Params) -> OwnScript:
    one, other = (yield from find_in_period(p)), (yield from find_in_period({**p, "site": p["other_site"]}))
    theirs = converted((yield from _of(other, "avg_over_time")), other.unit, one.unit)
    return Answer(value=(yield from _of(one, "avg_over_time")) - theirs, unit=one.unit)


def warmest_room(p: Params) -> OwnScript:
    rooms = yield from find_in_period(p)
    room, mean = yield from _top(rooms, rooms.grid.over("avg_over_time", rooms.each))
    return Answer(value=mean, unit=rooms.unit, entities=room)


def odd_batch(p: Params) -> OwnScript:
    """Compares the firings at each half-hour."""
    heat = yield from find(p)
    batches = yield from find_at(heat.place, p["asset"], "batch number")
    starts = times_of(batches.values)
    first = int((yield from number(batches.grid.over("min_over_time", starts))))
    last = int((yield from number(batches.grid.over("max_over_time", starts))))
    cycle = int((yield from number(batches.grid.over("min_over_time", batches.grid.steps(starts)))))
    heat, phase = heat.every(HOUR // 2).between(first, last + cycle), f"(time() - {first}) % {cycle}"
    phased = labelled(heat.values, "phase", f"vector({phase})")
    off = f"max(abs({phased} - {heat.grid.over('avg_over_time', phased)}))"
    by_batch = heat.grid.over("avg_over_time", labelled(off, "began", f"vector(time() - {phase})"))
    [odd] = yield from series(f"topk(1, {by_batch})")
    return Answer(interval=interval(int(odd["began"])))


def _used(p: Params) -> Asking[tuple[Found, str]]:
    """The meters, and what each counted from the period's first reading to the one that ends it."""
    meters = yield from find(p)
    start, end = meters.place.bounds(p)
    meters = meters.between(start, end + 1)
    return meters, meters.grid.over("sum_over_time", meters.grid.growth(meters.each))


def metered(p: Params) -> OwnScript:
    meters, used = yield from _used(p)
    return Answer(value=(yield from number(f"sum({used})")), unit=meters.unit)


def top_consumer(p: Params) -> OwnScript:
    meters, used = yield from _used(p)
    pump, most = yield from _top(meters, used)
    return Answer(value=most, unit=meters.unit, entities=pump)


def longest_gap(p: Params) -> OwnScript:
    found = yield from find(p)
    return Answer(
        interval=interval(*(yield from longest(found.grid, found.grid.steps(found.arrivals), found.arrivals)))
    )


def missing_readings(p: Params) -> OwnScript:
    found = yield from find_in_period(p)
    missed = f"absent({found.arrivals}) or vector(0)"
    return Answer(value=(yield from number(found.grid.over("sum_over_time", missed))))


def silent_rooms(p: Params) -> OwnScript:
    rooms = yield from find_in_period(p)
    logged = rooms.grid.over("count_over_time", rooms.arrivals)
    return Answer(
        entities=tuple(rooms.asset(row)[0] for row in (yield from series(f"{logged} < scalar(max({logged}))")))
    )


def air_sag(p: Params) -> OwnScript:
    header = yield from find_in_period(p)
    _, low = yield from peak(header.grid, f"-{header.values}", times_of(header.values))
    power = (yield from find_at(header.place, "air compressor", "motor power")).between(low - HOUR, low + HOUR)
    compressor, _ = yield from _top(power, f"-{power.grid.over('min_over_time', power.each)}")
    return Answer(entities=compressor)


def first_trip(p: Params) -> OwnScript:
    pumps = (yield from find_in_period(p)).every(1)
    tripped = pumps.place.convention(r"(\d) tripped")
    pump, _ = yield from _top(pumps, f"-{pumps.grid.over('min_over_time', times_of(f'({pumps.each} == {tripped})'))}")
    return Answer(entities=pump)


def water_leak(p: Params) -> OwnScript:
    """A leak keeps a meter turning in the quietest part of the last day."""
    meters = yield from find(p)
    rates = meters.grid.back("irate", meters.each)
    meters = replace(meters, tags=[tag for tag in meters.tags if "retired" not in tag])
    grid = meters.between(meters.grid.last // DAY * DAY, None).grid
    quiet, usual = (
        grid.over(function, f"{rates} and {meters.each}") for function in ("min_over_time", "avg_over_time")
    )
    building, _ = yield from _top(meters, f"{quiet} / {usual}")
    return Answer(entities=building)


def wearing_pump(p: Params) -> OwnScript:
    pumps = yield from find(p)
    pump, _ = yield from _top(pumps, pumps.grid.over("deriv", pumps.each))
    return Answer(entities=pump)


def _changes(found: Found) -> str:
    """The time of each new element's first reading."""
    return times_of(f"({found.values} < {found.grid.before(found.values)} / 2)")


def filter_changes(p: Params) -> OwnScript:
    found = yield from find(p)
    year = found.between(None, int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())).grid
    return Answer(value=(yield from number(year.over("count_over_time", _changes(found)))))


def clogging_rate(p: Params) -> OwnScript:
    found = yield from find(p)
    since = int((yield from number(found.grid.over("max_over_time", _changes(found)))))
    return Answer(value=(yield from _of(found.between(since, None), "deriv")) * DAY, unit=f"{found.unit}/day")


SOLVERS: dict[str, Solver] = {
    "estate-reading-at": reading_at,
    "estate-absent-sensor": reading_at,
    "estate-limit-in-force": reading_at,
    "estate-last-good-reading": last_good_reading,
    "estate-shift-mean": shift_mean,
    "estate-retired-sensor": shift_mean,
    "estate-peak-across-tags": peak_across_tags,
    "estate-running-hours": running_hours,
    "estate-refills": refills,
    "estate-step-time": step_time,
    "estate-repair-date": step_time,
    "estate-step-size": step_size,
    "estate-frozen": frozen,
    "estate-never-frozen": frozen,
    "estate-hunting": hunting,
    "estate-warm-spell": warm_spell,
    "estate-over-limit": over_limit,
    "estate-two-sites": two_sites,
    "estate-warmest-room": warmest_room,
    "estate-odd-batch": odd_batch,
    "estate-energy-used": metered,
    "estate-water-across-meters": metered,
    "estate-top-consumer": top_consumer,
    "estate-longest-gap": longest_gap,
    "estate-missing-readings": missing_readings,
    "estate-silent-rooms": silent_rooms,
    "estate-air-sag": air_sag,
    "estate-first-trip": first_trip,
    "estate-water-leak": water_leak,
    "estate-wearing-pump": wearing_pump,
    "estate-filter-changes": filter_changes,
    "estate-clogging-rate": clogging_rate,
}
