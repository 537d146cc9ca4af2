"""The episodes of some runs as one flat row each, in JSON Lines, CSV or Parquet."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any, get_args, get_origin

import pyarrow as pa
import pyarrow.parquet as pq

from bench.report.wording import printable
from bench.runs.folder import RunFolder
from bench.runs.records import Measures

_ARROW_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), tuple: pa.list_(pa.string())}


def _arrow_type(annotation: object) -> pa.DataType:
    """Text, unless the field or a member of its union has one of `_ARROW_TYPES`."""
    members = (annotation, get_origin(annotation), *get_args(annotation))
    return next((arrow for kind, arrow in _ARROW_TYPES.items() if kind in members), pa.string())


_MEASURES = [(name, _arrow_type(field.annotation)) for name, field in Measures.model_fields.items()]
_TEXTS = [(name, pa.string()) for name in ("agent", "mode", "suite", "answer", "explanation")]
_FIRST_RELEASED = list(Measures.model_fields).index("bytes_read")

COLUMNS = dict(_MEASURES[:_FIRST_RELEASED] + _TEXTS + _MEASURES[_FIRST_RELEASED:])
"""With types, so that a column keeps its own in a run where it is always empty. Measures added since 0.1.0 go last."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def episode_rows(run: RunFolder) -> list[dict[str, Any]]:
    """The last attempt at each episode, in the order of the plan rather than the order in which they ended."""
    manifest = run.manifest
    order = {key: position for position, key in enumerate(manifest.planned())}
    rows = {}
    for episode in run.episodes():
        answer = episode.answer
        rows[episode.measures.key] = {
            **episode.measures.model_dump(mode="json"),
            "agent": manifest.agent.label,
            "mode": manifest.mode,
            "suite": manifest.suite.name,
            "answer": answer and answer.model_dump_json(exclude_none=True, exclude={"explanation"}),
            "explanation": answer and answer.explanation,
        }
    return [rows[key] for key in sorted(rows, key=lambda key: order.get(key, len(order)))]


def run_names(runs: Sequence[RunFolder]) -> list[str]:
    """Each folder's name, or its path as given where two have one name."""
    names = [run.path.resolve().name for run in runs]
    return [name if names.count(name) == 1 else str(run.path) for run, name in zip(runs, names, strict=True)]


def as_jsonl(run: RunFolder, *more: RunFolder) -> Iterator[bytes]:
    _, rows = _table(run, *more)
    for row in rows:
        line = {**row, "answer": row["answer"] and json.loads(row["answer"])}
        yield json.dumps(line).encode() + b"\n"


def as_csv(run: RunFolder, *more: RunFolder) -> Iterator[bytes]:
    columns, rows = _table(run, *more)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_csv_cell(row[name]) for name in columns] for row in rows)
    yield text.getvalue().encode()


def as_parquet(run: RunFolder, *more: RunFolder) -> Iterator[bytes]:
    columns, rows = _table(run, *more)
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows, schema=pa.schema(columns)), file, compression="zstd")
    yield file.getvalue()


def _table(*runs: RunFolder) -> tuple[dict[str, pa.DataType], list[dict[str, Any]]]:
    """Several runs get a last column that tells them apart."""
    if len(runs) == 1:
        return COLUMNS, episode_rows(runs[0])
    named = zip(runs, run_names(runs), strict=True)
    return {**COLUMNS, "run": pa.string()}, [{**row, "run": name} for run, name in named for row in episode_rows(run)]


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value
