"""The series that questions may be about, each with its profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.core.dataset import Dataset
from bench.suites.composed.plan import Signal
from bench.suites.composed.quantities import Quantity, quantities_of

MICROS = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def micros(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


def instant(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(microseconds))


@dataclass(frozen=True)
class Profile:
    """When a series has readings, in seconds since 1970. Its kind is its quantity's."""

    period: float
    """The mean time between readings, gaps aside."""
    regular: bool
    gaps: tuple[tuple[int, int], ...]
    start: int
    end: int


@dataclass(frozen=True)
class Series:
    times: NDArray[np.int64]
    """Microseconds since 1970, ascending and distinct."""
    columns: Mapping[str, NDArray[Any]]
    attributes: Mapping[str, str]

    def between(self, start: int, end: int) -> dict[str, NDArray[Any]]:
        rows = slice(*np.searchsorted(self.times, [start, end]))
        return {name: values[rows] for name, values in self.columns.items()}

    @cached_property
    def profile(self) -> Profile:
        seconds = self.times // MICROS
        pauses = np.diff(seconds)
        ordered = np.sort(pauses)
        low, usual, high = (int(ordered[len(ordered) * percent // 100]) for percent in (5, 50, 98))
        is_gap = pauses > 3 * high
        regular = low >= 0.95 * usual and high <= 1.05 * usual
        gaps = tuple(zip(seconds[:-1][is_gap].tolist(), seconds[1:][is_gap].tolist(), strict=True))
        period = usual if regular else int(pauses[~is_gap].sum() // (~is_gap).sum())
        return Profile(period, regular, gaps, int(seconds[0]), int(seconds[-1]))


class Store:
    """Holds the workloads' readings in memory."""

    def __init__(self, dataset: Dataset, workloads: Sequence[str]) -> None:
        self.quantities = {workload: quantities_of(workload, dataset) for workload in workloads}
        self._series: dict[tuple[str, ...], Series] = {}
        for quantities in self.quantities.values():
            self._load(dataset, quantities)

    def series(self, signal: Signal, key: str) -> Series:
        return self._series[signal.table, key, *(str(each.value) for each in signal.fixed)]

    def _load(self, dataset: Dataset, quantities: Sequence[Quantity]) -> None:
        """A workload's quantities are all in one table."""
        signal = quantities[0].signal
        key = [signal.key, *(each.column for each in signal.fixed)]
        quality = [signal.good.column] if signal.good else []
        wanted = list(dict.fromkeys(["time", *quality, *(each.signal.column for each in quantities)]))
        rows = dataset.read(signal.table, columns=[*key, *wanted])
        rows["time"] = rows["time"].dt.tz_localize(None).astype(np.int64)
        columns = {name: rows[name].to_numpy() for name in wanted}
        attributes = {name: member.attributes for each in quantities for name, member in each.members.items()}
        for name, positions in rows.groupby(key).indices.items():
            parts = tuple(map(str, name)) if isinstance(name, tuple) else (str(name),)
            times, first_copies = np.unique(columns["time"][positions], return_index=True)
            own = {column: values[np.asarray(positions)[first_copies]] for column, values in columns.items()}
            self._series[signal.table, *parts] = Series(times, own, attributes.get(parts[0], {}))
