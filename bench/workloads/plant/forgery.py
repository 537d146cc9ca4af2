"""Suction pressures that are marked good but were made up, for 70 to 100 readings. The ways are:

    held       one value throughout
    repeated   an earlier stretch of the same pump
    reversed   an earlier stretch of the same pump, backwards
    borrowed   an earlier stretch of another pump on the line, scaled to fit

A copy is of the stretch that fits best at both ends, so no step gives it away.
"""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.rng import Rng
from bench.workloads.base import Event
from bench.workloads.plant.layout import Site
from bench.workloads.plant.readings import Series
from bench.workloads.plant.tables import GOOD
from bench.workloads.signals import Floats, Ints, instant, rounded

KIND = "forgery"

_WAYS = ("held", "repeated", "reversed", "borrowed")
_SHORTEST, _LONGEST = 70, 100


def forge(rng: Rng, site: Site, pumps: Mapping[str, Series]) -> list[Event]:
    """Overwrites values of one or two of a line's pumps, late in each block, with what came early in it."""
    events = []
    for start, end in site.blocks:
        middle = (start + end) // 2
        for pump, way in zip(rng.sample(list(pumps), 2 if rng.chance(0.4) else 1), rng.shuffled(_WAYS), strict=False):
            series = pumps[pump]
            length, late = rng.integer(_SHORTEST, _LONGEST + 1), _good(series, middle, end)
            target = late[rng.integer(1, len(late) - length) :][:length]
            source = rng.choice([other for other in pumps if other != pump]) if way == "borrowed" else pump
            early = _good(pumps[source], start, middle)
            series.values[target] = _made_up(way, series, target, pumps[source], early)
            first, last = map(instant, series.times[target[[0, -1]]])
            events.append(Event(kind=KIND, subject=pump, start=first, end=last, details={"way": way, "source": source}))
    return events


def _good(series: Series, start: int, end: int) -> Ints:
    return np.flatnonzero((series.times >= start) & (series.times < end) & (series.quality == GOOD))


def _made_up(way: str, series: Series, target: Ints, source: Series, early: Ints) -> Floats:
    real = series.values[target]
    if way == "held":
        return np.full_like(real, real[0])
    unit = series.sensor.unit
    factor = unit.from_base(series.sensor.level) / source.sensor.unit.from_base(source.sensor.level)
    originals = sliding_window_view(source.values[early], len(real))[:, :: -1 if way == "reversed" else 1]
    misfit = np.abs(originals[:, 0] * factor - real[0]) + np.abs(originals[:, -1] * factor - real[-1])
    original = originals[np.argmin(misfit)]
    copy = rounded(original * factor, unit.places)
    for index in np.flatnonzero(np.diff(original) > 0):  # Rounding must not flatten a rise, or the trail is lost.
        copy[index + 1] = max(copy[index + 1], copy[index] + 1 / 10**unit.places)
    return rounded(copy, unit.places)
