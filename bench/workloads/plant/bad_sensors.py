"""Bearing sensors that misread for days, with plausible values that are marked good. The ways are:

noisy      it scatters three times as much
sluggish   it gives the mean of its last three readings
stutter    one reading in five repeats the one before
behind     it gives the temperature of three readings ago, which shows only when the machine stops or starts
"""

from collections.abc import Sequence

import numpy as np

from bench.rng import Rng
from bench.workloads.base import Event
from bench.workloads.plant.layout import Site
from bench.workloads.plant.schedule import AT_REST
from bench.workloads.signals import Floats, epoch, instant

KIND = "bad-sensor"

_WAYS = ("noisy", "sluggish", "stutter", "behind")
_SHORTEST, _LONGEST = 580, 700
"""In readings."""


def plan(rng: Rng, site: Site, events: Sequence[Event]) -> list[Event]:
    """In each block, two to four of the site's machines and never more than half, each in its own way."""
    faults = []
    for block in site.blocks:
        count = rng.integer(2, min(len(_WAYS), len(site.machines) // 2) + 1)
        for machine, way in zip(rng.sample(site.machines, count), rng.sample(_WAYS, count), strict=True):
            rests = [event for event in events if event.subject == machine.id and event.kind in AT_REST]
            if span := _span(rng, site.period, block, rests):
                start, end = map(instant, span)
                faults.append(Event(kind=KIND, subject=machine.id, start=start, end=end, details={"way": way}))
    return faults


def _span(rng: Rng, period: int, block: tuple[int, int], rests: Sequence[Event]) -> tuple[int, int] | None:
    """A part of the block that holds two of the machine's stops, if there is one."""
    length = rng.integer(_SHORTEST, _LONGEST + 1) * period
    times = [(epoch(rest.start), epoch(rest.end)) for rest in rests]
    starts = [
        start
        for start in range(block[0] + 24 * period, block[1] - length, 24 * period)
        if sum(start < stopped and started < start + length for stopped, started in times) >= 2
    ]
    return (start := rng.choice(starts), start + length) if starts else None


def misread(rng: Rng, fault: Event, values: Floats) -> Floats:
    """What the faulty sensor would give throughout, in °C."""
    match fault.details["way"]:
        case "noisy":
            return values + 0.85 * rng.noise(len(values))
        case "sluggish":
            return (values + np.roll(values, 1) + np.roll(values, 2)) / 3
        case "stutter":
            fresh = np.where(rng.uniforms(len(values)) < 0.2, 0, np.arange(len(values)))
            return values[np.maximum.accumulate(fresh)]
        case _:
            return np.roll(values, 3)
