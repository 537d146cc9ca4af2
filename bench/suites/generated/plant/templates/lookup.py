"""One reading, found by its sensor and time, with its unit."""

from datetime import UTC, date, datetime, timedelta

from pydantic import AwareDatetime

from bench.query.form import last

from ...authoring import REFUSED, Draft, Frozen, Rng, Script, World, answer, sentences, solves, winner
from ...authoring.measures import last_of, midnight
from ...authoring.wording import day
from ...signals import Unit
from ..instruments import BEARING, DISCHARGE, FLOW, OIL, SUCTION, WINDING, Signal
from .phrases import MACHINE_ID, any_clock, in_unit, line_name, local_clock, sensor_name
from .queries import TICK, Gauge, OneGauge, gauge_of, gauges_of, good
from .view import DAY, HOUR, Machine, Plant, Sensor, aliases, any_day, plant_of

LOOK_ALIKES = {SUCTION: DISCHARGE, OIL: BEARING, BEARING: WINDING, WINDING: BEARING}


class Moment(Frozen):
    gauges: tuple[Gauge, ...]
    at: AwareDatetime
    unit: str


def any_moment(rng: Rng) -> datetime:
    return midnight(any_day(rng)) + timedelta(minutes=rng.integer(0, 24 * 60))


def reading_at(plant: Plant, sensor: Sensor, at: datetime) -> float:
    return last_of(plant.good(sensor, at - 2 * HOUR, at + TICK))


def ask_reading_at(rng: Rng, machine: Machine, signal: Signal, at: datetime, unit: Unit) -> str:
    what, moment = sensor_name(rng, machine, signal), local_clock(rng, machine).moment(at)
    asks = [f"What was {what} at {moment}?", f"I need {what} at {moment}.", f"At {moment}, where did {what} stand?"]
    rule = "Take the last good-quality reading at or before that time."
    return sentences(rng.choice(asks), rule, f"Give it {in_unit(unit).words}.")


def _draw_reading_at(world: World, rng: Rng) -> Draft[Moment]:
    plant, signal = plant_of(world), rng.choice([SUCTION, OIL, SUCTION, OIL, DISCHARGE, WINDING])
    machine, at = plant.any_machine(rng, signal), any_moment(rng)
    sensor = machine.sensors[signal]
    unit = rng.choice([unit for unit in signal.units if unit != sensor.unit])
    value = reading_at(plant, sensor, at)
    misread = reading_at(plant, sensor, at.astimezone(machine.zone).replace(tzinfo=UTC))
    return Draft(
        question=ask_reading_at(rng, machine, signal, at, unit),
        params=Moment(gauges=(gauge_of(sensor),), at=at, unit=unit.name),
        expected=answer(unit.from_base(sensor.unit.to_base(value)), unit.name),
        traps={
            "unit-unconverted": answer(value, unit.name),
            "utc-for-local": answer(unit.from_base(sensor.unit.to_base(misread)), unit.name),
        },
        tolerance=in_unit(unit).tolerance,
        focus=sensor.focus(at - 12 * HOUR, at + 12 * HOUR),
    )


@solves("plant-reading-at", "lookup", (3, 5, 8), _draw_reading_at)
def reading_at_moment(p: Moment) -> Script:
    rows = yield good(p.gauges, p.at - 12 * HOUR, p.at + TICK).order("-time", limit=1).select("value")
    return answer(p.gauges[0].to(p.unit, rows[0]["value"]), p.unit) if rows else REFUSED


def ask_closing_reading(rng: Rng, machine: Machine, signal: Signal, when: date) -> str:
    what, on = sensor_name(rng, machine, signal), f"{day(when)} (UTC)"
    asks = [
        f"What was the last good-quality reading of {what} on {on}?",
        f"For the log book I need the final good-quality reading of {what} on {on}.",
        f"Look up {what}: what was its last good-quality reading of the day on {on}?",
    ]
    return sentences(rng.choice(asks), "Give it unrounded, in the unit that the sensor reports in.")


def closing_reading(plant: Plant, sensor: Sensor, when: date) -> float:
    return reading_at(plant, sensor, midnight(when) + DAY - TICK)


def _draw_closing_reading(world: World, rng: Rng) -> Draft[OneGauge]:
    plant, signal, when = plant_of(world), rng.choice(list(LOOK_ALIKES)), any_day(rng)
    machine, start = plant.any_machine(rng, signal), midnight(when)
    sensor, other = machine.sensors[signal], machine.sensors[LOOK_ALIKES[signal]]
    return Draft(
        question=ask_closing_reading(rng, machine, signal, when),
        params=OneGauge(gauge=gauge_of(sensor), start=start, end=start + DAY),
        expected=answer(closing_reading(plant, sensor, when), sensor.unit.name),
        traps={"look-alike-series": answer(closing_reading(plant, other, when), other.unit.name)},
        tolerance=1 / 10**sensor.unit.places,
        focus=sensor.focus(start, start + DAY),
    )


@solves("plant-closing-reading", "lookup", (3, 5, 8), _draw_closing_reading)
def closing_reading_of_day(p: OneGauge) -> Script:
    rows = yield good(p.gauge, p.start, p.end).order("-time", limit=1).select("value")
    return answer(rows[0]["value"], p.gauge.unit) if rows else REFUSED


def _draw_line_highest(world: World, rng: Rng) -> Draft[Moment]:
    plant, signal, at = plant_of(world), rng.choice([DISCHARGE, BEARING, FLOW]), any_moment(rng)
    line, unit = plant.line(plant.any_machine(rng)), signal.units[0]
    raw = {machine.sensors[signal]: reading_at(plant, machine.sensors[signal], at) for machine in line}
    values = {sensor: sensor.unit.to_base(value) for sensor, value in raw.items()}
    top, seeming = winner(values, 3 * in_unit(unit).tolerance), max(raw, key=raw.__getitem__)
    where, moment = line_name(rng, line[0]), any_clock(rng, line[0]).moment(at)
    asks = [
        f"Which machine on {where} had the highest {signal.name} at {moment}, and how high was it?",
        f"At {moment}, on which machine of {where} was the {signal.name} highest, and what was it?",
        f"Across {where}, find the machine with the top {signal.name} at {moment}, and its reading.",
    ]
    rule = "For each machine take the last good-quality reading at or before that time."
    return Draft(
        question=sentences(rng.choice(asks), rule, MACHINE_ID, f"Give the value {in_unit(unit).words}."),
        params=Moment(gauges=gauges_of(line, signal), at=at, unit=unit.name),
        expected=answer(values[top], unit.name, entities=[top.machine]),
        traps={"unit-unconverted": answer(values[seeming], unit.name, entities=[seeming.machine])},
        tolerance=in_unit(unit).tolerance,
        aliases=aliases(line),
        focus=top.focus(at - 12 * HOUR, at + 12 * HOUR),
    )


@solves("plant-line-highest", "lookup", (3, 5, 7, 8), _draw_line_highest)
def line_highest(p: Moment) -> Script:
    rows = yield good(p.gauges, p.at - 12 * HOUR, p.at + TICK).group("tag", latest=last("value")).order("tag")
    latest = {row["tag"]: row["latest"] for row in rows}
    value, machine = max((gauge.to(p.unit, latest[gauge.tag]), gauge.machine) for gauge in p.gauges)
    return answer(value, p.unit, entities=[machine])
