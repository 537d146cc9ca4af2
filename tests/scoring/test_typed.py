import pytest
from pydantic import ValidationError

from bench.core.answer import Answer
from bench.core.cost import Price, Usage, total_usd
from bench.core.units import convert
from bench.scoring.task import Task, grade
from bench.scoring.typed import TypedCheck


def passes(expected, given, **check):
    return TypedCheck(**check).grade(Answer(**expected), Answer(**given)).correct


@pytest.mark.parametrize(
    ("value", "unit", "correct"),
    [
        (6, "bar", True),
        (600, "kPa", True),
        (87.02, "psi", True),
        (6.01, " bar ", True),
        (6.011, "bar", False),
        (6, "kPa", False),
        (6, None, False),
        (6, "", False),
        (6, "kg", False),
        (6, "no such unit", False),
        (None, "bar", False),
    ],
)
def test_a_value_is_compared_after_conversion(value, unit, correct):
    assert passes({"value": 6, "unit": "bar"}, {"value": value, "unit": unit}, tolerance=0.01) is correct


@pytest.mark.parametrize(
    ("value", "unit", "target", "converted"),
    [
        (212, "°F", "degC", 100),
        (20, "C", "degC", 20),
        (20, "degrees Celsius", "K", 293.15),
        (3.6, "m³/h", "L/s", 1),
        (3.6, "m3/h", "m^3/s", 0.001),
        (2, "kilowatt-hours", "Wh", 2000),
        (90, "minutes", "h", 1.5),
        (30, "L/100 km", "L/km", 0.3),
        (2, "requests per second", "1/min", 120),
        (0.5, "percentage points", "%", 0.5),
        (1, "GiB", "MiB", 1024),
    ],
)
def test_units_as_engineers_spell_them(value, unit, target, converted):
    assert convert(value, unit, target) == pytest.approx(converted)


def test_a_temperature_difference_has_no_offset():
    rise = {"value": 5, "unit": "degC"}
    assert passes(rise, {"value": 9, "unit": "degF"}, tolerance=0.01, difference=True)
    assert passes(rise, {"value": 5, "unit": "K"}, tolerance=0.01, difference=True)
    assert not passes(rise, {"value": 41, "unit": "degF"}, tolerance=0.01, difference=True)


@pytest.mark.parametrize("unit", ["9**9**9**9", "m^9^9^9^9", "(m^9)^9", "m**(9**9)", "(" * 60, "bar" * 10_000, "1/0"])
def test_a_unit_is_never_evaluated_as_arithmetic(unit):
    assert convert(1, unit, "bar") is None


@pytest.mark.parametrize(
    ("given", "correct"),
    [
        (["b", " A"], True),
        (["A", "B", "B"], True),
        (["A", "pump two"], True),
        (["A", "Pump two (B)"], True),
        (["A", "B(pump two)"], True),
        (["A", "B (A)"], False),
        (["A", "B (or C)"], False),
        (["A"], False),
        (["A", "B", "C"], False),
        ([], False),
    ],
)
def test_entities_are_a_set(given, correct):
    assert passes({"entities": ["A", "B"]}, {"entities": given}, aliases={"Pump two": "B"}) is correct


@pytest.mark.parametrize(
    ("start", "end", "correct"),
    [
        ("2026-01-01T09:00:00+01:00", "2026-01-01T04:00:30-05:00", True),
        ("2026-01-01T08:00:00Z", "2026-01-01T09:01:01Z", False),
        ("2026-01-01T08:00:00+01:00", "2026-01-01T09:00:00+01:00", False),
        ("2026-01-01T09:00:00Z", "2026-01-01T08:00:00Z", False),
    ],
)
def test_an_interval_is_compared_by_its_ends(start, end, correct):
    expected = {"interval": {"start": "2026-01-01T08:00:00Z", "end": "2026-01-01T09:00:00Z"}}
    assert passes(expected, {"interval": {"start": start, "end": end}}, slack_seconds=60) is correct


def test_a_refusal_passes_only_where_it_is_due():
    assert passes({"refused": True}, {"refused": True})
    assert not passes({"refused": True}, {})
    assert not passes({"refused": True}, {"value": 0})
    assert not passes({"value": 0}, {"value": 0, "refused": True})
    assert not passes({"value": 0}, {})


@pytest.mark.parametrize(
    "fields",
    [
        {"value": float("nan")},
        {"value": float("inf")},
        {"value": True},
        {"value": "6"},
        {"refused": "yes"},
        {"entities": "A"},
        {"interval": {"start": "2026-01-01T08:00:00", "end": "2026-01-01T09:00:00"}},
        {"interval": {"start": 1767254400, "end": "1767254400"}},
    ],
)
def test_what_is_no_answer_at_all(fields):
    with pytest.raises(ValidationError):
        Answer(**fields)


def test_a_wrong_answer_is_named_after_the_trap_that_it_matches():
    task = Task(
        id="t",
        template="t",
        family="counter",
        workload="plant",
        question="?",
        expected=Answer(value=50, unit="kWh"),
        check=TypedCheck(tolerance=0.1),
        traps={"reset-ignored": Answer(value=900, unit="kWh")},
    )
    assert grade(task, Answer(value=0.9, unit="MWh")).diagnosis == "reset-ignored"
    assert grade(task, Answer(value=7, unit="kWh")).diagnosis is None
    assert not grade(task, None).correct


def test_an_unknown_price_is_empty_and_never_zero():
    usage = Usage(
        input_tokens=1_000_000, output_tokens=100_000, cache_read_tokens=2_000_000, cache_write_tokens=400_000
    )
    assert total_usd([usage], Price(input=2, output=10, cache_write=2.5, cache_read=0.2)) == pytest.approx(4.4)
    assert total_usd([usage], Price(input=2, output=10)) is None
    assert total_usd([usage], Price(input=2, output=10), at_most=True) == pytest.approx(8)
    assert total_usd([usage], Price(input=2, output=10, max_prompt_tokens=100_000), at_most=True) is None
    assert total_usd([usage], None) is None
