"""The gold PromQL of a composed question about the `hosts` workload: one instant query, with a series for each row.

A plan comes as a task's parameters, which leave out whatever is at its default.
"""

from dataclasses import dataclass, replace
from functools import partial

from bench.core.answer import Answer
from bench.engines.prometheus.solutions.asking import Params, seconds
from bench.engines.prometheus.solutions.grid import Grid, apart, call, labelled, one_of
from bench.engines.prometheus.solutions.hosts import DAY, GOOD, HOUR, inventory, joined, scraped, scrapes
from bench.server.language import OwnScript

_BUCKET = "bucket"
_MOVING_BUCKETS = 3
_CYCLES = {"hour": "hour()", "weekday": "(day_of_week() + 6) % 7 + 1"}
_ROLLUPS = {"mean": "avg", "median": "quantile"}


def counts_readings(plan: Params) -> bool:
    return any(operator["kind"].startswith("rolling") for operator in plan.get("operators", ()))


def solve(plan: Params) -> OwnScript:
    yield from ()
    return Answer(query=gold(plan))


def gold(plan: Params) -> str:
    readings = Readings(plan)
    measures, starts = readings.rows()
    chosen = measures[0]
    if having := plan.get("having"):
        chosen = _kept(chosen, having, f"avg({chosen})")
    owner = plan.get("by", "")
    if rollup := plan.get("rollup"):
        function = f"{_ROLLUPS.get(rollup, rollup)} by({owner})"
        measures = [chosen := f"{function}({'0.5, ' * (rollup == 'median')}{chosen})"]
    order = plan.get("order", {})
    by_time = order.get("kind") in ("chronological", "latest")
    if by_time:
        chosen = f"({starts} and {chosen})"
    if order:
        pick, sort = ("topk", "sort_desc") if order.get("descending") else ("bottomk", "sort")
        if order["kind"] == "best":
            chosen = f"{pick} by({owner})(1, {chosen})"
        else:
            chosen = f"{sort}({pick}({order['limit']}, {chosen}))" if "limit" in order else f"{sort}({chosen})"
    if len(measures) == 1 and not by_time:
        return chosen
    # A sum has the rows of its left side, in their order.
    kinds = [each["kind"] for each in plan.get("aggregates", [{"kind": "value"}])]
    rows = [f"0 * {chosen} + {measure}" if order or having else measure for measure in measures]
    named = (f'label_replace({row}, "measure", "{kind}", "", "")' for row, kind in zip(rows, kinds, strict=False))
    return " or ".join(named) if rows[1:] else rows[0]


@dataclass(frozen=True)
class Window:
    """The samples of a stream that make up one group: all, or those of so many seconds, `lead` after each step."""

    grid: Grid
    seconds: int | None = None
    lead: int = 0

    def __call__(self, function: str, stream: str) -> str:
        grid = self.grid
        return grid.ahead(function, stream, self.seconds, self.lead) if self.seconds else grid.over(function, stream)

    def apart(self, stream: str) -> str:
        return self("last_over_time", apart(stream, self.seconds))

    def where_least(self, stream: str, rank: str) -> str:
        """Each series' sample at the step where `rank` is lowest. This release has no `first_over_time`."""
        if not self.seconds:
            # A step earlier, for the reason that `Grid.ahead` gives.
            least = replace(self.grid, first=self.grid.first - self.grid.step).over("min_over_time", rank)
            return self("last_over_time", f"{stream} and {rank} == {least}")
        return f"max without(step)({self.apart(stream)} and bottomk without(step)(1, {self.apart(rank)}))"


class Readings:
    """A plan's values as a stream by host, and what is made of them up to the result's rows."""

    def __init__(self, plan: Params) -> None:
        self.plan = plan
        self.start, self.end = seconds(plan["period"]["start"]), seconds(plan["period"]["end"])
        self.grid = scrapes(self.start, self.end)
        self.values = self._screened(self.grid.only(self._stored(plan["signal"])))
        self.other = ""
        if companion := plan.get("companion"):
            self.other = self._stored(companion["signal"])
            operator = {"difference": "-", "ratio": "/", "correlation": "and"}[companion["role"]]
            self.values = f"({self.values} {operator} {self.other})"
        present = self.values
        for each in plan.get("operators", ()):
            self.values = self._operated(each, present)
        if where := plan.get("where"):
            alone = len(plan["scope"]["keys"]) == 1
            mean = self.grid.over("avg_over_time", self.values) if alone else self.grid.mean(self.values)
            self.values = _kept(self.values, where, mean)
        self.keys = [plan["by"]] if "by" in plan else []
        if self.keys not in ([], ["host"]):
            self.values = joined(self.values, *self.keys)

    @property
    def times(self) -> str:
        return self._beside(self._stored(self.plan["signal"], "timestamp"))

    def rows(self) -> tuple[list[str], str]:
        """For each measure an instant vector with a series for each row, and one that ranks the rows by time."""
        grid, grouping = self.grid, self.plan.get("grouping")
        if not grouping:
            listed = (labelled(stream, _BUCKET, self.times, "host") for stream in (self.values, self.times))
            values, times = (grid.over("last_over_time", stream) for stream in listed)
            return [values], times
        kind, width = grouping["kind"], grouping.get("seconds", DAY)
        if kind in ("tumbling", "sliding", "day"):
            return self._bucketed(width, grouping.get("step", width))
        if kind in _CYCLES:
            self._label(_CYCLES[kind])
        elif kind == "session":
            openers = f"{self.times} unless {grid.back('count_over_time', self.values, width)} > 1"
            self._label(grid.back("last_over_time", openers, self.end - self.start), "host")
        measures = [self._aggregate(each, Window(grid)) for each in self.plan["aggregates"]]
        return measures, self._aggregate({"kind": "first_time"}, Window(grid))

    def _stored(self, signal: Params, function: str = "") -> str:
        scope, fixed = self.plan["scope"], {each["column"]: each["value"] for each in signal["fixed"]}
        matchers = ['{}="{}"'.format(*pair.split("=")) for pair in fixed["labels"].split(",")]
        matchers += [GOOD] if self.plan.get("good_only") else []
        attributes = ", ".join(f'{each["column"]}="{each["value"]}"' for each in scope.get("attributes", ()))
        selector = scraped(fixed["metric"], *matchers, *([] if attributes else [one_of("host", scope["keys"])]))
        stream = f"max by(host)({call(function, selector) if function else selector})"
        return f"({stream} and on(host) {inventory(attributes)})" if attributes else stream

    def _beside(self, stream: str) -> str:
        """Another stream by host, at the steps and with the labels of the values."""
        return f"({self.values} * 0 + on(host) group_left() {stream})"

    def _screened(self, stream: str) -> str:
        if not (screen := self.plan.get("screen")):
            return stream
        passes = {
            "hours": "hour() >= {} < {}".format(*screen.get("hours", (0, 24))),
            "weekdays": "day_of_week() % 6 != 0",
            "weekends": "day_of_week() % 6 == 0",
        }
        return f"({stream} and on() ({passes[screen['kind']]}))"

    def _operated(self, operator: Params, present: str) -> str:
        """A host's scrapes are as far apart as their steps, so `irate` and `deriv` are right on a grid."""
        grid, values, size = self.grid, self.values, operator.get("size")
        match operator["kind"]:
            case "convert":
                return f"({values} * {operator['conversion']['factor']} + {operator['conversion'].get('offset', 0)})"
            case "absolute":
                return f"abs({values})"
            case "increment":
                return grid.growth(values)
            case "trailing_mean":
                result = grid.back("avg_over_time", values, size)
            case "difference":
                result = grid.back("idelta", values)
            case "counter_rate":
                result = f"{grid.back('irate', values)} * {size}"
            case _:
                result = f"{grid.back('idelta', values)} / {grid.back('idelta', f'{present} * 0 + time()')} * {size}"
        return f"({result} and {present})"

    def _label(self, value: str, on: str = "") -> None:
        self.values = labelled(self.values, _BUCKET, value, on)
        self.keys.append(_BUCKET)

    def _bucketed(self, width: int, step: int) -> tuple[list[str], str]:
        """Steps count from 1970 and buckets from the period's start, so each bucket is `lead` after its step."""
        lead = self.start % step or step
        buckets = Grid(self.start - lead, (self.end - width - lead) // step * step, step)
        window = Window(self.grid, width, lead)
        streams = [buckets.only(self._aggregate(each, window)) for each in self.plan["aggregates"]]
        if fill := self.plan.get("fill"):
            owners = f"group by({', '.join(self.keys)})({self.grid.over('last_over_time', self.values)})"
            streams = [buckets.only(_filled(buckets, streams[0], fill, owners))]
        if trend := self.plan.get("trend"):
            streams = [_trend(buckets, streams[0], trend)]
        streams.append(f"(group without()({streams[0]}) * time())")
        *measures, starts = (
            buckets.over("last_over_time", labelled(stream, _BUCKET, f"vector(time() + {lead})")) for stream in streams
        )
        return measures, starts

    def _aggregate(self, aggregate: Params, window: Window) -> str:
        grid, values, times, level = self.grid, self.values, self.times, aggregate.get("level", 0)
        by = f"by({', '.join(self.keys)})"
        pooled = len(self.plan["scope"]["keys"]) > 1 and self.plan.get("by") != "host"

        def of(function: str, stream: str = values) -> str:
            across = {"count": "sum", "sum": "sum", "min": "min"}.get(function, "max")
            return f"{across} {by}({window(f'{function}_over_time', stream)})"

        def of_all(function: str, argument: str = "") -> str:
            """For what cannot be put together from each host's own."""
            if pooled:
                return f"{function} {by}({argument and f'{argument}, '}{window.apart(values)})"
            return f"max {by}({window(f'{function}_over_time' + (argument and f'({argument}'), values)})"

        def after_first(steps: str) -> str:
            """Their sum, less the one that leads into the group."""
            terms = f"({steps} or {values} * 0)"
            return f"({of('sum', terms)} - max {by}({window.where_least(terms, times)}))"

        span = f"({of('max', times)} - {of('min', times)})"
        other = self._beside(self.other)
        both, mine, theirs = (of("stdvar", stream) for stream in (f"{values} + {other}", values, other))
        forms = {
            **{kind: of(kind) for kind in ("min", "max", "sum", "count", "last")},
            "mean": f"{of('sum')} / {of('count')}" if pooled else of("avg"),
            "range": f"{of('max')} - {of('min')}",
            "stddev": f"sqrt({of_all('stdvar')} / (1 - 1 / {of('count')}))",
            "median": of_all("quantile", "0.5"),
            "percentile": of_all("quantile", str(level / 100)),
            "share_above": f"100 * {of('sum', f'{values} > bool {level}')} / {of('count')}",
            "first": f"max {by}({window.where_least(values, times)})",
            "first_time": of("min", times),
            "last_time": of("max", times),
            "peak_time": f"max {by}({window.where_least(times, f'-{values}')})",
            "span": span,
            "slope": f"max {by}({window('deriv', values)}) * {HOUR}",
            "correlation": f"({both} - {mine} - {theirs}) / (2 * sqrt({mine} * {theirs}))",
            "time_weighted": f"{after_first(f'{grid.before(values)} * {grid.steps(times)}')} / {span}",
            "increase": after_first(grid.growth(values)),
        }
        return f"({forms[aggregate['kind']]})"


def _kept(values: str, threshold: Params, mean: str) -> str:
    return f"({values} {'>' if threshold['above'] else '<'} {threshold.get('level', f'scalar({mean})')})"


def _filled(buckets: Grid, stream: str, fill: str, owners: str) -> str:
    previous = buckets.back("last_over_time", stream)
    if fill == "previous":
        return previous
    if fill != "linear":
        return f"({stream} or {owners} * {'NaN' if fill == 'null' else 0})"
    span = buckets.last - buckets.first
    times, ahead = f"({stream} * 0 + time())", Window(buckets, span, buckets.step)
    following, since = ahead.where_least(stream, times), buckets.back("last_over_time", times)
    share = f"(time() - {since}) / ({ahead('min_over_time', times)} - {since})"
    return f"({stream} or {previous} + ({following} - {previous}) * {share})"


def _trend(buckets: Grid, stream: str, trend: str) -> str:
    recent = partial(buckets.back, stream=stream, seconds=(_MOVING_BUCKETS - 1) * buckets.step)
    forms = {
        "change": buckets.back("idelta", stream),
        "percent_change": f"100 * ({stream} / {buckets.before(stream)} - 1)",
        "moving_mean": f"{recent('avg_over_time')} and {recent('count_over_time')} == {_MOVING_BUCKETS}",
        "running_total": buckets.back("sum_over_time", stream),
        "share": f"100 * {stream} / {buckets.over('sum_over_time', stream)}",
    }
    return f"({forms[trend]})"
