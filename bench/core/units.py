"""Reading and converting units."""

import re
from functools import cache, lru_cache
from itertools import product
from math import isclose, prod
from typing import Any

from bench.core.names import as_seen
from bench.core.unit_spellings import CASED, PHRASES, UNCASED

_MAX_LENGTH = 64
_MAX_FACTORS = 6
# Only single words reach pint, since it evaluates arithmetic and a tower of powers would never finish.
_FACTOR = re.compile(r"(^| ?[/*·⋅.] ?| )([^\W\d]+(?:(?<=H)2O)?)(?:(?:\^|\*\*)?(-?\d))?")
_PREFIXED = re.compile(
    "(kilo)?meter|gram|force_gram|second|liter|watt|watt_hour|joule|calorie|british_thermal_unit|pascal|bar|byte|bit"
    "|hertz|newton|volt|ampere|volt_ampere|ampere_hour|ohm|kelvin|mole|pound_force_per_square_inch|meter_Hg|meter_H2O"
)
"""What may take a prefix. Pint allows any unit one, and so reads `kmph` as kilo-mph and `Min` as mega-inch."""
_NOT_UNITS = {"degree", "number_meter"}
"""Pint's angle, for `degrees` with no scale, and its yarn count, for `Nm`."""


_DATUM = re.compile(r"(?:bar|psi|pa)[ _(-]*(g|a)(?:auge|bs|bsolute)?\b", re.IGNORECASE)
"""Whether a pressure is gauge or absolute, where it says."""


@cache
def registry() -> Any:
    """Pint's units, which take a good part of a second to load."""
    import pint

    return pint.UnitRegistry()


def is_readable(unit: str) -> bool:
    return bool(_readings(unit))


def is_percent(unit: str) -> bool:
    return registry().percent in _readings(unit)


def convert(value: float, unit: str, target: str, *, difference: bool = False) -> float | None:
    """`value` in the `target` unit, or None if the units are unknown or incompatible.

    The target's kind settles what `unit` means: `H` is an hour where a time is due, though it is also a henry.
    A `difference` of temperatures converts by scale alone: a rise of 5 degC is a rise of 9 degF.
    """
    if unit.strip() == target.strip():
        return value
    for source, wanted in product(_readings(unit), _readings(target)[:1]):
        if source == registry().count != wanted:  # To pint, 0.4 trucks are 40%.
            continue
        if difference:
            source, wanted = _as_step(source), _as_step(wanted)
        try:
            return float(registry().convert(value, source, wanted))
        except (TypeError, ArithmeticError):  # Pint's errors of dimension and of offset are TypeErrors.
            continue
    return None


def rescaling(unit: str, target: str) -> tuple[float, float] | None:
    """The zero and scale for which `(value - zero) * scale` is in the target unit, or None if there are none.

    It is stricter than `convert`. Gauge and absolute pressures differ by the air's, which is unknown, and pint's
    radians would make 60 rpm 6.28 Hz.
    """
    zero, one, two = convert(0, target, unit), convert(1, unit, target), convert(2, unit, target)
    scale = convert(1, unit, target, difference=True)
    if zero is None or one is None or two is None or not scale or not isclose(two - one, scale, rel_tol=1e-6):
        return None
    datums = {datum.lower() for text in (unit, target) for datum in _DATUM.findall(text)}
    angles = {"radian" in str(registry().get_root_units(_readings(text)[0])[1]) for text in (unit, target)}
    return None if len(datums) > 1 or len(angles) > 1 else (float(f"{zero:.13g}"), float(f"{scale:.15g}"))


@lru_cache(maxsize=1024)
def _readings(text: str) -> tuple[Any, ...]:
    """Each unit that the text may mean, beginning with the one that its letter case spells."""
    text = as_seen(text.replace("º", "°").replace("˚", "°"))
    if len(text) > _MAX_LENGTH:
        return ()
    for pattern, replacement in PHRASES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    factors = _FACTOR.findall(text)
    if not 0 < len(factors) <= _MAX_FACTORS or _FACTOR.sub("", text):
        return ()
    powers = [int(power or 1) * (-1 if "/" in joint else 1) for joint, _, power in factors]
    choices = product(*(_meanings(word) for _, word, _ in factors))
    if powers == [1]:
        return tuple(unit for (unit,) in choices)
    raised = ([_as_step(unit) ** power for unit, power in zip(units, powers, strict=True)] for units in choices)
    return tuple(prod(units, start=registry().dimensionless) for units in raised)


def _meanings(word: str) -> list[Any]:
    lower = word.lower()
    names = [CASED.get(word), _pints_name(word), UNCASED.get(lower), _pints_name(lower)]
    if UNCASED.get(lower) == "count" and len(word) > 1:  # Pint has a point and a pint, which nobody means here.
        names = ["count"]
    return [registry().Unit(name) for name in dict.fromkeys(names) if name]


def _pints_name(word: str) -> str | None:
    for prefix, name, _ in registry().parse_unit_name(word):
        if name not in _NOT_UNITS and (not prefix or _PREFIXED.fullmatch(name)):
            return f"{prefix}{name}"
    return None


def _as_step(unit: Any) -> Any:
    """The size of one degree, without the scale's offset. Other units stay as they are."""
    return registry().Unit(f"delta_{unit}") if unit in (registry().degC, registry().degF) else unit
