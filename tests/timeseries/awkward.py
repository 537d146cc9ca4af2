"""A small dataset with every shape of table and every awkwardness that the tools must cope with.

It runs from February into April 2026, so it crosses month ends and both Europe's and America's change of clocks.
"""

import os
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa

from bench.core.catalog import Column, Table
from bench.core.dataset import cached_dataset
from bench.core.frozen import digest

START = datetime(2026, 2, 25, tzinfo=UTC)
DAYS = 40
SPIKE_AT, SPIKE = START + timedelta(hours=333), 99.5
GAP = (START + timedelta(days=20), START + timedelta(days=23))
ODD_TAG = 'it\'s \\ "odd"; -- 100%, é'


def _table(name, columns, key=(), **more):
    columns = (Column(name="time", type="timestamp"), *columns)
    return Table(name=name, columns=columns, time_column="time", series_key=key, **more)


def _columns(**types):
    return tuple(Column(name=name, type=kind) for name, kind in types.items())


SENSORS = Table(
    name="sensors",
    columns=(
        *_columns(tag="string", site="string"),
        Column(name="limit_unit", type="string", holds_metadata=True),
        Column(name="unit", type="string", holds_metadata=True),
        Column(name="description", type="string", holds_metadata=True),
    ),
)
NARROW = _table(
    "narrow", _columns(tag="string", value="float", quality="int"), ("tag",), unique=True, series_table="sensors"
)
HISTORY = _table(
    "history", _columns(tag="string", value="float", arrived="timestamp"), ("tag",), series_table="sensors"
)
WIDE = _table(
    "wide",
    (
        *_columns(truck="string"),
        Column(name="v", type="float", description="Speed over ground", unit="km/h"),
        Column(name="order", type="float", description="Diesel in the tank", unit="L"),
        *_columns(moving="bool", gear="int"),
    ),
    ("truck",),
)
METRICS = _table(
    "metrics",
    _columns(metric="string", host="string", core="int", value="float"),
    ("metric", "host", "core"),
    unique=True,
)
LOGS = _table("logs", _columns(message="string"))
HEAT = _table("heat", _columns(probe="string", value="float"), ("probe",), unique=True, series_table="probes")
TABLES = {table.name: table for table in (NARROW, HISTORY, WIDE, METRICS, LOGS, HEAT)}

PROBES = Table(name="probes", columns=(*_columns(probe="string"), SENSORS.column("unit")))
MOUNTS = Table(name="mounts", columns=_columns(probe="string", room="string"))
ROOMS = Table(name="rooms", columns=_columns(room="string", floor="int"))
VISITS = Table(name="visits", columns=_columns(room="string", guest="string"))
STATIC = [
    (PROBES, [("h1", "degC"), ("h2", "degF"), ("h3", "K"), ("h4", "degC"), ("h5", "degF")]),
    (MOUNTS, [("h1", "attic"), ("h2", "attic"), ("h3", "vault"), ("h4", "hall")]),
    (ROOMS, [("attic", 2), ("vault", 0), ("hall", 0)]),
    (VISITS, [("attic", "Ann"), ("attic", "Bo")]),
]
"""The catalogue links only the first to `heat`. The last is no dimension, since it has two rows for a room."""
BOILING_AT = START + timedelta(days=9, minutes=1)

SENSOR_ROWS = [
    ("A1.pressure", "north", "psi", "bar", "Outlet pressure of the coolant pump"),
    ("A1.energy", "north", "psi", "kWh", "Energy meter of the coolant pump, a counter"),
    ("a2.state", "south", "psi", None, "Run state of the press, sent on change"),
    (ODD_TAG, "south", "psi", "degC", "Bearing temperature of the press"),
    ("B9.silent", "west", "psi", "bar", "Inlet pressure of the spare pump"),
]


def _pieces():
    rng = random.Random(7)

    def draw(low, high):
        return round(low + rng.random() * (high - low), 3)

    def moments(count, step):
        """Distinct, irregular, and whole multiples of `step`."""
        slots = timedelta(days=DAYS) // step
        return sorted({START + int(rng.random() * slots) * step for _ in range(count)})

    def maybe(value):
        return None if rng.random() < 0.2 else value

    hours = [START + timedelta(hours=i) for i in range(DAYS * 24)]
    narrow = [
        (time, "A1.pressure", SPIKE if time == SPIKE_AT else draw(-1, 7), 64 if rng.random() < 0.1 else 192)
        for time in hours
        if not GAP[0] < time < GAP[1]
    ]
    meter = 1e6
    for time in hours[::6]:
        meter = round(draw(0, 5) + (0 if rng.random() < 0.05 else meter), 3)
        narrow.append((time, "A1.energy", meter, 192))
    narrow += [(time, "a2.state", float(int(draw(0, 2.9))), 192) for time in moments(15, timedelta(minutes=1))]
    narrow += [(time, ODD_TAG, draw(-40, 40), 192) for time in moments(60, timedelta(microseconds=1))]
    history = [
        (time, tag, draw(0, 9), time + timedelta(hours=int(draw(0, 3)) * 24))
        for tag in ("A1.pressure", ODD_TAG)
        for time in moments(40, timedelta(hours=1))
        for _ in range(int(draw(1, 3.9)))
    ]
    wide = [
        (time, truck, maybe(draw(0, 90)), maybe(draw(0, 300)), maybe(rng.random() < 0.5), maybe(int(draw(0, 6))))
        for truck in ("t1", "T2", "", None)
        for time in moments(50, timedelta(hours=1))
        for _ in range(int(draw(1, 2.4)))
    ]
    metrics = [
        (time, metric, host, core, draw(0, scale))
        for metric, scale in (("cpu_seconds", 1), ("rx_bytes", 1e12))
        for host in ("web-1", "db-1")
        for core in (0, 1)
        for time in hours[::24]
    ]
    logs = [(time, f"request {i} {'failed' if i % 7 else 'ok'}") for i, time in enumerate(hours[::3])]
    heat = [
        (time, probe, draw(low, low + 30))
        for probe, low in (("h1", -5), ("h2", 30), ("h3", 270), ("h4", 0), ("h5", 40))
        for time in moments(60, timedelta(hours=4))
    ]
    return [
        *STATIC,
        (HEAT, [*heat, (BOILING_AT, "h2", 212.0)]),
        (SENSORS, SENSOR_ROWS),
        (NARROW, narrow),
        (HISTORY, history),
        (WIDE, wide),
        (METRICS, metrics),
        (LOGS, logs),
    ]


def awkward_dataset():
    pieces = _pieces()

    def fill(writer):
        for table, rows in pieces:
            columns = list(map(list, zip(*rows, strict=True)))
            writer.write(table, pa.Table.from_arrays(columns, schema=table.arrow_schema()))

    return cached_dataset(Path(os.environ["BENCH_CACHE_DIR"]) / "datasets", f"awkward-{digest(pieces)[:12]}", fill)
