"""Work that no request accounts for, and that takes far less CPU than the load varies by. The ways are:

steady    2.2 points for 60 hours on end
nightly   4 points for the same two hours of every day
cron      3 points in one sample every hour or two
loop      2.8 points in every seventh or eleventh sample
bursts    3.3 points for a quarter of the time, in half hours taken at random
"""

import numpy as np

from bench.rng import Rng
from bench.workloads.culprits import Culprit
from bench.workloads.hosts.tables import SCRAPE_SECONDS
from bench.workloads.signals import DAY, HOUR, MINUTE, Floats, Ints
from bench.workloads.timeline import Span

KIND = "stowaway"
WAYS = ("steady", "nightly", "cron", "loop", "bursts")
LOOPS = (7, 11)


def cpu(rng: Rng, stowaway: Culprit, times: Ints) -> Floats:
    """The points of CPU that it takes."""

    def every(cycle: int, burst: int) -> Floats:
        return np.where((times - rng.integer(0, cycle // burst) * burst) % cycle < burst, 1.0, 0.0)

    match stowaway.way:
        case "steady":
            start = stowaway.span.start + rng.integer(12, 96) * HOUR
            points = 2.2 * Span(start, start + 60 * HOUR).holds(times)
        case "nightly":
            points = 4.0 * every(DAY, 2 * HOUR)
        case "cron":
            points = 3.0 * every(rng.choice((1, 2)) * HOUR, SCRAPE_SECONDS)
        case "loop":
            points = 2.8 * every(rng.choice(LOOPS) * SCRAPE_SECONDS, SCRAPE_SECONDS)
        case _:
            half_hours = times // (30 * MINUTE)
            points = 3.3 * (rng.uniforms(int(half_hours[-1]) + 1) < 0.25)[half_hours]
    return np.where(stowaway.span.holds(times), points, 0.0)
