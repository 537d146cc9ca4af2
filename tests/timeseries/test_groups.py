"""Groups, conversion and crossings: what the replies say, and what is refused. test_properties has their numbers."""

import pytest

from bench.core.units import rescaling
from tests.timeseries import oracle
from tests.timeseries.awkward import BOILING_AT
from tests.timeseries.test_replies import PRESSURE, shown

HEAT = {"table": "heat"}
CELSIUS = HEAT | {"unit": "degC"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (HEAT | {"combine": "pool"}, "differ in the unit of value: K, degC, degF. Set unit"),
        (HEAT | {"group_by": "room", "combine": "max"}, "differ in the unit of value"),
        ({"table": "narrow", "series": {"site": "south"}, "combine": "sum"}, "degC, none recorded."),
        (HEAT | {"group_by": "rom"}, "Nearest: room"),
        (HEAT | {"group_by": "guest"}, "Unknown column of heat 'guest'."),
        (HEAT | {"group_by": "time"}, "Group by time with bucket."),
        (HEAT | {"series": {"room": "atic"}}, "Unknown room 'atic'. Nearest: attic."),
        (CELSIUS | {"group_by": "room", "aggregates": "increase"}, 'Set combine, as to "sum".'),
        (CELSIUS | {"combine": "pool", "bucket": "1d", "fill": "previous"}, "Set combine"),
        (CELSIUS | {"combine": "sum", "aggregates": "first_above(1)"}, "is a time, which has no sum."),
        (HEAT | {"aggregates": "first_above"}, "Nearest: first_above(80)"),
        (HEAT | {"aggregates": "first_above(1e999)"}, "Unknown aggregate"),
        (HEAT | {"unit": "furlongz"}, "Unknown unit 'furlongz'. Write one such as"),
        (HEAT | {"unit": "9**9**9**9"}, "Unknown unit"),
        (HEAT | {"from_unit": "K"}, "from_unit needs unit."),
        ({"table": "narrow", "series": {"site": "north"}, "unit": "psi"}, "in kWh, which do not convert to psi."),
        ({"table": "wide", "unit": "mph"}, "order has readings in L"),
        ({"table": "metrics", "unit": "GB"}, "is not recorded for all that was chosen. Give it as from_unit"),
        ({"table": "logs", "unit": "GB"}, "unit needs a column of numbers."),
        (HEAT | {"after_dedupe": [{"column": "valu", "value": 1}]}, "Nearest: value."),
    ],
)
def test_a_bad_call_names_its_fix(duckdb, arguments, expected):
    assert expected in duckdb.error("query_range", **arguments)


def test_groups_may_differ_in_unit_from_one_another(duckdb):
    result = duckdb.result("query_range", **HEAT, series={"floor": 0}, group_by="room", aggregates="max")
    assert (result.column("room"), result.column("unit")) == (["hall", "vault"], ["degC", "K"])


def test_readings_of_any_units_can_be_counted_together(duckdb):
    text = duckdb.text("query_range", **HEAT, combine="pool", aggregates="count")
    assert text == f"count\n{len(oracle.stored('heat'))}\n\nPooled the readings of 5 series."


def test_a_pool_says_what_it_converted_or_could_not_check(duckdb):
    notes = duckdb.result("query_range", **CELSIUS, combine="pool").notes
    assert notes == "Unit: degC\nPooled the readings of 5 series.\nConverted to degC from K, degF."
    assert "taken as stored" in duckdb.text("query_range", table="metrics", group_by="metric")


def test_only_a_series_own_repeats_are_pointed_out_in_a_pool(duckdb):
    call = {"table": "wide", "columns": "v", "combine": "pool"}
    repeats = oracle.stored("wide").dropna(subset="v").duplicated(["truck", "time"]).sum()
    assert f"\n{repeats} readings repeat" in duckdb.text("query_range", **call)
    assert "repeat" not in duckdb.text("query_range", **call, dedupe=True)


def test_a_converted_reading_equals_its_level(tools):
    boiling = [shown(BOILING_AT), "100"]
    for op, rows in ((">=", [boiling]), ("=", [boiling]), (">", [])):
        where = [{"column": "value", "op": op, "value": 100}]
        assert [row[-2:] for row in tools.result("query_range", **CELSIUS, where=where).rows] == rows


def test_the_latest_values_are_converted(tools):
    stored, result = (tools.result("latest_values", **call, series=["h2", "h3"]) for call in (HEAT, CELSIUS))
    fahrenheit, kelvin = map(float, stored.column("value"))
    assert list(map(float, result.column("value"))) == pytest.approx([(fahrenheit - 32) / 1.8, kelvin - 273.15])
    assert result.notes == "Units: value in degC\nConverted to degC from K, degF."


def test_a_unit_is_assumed_only_where_none_is_recorded(duckdb):
    def highest(**call):
        return float(duckdb.result("query_range", **call, aggregates="max").column("max")[0])

    sent = {"table": "metrics", "series": {"metric": "rx_bytes"}}
    assert highest(**sent, unit="GB", from_unit="bytes") == pytest.approx(highest(**sent) / 1e9)
    assert highest(**PRESSURE, unit="kPa", from_unit="psi") == 9950
    speed = {"table": "wide", "columns": "v"}
    assert highest(**speed, unit="m/s") == pytest.approx(highest(**speed) / 3.6)


def test_a_flag_beside_a_converted_reading_stays_as_it_is(duckdb):
    result = duckdb.result("query_range", **PRESSURE, columns=["value", "quality"], unit="kPa", limit=30)
    assert set(result.column("quality")) <= {"64", "192"}
    assert "Units: value in kPa" in result.notes


def test_a_series_that_starts_beyond_a_level_is_pointed_out(duckdb):
    assert "may have crossed earlier" in duckdb.text("query_range", **PRESSURE, aggregates="first_above(-5)")
    assert "earlier" not in duckdb.text("query_range", **PRESSURE, aggregates="first_above(50)")


def test_groups_are_downsampled_and_ranked(duckdb):
    call = CELSIUS | {"group_by": "floor", "bucket": "1m"}
    pooled, summed = (duckdb.result("query_range", **call, combine=how) for how in ("pool", "sum"))
    assert "100" in pooled.column("max")
    assert summed.columns == ["floor", "time", "mean", "n_series"]
    assert "Downsampled" in summed.notes
    assert "peak" not in summed.notes
    first = duckdb.result("query_range", **CELSIUS, aggregates="first_above(99)", order_by="first_above(99)", limit=1)
    assert first.rows == [["h2", shown(BOILING_AT)]]


@pytest.mark.parametrize(
    ("unit", "target", "expected"),
    [
        ("degF", "degC", (32, 5 / 9)),
        ("degF/h", "K/min", (0, 5 / 9 / 60)),
        ("delta_degF", "delta_degC", (0, 5 / 9)),
        ("gal/min", "m3/h", (0, 0.22712470704)),
        ("psig", "bar", (0, 0.0689475729317)),
        ("psig", "bara", None),
        ("bar (g)", "kPa abs", None),
        ("rpm", "Hz", None),
        ("dBm", "W", None),
        ("kW", "kWh", None),
    ],
)
def test_rescaling(unit, target, expected):
    assert rescaling(unit, target) == (expected and pytest.approx(expected, rel=1e-11))
