"""Events injected into copies of the user's series, which get a table of their own beside the user's.

A copy is renamed, rescaled and moved by whole weeks, so that comparing it with its original gives nothing away.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pyarrow as pa

from bench.core.catalog import Column, Table
from bench.core.dataset import Dataset, DatasetWriter
from bench.core.fingerprint import RowHasher
from bench.core.rng import Rng
from bench.query.form import table
from bench.query.script import Assignment, Script
from bench.scoring.task import Focus, Task
from bench.scoring.typed import TypedCheck
from bench.suites.cache import keyed_dataset
from bench.suites.composed.plan import DAY
from bench.suites.composed.store import MICROS, instant
from bench.suites.composed.truth import Unfit, require
from bench.suites.yours.questions import WORKLOAD
from bench.suites.yours.questions.events import EVENTS, Event, Injected
from bench.suites.yours.questions.sampling import Stretch

COPIES = Table(
    name="event_copies",
    description="Further series, with no unit. Each is a rescaled stretch of readings from another time.",
    columns=(
        Column(name="time", type="timestamp", description="When the reading was taken."),
        Column(name="series", type="string", description="The name of the series."),
        Column(name="value", type="float", description="The reading."),
    ),
    time_column="time",
    series_key=("series",),
    unique=True,
)

_LENGTHS = (2_000, 1_000, 500, 250, 120, 60)
"""Of a copy, in readings. A long one is tried first."""
_TRIES_PER_LENGTH = 4
_WEEK = 7 * DAY * MICROS
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Injection:
    dataset: Dataset
    tasks: list[Task]
    remarks: list[str]


def inject(dataset: Dataset, stretches: Sequence[Stretch], seed: int, count: int) -> Injection:
    """The kinds of event take turns, and those that the data can carry make up for the others."""
    passed: dict[str, dict[str, str]] = {template: {} for template in EVENTS}
    draws = {name: _draws(event, stretches, Rng(seed, name), passed[name]) for name, event in EVENTS.items()}
    copies: dict[str, tuple[str, Injected]] = {}
    names = Rng(seed, "copies").shuffled([f"copy-{number:0{len(str(count))}}" for number in range(1, count + 1)])
    turns = deque(draws)
    while turns and names:
        if injected := next(draws[template := turns.popleft()], None):
            copies[names.pop()] = template, injected
            turns.append(template)
    described = COPIES
    while described.name in dataset.catalog.fingerprints:
        described = described.model_copy(update={"name": f"{described.name}_2"})
    tasks = [_task(described.name, name, *copy) for name, copy in copies.items()]
    carried = {task.template for task in tasks}
    remarks = [_passed_over(EVENTS[name], reasons, name in carried) for name, reasons in passed.items() if reasons]
    rows = {name: injected for name, (_, injected) in sorted(copies.items())}
    return Injection(_with_copies(dataset, described, rows) if rows else dataset, tasks, remarks)


def find_event(assignment: Assignment) -> Script:
    rows = table(str(assignment.params["table"])).where(series=str(assignment.params["series"]))
    return EVENTS[assignment.template].solve(rows)


def _draws(event: Event, stretches: Sequence[Stretch], rng: Rng, passed: dict[str, str]) -> Iterator[Injected]:
    """From one series after another. `passed` is told why a series is passed over."""
    suited = [each for each in stretches if each.kind in event.kinds]
    if not suited:
        passed |= dict.fromkeys((each.name for each in stretches), f"it is not a {' or '.join(event.kinds)}")
    turns, carried = deque(rng.shuffled(suited)), set()
    while turns:
        stretch = turns.popleft()
        try:
            yield _injected(event, stretch, rng)
            carried.add(stretch.name)
            turns.append(stretch)
        except Unfit as reason:
            if stretch.name not in carried:
                passed[stretch.name] = str(reason)


def _injected(event: Event, stretch: Stretch, rng: Rng) -> Injected:
    readings, reasons = len(stretch.times), Counter[str]()
    require(readings >= _LENGTHS[-1], f"it has under {_LENGTHS[-1]} readings")
    for length in sorted({min(each, readings) for each in _LENGTHS}, reverse=True):
        for _ in range(_TRIES_PER_LENGTH):
            start = rng.integer(0, readings - length + 1)
            times, values = stretch.times[start : start + length], stretch.values[start : start + length]
            weeks = rng.integer(1, 27)
            values = values * rng.uniform(0.5, 2)
            places = 5 - Decimal(float(np.ptp(values))).adjusted()
            try:
                moved = times + weeks * _WEEK * (-1 if times[0] > 27 * _WEEK else 1)
                injected = event.inject(moved, np.round(values, places), rng)
                return replace(injected, values=np.round(injected.values, places))
            except Unfit as reason:
                reasons[str(reason)] += 1
    raise Unfit(reasons.most_common(1)[0][0])


def _passed_over(event: Event, reasons: dict[str, str], carried: bool) -> str:
    parts = []
    for reason, count in Counter(reasons.values()).most_common():
        first = next(name for name in reasons if reasons[name] == reason)
        parts.append(f"{first!r}{f' and {count - 1} more' if count > 1 else ''} ({reason})")
    opening = f"Passed over for a {event.name}" if carried else f"No {event.name} was injected. Passed over"
    return f"{opening}: {'; '.join(parts)}."


def _task(table_name: str, series: str, template: str, injected: Injected) -> Task:
    start, end = instant(injected.times[0]), instant(injected.times[-1] + 1)
    return Task(
        id=f"injected-{series}",
        template=template,
        family=EVENTS[template].family,
        workload=WORKLOAD,
        question=f'The series "{series}" in table {table_name} {injected.question}',
        expected=injected.expected,
        check=TypedCheck(tolerance=_TOLERANCE * (injected.expected.value or 0), slack_seconds=injected.slack_seconds),
        traps=injected.traps,
        params={"table": table_name, "series": series},
        intents=(2, 3),
        labels={"source": "injected"},
        focus=Focus(table=table_name, column="value", where={"series": series}, start=start, end=end),
    )


def _with_copies(dataset: Dataset, described: Table, copies: dict[str, Injected]) -> Dataset:
    rows = pa.concat_tables(
        pa.table({"time": each.times, "series": [name] * len(each.times), "value": each.values})
        for name, each in copies.items()
    )
    hasher = RowHasher(described)
    hasher.add(rows)

    def fill(writer: DatasetWriter) -> None:
        writer.adopt(dataset)
        writer.write(described, rows)

    return keyed_dataset(dataset.root.parent, "injected", [dataset.fingerprint, described, hasher.result()], [], fill)
