"""Every spelling of a query gives the same rows, in every arm."""

from datetime import timedelta

import pytest

from bench.arms.definitions import ARMS
from bench.arms.launch import open_arm
from bench.engines import ENGINES
from bench.query import form as q
from bench.query.calls import query_call
from bench.query.direct import DirectSolver
from bench.query.form import col, table
from bench.settings import load_settings
from tests.query.arms import runtime_of
from tests.support.engines import marks
from tests.support.tiny import START, tiny_dataset

DAY = timedelta(days=1)
READINGS, TRUCKS = table("plant_readings"), table("fleet_readings")
PRESSURE = READINGS.where(tag="M1.pressure")
BY_HAND = [
    (PRESSURE.group(top=q.highest("value")).derive(rest=(col("top") - 10) % 4), [{"top": 9.5, "rest": 3.5}]),
    (READINGS.where(tag="M1.energy").increase(), [{"increase": 299 * 2.5 + 131 * 2.5}]),
    (PRESSURE.group(n=q.count("value"), top=q.highest("value")), [{"n": 432, "top": 9.5}]),
    (READINGS.where(tag="it's none").group(n=q.count("value"), m=q.mean("value")), [{"n": 0, "m": None}]),
    (
        PRESSURE.during(None, START + DAY).order("-time", limit=1).select("time", "value"),
        [{"time": START + DAY - timedelta(minutes=10), "value": 6.375}],
    ),
]
OTHERS = [
    PRESSURE.during(START + DAY / 2, START + 2 * DAY).group(
        p=q.percentile("value", 0.95), s=q.stddev("value"), a=q.first("value"), z=q.last("value"), t=q.total("value")
    ),
    READINGS.derive(day=q.bucket("time", 86400, START + DAY / 4))
    .group("tag", "day", m=q.mean("value"))
    .order("tag", "-day"),
    READINGS.derive(step=q.seconds("time") - q.seconds(q.lag("time", by="tag")))
    .where(col("step") > 600)
    .select("tag", "time", "step"),
    PRESSURE.derive(older=q.lag("value", steps=3), newer=q.lag("value", order="-time", steps=2)).order("time", limit=9),
    TRUCKS.group(
        "truck",
        r=q.correlation("velocity", "fuel"),
        k=q.slope("fuel", q.seconds("time")),
        z=q.last("velocity"),
        d=q.count_distinct("velocity"),
        n=q.total(q.when(col("velocity") != 20, 1, 0)),
        at=q.lowest(q.when(col("velocity") > 50, col("time"))),
    ).order("truck"),
    TRUCKS.where(col("truck").isin(["truck_2"]), col("moving") | col("velocity").is_null())
    .derive(
        n=q.row_number(order="-time"),
        sum=q.running_total("fuel"),
        next=q.lead("velocity"),
        per=col("fuel") / col("velocity"),
    )
    .derive(safe=abs(col("per").otherwise(-1.0)))
    .order("-next", "n", limit=30),
    TRUCKS.derive(
        odd=(col("fuel") - 40.25) % 7, whole=col("velocity").floor(), all=q.total_over("fuel", "truck")
    ).order("time", "truck", limit=30),
    table("plant_tags")
    .join(table("plant_history").group("tag", n=q.count()), on="tag", keep_unmatched=True)
    .order("tag"),
    PRESSURE.join(PRESSURE.group(top=q.highest("value")), on=()).where(col("value") == col("top")).select("time"),
    PRESSURE.during(START - 9 * DAY, START).group("tag", m=q.mean("value")),
]


def close(rows):
    return [{k: pytest.approx(v, rel=1e-6) if isinstance(v, float) else v for k, v in row.items()} for row in rows]


SPELLED = {name: arm for name, arm in ARMS.items() if not ENGINES[arm.engine].own_language}


@pytest.mark.anyio
@pytest.mark.parametrize("name", [pytest.param(name, marks=marks(arm.engine)) for name, arm in SPELLED.items()])
async def test_an_arm_gives_the_rows(name):
    dataset = tiny_dataset()
    direct = DirectSolver(dataset)
    runtime = runtime_of(ARMS[name].engine)
    tools = set()
    async with open_arm(ARMS[name], (), dataset, load_settings(), runtime) as arm, arm.episode() as session:
        for query, rows in BY_HAND + [(query, direct.rows(query)) for query in OTHERS]:
            call, read = query_call(query, arm.info, dataset.catalog)
            reply = await session.call(call.name, call.arguments)
            assert not reply.is_error, reply.text
            assert read(reply.text) == close(rows), call.arguments
            tools.add(call.name)
    assert ({"query_range", "latest_values"} <= tools) == (ARMS[name].toolset == "timeseries")
