"""Errors name what was probably meant, and every spelling that they offer runs."""

import pytest

from bench.engines.timelake.hints import TIME_WEIGHTED_BY_DAY
from bench.server.dialect import dialect_of
from bench.server.hints import hints_of
from bench.server.timeseries.spellings import spellings

NARROW = {"table": "narrow"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"table": "narow"}, "Unknown table 'narow'. Nearest: narrow."),
        ({"table": 'narrow"; --'}, "Unknown table"),
        ({"table": "sensors"}, "sensors has no time column. Read it with find_series."),
        (NARROW | {"series": {"tag": "a1.presure"}}, "Unknown tag 'a1.presure'. Nearest: A1.pressure"),
        (NARROW | {"series": {"sight": "north"}}, "Nearest: site."),
        (NARROW | {"series": {"tag": []}}, "No value is given for tag."),
        (NARROW | {"series": 3}, "series: Input should be an object that maps columns"),
        ({"table": "metrics", "series": "cpu_seconds"}, "The series key of metrics is metric, host, core."),
        (NARROW | {"columns": ["valu"]}, "Nearest: value."),
        (NARROW | {"aggregates": ["time_weighted"]}, "Nearest: time_weighted_mean."),
        (NARROW | {"aggregates": ["p101"]}, "Unknown aggregate 'p101'."),
        ({"table": "logs", "aggregates": ["mean"]}, "can only be counted"),
        (NARROW | {"bucket": "1M"}, "'1M' is not a bucket."),
        (NARROW | {"bucket": "0h"}, "'0h' is not a bucket."),
        (NARROW | {"bucket": "999y"}, "at most 100 years"),
        (NARROW | {"bucket": "1s", "limit": 5}, "Widen the bucket"),
        (NARROW | {"start": "yesterday"}, "'yesterday' is not a time. Write ISO 8601"),
        (NARROW | {"end": "9999-12-31"}, "outside the years"),
        (NARROW | {"start": "2026-03-02", "end": "2026-03-01"}, "start must be before end."),
        (NARROW | {"time_zone": "Berlin"}, "Nearest: Europe/Berlin"),
        (NARROW | {"time_zone": "../UTC"}, "Unknown time zone"),
        (NARROW | {"where": [{"column": "value", "op": ">", "value": "1 OR 1=1"}]}, "value holds numbers"),
        (NARROW | {"where": [{"column": "tag", "op": "=", "value": "a\0"}]}, "Input should be a short text"),
        (NARROW | {"aggregates": ["max"], "order_by": "-maxx"}, "Nearest: max."),
        (NARROW | {"order_by": "value; --"}, "Unknown column of narrow"),
    ],
)
def test_a_bad_call_names_its_cause(duckdb, arguments, expected):
    assert expected in duckdb.error("query_range", **arguments)


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SELECT * FROM narow", "Nearest: narrow."),
        ("SELECT valu FROM narrow", "Nearest: value."),
        ("SELECT n.qualty FROM narrow n", "Nearest: quality."),
        ("SELECT ts FROM narrow", "The time column is time."),
        ("SELECT site FROM narrow", "site is in sensors: JOIN sensors USING (tag)."),
        ('SELECT 1 FROM narrow WHERE tag = "A1.energy"', "Text goes in single quotes: tag = 'A1.energy'."),
        ("SELECT regr_slop(value, value) FROM narrow", "Nearest: regr_slope"),
        ("SELECT counter_diff(time, value) FROM narrow", "Use query_range with the aggregate increase."),
        (
            "SELECT time_bucket_gapfill(INTERVAL '1 day', time) FROM narrow "
            "WHERE time > '2026-03-01' AND time < '2026-03-05' GROUP BY 1",
            "Use query_range with bucket and fill.",
        ),
    ],
)
def test_failed_sql_gets_a_hint(tools, sql, hint):
    last = tools.error("run_sql", sql=sql).splitlines()[-1]
    assert last.startswith("Hint: ")
    assert hint in last


@pytest.mark.parametrize(
    ("engine", "wrong", "right"),
    [
        ("duckdb", "last(value, time)", "arg_max(value, time)"),
        ("timelake", "arg_max(value, time)", "last_value(value ORDER BY time)"),
        pytest.param("timescaledb", "round(value, 2)", "round(CAST(value AS numeric), 2)", marks=pytest.mark.docker),
    ],
)
def test_a_misused_or_foreign_function_gets_this_spelling(tools_on, engine, wrong, right):
    assert tools_on(engine).error("run_sql", sql=f"SELECT {wrong} FROM narrow").endswith(right)


def test_the_dialects_own_spelling_is_named(tools):
    """No engine has a function of this name."""
    right = dialect_of(tools.info.engine).at_highest.format(value="value", key="time")
    hint = tools.error("run_sql", sql="SELECT latest(value, time) FROM narrow").splitlines()[-1]
    assert hint == f"Hint: Here it is written like {hints_of(tools.info.engine).spellings.get('last', right)}"


def test_a_percentile_is_spelled_out(tools):
    standard = "percentile_cont(0.95) WITHIN GROUP (ORDER BY value)"
    error = tools.error("run_sql", sql="SELECT percentile(value, 0.9) FROM narrow")
    assert hints_of(tools.info.engine).spellings.get("percentile", standard) in error.partition("\nHint: ")[2]


def test_every_spelling_runs(tools):
    for spelling in spellings(tools.info.engine).values():
        assert tools.result("run_sql", sql=f"SELECT {spelling} AS x FROM narrow LIMIT 1").rows


def test_no_hint_names_a_function_that_the_edition_lacks(tools):
    for name, lacking in (("time_bucket_gapfil", "gapfill"), ("locff", "locf"), ("interpolat", "interpolate")):
        hints = tools.error("run_sql", sql=f"SELECT {name}(value) FROM narrow").partition("Hint:")[2]
        assert lacking not in hints


def test_an_empty_result_points_out_a_misspelt_series(tools):
    text = tools.text("run_sql", sql="SELECT count(*) FROM narrow WHERE tag = 'A1.enrgy'")
    assert text.endswith("Hint: No tag is 'A1.enrgy'. Nearest: A1.energy.")
    assert "Hint" not in tools.text("run_sql", sql="SELECT count(*) FROM narrow WHERE tag = 'B9.silent'")


def test_timelakes_silent_surprises_are_pointed_out(tools_on):
    timelake = tools_on("timelake")
    weeks = timelake.result("run_sql", sql="SELECT min(time_bucket(INTERVAL '1 week', time)) FROM narrow")
    assert weeks.rows == [["2026-02-19T00:00:00Z"]]
    assert "These weeks start on Thursday" in weeks.notes
    days = timelake.result("run_sql", sql="SELECT to_char(min(time), 'YYYY-MM-DD') FROM narrow")
    assert days.rows == [["YYYY-MM-DD"]]
    assert "'%Y-%m-%d" in days.notes


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(CASE WHEN value > 5 THEN {} ELSE value END) AS m FROM narrow",
        "SELECT max(CASE WHEN value > 5 THEN {} WHEN value > 3 THEN value ELSE value / 2 END) AS m FROM narrow; -- cap",
        "WITH a AS (SELECT value * 2 AS v FROM narrow) SELECT max(CASE WHEN v > 5 THEN {} ELSE v END) AS m FROM a",
        "SELECT max(v) AS m FROM (SELECT {} AS v UNION ALL SELECT 0.5)",
    ],
)
def test_a_floats_bits_are_shown_unchanged_beside_the_fix(tools_on, sql):
    timelake = tools_on("timelake")
    wrong = timelake.result("run_sql", sql=sql.format("5"))
    assert wrong.rows == [["4617315517961601024"]]
    assert wrong.notes.startswith("Hint: Column 1 is unreliable: it holds Float64 but is read as Int64")
    assert timelake.text("run_sql", sql=sql.format("5.0")) == "m\n5"


@pytest.mark.parametrize(
    "columns",
    [
        "sum(CASE WHEN value > 5 THEN 1 ELSE 0 END)",
        "sum(CASE WHEN value > 5 THEN value ELSE 0 END)",
        "avg(CASE WHEN value > 5 THEN 0 ELSE value END)",
        "max(CASE WHEN value > 5 THEN NULL ELSE value END)",
        "max(CASE WHEN value > 5 THEN 'high' ELSE tag END), min(time), max(time) - min(time), [1], NULL",
        "max(CASE WHEN value > 5 THEN 4617315517961601024 END)",
        "max(CASE WHEN value > 5 THEN time ELSE TIMESTAMPTZ '2026-01-01' END)",
    ],
)
def test_a_sound_case_gets_no_hint(tools_on, columns):
    assert not tools_on("timelake").result("run_sql", sql=f"SELECT {columns} FROM narrow").notes


def test_an_ambiguous_column_gets_the_fix(tools):
    """With only two tables, or columns that the join equates, an engine may take the first."""
    sql = "SELECT count(*) FROM narrow CROSS JOIN sensors a CROSS JOIN sensors b WHERE tag LIKE 'A%'"
    assert tools.error("run_sql", sql=sql).endswith("Hint: Put a table's name or alias before tag.")


@pytest.mark.parametrize(
    ("sql", "wrong", "hint", "right"),
    [
        (
            "SELECT tag, count(*) FROM narrow JOIN sensors USING (tag) WHERE {} LIKE 'A%' GROUP BY tag",
            ["tag"],
            "Put a table's name or alias before tag. WHERE needs it even after USING.",
            ["narrow.tag"],
        ),
        (
            "SELECT max(t) FROM (SELECT {} AS t FROM history UNION ALL SELECT {} FROM history)",
            ["time", "arrived"],
            "nullif(c, NULL)",
            ["nullif(time, NULL)", "nullif(arrived, NULL)"],
        ),
    ],
)
def test_timelakes_refusal_of_a_sound_query_gets_a_fix_that_works(tools_on, sql, wrong, hint, right):
    timelake = tools_on("timelake")
    assert hint in timelake.error("run_sql", sql=sql.format(*wrong)).partition("Hint: ")[2]
    assert timelake.result("run_sql", sql=sql.format(*right)).rows


@pytest.mark.parametrize("order_by", ["time", "tag", "-value"])
@pytest.mark.parametrize("dedupe", [False, True])
def test_the_limit_that_query_range_writes_changes_no_row(tools_on, dedupe, order_by):
    """It is the only LIMIT in the tools' own SQL, and `dedupe` puts a window function beneath it."""
    call = {"table": "history", "dedupe": dedupe, "order_by": order_by}
    whole = tools_on("timelake").result("query_range", **call).rows
    assert len(whole) > 3
    first = tools_on("timelake").result("query_range", **call, limit=3).rows
    assert [row[:4] for row in first] == [row[:4] for row in whole[:3]]  # Several series add a column of units.


def test_timelakes_failing_time_weighted_mean_gets_a_form_that_works(tools_on):
    timelake = tools_on("timelake")
    error = timelake.error("run_sql", sql="SELECT time_weighted_mean(time, value) FROM narrow")
    assert TIME_WEIGHTED_BY_DAY.format(table="t") in error
    assert len(timelake.result("run_sql", sql=TIME_WEIGHTED_BY_DAY.format(table="narrow")).rows) == 4
