"""Questions that say what is wrong but not how it shows, so that the method has to be found.

Their truth is what was injected. The reference solutions show that the stored rows prove it.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

import pandas as pd

from bench.questions.answers import answer, entity_traps
from bench.questions.measures import floor
from bench.questions.plant.phrases import Clock
from bench.questions.plant.queries import Gauge, Gauges, gauges_of, good
from bench.questions.plant.view import Machine, Plant, Readings, aliases, plant_of
from bench.questions.rules import require
from bench.questions.template import Draft, Template
from bench.questions.wording import sentences
from bench.questions.world import World
from bench.rng import Rng
from bench.solving.query import (
    Query,
    bucket,
    col,
    count,
    count_distinct,
    highest,
    lag,
    lowest,
    mean,
    percentile,
    table,
    when,
)
from bench.solving.script import Script
from bench.workloads.base import Event
from bench.workloads.plant import bad_sensors, forgery
from bench.workloads.plant.instruments import BEARING, FLOW, SUCTION
from bench.workloads.plant.layout import BLOCK_READINGS
from bench.workloads.plant.tables import START, TAGS

_UTC = Clock(UTC, "UTC")
_NAME_ALL = "Name every such machine by its ID, and no others."


def _case(plant: Plant, rng: Rng, kind: str) -> tuple[list[Machine], datetime, datetime, list[Event]]:
    """A site's machines, one of its blocks, and the events of this kind there."""
    event, machine = plant.any_event(rng, kind)
    length = timedelta(seconds=BLOCK_READINGS * machine.sensors[FLOW].period_seconds)
    start = floor(event.start, length, START)
    site = plant.site(machine.site)
    return site, start, start + length, _events(plant, kind, site, start, start + length)


def _events(plant: Plant, kind: str, site: Sequence[Machine], start: datetime, end: datetime) -> list[Event]:
    names = {machine.id for machine in site}
    return [event for event in plant.world.events(kind) if event.subject in names and start <= event.start < end]


def _subjects(events: Iterable[Event], *ways: str) -> set[str]:
    return {event.subject for event in events if not ways or event.details["way"] in ways}


def _draw_made_up_readings(world: World, rng: Rng) -> Draft[Gauges]:
    plant = plant_of(world)
    site, start, end, events = _case(plant, rng, forgery.KIND)
    pumps, truth = [machine for machine in site if SUCTION in machine.sensors], _subjects(events)
    where, period = site[0].site, _UTC.period(rng, start, end)
    stems = [
        f"An auditor has been tipped off that some suction pressure readings at {where} {period} were never measured, "
        "although they are marked good. Which pumps have such readings?",
        f"Before we hand the suction pressure records of {where} to the insurer: which pumps have readings {period} "
        "that are marked good but were not really measured?",
    ]
    rule = (
        "Such readings were made up at the time that they bear, 60 or more good ones on end. Holding one value is the "
        "crudest way to do it, and not the only one. The readings of that period are all the evidence that you need."
    )
    wrong = {
        "frozen-only": _subjects(events, "held"),
        "disguise-missed": _subjects(events, "held", "repeated"),
        "source-blamed": truth | {str(event.details["source"]) for event in events},
    }
    return Draft(
        question=sentences(rng.choice(stems), rule, _NAME_ALL),
        params=Gauges(gauges=gauges_of(pumps, SUCTION), start=start, end=end),
        expected=answer(entities=list(truth)),
        traps=entity_traps(truth, wrong),
        aliases=aliases(site),
        focus=plant.machines[events[0].subject].sensors[SUCTION].focus(start, end),
    )


def _shapes(p: Gauges, order: str) -> Query:
    """Adds `shape`: which of the last 48 steps went up, as the bits of a number. Scaling does not change it."""
    rows = good(p.gauges, p.start, p.end).derive(before=lag("value", "tag", order)).where(~col("before").is_null())
    rows = rows.derive(bits1=when(col("value") > col("before"), 1.0, 0.0))
    for width, older in ((1, 1), (2, 2), (4, 4), (8, 8), (16, 16), (32, 16)):
        joined = col(f"bits{width}") + lag(f"bits{older}", "tag", order, steps=width) * float(2**width)
        rows = rows.derive(**{f"bits{width + older}": joined})
    return rows.where(~col("bits48").is_null()).derive(shape=col("bits48"))


def _solve_made_up_readings(p: Gauges) -> Script:
    found: set[str] = set()
    for order in ("time", "-time"):
        originals = _shapes(p, order).derive(seen=col("time")).select("shape", "seen")
        echoes = _shapes(p, "time").select("tag", "time", "shape").join(originals, "shape")
        rows = yield echoes.where(col("seen") < col("time")).group("tag", n=count_distinct("time")).order("tag")
        found |= {p.by_tag(row["tag"]).machine for row in rows if row["n"] >= 15}
    return answer(entities=list(found))


MADE_UP_READINGS = Template(
    "plant-made-up-readings",
    "anomaly",
    "plant",
    (2, 3, 4, 5, 6, 8, 9),
    Gauges,
    _draw_made_up_readings,
    _solve_made_up_readings,
)


class Bearings(Gauges):
    flows: tuple[Gauge, ...]


def _unevenness(readings: Readings, start: datetime, end: datetime) -> float:
    """The roughest seventh of the period over the smoothest."""
    seventh = (pd.DatetimeIndex(readings.index) - start) // ((end - start) / 7)
    roughness = readings.diff().diff().abs().groupby(seventh).median()
    return float(roughness.max() / roughness.min())


def _draw_bad_sensors(world: World, rng: Rng) -> Draft[Bearings]:
    plant = plant_of(world)
    site, start, end, events = _case(plant, rng, bad_sensors.KIND)
    truth = _subjects(events)
    require(len(truth) > 1, "only one sensor is faulty")
    for machine in site:
        uneven = _unevenness(plant.good(machine.sensors[BEARING], start, end), start, end)
        require(machine.id in truth or uneven < 1.9, "a sound sensor looks faulty by chance")
        require(machine.id not in _subjects(events, "noisy", "sluggish") or uneven > 2.1, "a fault is faint by chance")
    hot = [event for event in _events(plant, "overheat", site, start, end) if event.details["code"] == BEARING.code]
    where, period = site[0].site, _UTC.period(rng, start, end)
    stems = [
        f"On which machines at {where} did the bearing temperature sensor itself misbehave for days on end {period}?",
        f"The instrument technician is coming to {where}. Going by the readings {period}, which machines' bearing "
        "temperature sensors had a fault of their own that lasted for days?",
    ]
    rule = (
        "A faulty sensor's readings are still marked good and look plausible one by one, and no two faults need be "
        "alike. A bearing that really warms up or cools down is no fault of its sensor, and nor are missing rows or "
        "readings that are not marked good."
    )
    wrong = {"noisy-only": _subjects(events, "noisy"), "real-heat-blamed": _subjects(hot)}
    return Draft(
        question=sentences(rng.choice(stems), rule, _NAME_ALL),
        params=Bearings(gauges=gauges_of(site, BEARING), flows=gauges_of(site, FLOW), start=start, end=end),
        expected=answer(entities=list(truth)),
        traps=entity_traps(truth, wrong),
        aliases=aliases(site),
        focus=plant.machines[events[0].subject].sensors[BEARING].focus(start, end),
    )


def _texture(p: Bearings) -> Query:
    """How rough each sensor's readings are, and how many repeat, by sevenths of the period. A fault fills one."""
    rows = good(p.gauges, p.start, p.end).derive(before=lag("value", by="tag"), earlier=lag("value", by="tag", steps=2))
    seventh = bucket("time", int((p.end - p.start).total_seconds()) // 7, p.start)
    return (
        rows.where(~col("earlier").is_null())
        .derive(bend=abs(col("value") - col("before") * 2 + col("earlier")), part=seventh)
        .derive(repeats=when(col("value") == col("before"), 1.0, 0.0))
        .group("tag", "part", roughness=percentile("bend", 0.5), share=mean("repeats"))
        .group("tag", smoothest=lowest("roughness"), roughest=highest("roughness"), repeated=highest("share"))
        .order("tag")
    )


def _missed_stops(p: Bearings) -> Query:
    """The sensors that did not follow at once when their machine's flow stopped or started."""
    machines = table(TAGS.name).select("tag", "machine")
    flows = good(p.flows, p.start, p.end).join(machines, "tag").derive(runs=when(col("value") > 0, 1, 0))
    both = good(p.gauges, p.start, p.end).join(machines, "tag")
    return (
        both.join(flows.select("machine", "time", "runs"), ("machine", "time"))
        .derive(ran=lag("runs", by="tag"), before=lag("value", by="tag"))
        .where(col("runs") != col("ran"), abs(col("value") - col("before")) < 10)
        .group("tag", n=count())
        .order("tag")
    )


def _solve_bad_sensors(p: Bearings) -> Script:
    textures = yield _texture(p)
    odd = [row for row in textures if row["roughest"] > 2 * row["smoothest"] or row["repeated"] > 0.08]
    slow = yield _missed_stops(p)
    return answer(entities=list({p.by_tag(row["tag"]).machine for row in odd + slow}))


BAD_SENSORS = Template(
    "plant-bad-sensors", "anomaly", "plant", (1, 2, 4, 5, 6, 8, 9), Bearings, _draw_bad_sensors, _solve_bad_sensors
)
