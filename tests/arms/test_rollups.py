"""Timelake's rollups and latest-value index change how a call is answered, and never what it returns."""

import pytest

from bench.arms.definitions import ARMS, variant_of
from bench.core.errors import InputError
from bench.engines.timelake.dialect import DIALECT
from tests.arms.support import ask, opened

pytestmark = pytest.mark.anyio

DAY, HOUR = (f"time_bucket(INTERVAL '1 {width}', time)" for width in ("day", "hour"))
RAGGED = "WHERE time >= '2026-01-01T05:10:00Z' AND time <= '2026-01-03T00:00:00Z'"


def grouped(bucket, outputs, where="", table="plant_readings", key="tag"):
    return "run_sql", {
        "sql": f"SELECT {bucket} AS b, {key}, {outputs} FROM {table} {where} GROUP BY 1, 2 ORDER BY 1, 2"
    }


def latest(table="plant_readings", **arguments):
    return "latest_values", {"table": table, **arguments}


SHORT_CUT = [
    grouped(DAY, "count(*), avg(value), sum(quality)"),
    grouped(HOUR, "min(value), max(value)", RAGGED),
    grouped(DAY, "m4(time, value), round(time_weighted_mean(time, value), 9)"),
    grouped(DAY, "count(velocity), avg(velocity)", table="fleet_readings", key="truck"),
    grouped(DAY, "count(*), max(value)", table="plant_history"),
    ("run_sql", {"sql": f"SELECT {DAY} AS b, avg(value) FROM plant_readings GROUP BY 1 ORDER BY 1"}),
    latest(),
    latest(series=["M2.flow"], columns=["quality"]),
    latest("fleet_readings", series={"truck": "truck_2"}),
]
FROM_THE_ROWS = [
    grouped(DAY, "avg(value)", "WHERE quality = 192"),
    grouped("date_trunc('day', time)", "avg(value)"),
    ("run_sql", {"sql": f"SELECT {DAY} AS b, count(DISTINCT tag) FROM plant_readings GROUP BY 1 ORDER BY 1"}),
    ("run_sql", {"sql": "SELECT * FROM information_schema.tables ORDER BY table_schema, table_name"}),
    ("list_tables", {}),
    latest(at="2026-01-02"),
    latest(where=[{"column": "quality", "op": "=", "value": 64}]),
    latest(series={"machine": "M2"}),
    latest("plant_history"),
]


@pytest.fixture(scope="module")
async def arms():
    async with opened("timelake-mcp", "local") as whole, opened("timelake-mcp", "local", ("rollups",)) as without:
        yield whole, without


@pytest.mark.parametrize("call", SHORT_CUT + FROM_THE_ROWS)
async def test_a_reply_is_the_same_and_the_driver_is_told_what_answered(arms, call):
    async with arms[0].episode() as one, arms[1].episode() as other:
        whole, without = await one.call(*call), await other.call(*call)
    assert not whole.is_error, whole.text
    assert whole.text == without.text and "_by_day" not in whole.text
    assert (whole.acted, without.acted) == (("rollups",) if call in SHORT_CUT else (), ())


async def test_the_newest_rows_of_some_series_are_found_with_no_file_read(arms):
    newest = DIALECT.newest_rows.format(table="plant_readings", key="tag", time="time")
    assert "parquet" not in await ask(arms[0], "run_sql", sql=f"EXPLAIN SELECT * FROM ({newest}) WHERE tag = 'M2.flow'")
    assert "parquet" in await ask(arms[0], "run_sql", sql="EXPLAIN SELECT * FROM plant_readings")


async def test_the_run_is_told_of_the_set_up_and_the_model_is_not(arms):
    whole, without = (arm.info for arm in arms)
    assert (whole.instructions, whole.tools) == (without.instructions, without.tools)
    assert whole.setup["rollups"].startswith("by series and day for 3 of the tables")
    assert without.setup == whole.setup | {"rollups": "switched off"}


@pytest.mark.parametrize("name", ["files", "duckdb-mcp", "timescaledb"])
def test_an_engine_with_no_rollups_refuses_the_switch(name):
    with pytest.raises(InputError, match=f"rollups means nothing for the arm {name}"):
        variant_of(ARMS[name], ["rollups"])
