"""The series that tasks are about, thinned for plotting."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bench.core.dataset import Dataset
from bench.core.errors import BenchError
from bench.core.frozen import Frozen
from bench.core.progress import progress
from bench.report.pool import Pool
from bench.runs.records import Manifest
from bench.scoring.task import Focus, Task
from bench.settings import Settings
from bench.suites.loading import cached_suite

BUCKETS = 400
_GAP_PERIODS = 5


class Series(Frozen):
    name: str
    start: int
    """Like every time here, in milliseconds since 1970."""
    end: int
    readings: int
    stretches: tuple[tuple[tuple[int, float], ...], ...]
    """Times and values. The line is broken between stretches, where readings are missing."""


@dataclass(frozen=True)
class Plots:
    by_task: dict[str, Series] = field(default_factory=dict)
    left_out: str = ""
    """Why there are none, where tasks would have had them."""


def pool_plots(pool: Pool, settings: Settings) -> Plots:
    """From each suite that the pool holds."""
    found = []
    for suite in dict.fromkeys(run.manifest.suite_fingerprint for run in pool.runs):
        manifests = [run.manifest for run in pool.runs if run.manifest.suite_fingerprint == suite]
        own = {task_id for manifest in manifests for task_id in manifest.task_ids}
        found.append(load_plots(manifests[0], {at: task for at, task in pool.tasks.items() if at in own}, settings))
    by_task = {task_id: series for each in found for task_id, series in each.by_task.items()}
    return Plots(by_task, next((each.left_out for each in found if each.left_out), ""))


def load_plots(manifest: Manifest, tasks: Mapping[str, Task], settings: Settings) -> Plots:
    """A run holds no readings, so its dataset is taken from the cache or built again."""
    focused = {task.id: task.focus for task in tasks.values() if task.focus}
    if not focused:
        return Plots()
    try:
        dataset = cached_suite(manifest.suite, settings).dataset
    except BenchError as error:
        return Plots(left_out=f"Series plots are left out, because the data cannot be had. {error}")
    if dataset.fingerprint != manifest.data_fingerprint:
        return Plots(left_out="Series plots are left out, because the data here is not the data that the run had.")
    plots = {}
    with progress("Reading the series to plot", len(focused)) as advance:
        for task_id, focus in focused.items():
            plots[task_id] = read_series(dataset, focus)
            advance(1)
    return Plots(plots)


def read_series(dataset: Dataset, focus: Focus) -> Series:
    table = dataset.catalog.table(focus.table)
    time = str(table.time_column)
    where = (pc.field(time) >= focus.start) & (pc.field(time) <= focus.end)
    for column, value in focus.where.items():
        where &= pc.field(column) == value
    rows = dataset.read(focus.table, where, [time, focus.column]).dropna().sort_values(time, kind="stable")
    points = pd.DataFrame(
        {"time": rows[time].dt.as_unit("ms").astype("int64"), "value": rows[focus.column].astype("float64")}
    ).reset_index(drop=True)
    start, end = (round(1000 * instant.timestamp()) for instant in (focus.start, focus.end))
    unit = table.column(focus.column).unit
    name = " ".join([*map(str, focus.where.values()), f"{focus.table}.{focus.column}", *([f"({unit})"] * bool(unit))])
    return Series(name=name, start=start, end=end, readings=len(points), stretches=_thin(points, end - start))


def _thin(points: pd.DataFrame, span: int) -> tuple[tuple[tuple[int, float], ...], ...]:
    """Keeps the lowest and highest reading of each bucket, and both ends of every gap that is wide enough to see."""
    if points.empty:
        return ()
    width = max(span / BUCKETS, 1)
    steps = points["time"].diff()
    stretch = (steps > np.fmax(_GAP_PERIODS * steps[steps > 0].median(), width / 2)).cumsum()
    buckets = points["value"].groupby([stretch, points["time"] // width])
    kept = stretch.ne(stretch.shift()) | stretch.ne(stretch.shift(-1))
    kept[[*buckets.idxmin(), *buckets.idxmax()]] = True
    return tuple(
        tuple((time, float(f"{value:.7g}")) for time, value in zip(part["time"], part["value"], strict=True))
        for _, part in points[kept].groupby(stretch[kept])
    )
