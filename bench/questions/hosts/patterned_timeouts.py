"""An investigation: on which servers are the lost reads no accident?"""

from math import prod

from bench.questions.evidence import Clue, convict, rhythm, shared, slot, softened, tally, weigh
from bench.questions.hosts import common
from bench.questions.hosts.common import Scope
from bench.questions.hosts.investigation import NAME_ALL, two_racks
from bench.questions.template import Draft, Template
from bench.questions.wording import period
from bench.questions.world import World
from bench.rng import Rng
from bench.solving.query import Expr, col, lag, running_total, seconds, table, when
from bench.solving.script import Script
from bench.workloads.hosts import timeouts
from bench.workloads.hosts.tables import CPU, LATENCY, METRICS, SCRAPE_SECONDS, STEAL, SUCCEEDED
from bench.workloads.signals import DAY, HOUR


def _draw(world: World, rng: Rng) -> Draft[Scope]:
    case, servers = two_racks(world, rng, timeouts.KIND)
    lost = world.rows(METRICS.name, case.start, case.end, host=servers.hosts, q=1).groupby("host").size()
    span = period(rng, case.start, case.end)
    asks = [
        f"On which servers in {servers} were the timed-out reads {span} not down to chance?",
        f"We treat timed-out reads as missing at random. For which servers in {servers} was that wrong {span}?",
    ]
    return case.draft(
        rng.choice(asks),
        "On a sound server, every read of every series has the same small chance of timing out, whatever the time and "
        "whatever else happens or has happened on the server. The others lose about as many reads, and not all for the "
        "same reason. Scrapes that left no rows do not count.",
        NAME_ALL,
        params=common.scope(world, servers, STEAL, case.start, case.end),
        wrong={"most-losses-blamed": {str(lost.idxmax())}, "time-of-day-only": case.culprits("nightly")},
        focus=common.focus(case.events[0].subject, CPU, case.start, case.end),
    )


def _solve(p: Scope) -> Script:
    def back(column: str, steps: int = 1) -> Expr:
        return lag(column, by=("host", "metric", "labels"), steps=steps)

    echoes = [steps for choices in timeouts.ECHOES.values() for steps in choices]
    lost, level, scrape = col("q") == 1, col("level"), ("host", "time")
    reads = table(METRICS.name).during(p.start, p.end).where(col("host").isin(p.hosts)).derive(suspect=col("host"))
    rows = reads.derive(level=when(~lost, common.level(p, STEAL))).derive(
        before=back("level"), counted=back("value"), earlier=back("level", 2), **{f"q{n}": back("q", n) for n in echoes}
    )
    is_steal, is_latency = col("metric") == STEAL.metric, col("metric") == LATENCY.metric
    is_count, rotates = (
        col("labels") == SUCCEEDED.labels,
        col("value") % timeouts.ROTATION < col("value") - col("counted"),
    )
    strain = softened((col("before") - col("earlier")) / (col("before") + col("earlier")), 0.05)
    rows = shared(
        rows,
        is_steal | is_latency | is_count,
        scrape,
        stolen=when(is_steal, softened(level - col("before"), 1.0)),
        strained=when(is_latency, strain),
        rotated=when(is_count & (level >= 0) & (col("before") >= 0) & rotates, 1.0),
    )
    rows = rows.where(lost).derive(nth=running_total("q", scrape, ("metric", "labels")))
    gaps = reads.where(lost).derive(gap=seconds("time") - back(seconds("time")))
    same_hours = when(col("gap") > 0, when((col("gap") + 1.5 * HOUR) % DAY < 3 * HOUR, 0.86, -0.14))
    surplus, scatter = when(lost, 1.0, 0.0) - timeouts.RATE, timeouts.RATE**0.5
    return convict(
        weigh(
            rows,
            together=tally(col("nth") > 1, 17),
            rotation=tally(col("rotated") > 0, 34),
            steal=Clue(col("stolen"), 4.7),
            strain=Clue(col("strained"), 4.7),
            **{f"echo{n}": tally(col(f"q{n}") == 1, 13) for n in echoes},
        ),
        rhythm(reads, surplus, slot(HOUR, DAY), 120, scatter),
        weigh(gaps, own_hours=Clue(same_hours, 5.5, scatter=0.35)),
        rhythm(reads, surplus, slot(SCRAPE_SECONDS, prod(timeouts.LOOPS) * SCRAPE_SECONDS), 185, scatter),
    )


PATTERNED_TIMEOUTS = Template("hosts-patterned-timeouts", "gaps", "hosts", (1, 2, 3, 4, 5, 6, 8), Scope, _draw, _solve)
