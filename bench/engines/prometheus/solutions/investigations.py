"""The investigations of `hosts`, by the clues and limits of their templates' own solutions, which explain them."""

from bench.engines.prometheus.solutions.asking import Params, number
from bench.engines.prometheus.solutions.evidence import Evidence, by_host, convict, with_label
from bench.engines.prometheus.solutions.grid import one_of
from bench.engines.prometheus.solutions.hosts import (
    DAY,
    FAILED,
    HOUR,
    SCRAPE,
    SUCCEEDED,
    Scope,
    scraped,
    solvers,
)
from bench.server.language import OwnScript

_LOOPS = 7 * 11
"""Scrapes after which either loop starts again."""
_LOSS_RATE = 0.008


def _ago(stream: str, scrapes: int) -> str:
    return f"last_over_time(({stream})[1s:{SCRAPE}s] offset {scrapes * SCRAPE}s)"


def _rise(stream: str) -> str:
    """Since the last scrape. There is none if either sample is missing."""
    return f"idelta(({stream})[{SCRAPE}s:{SCRAPE}s])"


def _tandem(s: Scope) -> str:
    return f"sgn({_rise(s.values('cpu_b'))} * {_rise(s.values('rq_l'))})"


def _passes(s: Scope, multiple: int) -> str:
    """Where the request counter has just passed one."""
    counter = s.values("rq_tot", SUCCEEDED)
    return f"({counter} % {multiple} < {_rise(counter)})"


def stowaways(p: Params) -> OwnScript:
    """Fits each server's CPU to its requests, without spikes and surges, and looks for order in what is left."""
    s = Scope.of(p)
    cpu, over, test = s.values("cpu_b"), s.grid.over, Evidence(s.grid)
    requests = "(" + " + ".join(f"({_rise(s.values('rq_tot', code))} > 0)" for code in (SUCCEEDED, FAILED)) + ")"
    calm = f"({requests} and {cpu} < 68)"
    load = yield from by_host(over("avg_over_time", calm))
    covariance = over("avg_over_time", f"({calm} - {load}) * {cpu}")
    cost = yield from by_host(f"{covariance} / {over('stdvar_over_time', calm)}")
    usual = yield from by_host(over("avg_over_time", f"{cpu} - {calm} * {cost}"))
    spread = yield from by_host(over("stddev_over_time", f"{cpu} - {calm} * {cost}"))
    extra = f"(({cpu} - {requests} * {cost} - {usual}) / {spread} > -4.5 < 4.5)"

    disk = s.values("fs_u", 'mount="/"')
    # PromQL has no many-to-many join, so it goes through a series for every pair. With `@` they are made only once.
    servers = one_of("host", s.hosts)
    pairs = " or ".join(
        with_label(f'group by(host)(hosts_inventory_info{{{servers}, host!="{peer}"}} @ 0)', "peer", peer)
        for peer in s.hosts
    )
    peers = f'label_replace({extra}, "peer", "$1", "host", "(.*)")'
    return (
        yield from convict(
            test.weigh(f"{extra} * {_ago(s.grid.back('sum_over_time', extra, 2 * SCRAPE), 1)}", 5),
            test.weigh(f"{extra} * (2 * {disk} - {_ago(disk, 3)} - {_ago(disk, -3)})"),
            test.weigh(f"({pairs}) * on(host) group_left() {extra} * on(peer) group_left() {peers}", 7.3, part="peer"),
            test.weigh(test.phased(extra, 2 * HOUR // SCRAPE), 5.8, scatter=1, part="phase"),
            test.rhythm(extra, _LOOPS, 175),
        )
    )


def noisy_neighbours(p: Params) -> OwnScript:
    """Tests the victim's everyday steal against what each other server was doing."""
    site = Scope.of(p)
    s, test = site.among(set(site.hosts) - {p["victim"]}), Evidence(site.grid)
    calm = f"({site.among({p['victim']}).values('cpu_s')} < 10)"
    usual = yield from number(s.grid.over("avg_over_time", calm))
    scatter = yield from number(s.grid.over("stddev_over_time", calm))

    def follows(probe: str) -> str:
        return f"{probe} * on() group_left() ({calm} - {usual})"

    cpu, latency, queue = s.values("cpu_b"), s.values("rq_l"), s.values("rq_d")
    spikes = f"({cpu} > 90 and {_rise(cpu)} > 20)"
    return (
        yield from convict(
            test.weigh(follows(f"sgn({_rise(cpu)})")),
            test.weigh(follows(f"sgn({_rise(_rise(s.values('rq_tot', FAILED)))})")),
            test.weigh(follows(f"sgn(abs({_rise(latency)}) - {latency} * 0.047)")),
            test.weigh(follows(_tandem(s))),
            test.weigh(f"sgn({_rise(latency)}) * on() group_left() (({calm} - {usual}) ^ 2 - {scatter**2})"),
            test.weigh(follows(f"group by(host)({_passes(s, 200_000)})"), 6.2, scatter),
            test.weigh(follows(f"group by(host)({_ago(spikes, 2)})"), 5.5, scatter),
            *(test.weigh(follows(f"sgn({_ago(_rise(queue), delay)})")) for delay in (4, 7, 9, 11)),
        )
    )


def patterned_timeouts(p: Params) -> OwnScript:
    """Tests each lost read against its series' earlier losses, and against the rest of its scrape."""
    s = Scope.of(p)
    test, hosts = Evidence(s.grid), one_of("host", s.hosts)
    # Arithmetic drops a metric's name, which is all that tells some of a server's series apart.
    named = f"""label_replace({scraped(".+", hosts, 'q="1"')}, "metric", "$1", "__name__", "(.*)")"""
    lost = s.grid.only(f"group without()({named})")

    def when_lost(probe: str) -> str:
        return f"{lost} * on(host) group_left() ({probe})"

    steal, latency = _rise(s.values("cpu_s")), s.values("rq_l")
    strain = _ago(f"{_rise(latency)} / (2 * {latency} - {_rise(latency)})", 1)
    gap = f"({s.grid.back('idelta', f'{lost} * time()', s.grid.last - s.grid.first)} and {lost})"
    due = s.grid.only(f"count by(host)({scraped('.+', hosts)}) * {_LOSS_RATE}")
    return (
        yield from convict(
            test.tally(f"sum by(host)({lost}) - 1", 17),
            test.tally(f"{lost} and on(host) {_passes(s, 100_000)}", 34),
            test.weigh(when_lost(f"{steal} / (abs({steal}) + 1)"), 4.7),
            test.weigh(when_lost(f"{strain} / (abs({strain}) + 0.05)"), 4.7),
            test.weigh(when_lost(_tandem(s)), 4.6),
            test.weigh(f"(({gap} + {1.5 * HOUR}) % {DAY} < bool {3 * HOUR}) - 0.14", 5.5, scatter=0.35),
            *(test.tally(f"{lost} and {_ago(lost, echo)}", 13) for echo in (5, 8, 12, 168, 372)),
            test.rhythm(f"(sum by(host)({lost}) - {due} or -{due}) / sqrt({due})", _LOOPS, 200),
        )
    )


SOLVERS = solvers(stowaways, noisy_neighbours, patterned_timeouts)
