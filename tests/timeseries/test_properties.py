"""Every tool on every engine, against plain pandas and against DuckDB's reply to the same call."""

import re
from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.timeseries import oracle
from tests.timeseries.awkward import DAYS, ODD_TAG, SENSOR_ROWS, START, STATIC, TABLES
from tests.timeseries.client import Result

LIMIT = 40
TIMES = ("time_of_min", "time_of_max", "first_above(5)", "first_below(0.5)")
AGGREGATES = (*oracle.LEVELS, *TIMES, "sum", "count", "stddev", "increase", "max_gap", "slope")
TAGS = [row[0] for row in SENSOR_ROWS]
SERIES = {
    "narrow": {"tag": TAGS, "site": ["north", "south", "west"]},
    "history": {"tag": TAGS, "site": ["north", "south"]},
    "wide": {"truck": ["t1", "T2", ""]},
    "metrics": {"metric": ["cpu_seconds", "rx_bytes"], "host": ["web-1", "db-1"], "core": [0, 1]},
    "heat": {"probe": ["h1", "h2", "h5"], "room": ["attic", "hall"], "floor": [0, 2]},
}
FILTERS = {
    "narrow": [("quality", "=", 192), ("value", ">=", 0.5), ("site", "!=", "north"), ("tag", "contains", "'S \\")],
    "history": [("arrived", "<", "2026-03-15T00:00:00+00:00"), ("value", "<", 4.5)],
    "wide": [("moving", "=", True), ("gear", "not_in", [1, 2]), ("v", "is_null", None), ("truck", "not_null", None)],
    "metrics": [("core", "in", [1]), ("host", "<", "e"), ("value", ">=", 0.25)],
    "heat": [("value", ">=", 10), ("floor", "<", 1), ("room", "contains", "T")],
}
NUMBERS = {
    "narrow": ["value", "quality"],
    "history": ["value"],
    "wide": ["v", "order", "moving", "gear"],
    "metrics": ["value"],
    "heat": ["value"],
}
GROUPS = {
    "wide": ["truck", "moving", "gear"],
    "metrics": ["metric", "host", "core"],
    "heat": ["room", "floor", "unit"],
}


def examples(count):
    return settings(
        max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def some(choices, most=2):
    return st.lists(st.sampled_from(choices), min_size=1, max_size=most, unique_by=repr)


def filters(table):
    return some([{"column": column, "op": op, "value": value} for column, op, value in FILTERS[table]], 1)


# Whole hours fall exactly on readings, which tries both ends of a range.
times = st.builds(
    lambda hours, extra: START + timedelta(hours=hours, microseconds=extra),
    st.sampled_from(range(-24, (DAYS + 2) * 24)),
    st.sampled_from([0, 0, 1, 1_234_567_891]),
)


@st.composite
def choices(draw, tables=SERIES):
    table = draw(st.sampled_from(list(tables)))
    series = st.sampled_from(list(SERIES[table])).flatmap(
        lambda column: st.fixed_dictionaries({column: some(SERIES[table][column])})
    )
    optional = {
        "series": series,
        "where": filters(table),
        "columns": some(NUMBERS[table]),
        "time_zone": st.sampled_from(["Europe/Berlin", "America/New_York", "Asia/Kolkata"]),
    }
    return draw(st.fixed_dictionaries({"table": st.just(table)}, optional=optional))


@st.composite
def ranges(draw, most_hours=1000, tables=SERIES):
    call, start = draw(choices(tables)), draw(times)
    call |= draw(st.fixed_dictionaries({}, optional={"after_dedupe": filters(call["table"])}))
    if call["table"] == "heat":
        call["unit"] = draw(st.sampled_from(["degC", "degF", "K"]))
    bounds = {"start": start, "end": start + timedelta(hours=draw(st.sampled_from(range(1, most_hours))))}
    kept = draw(st.sampled_from([("start", "end")] * 3 + [("start",), ("end",), ()])) if most_hours > 900 else bounds
    return call | {name: bounds[name].isoformat() for name in kept} | {"dedupe": draw(st.booleans())}


@st.composite
def summaries(draw, bucketed, tables=SERIES):
    call = {}
    if bucketed:
        call["bucket"] = draw(st.sampled_from(list(oracle.STEPS)))
        call["fill"] = draw(st.sampled_from(["null", "none", "previous", "linear", "zero"]))
        call["align"] = draw(st.sampled_from(["clock", "start"]))
    most_hours = {"30m": 8, "1h": 16, "7h": 90, "8h": 90, "1d": 240, "2d": 480}.get(call.get("bucket"), 1000)
    aggregates = draw(some([*AGGREGATES, "p0", "p33.333", "p95", "p100"], 6))
    return draw(ranges(most_hours, tables)) | call | {"aggregates": aggregates, "limit": LIMIT}


@st.composite
def groupings(draw):
    call = draw(summaries(draw(st.booleans()), GROUPS))
    how = draw(st.sampled_from(["pool", "pool", "sum", "mean", "min", "max"]))
    refused = {"pool": ("increase", "time_weighted_mean"), "sum": TIMES, "mean": TIMES}.get(how, ())
    call["aggregates"] = [name for name in call["aggregates"] if name not in refused] or ["mean"]
    if how == "pool" and call.get("fill") in ("previous", "linear"):
        del call["fill"]
    return call | {"combine": how, "group_by": draw(st.just([]) | some(GROUPS[call["table"]]))}


def assert_cell(text, expected):
    if pd.isna(expected):
        assert text == "NULL"
    elif isinstance(expected, pd.Timestamp):
        assert pd.Timestamp(text) == expected
    elif isinstance(expected, bool | str):
        assert text == (str(expected).lower() if isinstance(expected, bool) else expected)
    else:
        assert float(text) == pytest.approx(expected, rel=1e-9, abs=1e-9)


def check(tools, duckdb, tool, call, expected):
    result = tools.result(tool, **call)
    assert result.text == duckdb.text(tool, **call)
    assert len(result.rows) == len(expected[:LIMIT])
    assert (f"The whole result has {len(expected)} rows." in result.notes) == (len(expected) > LIMIT)
    for row, record in zip(result.rows, expected, strict=False):
        for name, text in zip(result.columns, row, strict=True):
            if name != "unit":
                assert_cell(text, record[name])
    for name in call.get("group_by", oracle.key_of(call["table"])):
        assert not expected or name in result.columns or f"{name}=" in result.notes
    return result


@examples(25)
@given(call=summaries(bucketed=False))
@example(call={"table": "narrow", "aggregates": [*AGGREGATES, "p33.333"]})
@example(call={"table": "wide", "aggregates": [*AGGREGATES, "p99.9"], "columns": ["order", "moving"]})
@example(call={"table": "history", "aggregates": list(AGGREGATES), "start": "2026-03-10T00:00:00Z"})
def test_aggregates_over_a_whole_range(tools, duckdb, call):
    result = check(tools, duckdb, "query_range", call, oracle.aggregated(call))
    assert set(call["aggregates"]) <= set(result.columns)


CHANGE_OF_CLOCKS = {
    "table": "narrow",
    "series": {"tag": ["A1.pressure"]},
    "start": "2026-03-28T00:00:00Z",
    "end": "2026-03-31T00:00:00Z",
    "time_zone": "Europe/Berlin",
    "aggregates": list(AGGREGATES),
}


@examples(40)
@given(call=summaries(bucketed=True))
@example(call=CHANGE_OF_CLOCKS | {"bucket": "1d"})
@example(call=CHANGE_OF_CLOCKS | {"bucket": "8h"})
@example(call=CHANGE_OF_CLOCKS | {"bucket": "1w", "start": "2026-02-01T00:00:00Z", "series": {"tag": [ODD_TAG]}})
@example(call=CHANGE_OF_CLOCKS | {"bucket": "1mo", "start": "2026-01-31T00:00:00Z", "align": "start"})
@example(call=CHANGE_OF_CLOCKS | {"bucket": "1d", "start": "2026-03-18T00:00:00Z", "fill": "linear"})
@example(call=CHANGE_OF_CLOCKS | {"bucket": "1d", "start": "2026-03-18T00:00:00Z", "fill": "previous"})
def test_aggregates_by_bucket(tools, duckdb, call):
    result = check(tools, duckdb, "query_range", call, oracle.aggregated(call))
    assert not result.rows or {"time", *call["aggregates"]} <= set(result.columns)


POOLED = [name for name in AGGREGATES if name not in ("increase", "time_weighted_mean")]
HEAT = {"table": "heat", "unit": "degF", "limit": LIMIT}


@examples(25)
@given(call=groupings())
@example(call=HEAT | {"group_by": ["floor"], "aggregates": POOLED})
@example(call=HEAT | {"group_by": [], "combine": "pool", "aggregates": POOLED, "bucket": "1w", "unit": "degC"})
@example(
    call=HEAT | {"group_by": ["room"], "combine": "min", "aggregates": list(AGGREGATES), "start": "2026-03-10T00Z"}
)
@example(call={"table": "wide", "group_by": ["moving"], "aggregates": POOLED})
@example(call={"table": "history", "group_by": ["site"], "combine": "sum", "aggregates": ["increase"], "dedupe": True})
def test_aggregates_across_series(tools, duckdb, call):
    result = check(tools, duckdb, "query_range", call, oracle.aggregated(call))
    assert not result.rows or ("n_series" in result.columns) == (call.get("combine", "pool") != "pool")


@examples(15)
@given(call=ranges())
def test_raw_rows(tools, duckdb, call):
    check(tools, duckdb, "query_range", call | {"limit": LIMIT}, oracle.raw(call))


@examples(20)
@given(call=choices(), at=st.none() | times)
def test_latest_values(tools, duckdb, call, at):
    call = call | ({"at": at.isoformat()} if at else {})
    check(tools, duckdb, "latest_values", call, oracle.latest(call))


@examples(5)
@given(
    series=some(TAGS[:4], 3).map(lambda tags: {"tag": [*tags, "A1.pressure"]}),
    first_day=st.sampled_from(range(25)),
    zone=st.sampled_from(["UTC", "Europe/Berlin"]),
)
def test_downsampling_keeps_every_peak_and_every_reading(tools, duckdb, series, first_day, zone):
    start = (START + timedelta(days=first_day)).isoformat()
    call = {"table": "narrow", "series": series, "start": start, "time_zone": zone}
    result = tools.result("query_range", **call)
    rows = oracle.within(oracle.chosen(call), start, None)
    assert result.text == duckdb.text("query_range", **call)
    assert f"Downsampled: {len(rows)} rows" in result.notes
    assert "[cut" not in result.notes
    tags = result.column("tag") if "tag" in result.columns else ["A1.pressure"] * len(result.rows)
    starts = list(map(pd.Timestamp, result.column("time")))
    ends = dict(zip(sorted(set(starts)), [*sorted(set(starts))[1:], None], strict=True))
    for index, (tag, time) in enumerate(zip(tags, starts, strict=True)):
        readings = oracle.within(rows[rows.tag == tag], time, ends[time]).value
        for name in ("min", "mean", "max", "count"):
            assert_cell(result.column(name)[index], readings.agg(name))
    assert sum(map(int, result.column("count"))) == len(rows)


@examples(15)
@given(
    text=st.text(st.sampled_from("'\"\\%_;-$ éaA1\n"), max_size=4) | st.sampled_from(["' OR '1'='1", "\\'; --", "%s"])
)
def test_text_stays_text(tools, text):
    for op, matches in (("contains", lambda tag: text.lower() in tag.lower()), ("<", lambda tag: tag < text)):
        result = tools.result("latest_values", table="narrow", where=[{"column": "tag", "op": op, "value": text}])
        assert result.column("tag") == sorted(filter(matches, TAGS[:4]))


@examples(12)
@given(words=some(["pressure", "coolant", "pump", "north", "south", "bearing", "spare", "kWh"], 3))
def test_find_series_returns_the_series_with_the_most_words(tools, words):
    sensors = oracle.stored("sensors").fillna("").set_index("tag", drop=False)
    known = sensors.agg(" ".join, axis=1).str.lower().str.findall(r"[a-z]+")
    # "press" starts "pressure", and so stands for it.
    scores = known.map(lambda own: sum(w.lower() in own or (w == "pressure" and "press" in own) for w in words))
    title, _, table = tools.text("find_series", query=" ".join(words)).partition("\n")
    assert title == "Series of narrow, history (key: tag):"
    assert sorted(Result(table).column("tag")) == sorted(scores.index[scores == scores.max()])


@pytest.mark.parametrize("name", TABLES)
def test_describe_table(tools, name):
    rows, key, text = oracle.stored(name), oracle.key_of(name), tools.text("describe_table", table=name)
    assert f"Rows: {len(rows)}\nSeries key: {', '.join(key) or 'none'}" in text
    assert not key or f"Series: {len(rows[key].drop_duplicates())} (" in text
    span = re.search(r"Time range \(time\): (\S+) to (\S+)", text).groups()
    assert list(map(pd.Timestamp, span)) == [rows.time.min(), rows.time.max()]
    periods = {"narrow": "irregular (2 series), 6h (1 series), 1h (1 series)", "metrics": "1d", "logs": "3h"}
    assert text.endswith(f"Sampling period: {periods.get(name, 'irregular')}")


def test_list_tables(tools):
    listed = dict(tools.result("list_tables").rows)
    assert listed == {
        name: str(len(oracle.stored(name))) for name in (*TABLES, "sensors", *(t.name for t, _ in STATIC))
    }


@examples(8)
@given(least=st.sampled_from(range(-2, 9)))
def test_run_sql_keeps_the_order_and_says_how_much_was_cut(tools, least):
    result = tools.result("run_sql", sql=f"SELECT value FROM narrow WHERE value > {least} ORDER BY value DESC")
    expected = oracle.stored("narrow").value.loc[lambda values: values > least].sort_values(ascending=False)
    assert list(map(float, result.column("value"))) == pytest.approx(list(expected[:200]), rel=1e-9)
    assert (f"The whole result has {len(expected)} rows." in result.notes) == (len(expected) > 200)
