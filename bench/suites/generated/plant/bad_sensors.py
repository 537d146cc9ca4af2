"""Bearing sensors that misread for a week or more, with plausible values that are marked good. The ways are:

noisy       it scatters three times as much
sluggish    it gives the mean of its last three readings
stutter     one reading in five repeats the one before
behind      it gives the temperature of two readings ago, which shows only when the machine stops or starts
hum         part of its scatter repeats every five or seven readings
crosstalk   part of its scatter is that of the machine's flow meter
adjacent    part of its scatter is that of the next machine's flow meter
codes       it never gives the first 15% of any of its degrees, but a little less
"""

from collections.abc import Mapping, Sequence

import numpy as np

from bench.core.rng import Rng

from ..culprits import Culprit, pick_culprits
from ..signals import Floats, Unit, wave
from ..timeline import Span
from ..workload import Event
from .instruments import FLOW
from .layout import Site
from .site_signals import SiteSignals, rests

KIND = "bad-sensor"
WAYS = ("noisy", "sluggish", "stutter", "behind", "hum", "crosstalk", "adjacent", "codes")
HUMS = (5, 7)
"""In readings. Primes, so that neither lines up with an hour or a day."""

_SHORTEST, _LONGEST = 1010, 1150
"""In readings. Just over half a block, so that each sensor also has sound readings to compare with."""


def plan(rng: Rng, site: Site, events: Mapping[str, Sequence[Event]]) -> list[Culprit]:
    return [fault for block in site.blocks for fault in _plan_block(rng, site, Span(*block), events)]


def _plan_block(rng: Rng, site: Site, block: Span, events: Mapping[str, Sequence[Event]]) -> list[Culprit]:
    spans = {machine.id: _span(rng, site.period, block) for machine in site.machines}

    def fits(machine: str, way: str) -> bool:
        """The last machine has no next one. A late sensor needs two stops, so that no lost reading hides it."""
        if way == "adjacent":
            return machine != max(spans)
        return way != "behind" or sum(spans[machine].covers(rest) for rest in rests(events[machine])) >= 2

    picked = pick_culprits(rng, list(spans), WAYS, (4, 6), fits)
    return [Culprit(KIND, site.name, machine, way, spans[machine]) for machine, way in picked.items()]


def _span(rng: Rng, period: int, block: Span) -> Span:
    length = rng.integer(_SHORTEST, _LONGEST + 1) * period
    start = rng.choice(range(block.start + 24 * period, block.end - length, period))  # Every block starts sound.
    return Span(start, start + length)


def misread(around: SiteSignals, fault: Culprit, unit: Unit, true: Floats, error: Floats) -> Floats:
    """What the faulty sensor would give throughout, in °C, where a sound one gives `true + error`."""
    rng, values = fault.rng(around.rng), true + error
    match fault.way:
        case "noisy":  # With the error's deviation of 0.3, this makes 0.9.
            return values + 0.85 * rng.noise(len(values))
        case "sluggish":
            return (values + np.roll(values, 1) + np.roll(values, 2)) / 3
        case "stutter":
            fresh = np.where(rng.uniforms(len(values)) < 0.2, 0, np.arange(len(values)))
            return values[np.maximum.accumulate(fresh)]
        case "behind":
            return np.roll(values, 2)
        case "hum":  # The error is cut to make room for the hum.
            cycle = rng.choice(HUMS) * around.site.period
            return true + 0.88 * error + 0.32 * wave(around.times, cycle, rng.integer(0, cycle))
        case "codes":  # What would be stored as .00 to .15 goes to just under the whole degree.
            return np.where(unit.from_base(values) % 1 < 0.155, values - 0.16 / unit.scale, values)
        case _:  # 0.7 of the error and 0.215 of ripple have the deviation of the whole error.
            following = (machine.id for machine in around.site.machines if machine.id > fault.name)
            source = fault.name if fault.way == "crosstalk" else min(following)
            return true + 0.7 * error + 0.215 * around.ripple(source, FLOW)
