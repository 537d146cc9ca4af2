"""Every word that the model reads about these tools. None promises a feature that is switched off."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, get_args

from bench.core.protocol import Feature
from bench.server.paging import OFFSET_SCHEMA
from bench.server.timeseries.arguments import Combine, Fill, Operator
from bench.server.toolkit import ToolOptions

Schema = dict[str, Any]

_TEXTS: Schema = {"type": "array", "items": {"type": "string"}}
_SCALAR: list[Schema] = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]
_VALUES: Schema = {"anyOf": [*_SCALAR, {"type": "array", "items": {"anyOf": _SCALAR}}]}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _one_of(choices: Iterable[str], description: str) -> Schema:
    return _text(description) | {"enum": [*choices]}


def _object(required: list[str], **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _choice(columns: str) -> dict[str, Schema]:
    test = _object(
        ["column", "op"], column={"type": "string"}, op={"type": "string", "enum": [*get_args(Operator)]}, value=_VALUES
    )
    return {
        "table": {"type": "string"},
        "series": {
            "type": "object",
            "description": 'As in {"tag": ["a", "b"]}. Default: all. Columns of tables that describe the series '
            "serve too, as in where.",
        },
        "columns": {**_TEXTS, "description": columns},
        "where": {"type": "array", "items": test},
        "time_zone": _text("IANA name, for bare times, buckets and the reply. Default UTC."),
        "unit": _text("Convert readings to this first, as in degC or m3/h."),
        "from_unit": _text("What they are in, if the tool cannot tell."),
    }


FIND_SERIES_SCHEMA = _object(
    [],
    query=_text("A few words. Empty lists everything."),
    table=_text("Search only this table."),
    limit={"type": "integer", "description": "Default 20."},
    offset=OFFSET_SCHEMA,
)
LATEST_VALUES_SCHEMA = _object(
    ["table"],
    **_choice("Default: all. Rows in which these are all NULL are skipped."),
    at=_text("ISO 8601. The last row at or before this time."),
)
QUERY_RANGE_SCHEMA = _object(
    ["table"],
    **_choice("Default: all, or the floats for aggregates."),
    start=_text("ISO 8601, included."),
    end=_text("Excluded."),
    aggregates={
        **_TEXTS,
        "description": "mean, min, max, sum, count, stddev (sample), first, last, median, p95 etc. (interpolated), "
        "time_of_min, time_of_max, first_above(N), first_below(N) (times), slope (least squares, per hour), max_gap "
        "(seconds), time_weighted_mean (a reading holds until the next, even from before start), increase (of a "
        "counter, from its first reading in range; a fall restarts from 0).",
    },
    bucket=_text("As in 15m, 1h, 1d, 1w (from Monday), 1mo."),
    align=_one_of(["clock", "start"], "Of buckets."),
    fill=_one_of(get_args(Fill), "For empty buckets; none omits them."),
    group_by={**_TEXTS, "description": "Columns as in series: a row per group."},
    combine=_one_of(
        get_args(Combine),
        "Across a group's series, or all: pool their readings (group_by's default), or combine their aggregates.",
    ),
    dedupe={"type": "boolean", "description": "After where, keep the last to arrive of each series and time."},
    after_dedupe={"type": "array", "items": {"type": "object"}, "description": "Like where, on the rows kept."},
    order_by=_text('A result column; "-max" descends.'),
    limit={"type": "integer"},
)


@dataclass(frozen=True)
class Descriptions:
    options: ToolOptions

    def _with(self, feature: Feature, text: str, otherwise: str = "") -> str:
        return otherwise if feature in self.options.without else text

    def describe_table(self, generic: str) -> str:
        return f"{generic} Also gives each one's row count, series key, time range and sampling period."

    def run_sql(self, generic: str) -> str:
        return generic + self._with(
            "helpful-errors", " Errors name the nearest table, column or function, and this dialect's spelling."
        )

    @property
    def find_series(self) -> str:
        searched = self._with("metadata", "names, labels, descriptions and units", "names and labels")
        return (
            f"Find series, columns, and rows of tables with no time column, by words in their {searched}. Returns "
            "those that match the most words."
        )

    @property
    def latest_values(self) -> str:
        return "The last row of each series, overall or as of a time" + self._with("metadata", ", with units.", ".")

    @property
    def query_range(self) -> str:
        rows = self.options.limits.rows
        return (
            "Read series over a time range: raw rows, or aggregates of each series or group, overall or by bucket."
            + self._with(
                "downsampling",
                " Without limit or order_by, a long result is downsampled to wider buckets that keep peaks and gaps.",
            )
            + self._with("result-caps", f" A reply holds at most {rows} rows.")
        )
