"""Series and the tables that describe them can be searched and read without SQL."""

import pytest


@pytest.mark.parametrize(
    ("query", "probes"), [("attic", ["h1", "h2"]), ("floor 0", ["h3", "h4"]), ("degF in the attic", ["h2"])]
)
def test_a_series_is_found_by_what_other_tables_say_of_it(tools, query, probes):
    title, _, *rows = tools.text("find_series", query=query, table="heat").partition("\n\n")[0].splitlines()
    assert title == "Series of heat (key: probe; with mounts, rooms):"
    assert [row.split(",")[0] for row in rows] == probes


def test_a_columns_name_is_a_word_of_the_series_that_fill_it(duckdb):
    text = duckdb.text("find_series", query="room", table="heat")
    assert [probe in text for probe in ("h1", "h4", "h5")] == [True, True, False]


def test_a_table_with_no_time_column_is_read_a_page_at_a_time(duckdb):
    first, second = (duckdb.text("find_series", table="visits", limit=1, offset=offset) for offset in (0, 1))
    assert first == "Rows of visits:\nroom,guest\nattic,Ann\n\nThe whole result has 2 rows; offset 1 gives the next."
    assert second == "Rows of visits:\nroom,guest\nattic,Bo"


def test_tables_and_columns_are_searched(duckdb):
    assert duckdb.result("list_tables", query="diesel").column("table") == ["wide"]
    assert duckdb.result("describe_table", table="wide", query="diesel").column("column") == ["order"]
    assert duckdb.text("list_tables", query="humidity").endswith("Nothing matches.")


def test_a_column_of_another_table_is_pointed_to(duckdb):
    error = duckdb.error("query_range", table="heat", columns=["room", "value"])
    assert error.startswith("room is a column of mounts, not of heat. It can choose series")


def test_the_joins_that_a_hint_names_reach_the_column(tools):
    sql = "SELECT max(floor) AS top FROM heat {}"
    joins = tools.error("run_sql", sql=sql.format("")).partition("Hint: floor is in rooms: ")[2].rstrip(".")
    assert tools.text("run_sql", sql=sql.format(joins)) == "top\n2"
