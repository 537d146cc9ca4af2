"""One machine's readings: the usual course of each signal, with the machine's events laid over it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from bench.core.rng import Rng

from ..culprits import guilty
from ..signals import DAY, HOUR, Floats, Ints, epoch, ramp, wander, wave
from ..workload import Event
from . import bad_sensors, shaking
from . import instruments as io
from .layout import Machine, Sensor
from .schedule import AT_REST
from .site_signals import SiteSignals
from .tables import BAD, END, GOOD, RUNNING, START, STOPPED, TRIPPED, UNCERTAIN

_BAD_SHARE, _UNCERTAIN_SHARE = 0.012, 0.006


@dataclass(frozen=True)
class Series:
    sensor: Sensor
    times: Ints
    values: Floats
    quality: Ints


@dataclass(frozen=True)
class _Course:
    """What a signal's model works from."""

    rng: Rng
    sensor: Sensor
    times: Ints
    events: Sequence[Event]
    machine: str
    around: SiteSignals

    def of(self, *kinds: str) -> Iterator[tuple[Event, int, int]]:
        return ((event, epoch(event.start), epoch(event.end)) for event in self.events if event.kind in kinds)

    def during(self, *kinds: str) -> NDArray[np.bool_]:
        inside = np.zeros(len(self.times), dtype=bool)
        for _, start, end in self.of(*kinds):
            inside[self.between(start, end)] = True
        return inside

    def between(self, start: int, end: int) -> slice:
        return slice(*np.searchsorted(self.times, [start, end]))

    def noise(self, deviation: float) -> Floats:
        return deviation * self.rng.noise(len(self.times))

    def ripple(self, deviation: float) -> Floats:
        """Noise that other signals can pick up."""
        return deviation * self.around.ripple(self.machine, self.sensor.signal)

    def wander(self, deviation: float, step: int) -> Floats:
        return deviation * wander(self.rng, self.times, step)

    def hump(self, start: int, end: int) -> Floats:
        """Up from 0 to 1 over the first third of the time, and down again over the last."""
        third = (end - start) // 3
        return ramp(self.times, start, start + third) - ramp(self.times, end - third, end)


def machine_series(around: SiteSignals, machine: Machine) -> Iterator[Series]:
    events = around.events[machine.id]
    for sensor in machine.sensors:
        course = _Course(around.rng.child(sensor.tag), sensor, _times(sensor, events), events, machine.id, around)
        values, quality = _flagged(course, _MODELS[sensor.signal](course))
        kept = ~course.during("silence", *(["gap"] if sensor.signal is io.FLOW else []))
        stored = sensor.unit.stored(values)
        yield Series(sensor, course.times[kept], stored[kept], quality[kept])


def _times(sensor: Sensor, events: Sequence[Event]) -> Ints:
    times = np.arange(epoch(START), epoch(END), sensor.period or 6 * HOUR, dtype=np.int64)
    if sensor.period:
        return times
    changes = [epoch(time) for event in events if event.kind in AT_REST for time in (event.start, event.end)]
    return np.union1d(times, changes)


def _flagged(course: _Course, values: Floats) -> tuple[Floats, Ints]:
    """Bad readings are far off, high or at zero; uncertain ones are a little off."""
    luck = course.rng.uniforms(len(values))
    luck[course.during("reset", "stuck") | (course.sensor.signal is io.STATE)] = 1.0
    quality = np.select([luck < _BAD_SHARE, luck < _BAD_SHARE + _UNCERTAIN_SHARE], [BAD, UNCERTAIN], GOOD)
    if course.sensor.signal is io.ENERGY:
        return np.where(quality == BAD, 0.0, values), quality
    wild = np.where(luck < _BAD_SHARE / 4, 0.0, course.sensor.level * course.rng.uniforms(len(values), 2.2, 3.5))
    return np.select([quality == BAD, quality == UNCERTAIN], [wild, values * 1.08], values), quality


def _suction(course: _Course) -> Floats:
    return course.sensor.level * (1 + course.wander(0.06, 7 * HOUR) + course.noise(0.01))


def _discharge(course: _Course) -> Floats:
    values = course.sensor.level + course.wander(0.18, 8 * HOUR)
    limit = cast(float, course.sensor.limit)
    for event, start, end in course.of("excursion", "spike"):
        over = course.rng.uniform(0.3, 1.0) if event.kind == "excursion" else course.rng.uniform(1.6, 2.6)
        inside = course.between(start, end)
        values[inside] = limit + over * (0.7 + 0.3 * course.hump(start, end)[inside])
    return np.where(course.during(*AT_REST), 0.4, values) + course.ripple(0.04)


def _flow(course: _Course) -> Floats:
    load = 1 + course.wander(0.06, 9 * HOUR) + course.wander(0.05, 9 * DAY) + 0.03 * wave(course.times, DAY, 13 * HOUR)
    values = course.sensor.level * (load + course.ripple(0.012))
    for _, start, end in course.of("stuck"):
        inside = course.between(start, end)
        values[inside] = values[inside.start]
    return np.where(course.during(*AT_REST), 0.0, values)


def _temperature(course: _Course) -> Floats:
    ageing = course.rng.uniform(-2, 6) * ramp(course.times, epoch(START), epoch(END))
    values = course.sensor.level + ageing + course.wander(1.2, 2 * DAY) + 1.5 * wave(course.times, DAY, 14 * HOUR)
    for event, start, end in course.of("overheat"):
        if event.details["code"] == course.sensor.signal.code:
            values += cast(float, event.details["rise"]) * course.hump(start, end)
    if course.sensor.signal is io.BEARING:
        for _, start, end in course.of("excursion"):
            values += course.rng.uniform(4, 8) * course.hump(start + HOUR, end + 3 * HOUR)
    true, error = np.where(course.during(*AT_REST), values - 24, values), course.noise(0.3)
    values = true + error
    if course.sensor.signal is io.BEARING:
        for fault in guilty(course.around.culprits, bad_sensors.KIND, course.machine):
            inside = fault.span.holds(course.times)
            values[inside] = bad_sensors.misread(course.around, fault, course.sensor.unit, true, error)[inside]
    return values


def _vibration(course: _Course) -> Floats:
    scatter = course.noise(0.14)
    sources = [each for each in course.around.culprits if (each.kind, each.case) == (shaking.KIND, course.machine)]
    for span in {source.span for source in sources}:  # Most of a victim's scatter is then its sources'.
        scatter[span.holds(course.times)] *= 0.55
    for source in sources:
        scatter += source.span.holds(course.times) * shaking.passed_on(course.around, source)[:: io.VIBRATION.every]
    values = course.sensor.level + course.wander(0.07, 2 * DAY) + scatter
    for event, start, end in course.of("drift"):
        values += cast(float, event.details["rise"]) * ramp(course.times, start, end)
    return np.where(course.during(*AT_REST), 0.15 + course.noise(0.02), values)


def _energy(course: _Course) -> Floats:
    """A meter restarts only while its machine rests, so no energy is lost and every sound method agrees."""
    rested = sum(np.clip(course.times - start, 0, end - start) for _, start, end in course.of(*AT_REST))
    hours = np.diff(course.times - rested, prepend=course.times[0]) / HOUR
    power = course.sensor.level * (1 + course.wander(0.06, 9 * HOUR) + course.wander(0.05, 6 * DAY))
    tenths = course.rng.integer(200_000, 3_000_000) + np.cumsum(np.rint(power * hours * 10).astype(np.int64))
    for middle in sorted((start + end) // 2 for _, start, end in course.of("reset")):
        index = np.searchsorted(course.times, middle)
        tenths[index:] -= tenths[index]
    return tenths / 10


def _state(course: _Course) -> Floats:
    return np.select([course.during("trip"), course.during(*AT_REST)], [TRIPPED, STOPPED], RUNNING).astype(np.float64)


_MODELS: dict[io.Signal, Callable[[_Course], Floats]] = {
    io.SUCTION: _suction,
    io.DISCHARGE: _discharge,
    io.FLOW: _flow,
    io.BEARING: _temperature,
    io.WINDING: _temperature,
    io.OIL: _temperature,
    io.VIBRATION: _vibration,
    io.ENERGY: _energy,
    io.STATE: _state,
}
