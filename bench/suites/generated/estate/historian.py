"""One site's historian: it names signals, stores them in the site's units and codes, and keeps the tag list."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import JsonValue

from bench.core.dataset import DatasetWriter
from bench.core.rng import Rng

from ..columns import filled
from ..signals import DAY, HOUR, MINUTE, Floats, Ints, Unit, epoch, instant, rounded, timestamps, wander
from ..timeline import Span
from ..workload import Event
from . import naming
from .measures import quantity_of
from .sites import END, START, Site
from .tables import CHANNELS, archive

Mask = NDArray[np.bool_]

GRID = 30 * MINUTE
"""The longest sampling period. Every other divides it, and events begin on it, so they are the same at every scale."""
_BAD_SHARE = 0.012
_PIECE_ROWS = 500_000
_COPY_ENDS, _COPY_GAIN = epoch(START) + 12 * DAY, 1.04
"""The copy stopped, and never got a correction to its ranges."""


def sampling_period(scale: float) -> int:
    """A minute at scale 1. It lengthens faster below that, so that the whole catalogue fits in little data."""
    longest = MINUTE / scale ** (1 if scale >= 1 else 1.5)
    return max(period for period in range(1, GRID + 1) if GRID % period == 0 and period <= longest)


class Historian:
    def __init__(self, writer: DatasetWriter, site: Site, rng: Rng, period: int) -> None:
        self.site, self.period = site, period
        self.times = np.arange(epoch(START), epoch(END), period)
        self.events: list[Event] = []
        self._writer, self._rng = writer, rng
        self._serials = iter(rng.child("serials").shuffled(range(1000, 10_000)))
        self._tags: list[tuple[object, ...]] = []
        self._waiting: dict[str, dict[str, dict[str, Floats | Ints]]] = defaultdict(dict)
        self._rows: dict[str, int] = defaultdict(int)

    def span(self, day: date, hour: float, hours: float) -> Span:
        return Span(self.site.at(day, hour), self.site.at(day, hour + hours))

    def during(self, spans: Sequence[Span]) -> Mask:
        inside = np.zeros(len(self.times), dtype=bool)
        for span in spans:
            inside |= span.holds(self.times)
        return inside

    def steady(self, rng: Rng, level: float, scatter: float, sway: float) -> Floats:
        """A level with noise and a slow course about it, each of the given deviation."""
        return level + sway * wander(rng, self.times, 5 * HOUR) + scatter * rng.noise(len(self.times))

    def note(self, kind: str, asset: str, measure: str, span: Span, **details: JsonValue) -> None:
        self.events.append(span.event(instant(0), kind, asset, site=self.site.name, measure=measure, **details))

    def sensor(
        self,
        asset: str,
        measure: str,
        values: Floats,
        *,
        keep: Mask | None = None,
        change: tuple[str, int] | None = None,
        copied: bool = False,
    ) -> None:
        """A process reading with its settings and summary. At some time it may be renamed, replaced or retired."""
        kind, at = change or ("", epoch(END))
        bad = self.faults(asset, measure, len(values))
        if kind == "retired":  # It failed first.
            bad |= self.times >= at - 2 * HOUR
        shown, keep = self.garbled(values, bad), self.times > 0 if keep is None else keep
        parts = [(self.times < at, self.unit(measure), at if kind else None)]
        if kind in ("renamed", "replaced"):
            parts.append((self.times >= at, self.unit(measure, other=kind == "replaced"), None))
        for part, unit, retired in parts:
            rows = part & keep
            tag = self.record("process", asset, measure, self.times[rows], shown[rows], bad[rows], unit, retired)
            self._summarise(tag, self.times[rows], unit.stored(shown[rows]), unit.places)
        self._settings(tag, asset, measure, values)
        if kind:
            self.note(kind, asset, measure, Span(at, at))
        if copied:
            rows = keep & (self.times < _COPY_ENDS)
            self.record("copy", asset, measure, self.times[rows], shown[rows] * _COPY_GAIN, bad[rows])

    def logger(
        self,
        role: str,
        asset: str,
        channels: Mapping[str, Floats],
        lost: Sequence[Span] = (),
        flagged: Sequence[Span] = (),
    ) -> None:
        """One row for all of an asset's channels. Each site wires them in its own order."""
        node, keep = f"N{next(self._serials)}", ~self.during(lost)
        bad = self.faults(asset, role, len(self.times)) | self.during(flagged)
        columns: dict[str, Floats | Ints] = {"time": self.times[keep], "q": self._quality(bad[keep])}
        for field, measure in zip(CHANNELS, self._rng.child("wiring", role).shuffled(list(channels)), strict=False):
            unit, tag = self.unit(measure), self._name(asset, measure)
            self._list(tag, role, asset, measure, unit, node=node, field=field)
            self._settings(tag, asset, measure, channels[measure])
            columns[field] = unit.stored(self.garbled(channels[measure], bad)[keep])
        self._store(role, node, columns)

    def record(
        self,
        role: str,
        asset: str,
        measure: str,
        times: Ints,
        values: Floats,
        bad: Mask | None = None,
        unit: Unit | None = None,
        retired: int | None = None,
        more: Mapping[str, Ints] | None = None,
    ) -> str:
        """Rows of a narrow table under a new tag, which is returned."""
        tag, unit = self._name(asset, measure), unit or self.unit(measure)
        self._list(tag, role, asset, measure, unit, retired=retired)
        quality = self._quality(times < 0 if bad is None else bad)
        self._store(role, tag, {"time": times, "value": unit.stored(values), "q": quality, **(more or {})})
        return tag

    def unit(self, measure: str, *, other: bool = False) -> Unit:
        """The site's own, or the `other` one in which a replacement reports."""
        return quantity_of(measure).unit(self.site.lineage + other)

    def faults(self, asset: str, measure: str, count: int) -> Mask:
        """Lone bad readings: never two in a row, nor the first."""
        bad = self._rng.child("faults", asset, measure).uniforms(count) < _BAD_SHARE
        bad[::2] = False
        return bad

    @staticmethod
    def garbled(values: Floats, bad: Mask) -> Floats:
        """A bad reading is zero or the top of the range, by turns."""
        return np.where(bad, np.cumsum(bad) % 2 * 2.0 * np.abs(values).max(), values)

    def finish(self) -> None:
        tags = archive(self.site, "tags")
        self._writer.write(tags, filled(tags, sorted(self._tags, key=lambda row: str(row[0]))))
        for role in sorted(self._waiting):
            self._flush(role)

    def _settings(self, tag: str, asset: str, measure: str, values: Floats) -> None:
        rng, unit = self._rng.child("settings", asset, measure), self.unit(measure)
        usual = float(np.median(values))
        reach = 0.16 * abs(usual)
        levels = (usual + reach, usual - reach, usual, 0.1 * reach)
        for setting, level in zip(naming.SETTINGS, levels, strict=True):
            times = epoch(START) + GRID * np.unique([0, *rng.integers(rng.integer(0, 4), 1, 21 * DAY // GRID)])
            name = naming.setting_name(self.site.company.style, tag, setting)
            own = Unit(unit.name, unit.places - 1, unit.scale, 0 if setting == naming.DEADBAND else unit.offset)
            set_to = own.stored(level * rng.uniforms(len(times), 0.97, 1.03))
            self._list(name, "settings", asset, f"{measure} {setting}", unit)
            self._store("settings", name, {"time": times, "value": set_to, "q": self._quality(times < 0)})

    def _summarise(self, tag: str, times: Ints, values: Floats, places: int) -> None:
        days, firsts, counts = np.unique(times // DAY * DAY, return_index=True, return_counts=True)
        totals = np.add.reduceat(np.rint(values * 10**places).astype(np.int64), firsts)  # Whole, so in any order.
        extremes = {"low": np.minimum.reduceat(values, firsts), "high": np.maximum.reduceat(values, firsts)}
        self._store("daily", tag, {"time": days, "mean": rounded(totals / counts / 10**places, places), **extremes})

    def _name(self, asset: str, measure: str) -> str:
        return naming.tag_name(self.site.company.style, asset, quantity_of(measure).letter, next(self._serials))

    def _list(
        self,
        tag: str,
        role: str,
        asset: str,
        measure: str,
        unit: Unit,
        *,
        node: str | None = None,
        field: str = "value",
        retired: int | None = None,
    ) -> None:
        about, table = naming.description(self.site.company.style, asset, measure), archive(self.site, role).name
        self._tags.append((tag, about, unit.name or None, table, node, field, retired and instant(retired)))

    def _quality(self, bad: Mask) -> Ints:
        return np.where(bad, self.site.company.bad, self.site.company.good)

    def _store(self, role: str, key: str, columns: dict[str, Floats | Ints]) -> None:
        if self._rows[role] >= _PIECE_ROWS:
            self._flush(role)
        self._waiting[role][key] = columns
        self._rows[role] += len(columns["time"])

    def _flush(self, role: str) -> None:
        table, waiting = archive(self.site, role), self._waiting.pop(role)
        keys, self._rows[role] = sorted(waiting), 0
        owners = np.repeat(np.arange(len(keys)), [len(waiting[key]["time"]) for key in keys])
        columns = {table.series_key[0]: pa.array(keys).take(owners)}
        for name in waiting[keys[0]]:
            joined = np.concatenate([waiting[key][name] for key in keys])
            is_time = table.column(name).type == "timestamp"
            columns[name] = timestamps(joined.astype(np.int64)) if is_time else pa.array(joined)
        self._writer.write(table, pa.table(columns))
