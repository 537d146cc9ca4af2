"""The templates of the `hosts` workload."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bench.core.answer import Answer
from bench.engines.prometheus.solutions.asking import (
    Params,
    Solver,
    interval,
    longest_spell,
    number,
    peak,
    seconds,
    series,
)
from bench.engines.prometheus.solutions.grid import Grid, apart, labelled, one_of
from bench.server.language import OwnScript

SCRAPE, HOUR, DAY = 300, 3600, 86_400
GOOD = 'q="0"'
_TO_USUAL_UNIT = {"cpu_b": 100, "cpu_s": 100, "rq_l": 1000, "mem_r": 1 / 1024, "mem_v": 1 / 1024}
SUCCEEDED, FAILED = 'code="2xx"', 'code="5xx"'


def scrapes(start: int, end: int) -> Grid:
    """A step for each scrape from `start` up to but not including `end`. No outage lasts a day."""
    return Grid(start // SCRAPE * SCRAPE, end - SCRAPE, SCRAPE, reach=min(DAY, end - start))


def scraped(metric: str, *matchers: str) -> str:
    """At each step, the sample of the five minutes from then on. The unit in its name differs by host."""
    return f"{{__name__=~`hosts_metrics_{metric}(_.+)?`, {', '.join(matchers)}}} offset -4m59s999ms"


def inventory(*matchers: str) -> str:
    return f"last_over_time(hosts_inventory_info{{{', '.join(matchers)}}}[100y])"


def joined(stream: str, *attributes: str) -> str:
    return f"({stream} * on(host) group_left({', '.join(attributes)}) {inventory()})"


@dataclass(frozen=True)
class Scope:
    """The good samples of some servers in a period."""

    hosts: Sequence[str]
    new_units: Sequence[str]
    grid: Grid

    @classmethod
    def of(cls, params: Params, start: int | None = None, end: int | None = None) -> "Scope":
        grid = scrapes(start or seconds(params["start"]), end or seconds(params["end"]))
        return cls(params["hosts"], params.get("new_units", ()), grid)

    def among(self, hosts: Collection[str]) -> "Scope":
        return Scope(sorted(hosts), [host for host in self.new_units if host in hosts], self.grid)

    def values(self, metric: str, *matchers: str) -> str:
        """In the metric's usual unit."""

        def stored(hosts: Sequence[str]) -> str:
            return f"max by(host)({scraped(metric, one_of('host', hosts), GOOD, *matchers)})"

        if self.new_units and metric in _TO_USUAL_UNIT:
            return self.grid.only(f"({stored(self.new_units)} * {_TO_USUAL_UNIT[metric]} or {stored(self.hosts)})")
        return self.grid.only(stored(self.hosts))

    def times(self, metric: str, *matchers: str) -> str:
        selector = scraped(metric, one_of("host", self.hosts), GOOD, *matchers)
        return self.grid.only(f"max by(host)(timestamp({selector}))")


def memory_sample(p: Params) -> OwnScript:
    s = Scope.of(p["scope"])
    memory = s.values("mem_r" if p["kind"] == "resident" else "mem_v")
    return Answer(value=(yield from number(s.grid.over("last_over_time", memory))), unit="MiB")


def cpu_percentile(p: Params) -> OwnScript:
    s = Scope.of(p["scope"])
    pooled = s.grid.over("last_over_time", apart(s.values("cpu_b")))
    return Answer(value=(yield from number(f"quantile({p['rank'] / 100}, {pooled})")), unit="%")


def busiest_hour(p: Params) -> OwnScript:
    s = Scope.of(p)
    gains = (f"(sum({s.grid.growth(s.values('rq_tot', code))}) or vector(0))" for code in (SUCCEEDED, FAILED))
    hourly = labelled(f"({' + '.join(gains)})", "hour", f"vector(time() - time() % {HOUR})")
    [busiest] = yield from series(f"topk(1, {s.grid.over('sum_over_time', hourly)})")
    start = int(busiest["hour"])
    s = Scope.of(p, start, start + HOUR)
    latency = yield from number(s.grid.mean(s.values("rq_l")))
    return Answer(value=latency, unit="ms", interval=interval(start, start + HOUR))


def cpu_rise(p: Params) -> OwnScript:
    before, after = (s.grid.mean(joined(s.values("cpu_b"), "service"), "service") for s in map(Scope.of, p["days"]))
    [row] = yield from series(f"topk(1, {after} - {before})")
    return Answer(value=row["value"], unit="%", entities=(row["service"],))


def failed_requests(p: Params) -> OwnScript:
    s = Scope.of(p)
    gains = s.grid.over("sum_over_time", s.grid.growth(s.values("rq_tot", FAILED)))
    return Answer(value=(yield from number(f"sum({gains})")))


def longest_saturation(p: Params) -> OwnScript:
    s = Scope.of(p["scope"])
    spell = yield from longest_spell(s.grid, s.values("cpu_b"), s.times("cpu_b"), p["percent"])
    return Answer(interval=interval(*spell))


def error_burst(p: Params) -> OwnScript:
    s = Scope.of(p["scope"])
    bad, fine = s.values("rq_tot", FAILED), s.values("rq_tot", SUCCEEDED)
    errors, successes = s.grid.growth(f"({bad} and {fine})"), s.grid.growth(f"({fine} and {bad})")
    failing = f"{errors} * 100 > ({errors} + {successes}) * {p['percent']}"
    times = f"{s.times('rq_tot', FAILED)} and {failing}"
    opens = yield from number(s.grid.over("min_over_time", times))
    closes = yield from number(s.grid.over("max_over_time", times))
    failures = yield from number(s.grid.over("sum_over_time", f"{errors} and {failing}"))
    return Answer(value=failures, interval=interval(opens, closes))


def missing_samples(p: Params) -> OwnScript:
    s = Scope.of(p)
    due = (seconds(p["end"]) - seconds(p["start"])) // SCRAPE
    return Answer(value=(yield from number(f"{due} - {s.grid.over('count_over_time', s.values('rq_d'))}")))


def requests_in_gap(p: Params) -> OwnScript:
    s = Scope.of(p)
    times = s.times("rq_tot", SUCCEEDED)
    hole, end = yield from peak(s.grid, s.grid.steps(times), times)
    own = Scope([hole["host"]], (), s.grid)
    served = f"{s.grid.steps(own.values('rq_tot', SUCCEEDED))} and {times} == {end}"
    return Answer(value=(yield from number(s.grid.over("max_over_time", served))), entities=(hole["host"],))


def disk_growth(p: Params) -> OwnScript:
    s = Scope.of(p)
    days = Grid(s.grid.first, seconds(p["end"]) - DAY, DAY)
    daily = s.grid.ahead("max_over_time", s.values("fs_u", 'mount="/data"'), DAY)
    return Answer(value=(yield from number(f"{days.over('deriv', daily)} * {DAY}")), unit="GiB/day")


def memory_runway(p: Params) -> OwnScript:
    s, now = Scope.of(p["scope"]), seconds(p["scope"]["end"])
    falls = f"{s.times('rq_tot', SUCCEEDED)} and {s.grid.steps(s.values('rq_tot', SUCCEEDED))} < 0"
    s = Scope.of(p["scope"], int((yield from number(s.grid.over("max_over_time", falls)))))
    memory, mean_time = s.values("mem_r"), s.grid.over("avg_over_time", f"{s.times('mem_r')} - {now}")
    room = f"{1024 * p['limit_gib']} - {s.grid.over('avg_over_time', memory)}"
    left = f"({mean_time} + ({room}) / {s.grid.over('deriv', memory)}) / {HOUR}"
    return Answer(value=(yield from number(left)), unit="h")


def slow_dependency(p: Params) -> OwnScript:
    s = Scope.of(p["scope"])
    latency, times = s.values("rq_l"), s.times("rq_l")
    gateways = inventory('service="gateway"')
    alarms = f"{times} and {latency} > {p['limit']} and on(host) {gateways}"
    opens = yield from number(f"min({s.grid.over('min_over_time', alarms)})")
    closes = yield from number(f"max({s.grid.over('max_over_time', alarms)})")
    during = joined(f"({latency} and {times} >= {opens} <= {closes})", "service")
    slow = f"({s.grid.mean(during, 'service')} > {p['limit']})"
    callers = f'hosts_deps_info and on(callee) label_replace({slow}, "callee", "$1", "service", "(.*)")'
    [root] = yield from series(f'{slow} unless on(service) label_replace({callers}, "service", "$1", "caller", "(.*)")')
    return Answer(value=root["value"], unit="ms", entities=(root["service"],))


def shared_hardware(p: Params) -> OwnScript:
    s = Scope.of(p["scope"])
    high = f"{s.values('cpu_s')} > {p['limit']}"
    starved = f"({s.grid.over('count_over_time', high)} >= 6)"
    site = inventory(one_of("host", s.hosts))
    parts = (
        f"(count by({kind})({site} and on(host) {starved}) == count by({kind})({site})) == scalar(count({starved}))"
        for kind in ("rack", "hv", "san")
    )
    [part] = yield from series(" or ".join(parts))
    return Answer(entities=tuple(name for label, name in part.items() if label != "value"))


def _after_a_look(solver: Solver) -> Solver:
    """As a model would have to, it first reads what the metrics are."""

    def solve(p: Params) -> OwnScript:
        yield "list_metrics", {"query": "hosts"}
        return (yield from solver(p))

    return solve


def solvers(*each: Solver) -> dict[str, Solver]:
    """By their templates' names."""
    return {f"hosts-{solver.__name__.replace('_', '-')}": _after_a_look(solver) for solver in each}


SOLVERS = solvers(
    memory_sample,
    cpu_percentile,
    busiest_hour,
    cpu_rise,
    failed_requests,
    longest_saturation,
    error_burst,
    missing_samples,
    requests_in_gap,
    disk_growth,
    memory_runway,
    slow_dependency,
    shared_hardware,
)
