"""An investigation: which servers do work that no request accounts for?"""

from math import prod

from bench.questions.evidence import Clue, convict, rhythm, slot, weigh
from bench.questions.hosts import common
from bench.questions.hosts.common import Scope
from bench.questions.hosts.investigation import NAME_ALL, two_racks
from bench.questions.template import Draft, Template
from bench.questions.wording import period
from bench.questions.world import World
from bench.rng import Rng
from bench.solving.query import Expr, Query, bucket, col, lag, lit, mean, seconds, slope, table, when
from bench.solving.script import Script
from bench.workloads.hosts import stowaways
from bench.workloads.hosts.tables import CPU, METRICS, SCRAPE_SECONDS, SUCCEEDED
from bench.workloads.signals import DAY, HOUR

_SCATTER = 2.2
"""Of CPU utilisation around what the requests explain, in points."""


def _draw(world: World, rng: Rng) -> Draft[Scope]:
    case, servers = two_racks(world, rng, stowaways.KIND)
    busiest = common.samples(world, servers, CPU, case.start, case.end).groupby("host")["level"].mean().idxmax()
    span = period(rng, case.start, case.end)
    asks = [
        f"Security believes that something other than the service was using CPU time in {servers} {span}. On which "
        "servers?",
        f"Which servers in {servers} were running work that had nothing to do with their service {span}?",
    ]
    return case.draft(
        rng.choice(asks),
        "Such work takes care to use little CPU, and goes on over two days or more, though not necessarily without a "
        "break. The lone high samples that every server shows do not count, and nor does a one-off surge of a few "
        "hours.",
        NAME_ALL,
        params=common.scope(world, servers, CPU, case.start, case.end),
        wrong={"busiest-blamed": {str(busiest)}, "bursts-missed": case.culprits("steady")},
        focus=common.focus(case.events[0].subject, CPU, case.start, case.end),
    )


def _scrapes(p: Scope) -> Query:
    """A row for each sound scrape, with `cpu` and the `requests` since the scrape before.

    By label, a scrape's two counters come just before its CPU sample. Joining them instead takes PostgreSQL minutes.
    """

    def back(column: str, steps: int) -> Expr:
        return lag(column, by="host", order=("time", "labels"), steps=steps)

    rows = table(METRICS.name).during(p.start, p.end)
    rows = rows.where(col("host").isin(p.hosts), col("metric").isin([CPU.metric, SUCCEEDED.metric]))
    requests = back("sound", 1) + back("sound", 2) - back("sound", 4) - back("sound", 5)
    return (
        rows.derive(sound=when(col("q") == 0, col("value")), cpu=common.level(p, CPU))
        .derive(requests=requests, since=back("time", 3))
        .where(col("requests") > 0, seconds("time") - seconds("since") == SCRAPE_SECONDS, metric=CPU.metric, q=0)
    )


def _solve(p: Scope) -> Script:
    """Fits each server's CPU to its requests, without spikes and surges, and looks for order in what is left."""
    calm = _scrapes(p).where(col("cpu") < 66)
    fits = yield calm.group("host", cost=slope("cpu", "requests"), cpu=mean("cpu"), load=mean("requests")).order("host")
    explained = lit(0.0)
    for fit in fits:
        line = (col("requests") - float(fit["load"])) * float(fit["cost"]) + float(fit["cpu"])
        explained = when(col("host") == fit["host"], line, explained)
    extra = col("extra")
    rows = _scrapes(p).derive(extra=col("cpu") - explained, suspect=col("host")).where(abs(extra) < 11)
    parts = (bucket("time", DAY), slot(HOUR, DAY), slot(SCRAPE_SECONDS, 2 * HOUR))
    return (
        yield from convict(
            *(weigh(rows.derive(part=part), "part", high=Clue(extra, 5.5, _SCATTER)) for part in parts),
            rhythm(rows, extra, slot(SCRAPE_SECONDS, prod(stowaways.LOOPS) * SCRAPE_SECONDS), 175, _SCATTER),
            weigh(rows.derive(before=lag("extra", by="host")), lasting=Clue(extra * col("before"), 5.5)),
        )
    )


STOWAWAYS = Template("hosts-stowaways", "anomaly", "hosts", (1, 2, 4, 5, 6, 8, 9), Scope, _draw, _solve)
