"""What replies say beside their rows."""

import json
from datetime import timedelta

import pytest

from tests.timeseries.awkward import GAP, SPIKE, SPIKE_AT, START

PRESSURE = {"table": "narrow", "series": {"tag": "A1.pressure"}}


def shown(time):
    return f"{time:%Y-%m-%dT%H:%M:%S}Z"


def test_a_downsampled_series_shows_its_spike_and_its_gap(tools):
    result = tools.result("query_range", **PRESSURE)
    assert result.columns == ["time", "min", "mean", "max", "count"]
    assert [shown(GAP[0] + timedelta(days=1)), "NULL", "NULL", "NULL", "0"] in result.rows
    assert "into 12h buckets" in result.notes
    assert f"Highest {SPIKE} at {shown(SPIKE_AT)}" in result.notes
    assert f"{shown(GAP[0])} to {shown(GAP[1])}." in result.notes
    assert "Every row: tag=A1.pressure\nUnit: bar" in result.notes


def test_too_fine_a_bucket_is_widened_and_gains_the_peaks(duckdb):
    result = duckdb.result("query_range", **PRESSURE, bucket="1s", aggregates=["mean"])
    assert result.columns == ["time", "mean", "min", "max"]
    assert str(SPIKE) in result.column("max")
    assert "1s buckets would not fit, so these are 12h" in result.notes


def test_sparse_buckets_that_fit_are_not_widened(duckdb):
    where = [{"column": "value", "op": ">", "value": 50}]
    result = duckdb.result("query_range", **PRESSURE, where=where, start=shown(START), bucket="1m", fill="none")
    assert result.rows == [[shown(SPIKE_AT), str(SPIKE)]]


def test_buckets_can_be_ranked(duckdb):
    result = duckdb.result("query_range", **PRESSURE, bucket="1h", aggregates=["max"], order_by="-max", limit=1)
    assert result.rows == [[shown(SPIKE_AT), str(SPIKE)]]
    assert "The whole result has 960 rows." in result.notes


def test_raw_rows_can_be_ranked(tools):
    result = tools.result("query_range", **PRESSURE, columns=["value"], order_by="-value", limit=1)
    assert result.rows == [[shown(SPIKE_AT), str(SPIKE)]]


def test_a_gap_is_told_from_a_range_outside_the_data(tools):
    inside = tools.text("query_range", **PRESSURE, start=shown(GAP[0] + timedelta(hours=1)), end=shown(GAP[1]))
    assert f"The last one before is at {shown(GAP[0])}. The first one after is at {shown(GAP[1])}." in inside
    before = tools.text("latest_values", **PRESSURE, at="2020-01-01")
    assert before.endswith(f"No rows match. The first one after is at {shown(START)}.")


def test_a_range_that_reaches_past_the_data_says_so(duckdb):
    call = PRESSURE | {"aggregates": ["time_weighted_mean"], "start": "2026-04-01"}
    assert "The table's rows run only from" in duckdb.text("query_range", **call, end="2026-05-01")
    assert "The table's rows run only from" not in duckdb.text("query_range", **call, end="2026-04-06")


def test_a_named_series_with_no_rows_is_named(duckdb):
    text = duckdb.text("latest_values", table="narrow", series=["A1.pressure", "B9.silent"])
    assert "No rows for B9.silent." in text


def test_times_with_no_offset_are_in_the_zone_asked_for(duckdb):
    for zone in ("Asia/Kolkata", "+05:30"):
        result = duckdb.result("latest_values", **PRESSURE, at="2026-03-01T05:30", time_zone=zone)
        assert result.column("time") == ["2026-03-01T05:30:00+05:30"]


def test_units_that_differ_get_a_column(duckdb):
    assert duckdb.result("latest_values", table="narrow").column("unit") == ["kWh", "bar", "NULL", "degC"]
    flags = duckdb.text("query_range", **PRESSURE, columns=["quality"], aggregates=["max"])
    assert "bar" not in flags


def test_repeated_times_are_pointed_out(duckdb):
    assert "repeat a series and time" in duckdb.text("query_range", table="history", aggregates=["sum"])
    assert "repeat" not in duckdb.text("query_range", table="history", aggregates=["sum"], dedupe=True)


def test_text_is_counted_and_cut_but_never_downsampled(tools):
    assert tools.result("query_range", table="logs", bucket="1mo").column("count") == ["32", "248", "40"]
    result = tools.result("query_range", table="logs")
    assert result.rows[0] == [shown(START), "request 0 ok"]
    assert "The whole result has 320 rows.\n[cut" in result.notes
    assert tools.result("latest_values", table="logs").column("message") == ["request 319 failed"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("diesel of truck T2", ["truck\nT2", "wide,order,L,Diesel in the tank"]),
        ("rx bytes db", ["rx_bytes,db-1,0\nrx_bytes,db-1,1"]),
        ("bearing temp", ["degC,Bearing temperature of the press"]),
        ("coolant humidity", ["Every row: site=north", "Nothing mentions: humidity."]),
        ("colant", ["Nearest words: coolant."]),
        ("", ["B9.silent", "cpu_seconds,web-1,1", "logs,message"]),
    ],
)
def test_find_series(duckdb, query, expected):
    text = duckdb.text("find_series", query=query, limit=50)
    assert [part for part in expected if part not in text] == []


def test_find_series_says_how_many_it_left_out(duckdb):
    text = duckdb.text("find_series", query="cpu", table="metrics", limit=1)
    assert text.endswith("cpu_seconds,db-1,0\n\nThe whole result has 4 rows; offset 1 gives the next.")


def test_a_series_unit_is_given_only_to_the_column_that_it_is_for(duckdb):
    assert "psi" not in duckdb.text("query_range", **PRESSURE, aggregates=["max"])
    assert duckdb.text("latest_values", **PRESSURE).endswith("Units: value in bar")


def test_several_tables_each_get_their_facts(duckdb):
    each = [f"Table {name}\n{duckdb.text('describe_table', table=name)}" for name in ("narrow", "wide")]
    assert duckdb.text("describe_table", tables=["narrow", "wide"]) == "\n\n".join(each)
    assert "Nearest: narrow" in duckdb.error("describe_table", tables=["wide", "narow"])


TAGS = ["A1.pressure", "A1.energy"]
IN_TAGS = {"column": "tag", "op": "in", "value": TAGS}


@pytest.mark.parametrize(
    ("name", "value", "sent"),
    [
        ("aggregates", ["max", "min"], ' ["max", "min"]'),
        ("columns", ["quality"], '["quality"]'),
        ("series", TAGS, json.dumps(TAGS)),
        ("series", {"tag": TAGS}, json.dumps({"tag": TAGS})),
        ("series", {"tag": TAGS}, {"tag": json.dumps(TAGS)}),
        ("where", [IN_TAGS], json.dumps([IN_TAGS])),
        ("where", [IN_TAGS], json.dumps(IN_TAGS)),
        ("where", [IN_TAGS], [json.dumps(IN_TAGS)]),
        ("where", [IN_TAGS], [IN_TAGS | {"value": json.dumps(TAGS)}]),
    ],
)
def test_json_text_is_read_as_its_list_or_object(duckdb, name, value, sent):
    call = {"table": "narrow", "aggregates": ["mean"]}
    expected = duckdb.text("query_range", **call | {name: value})
    assert duckdb.text("query_range", **call | {name: sent}) == expected != duckdb.text("query_range", **call)


def test_text_that_looks_like_json_stays_text_where_text_is_meant(duckdb):
    for test in ({"op": "contains", "value": "[1]"}, {"op": "in", "value": [json.dumps(TAGS)]}):
        assert "No rows match" in duckdb.text("latest_values", table="narrow", where=[{"column": "tag", **test}])


@pytest.mark.parametrize("name", ["table", "series", "columns", "start", "time_zone", "order_by", "where"])
def test_an_error_repeats_little_of_a_long_argument(duckdb, name):
    assert len(duckdb.error("query_range", **{"table": "narrow", name: "[" * 1000})) < 400
