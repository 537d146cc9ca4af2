"""The parameters and queries that the plant's reference solutions share."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import AwareDatetime

from bench.core.units import convert
from bench.query.form import Expr, Query, col, highest, lag, lowest, running_total, seconds, table, when

from ...authoring import Frozen
from ..instruments import Signal
from ..tables import GOOD, READINGS, TAGS
from .view import Machine, Sensor

TICK = timedelta(seconds=1)
"""Added to the end of a period to include it."""

LIMITS = table(TAGS.name).select("tag", "hi_limit")


class Gauge(Frozen):
    """A series' key and stored unit, as an agent would find them in `plant_tags`."""

    tag: str
    machine: str
    unit: str

    def scale(self, unit: str) -> float:
        """What one stored unit of change comes to in `unit`."""
        return self.to(unit, 1.0) - self.to(unit, 0.0)

    def to(self, unit: str, value: float) -> float:
        converted = convert(value, self.unit, unit)
        if converted is None:
            raise ValueError(f"{self.unit} does not convert to {unit}")
        return converted


class Period(Frozen):
    start: AwareDatetime
    end: AwareDatetime


class OneGauge(Period):
    gauge: Gauge


class Gauges(Period):
    gauges: tuple[Gauge, ...]

    def by_tag(self, tag: str) -> Gauge:
        return next(gauge for gauge in self.gauges if gauge.tag == tag)


def gauge_of(sensor: Sensor) -> Gauge:
    return Gauge(tag=sensor.tag, machine=sensor.machine, unit=sensor.unit.name)


def gauges_of(machines: Sequence[Machine], signal: Signal) -> tuple[Gauge, ...]:
    return tuple(gauge_of(machine.sensors[signal]) for machine in machines)


def stored(gauges: Gauge | Sequence[Gauge], start: datetime, end: datetime, source: str = READINGS.name) -> Query:
    rows = table(source).during(start, end)
    if isinstance(gauges, Gauge):
        return rows.where(tag=gauges.tag)
    return rows.where(col("tag").isin([gauge.tag for gauge in gauges]))


def good(gauges: Gauge | Sequence[Gauge], start: datetime, end: datetime, source: str = READINGS.name) -> Query:
    return stored(gauges, start, end, source).where(quality=GOOD)


def longest_run(rows: Query, label: Expr, keep: Expr) -> Query:
    """The longest run of a tag's consecutive rows with one `label`: `tag`, `began`, `ended` and `length`."""
    return (
        rows.derive(label=label)
        .derive(label_before=lag("label", by="tag"))
        .derive(opens=when(col("label") == col("label_before"), 0, 1))
        .derive(run=running_total("opens", by="tag"))
        .where(keep)
        .group("tag", "run", began=lowest("time"), ended=highest("time"))
        .derive(length=seconds("ended") - seconds("began"))
        .order("-length", "began", limit=1)
    )


def gaps_in(rows: Query) -> Query:
    """Adds `before`, the time of the tag's row before, and `length`, the seconds since then."""
    return (
        rows.derive(before=lag("time", by="tag"))
        .where(~col("before").is_null())
        .derive(length=seconds("time") - seconds("before"))
    )
