"""A question that says what is wrong but not how it shows, so that the method has to be found.

Its truth is what was injected. The reference solution shows that the stored rows prove it.
"""

from datetime import timedelta

from bench.questions.answers import answer, entity_traps
from bench.questions.hosts import common
from bench.questions.hosts.common import Scope, Servers
from bench.questions.measures import floor
from bench.questions.template import Draft, Template
from bench.questions.wording import period, sentences
from bench.questions.world import World
from bench.rng import Rng
from bench.solving.query import Expr, Query, bucket, col, count, highest, lag, lit, mean, seconds, slope, table, when
from bench.solving.script import Script
from bench.workloads.hosts import stowaways
from bench.workloads.hosts.tables import CPU, INVENTORY, METRICS, SCRAPE_SECONDS, START, SUCCEEDED
from bench.workloads.signals import DAY, HOUR

_WEEK = timedelta(seconds=stowaways.WEEK)
_SCATTER = 2.2
"""Of CPU utilisation around what the requests explain, in points."""


def _draw_stowaways(world: World, rng: Rng) -> Draft[Scope]:
    event = rng.choice(world.events(stowaways.KIND))
    rack, start = str(event.details["rack"]), floor(event.start, _WEEK, START)
    inventory, end = world.rows(INVENTORY.name, rack=rack), start + _WEEK
    servers = Servers(f"rack {rack}", inventory["site"].iloc[0], inventory)
    events = [each for each in world.events(stowaways.KIND) if each.subject in servers.hosts]
    truth = {each.subject: each.details["way"] for each in events if start <= each.start < end}
    busiest = common.samples(world, servers, CPU, start, end).groupby("host")["level"].mean().idxmax()
    wrong = {"busiest-blamed": {str(busiest)}, "bursts-missed": {host for host in truth if truth[host] == "steady"}}
    span = period(rng, start, end)
    asks = [
        f"Security believes that something other than the service was using CPU time in {servers} {span}. On which "
        "servers?",
        f"Which servers in {servers} were running work that had nothing to do with their service {span}?",
    ]
    return Draft(
        question=sentences(
            rng.choice(asks),
            "Such work takes care to use little CPU, and goes on over two days or more, though not necessarily without"
            " a break. The lone high samples that every server shows do not count, and nor does a one-off surge of a"
            " few hours. Name every such server, and no others.",
        ),
        params=common.scope(world, servers, CPU, start, end),
        expected=answer(entities=list(truth)),
        traps=entity_traps(set(truth), wrong),
        focus=common.focus(event.subject, CPU, start, end),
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


def _solve_stowaways(p: Scope) -> Script:
    """Fits each server's CPU to its requests, without spikes and surges.

    Then looks for a day, an hour of the day or a sample of every two hours that is 5.5 standard errors above the fit.
    """
    calm = _scrapes(p).where(col("cpu") < 66)
    fits = yield calm.group("host", cost=slope("cpu", "requests"), cpu=mean("cpu"), load=mean("requests")).order("host")
    explained = lit(0.0)
    for fit in fits:
        line = (col("requests") - float(fit["load"])) * float(fit["cost"]) + float(fit["cpu"])
        explained = when(col("host") == fit["host"], line, explained)
    rows = _scrapes(p).derive(extra=col("cpu") - explained).where(abs(col("extra")) < 11)
    found: set[str] = set()
    for width, cycle in ((DAY, stowaways.WEEK), (HOUR, DAY), (SCRAPE_SECONDS, 2 * HOUR)):
        slot = seconds(bucket("time", width, p.start)) - seconds(bucket("time", cycle, p.start))
        slots = rows.derive(slot=slot).group("host", "slot", excess=mean("extra"), n=count())
        scores = yield slots.group("host", score=highest(col("excess") * abs(col("excess")) * col("n"))).order("host")
        found |= {row["host"] for row in scores if row["score"] > (5.5 * _SCATTER) ** 2}
    return answer(entities=list(found))


STOWAWAYS = Template(
    "hosts-stowaways", "anomaly", "hosts", (1, 2, 4, 5, 6, 8, 9), Scope, _draw_stowaways, _solve_stowaways
)
