"""From any header or file name to a name that every engine takes unquoted."""

import re
from collections.abc import Collection

from anyascii import anyascii

from bench.core.units import convert, is_readable

_RESERVED = """
all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check cluster
cmax cmin collate collation column concurrently constraint create cross ctid cube current_catalog current_date
current_role current_schema current_time current_timestamp current_user default deferrable desc describe distinct
distribute do else end except exclude exists explain false fetch for foreign freeze from full glob grant group having
ilike in inf infinity initially inner intersect interval into is isnull join lambda lateral leading left like limit
localtime localtimestamp minus nan natural not notnull null offset on only or order outer overlaps pivot pivot_longer
pivot_wider placing positional prewhere primary qualify references returning right rollup select semi session_user show
similar some sort struct summarize symmetric system_user table tableoid tablesample then to top trailing trim true union
unique unnest unpack unpivot user using values variadic verbose view when where window with xmax xmin
"""
RESERVED = frozenset(_RESERVED.split())
"""As a column or table, each fails or means something else in some engine, whose agent alone would pay for it."""

TIME_NAME = re.compile(
    r"(^|_)(t|ts|dt|utc|day|when|epoch|unix\w*|\w*stamp|\w*date|(date|local|event)?time|\w*zeit|zeitstempel|zeitpunkt"
    r"|datum|fecha|hora|heure|horodatage|tijd|tid|(created|recorded|measured)_at)(_|\d*$)"
)
"""What a plain name holds if its column may well be the time."""

_BRACKETED = re.compile(r"(.*\S)\s*(?:\(([^()]+)\)|\[([^\[\]]+)\])", re.S)
_LONGEST = 58


def plain(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", text)
    return re.sub(r"[^a-z0-9]+", "_", anyascii(spaced).lower()).strip("_")


def free_name(text: str, fallback: str, taken: Collection[str]) -> str:
    """`fallback` stands in for a text with no letter or digit, and goes before one that opens with a digit."""
    stem = plain(text) or fallback
    stem = (stem if stem[0].isalpha() and not stem.startswith("pg_") else f"{fallback}_{stem}")[:_LONGEST]
    name, number = stem + "_" * (stem in RESERVED), 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def split_unit(header: str, headers: Collection[str]) -> tuple[str, str]:
    """`Flow [m³/h]` has a unit. `Temp (inside)` and `Temp [1]` have none, nor has `Temp (in)` beside `Temp (out)`."""
    match = _BRACKETED.fullmatch(header)
    if not match or (unit := (match[3] or match[2]).strip()).isdigit() or not (match[3] or is_readable(unit)):
        return header, ""
    others = (each[2] for each in map(_BRACKETED.fullmatch, headers) if each and each[1] == match[1] and each[2])
    return (header, "") if match[2] and any(convert(1, each, unit) is None for each in others) else (match[1], unit)
