"""A question that says what is wrong but not how it shows, so that the method has to be found.

Its truth is what was injected. The reference solution shows that the stored rows prove it.
"""

from datetime import timedelta

from bench.questions.answers import answer
from bench.questions.hosts import common
from bench.questions.hosts.common import Scope, Servers
from bench.questions.template import Draft, Template
from bench.questions.wording import period, sentences
from bench.questions.world import World
from bench.rng import Rng
from bench.solving.query import Query, bucket, col, count, highest, lag, mean, seconds, slope
from bench.solving.script import Script
from bench.workloads.hosts import stowaways
from bench.workloads.hosts.tables import CPU, FAILED, INVENTORY, SCRAPE_SECONDS, START, SUCCEEDED
from bench.workloads.signals import DAY, HOUR

_WEEK = timedelta(seconds=stowaways.WEEK)
_SCATTER = 2.2
"""Of CPU utilisation around what the requests explain, in points."""


def _draw_stowaways(world: World, rng: Rng) -> Draft[Scope]:
    event = rng.choice(world.events(stowaways.KIND))
    rack, start = str(event.details["rack"]), event.start - (event.start - START) % _WEEK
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
        traps={name: answer(entities=list(hosts)) for name, hosts in wrong.items() if hosts and hosts != set(truth)},
        focus=common.focus(event.subject, CPU, start, end),
    )


def _unexplained(p: Scope) -> Query:
    """Adds `extra`: the CPU utilisation that the server's requests do not explain. Drops spikes and surges."""
    failed = common.query_samples(p, FAILED).derive(failed=col("value")).select("host", "time", "failed")
    served = (
        common.query_samples(p, SUCCEEDED)
        .join(failed, ("host", "time"))
        .derive(counted=col("value") + col("failed"))
        .derive(before=lag("counted", by="host"), since=lag("time", by="host"))
        .where(seconds("time") - seconds("since") == SCRAPE_SECONDS, col("counted") > col("before"))
        .derive(requests=col("counted") - col("before"))
        .select("host", "time", "requests")
    )
    rows = common.query_samples(p, CPU).derive(cpu=common.level(p, CPU)).join(served, ("host", "time"))
    lines = rows.where(col("cpu") < 66).group("host", cost=slope("cpu", "requests"), y=mean("cpu"), x=mean("requests"))
    extra = col("cpu") - col("y") - col("cost") * (col("requests") - col("x"))
    return rows.join(lines, "host").derive(extra=extra).where(abs(col("extra")) < 11)


def _solve_stowaways(p: Scope) -> Script:
    """Looks for a day, an hour of the day or a sample of every two hours that is 5.5 standard errors too high."""
    found: set[str] = set()
    for width, cycle in ((DAY, stowaways.WEEK), (HOUR, DAY), (SCRAPE_SECONDS, 2 * HOUR)):
        slot = seconds(bucket("time", width, p.start)) - seconds(bucket("time", cycle, p.start))
        slots = _unexplained(p).derive(slot=slot).group("host", "slot", excess=mean("extra"), n=count())
        rows = yield slots.group("host", score=highest(col("excess") * abs(col("excess")) * col("n"))).order("host")
        found |= {row["host"] for row in rows if row["score"] > (5.5 * _SCATTER) ** 2}
    return answer(entities=list(found))


STOWAWAYS = Template(
    "hosts-stowaways", "anomaly", "hosts", (1, 2, 4, 5, 6, 8, 9), Scope, _draw_stowaways, _solve_stowaways
)
