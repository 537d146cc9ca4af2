"""The user's own questions as tasks."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import duckdb

from bench.core.answer import Answer, Interval
from bench.core.dataset import Dataset
from bench.core.errors import InputError
from bench.core.frozen import digest
from bench.core.units import convert
from bench.engines.duckdb.guard import reading_statement
from bench.scoring.task import Task
from bench.scoring.typed import TypedCheck
from bench.server.toolkit import QueryFailure
from bench.suites.yours.questions import WORKLOAD
from bench.suites.yours.questions.database import MEMORY, opened
from bench.suites.yours.questions.options import Own

SQL_SECONDS = 60
MAX_ENTITIES = 200
_USUAL_TOLERANCE = 0.001
"""As a share of a value that is not whole."""
_SHAPES = "one row with at most one number, one text and two times, or one column of text"
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)""")
_UNREPEATABLE = re.compile(r"\b(?:(?:now|today|random)(?=\s*\()|(?:current_|local)(?:date|time|timestamp)\b)", re.I)


def own_tasks(questions: Sequence[Own], dataset: Dataset) -> list[Task]:
    with opened(dataset, SQL_SECONDS) as session:
        return [_task(each, _computed(each, session) if each.sql else each.typed) for each in questions]


def _task(own: Own, answer: Answer) -> Task:
    # Questions that differ only in their numbers and quoted names succeed and fail together.
    wording = re.sub(r"""[\d.,:-]+|"[^"]*"|(?<!\w)'[^']*'""", "", own.question.casefold()).split()
    kind = "-".join(re.findall(r"\w+", own.kind.casefold())) if own.kind else digest(wording)[:6]
    unit = answer.unit or own.unit
    check = TypedCheck(
        tolerance=_tolerance(own, answer.value or 0.0),
        difference=own.difference,
        slack_seconds=own.slack_seconds,
        unit_unstated=answer.value is not None and not unit,
    )
    return Task(
        id=f"own-{own.id or digest(own.question)[:8]}",
        template=f"own-{kind}",
        family="own",
        workload=WORKLOAD,
        question=own.question,
        expected=answer.model_copy(update={"unit": unit}),
        check=check,
        labels={"source": "own"},
        solved=False,
    )


def _tolerance(own: Own, value: float) -> float:
    if own.tolerance is None:
        return 0.0 if value.is_integer() else _USUAL_TOLERANCE * abs(value)
    return float(own.tolerance[:-1]) / 100 * abs(value) if isinstance(own.tolerance, str) else own.tolerance


def _computed(own: Own, session: duckdb.DuckDBPyConnection) -> Answer:
    try:
        if found := _UNREPEATABLE.search(_QUOTED.sub(" ", str(own.sql))):
            raise ValueError(f"{found[0]} differs from run to run, so write out a fixed value")
        rows = session.execute(reading_statement(session, str(own.sql))).fetchmany(MAX_ENTITIES + 1)
        answer = _answer(rows, own.unit)
        if answer.value is None and (own.unit or own.tolerance is not None):
            raise ValueError("it gives no number for the unit or tolerance to go with")
        return answer
    except duckdb.InterruptException:
        fault = f"it took more than {SQL_SECONDS} s"
    except duckdb.OutOfMemoryException:
        fault = f"it needs more than {MEMORY} of memory"
    except (duckdb.Error, QueryFailure, ValueError) as error:
        fault = str(error)
    raise InputError(f"The sql of the question {own.id or own.question[:80]!r} gives no answer: {fault}")


def _answer(rows: list[tuple[Any, ...]], unit: str | None) -> Answer:
    """Each cell's type says which part of the answer it is."""
    cells = [cell for row in rows for cell in row]
    if not cells or None in cells:
        raise ValueError("it returns NULL" if cells else "it returns no row")
    if len(rows) > MAX_ENTITIES:
        raise ValueError(f"it returns more than {MAX_ENTITIES} rows")
    lengths = [_length(cell, unit or "s") for cell in cells if isinstance(cell, timedelta)]
    numbers = [float(cell) for cell in cells if type(cell) in (int, float, Decimal)] + lengths
    texts = sorted({cell for cell in cells if isinstance(cell, str)})
    times = [_instant(cell) for cell in cells if isinstance(cell, date)]
    listing = all(len(row) == 1 and isinstance(row[0], str) for row in rows)
    parts = len(numbers) + len(texts) + len(times)
    if not listing and (len(rows) > 1 or parts < len(cells) or len(numbers) > 1 or len(texts) > 1 or len(times) > 2):
        kinds = ", ".join(type(cell).__name__ for cell in rows[0])
        raise ValueError(f"it must return {_SHAPES}, and returns {len(rows)} of ({kinds})")
    if not all(map(math.isfinite, numbers)):
        raise ValueError("its number is not finite")
    if times != sorted(times):
        raise ValueError("its second time is before its first")
    return Answer(
        value=float(f"{numbers[0]:.12g}") if numbers and not numbers[0].is_integer() else next(iter(numbers), None),
        unit=unit or ("s" if lengths else None),
        entities=tuple(texts) or None,
        interval=Interval(start=times[0], end=times[-1]) if times else None,
    )


def _length(cell: timedelta, unit: str) -> float:
    if (length := convert(cell.total_seconds(), "s", unit)) is None:
        raise ValueError(f"it returns a length of time, which cannot be given in {unit}")
    return length


def _instant(cell: date) -> datetime:
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
