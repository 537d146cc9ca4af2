"""Unit conversion, with the spellings that engineers use."""

import re
from functools import cache, lru_cache
from typing import Any

_MAX_LENGTH = 64
_SPELLINGS = {
    "C": "degC",
    "F": "degF",
    "kwh": "kWh",
    "KWh": "kWh",
    "kph": "km/h",
    "kmh": "km/h",
    "RPM": "rpm",
    "PSI": "psi",
    "Bar": "bar",
    "KB": "kB",
    "pp": "percent",
    "pct": "percent",
}
_PHRASES = [
    (r"(?i)\b(?:percentage|percent)[ _]points?\b", "percent"),
    (r"(?i)(?:\bdeg(?:rees?)?[ _]?|[°º] ?)(?:C|Celsius)\b|\bCelsius\b|℃", "degC"),
    (r"(?i)(?:\bdeg(?:rees?)?[ _]?|[°º] ?)(?:F|Fahrenheit)\b|\bFahrenheit\b|℉", "degF"),
    (r"(?i)\b(kilo|mega)?watt[ -]hours?\b", r"\1watt_hour"),
    (r"(?i)\b(?:revolutions|rev|r) ?(?:per |/ ?)min(?:ute)?\b", "rpm"),
    (r"(?i)\b(?:requests?|reqs?|errors?|readings?|samples?|events?|cycles?|units?|pieces?|parts?)\b", "count"),
    (r"(?i)\b[rq]ps\b", "count/s"),
    (r"(?<=[a-z])([23])\b", r"^\1"),
    (r"/ ?100 ?km\b", "/hectokilometer"),
    (r"^(?:/|per )", "1/"),
]
# Pint evaluates arithmetic, and a tower of powers would never finish.
_PLAIN = re.compile(
    r"(?:[^\d^*⁰¹²³⁴-⁹]|\*(?!\*)|^1(?=/)|(?:(?:\^|\*\*)-?\d|[¹²³])(?![\d\s)]*[\d^⁰¹²³⁴-⁹]|[\s)]*\*\*)|(?<=H)2)*"
)


@cache
def registry() -> Any:
    """Pint's units, which take a good part of a second to load."""
    import pint

    return pint.UnitRegistry()


@lru_cache(maxsize=1024)
def _parse(text: str) -> Any:
    """The unit, or None if there is no such unit."""
    if len(text) > _MAX_LENGTH:
        return None
    text = _SPELLINGS.get(text, text)
    for pattern, replacement in _PHRASES:
        text = re.sub(pattern, replacement, text)
    if not _PLAIN.fullmatch(text):
        return None
    try:
        return registry().parse_units(text)
    except Exception:  # Pint's parser raises a dozen kinds of error on arbitrary text.
        return None


def convert(value: float, unit: str, target: str, *, difference: bool = False) -> float | None:
    """`value` in the `target` unit, or None if the units are unknown or incompatible.

    A `difference` of temperatures converts by scale alone: a rise of 5 degC is a rise of 9 degF.
    """
    unit, target = unit.strip(), target.strip()
    if unit == target:
        return value
    source, wanted = _parse(unit), _parse(target)
    if source is None or wanted is None:
        return None
    try:
        zero = registry().convert(0.0, source, wanted) if difference else 0.0
        return float(registry().convert(value, source, wanted) - zero)
    except (TypeError, ArithmeticError):  # Pint's errors of dimension and of offset are TypeErrors.
        return None
