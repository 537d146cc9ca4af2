"""Work that no request accounts for, and that takes far less CPU than the load varies by. The ways are:

steady    2.2 points for 60 hours on end
nightly   4 points for the same two hours of every day
cron      3 points in one sample every hour or two
"""

from dataclasses import dataclass

import numpy as np

from bench.rng import Rng
from bench.workloads.base import Event
from bench.workloads.hosts.sites import Host, Site
from bench.workloads.hosts.tables import DAYS, SCRAPE_SECONDS, START
from bench.workloads.signals import DAY, HOUR, Floats, Ints
from bench.workloads.timeline import Span

KIND = "stowaway"
WEEK = 7 * DAY

_WAYS = ("steady", "nightly", "cron")


@dataclass(frozen=True)
class Stowaway:
    host: Host
    way: str
    span: Span
    points: float
    cycle: int
    burst: int
    """It works for `burst` seconds at the start of every `cycle`, counted from the start of the span."""

    def cpu(self, times: Ints) -> Floats:
        return np.where(
            self.span.holds(times) & ((times - self.span.start) % self.cycle < self.burst), self.points, 0.0
        )

    def event(self) -> Event:
        return self.span.event(START, KIND, self.host.name, way=self.way, rack=self.host.hardware["rack"])


def plan(rng: Rng, site: Site) -> list[Stowaway]:
    """In each rack and week, one to three servers and never more than half, each in its own way."""
    found = []
    for rack in sorted({host.hardware["rack"] for host in site.hosts}):
        hosts = [host for host in site.hosts if host.hardware["rack"] == rack]
        for week in range(0, DAYS * DAY, WEEK):
            count = rng.integer(1, min(len(_WAYS), len(hosts) // 2) + 1)
            for host, way in zip(rng.sample(hosts, count), rng.sample(_WAYS, count), strict=True):
                found.append(_stowaway(rng, host, way, week))
    return found


def _stowaway(rng: Rng, host: Host, way: str, week: int) -> Stowaway:
    if way == "steady":
        start = week + rng.integer(12, 96) * HOUR
        return Stowaway(host, way, Span(start, start + 60 * HOUR), 2.2, DAY, DAY)
    if way == "nightly":
        return Stowaway(host, way, Span(week + rng.integer(0, 23) * HOUR, week + WEEK), 4.0, DAY, 2 * HOUR)
    start = week + rng.integer(0, 12) * SCRAPE_SECONDS
    return Stowaway(host, way, Span(start, week + WEEK), 3.0, rng.choice((1, 2)) * HOUR, SCRAPE_SECONDS)
