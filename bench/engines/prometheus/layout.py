"""How tables become metrics: which can, and under what names and labels."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from bench.core.catalog import Column, Table
from bench.core.frozen import Frozen

NAME = "__name__"
STEM, PAIRS = "metric", "labels"
"""Key columns that already are a metric's name, and its labels as `name=value,name=value`."""
_EMPTY = "_empty"
"""Lists the columns that hold empty text, since Prometheus takes an empty label for a missing one."""
_QUALITY = ("q", "quality")
_COUNTER = re.compile(r"\bcounter\b", re.IGNORECASE)
_PAIR = re.compile(r"([a-zA-Z]\w*)=([^,]+)", re.ASCII)
_UNIT_WORDS = {
    "%": "percent",
    "s": "seconds",
    "ms": "milliseconds",
    "KiB": "kibibytes",
    "MiB": "mebibytes",
    "GiB": "gibibytes",
    "degC": "celsius",
    "degF": "fahrenheit",
    "mbar": "millibar",
    "kPa": "kilopascals",
    "MPa": "megapascals",
    "A": "amperes",
    "kW": "kilowatts",
    "hp": "horsepower",
    "kWh": "kilowatt_hours",
    "MWh": "megawatt_hours",
    "L": "liters",
    "gal": "gallons",
    "m3": "cubic_meters",
    "km": "kilometers",
    "mm": "millimeters",
    "in": "inches",
}
_PER_WORDS = {"s": "second", "min": "minute", "h": "hour"}


class Metric(Frozen):
    name: str
    type: Literal["gauge", "counter", "info"]
    unit: str = ""
    help: str = ""
    table: str
    column: str = ""
    stem: str | None = None
    """The value of the table's `STEM` column."""


class Contents(Frozen):
    """What a load made. Prometheus itself keeps no help or type from a backfill."""

    metrics: tuple[Metric, ...]
    spans: dict[str, tuple[int, int]]
    """Each table's first and last sample, in milliseconds since 1970."""
    pairs: dict[str, tuple[str, ...]]
    """For each table, the values of its `PAIRS` column that became labels."""
    now: int
    """The second by which all samples were taken."""

    @classmethod
    def read(cls, store: Path) -> "Contents":
        return cls.model_validate_json((store / "metrics.json").read_bytes())

    def write(self, store: Path) -> None:
        (store / "metrics.json").write_text(self.model_dump_json(), encoding="utf-8")

    def of(self, table: Table) -> list[Metric]:
        return [metric for metric in self.metrics if metric.table == table.name]


def holds(table: Table) -> bool:
    """A list of things, or numbers with at most one row for a series and a time."""
    values = value_columns(table)
    numeric = bool(values) and all(column.type in ("float", "int", "bool") for column in values)
    return table.time_column is None or (table.unique and numeric)


def label_columns(table: Table) -> list[Column]:
    if table.time_column is None:
        return list(table.columns)
    return [c for c in table.columns if c.name in table.series_key or (c.name in _QUALITY and c.type == "int")]


def value_columns(table: Table) -> list[Column]:
    labels = label_columns(table)
    return [column for column in table.columns if column not in labels and column.name != table.time_column]


def info_metric(table: Table) -> Metric:
    return Metric(name=f"{table.name}_info", type="info", help=table.description, table=table.name)


def metric_of(table: Table, column: Column, key: Mapping[str, str | None], listed: Mapping[str, str | None]) -> Metric:
    """Of one series. `listed` is its row in the table's list of series, if there is one."""
    unit, about = column.unit or listed.get("unit") or "", listed.get("help") or listed.get("description") or ""
    counts = _COUNTER.search(about or column.description) or table.description.startswith("Meter readings")
    stem = key.get(STEM)
    words = (table.name, stem, column.name != "value" and column.name, _unit_words(unit), counts and "total")
    return Metric(
        name=re.sub(r"[^a-z0-9]+", "_", " ".join(word for word in words if word).lower()).strip("_"),
        type="counter" if counts else "gauge",
        unit=unit,
        help=about if stem and about else f"{table.description.rstrip('.')}. {column.description}".lstrip(". "),
        table=table.name,
        column=column.name,
        stem=stem,
    )


def labels_of(table: Table, key: Mapping[str, str | None]) -> dict[str, str]:
    labels = {name: value for name, value in key.items() if value}
    if table.time_column:
        labels.pop(STEM, None)
        if pairs := pairs_in(table, labels.get(PAIRS)):
            del labels[PAIRS]
            labels |= pairs
    if empty := [name for name, value in key.items() if value == ""]:
        labels[_EMPTY] = ",".join(empty)
    return labels


def key_of(table: Table, labels: Mapping[str, str], metric: Metric, contents: Contents) -> dict[str, str | None]:
    """The reverse of `labels_of`."""
    empty = labels.get(_EMPTY, "").split(",")
    key = {c.name: "" if c.name in empty else labels.get(c.name) for c in label_columns(table)}
    if metric.stem:
        key[STEM] = metric.stem
    if others := {name: value for name, value in labels.items() if name not in (*key, NAME, _EMPTY)}:
        key[PAIRS] = next((text for text in contents.pairs[table.name] if pairs_in(table, text) == others), None)
    return key


def pairs_in(table: Table, text: str | None) -> dict[str, str]:
    """Nothing, unless all the text is labels that the table does not have already."""
    pairs = dict(_PAIR.findall(text or ""))
    whole = ",".join(map("=".join, pairs.items())) == text
    return pairs if whole and not any(column.name in pairs for column in table.columns) else {}


def _unit_words(unit: str) -> str:
    amount, _, per = unit.partition(" (")[0].partition("/")
    return _UNIT_WORDS.get(amount, amount) + (f" per {_PER_WORDS.get(per, per)}" if per else "")
