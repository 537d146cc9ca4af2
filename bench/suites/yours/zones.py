"""From local times to UTC, across clock changes."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from bench.suites.yours.columns import Field
from bench.suites.yours.options import zone_named
from bench.suites.yours.stage import Stage
from bench.suites.yours.times import SECOND, no_zone, zone_of

_QUARTER = 900 * SECOND
"""Clocks change on a quarter of an hour."""
_NEAR = 12
"""The quarters on either side of a repeated hour in which the order of the rows is looked at."""


def in_utc(stage: Stage, field: Field, local: str, offset: str, key: Sequence[str]) -> tuple[str, str]:
    """The SQL for a column of `typed` as microseconds in UTC, and the joins that it needs."""
    naive = f"{local} IS NOT NULL AND {offset} IS NULL"
    quarter = f"floor({local} / {_QUARTER})::BIGINT"
    quarters = [each for (each,) in stage.all(f"SELECT DISTINCT {quarter} FROM typed WHERE {naive}")]
    if not quarters:
        return f"{local} - {offset}", ""
    if not (name := zone_of(stage, field)):
        raise no_zone(stage, field, *(stage.first(naive, field.cell, "typed") or ("", "")))
    if name != stage.options.time_zone:
        stage.found.append(f"The header of {field.name} says that its times are in {name}.")

    zone, clock = zone_named(name), f"{local}_clock"
    starts = [(datetime.fromtimestamp(0, UTC) + timedelta(minutes=15 * each)).replace(tzinfo=zone) for each in quarters]
    early, late = ([start.replace(fold=fold).utcoffset() for start in starts] for fold in (0, 1))
    shifts = {"early": early, "late": late}
    columns = {name: pa.array(each, pa.duration("us")).cast(pa.int64()) for name, each in shifts.items()}
    stage.keep(clock, pa.table({"quarter": quarters, **columns}))
    join = f"LEFT JOIN {clock} ON {clock}.quarter = {quarter}"
    if early == late:
        return f"{local} - coalesce({offset}, {clock}.early)", join

    if found := stage.first(f"{naive} AND early < late", field.cell, f"typed {join}"):
        problem = f"{field.name} is {found[1]}, which the clocks of {name} skipped"
        raise stage.unsettled(found[0], problem, 'time_zone = "+01:00"', "or whichever offset its clock kept all year")
    _tell_apart(stage, field, local, f"typed {join} WHERE {naive}", key)
    shift = f"CASE WHEN {local}_passes.second THEN {clock}.late ELSE {clock}.early END"
    return f"{local} - coalesce({offset}, {shift})", f"{join} LEFT JOIN {local}_passes ON {local}_passes.id = n"


def _tell_apart(stage: Stage, field: Field, local: str, rows: str, key: Sequence[str]) -> None:
    """Finds the pass of each row in an hour that came twice.

    A series shows it if its rows in a file run in order, oldest or newest first, but for one step back in that hour.
    """
    series = ", ".join(["file", "night", *key])
    chosen = {"first": "false", "second": "true", None: "NULL"}[stage.options.repeated_hour]
    stage.db.execute(f"""
        CREATE TABLE {local}_passes AS
        WITH doubled AS (SELECT quarter FROM {local}_clock WHERE early > late),
        nights AS (SELECT a.quarter AS night, max(b.quarter) AS dawn FROM doubled a JOIN doubled b
            ON b.quarter BETWEEN a.quarter - 96 AND a.quarter + 96 GROUP BY night HAVING night = min(b.quarter)),
        near AS (SELECT {", ".join(["n", "file", "night", *key])}, {local} AS t, early > late AS twice
            FROM (SELECT * FROM {rows}) JOIN nights ON quarter BETWEEN night - {_NEAR} AND dawn + {_NEAR}
            QUALIFY twice OR n = min(n) OVER (PARTITION BY {series}, t)),
        steps AS (SELECT *, sign(t - lag(t) OVER w) AS step, twice AND lag(twice) OVER w AS inside
            FROM near WINDOW w AS (PARTITION BY {series} ORDER BY n)),
        ways AS (SELECT *, CASE WHEN sum(step) OVER (PARTITION BY {series}) < 0 THEN -1 ELSE 1 END AS way FROM steps),
        turns AS (SELECT *, count_if(step = -way) OVER s AS backs, count_if(step = 0 AND inside) OVER s AS stays,
                min(n) FILTER (step = -way AND inside) OVER s AS back,
                min(n) FILTER (step = 0 AND inside) OVER s AS stay,
                count_if(twice) OVER s AS doubtful
            FROM ways WINDOW s AS (PARTITION BY {series}))
        SELECT n AS id, coalesce(
            (n >= CASE WHEN backs = 1 THEN back WHEN backs = 0 AND stays = 1 AND doubtful = 2 THEN stay END)
            = (way = 1), {chosen}) AS second
        FROM turns WHERE twice""")
    n, rows_twice = stage.one(f"SELECT min(id) FILTER (second IS NULL), count(*) FROM {local}_passes")
    if n is not None:
        place, cell = stage.at(n, field.cell)
        problem = (
            f"{field.name} is {cell}, which came twice as clocks went back, and the rows' order does not say which"
        )
        raise stage.unsettled(place, problem, 'repeated_hour = "first"', 'or "second"')
    if rows_twice:
        stage.found.append(f"Placed the rows in an hour that came twice as clocks went back: {rows_twice:,}.")
