"""The plant as its stored rows show it, for working out truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ...authoring import Focus, Rng, World, require, utc
from ...signals import Unit
from ...workload import Event
from ..instruments import SIGNALS, Signal
from ..layout import UTILITIES
from ..tables import END, GOOD, MACHINES, READINGS, START, TAGS

Readings: TypeAlias = "pd.Series[float]"
"""Values by time."""

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)

_CACHED_SERIES = 200


@dataclass(frozen=True)
class Sensor:
    tag: str
    machine: str
    signal: Signal
    unit: Unit
    period_seconds: float
    limit: float

    def focus(self, start: datetime, end: datetime, table: str = READINGS.name) -> Focus:
        return Focus(table=table, column="value", where={"tag": self.tag}, start=utc(start), end=utc(end))


@dataclass(frozen=True)
class Machine:
    id: str
    site: str
    zone: tzinfo
    line: str
    kind: str
    position: int
    utilities: Mapping[str, str]
    sensors: Mapping[Signal, Sensor]


@dataclass(frozen=True)
class Run:
    """Consecutive readings that have something in common."""

    sensor: Sensor
    first: datetime
    last: datetime
    peak: float

    @property
    def seconds(self) -> float:
        return (self.last - self.first).total_seconds()


class Plant:
    def __init__(self, world: World) -> None:
        self.world = world
        sensors: dict[str, dict[Signal, Sensor]] = {}
        for row in world.rows(TAGS.name).to_dict("records"):
            sensor = _sensor(row)
            sensors.setdefault(sensor.machine, {})[sensor.signal] = sensor
        rows = world.rows(MACHINES.name).to_dict("records")
        self.machines = {row["machine"]: _machine(row, sensors[row["machine"]]) for row in rows}
        self._series = lru_cache(_CACHED_SERIES)(self._read)

    def any_machine(self, rng: Rng, having: Signal | None = None) -> Machine:
        return rng.choice([each for each in self.machines.values() if having is None or having in each.sensors])

    def any_event(self, rng: Rng, kind: str) -> tuple[Event, Machine]:
        event = rng.choice(self.world.events(kind))
        return event, self.machines[event.subject]

    def site(self, name: str) -> list[Machine]:
        return [machine for machine in self.machines.values() if machine.site == name]

    def line(self, machine: Machine) -> list[Machine]:
        return [other for other in self.site(machine.site) if other.line == machine.line]

    def stored(self, sensor: Sensor, start: datetime, end: datetime) -> Readings:
        """Of any quality, from `start` up to but not including `end`."""
        return _between(self._series(sensor.tag)[0], start, end)

    def good(self, sensor: Sensor, start: datetime, end: datetime) -> Readings:
        return _between(self._series(sensor.tag)[1], start, end)

    def _read(self, tag: str) -> tuple[Readings, Readings]:
        rows = self.world.rows(READINGS.name, tag=tag).set_index("time")
        return rows["value"], rows["value"][rows["quality"] == GOOD]


@lru_cache(maxsize=1)
def plant_of(world: World) -> Plant:
    return Plant(world)


def any_day(rng: Rng, days_left: int = 1) -> date:
    """A day that leaves this many whole days of data from its start, in any time zone."""
    return (START + rng.integer(2, (END - START).days - days_left) * DAY).date()


def around(
    rng: Rng, events: Sequence[Event], zone: tzinfo, least: timedelta, most: timedelta
) -> tuple[datetime, datetime]:
    """A period of whole local hours that holds the events, with a margin from `least` to `most` on each side."""

    def on_the_hour(moment: datetime) -> datetime:
        return moment.astimezone(zone).replace(minute=0, second=0).astimezone(UTC)

    before, after = (rng.integer(least // HOUR, most // HOUR + 1) * HOUR for _ in range(2))
    start = on_the_hour(min(event.start for event in events) - before)
    end = on_the_hour(max(event.end for event in events) + after + HOUR)
    require(start >= START + DAY and end <= END - DAY, "the period is too near an end of the data")
    return start, end


def runs(sensor: Sensor, readings: Readings, inside: "pd.Series[bool]", breaks: "pd.Series[bool]") -> list[Run]:
    """The runs of readings that are `inside`. A new run begins wherever `breaks` is true."""
    positions, values = np.flatnonzero(inside), readings.to_numpy()
    labels = breaks.to_numpy().cumsum()[positions]
    return [
        Run(sensor, utc(readings.index[run[0]]), utc(readings.index[run[-1]]), values[run].max())
        for run in np.split(positions, np.flatnonzero(np.diff(labels)) + 1)
        if len(run)
    ]


def gaps(sensor: Sensor, readings: Readings) -> list[Run]:
    """Each pair of consecutive readings between which a scheduled one is missing."""
    times = pd.DatetimeIndex(readings.index)
    wide = (times[1:] - times[:-1]).total_seconds() > sensor.period_seconds
    return [Run(sensor, utc(a), utc(b), 0.0) for a, b in zip(times[:-1][wide], times[1:][wide], strict=True)]


def aliases(machines: Sequence[Machine]) -> dict[str, str]:
    """Naming a machine's sensor is as good as naming the machine."""
    return {sensor.tag: machine.id for machine in machines for sensor in machine.sensors.values()}


def _between(readings: Readings, start: datetime, end: datetime) -> Readings:
    times = pd.DatetimeIndex(readings.index)
    return readings.iloc[times.searchsorted(pd.Timestamp(start)) : times.searchsorted(pd.Timestamp(end))]


def _sensor(row: Mapping[Any, Any]) -> Sensor:
    signal = next(signal for signal in SIGNALS if signal.code == row["code"])
    unit = next(unit for unit in signal.units if unit.name == row["unit"])
    # Zero, not NaN, stands for none: sensors are compared and used as keys.
    period, limit = (0.0 if pd.isna(row[name]) else row[name] for name in ("period_s", "hi_limit"))
    return Sensor(row["tag"], row["machine"], signal, unit, period, limit)


def _machine(row: Mapping[Any, Any], sensors: Mapping[Signal, Sensor]) -> Machine:
    utilities = {kind: row[kind] for kind in UTILITIES}
    zone = ZoneInfo(row["tz"])
    return Machine(row["machine"], row["site"], zone, row["line"], row["kind"], row["pos"], utilities, sensors)
