"""What one signal of a site can pick up from another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench.rng import Rng
from bench.workloads.base import Event
from bench.workloads.culprits import Culprit
from bench.workloads.plant.instruments import Signal
from bench.workloads.plant.layout import Site
from bench.workloads.plant.schedule import AT_REST
from bench.workloads.plant.tables import END, START
from bench.workloads.signals import Floats, Ints, epoch
from bench.workloads.timeline import Span


@dataclass(frozen=True)
class Surroundings:
    """Its arrays have a value for each of the site's sampling periods."""

    rng: Rng
    site: Site
    events: Mapping[str, Sequence[Event]]
    """By subject."""
    culprits: Sequence[Culprit]

    @property
    def times(self) -> Ints:
        return np.arange(epoch(START), epoch(END), self.site.period, dtype=np.int64)

    def ripple(self, machine: str, signal: Signal) -> Floats:
        """The part of a signal that changes from one reading to the next, with a deviation of 1."""
        return self.rng.child("ripple", machine, signal.code).noise(len(self.times))

    def running(self, machine: str) -> NDArray[np.bool_]:
        times = self.times
        running = np.ones(len(times), dtype=bool)
        for rest in rests(self.events[machine]):
            running[slice(*np.searchsorted(times, [rest.start, rest.end]))] = False
        return running


def rests(events: Sequence[Event]) -> list[Span]:
    return [Span(epoch(event.start), epoch(event.end)) for event in events if event.kind in AT_REST]
