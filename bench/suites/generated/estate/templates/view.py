"""The stored rows as a draw sees them: found by the generator's own naming, and in the unit that questions ask for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import pandas as pd
import pyarrow.parquet as pq

from bench.core.catalog import parquet_files
from bench.suites.generated.authoring import Rng, Row, World, require
from bench.suites.generated.workload import Event

from ..measures import quantity_of
from ..naming import describes, description, initials
from ..sites import SITES, Site
from ..tables import archive
from .asking import Ask


@dataclass(frozen=True)
class View:
    world: World
    site: Site

    def rows(self, asset: str, measure: str, *, copy: bool = False) -> pd.DataFrame:
        """Under all its tags, in time order: `time`, `tag`, `good`, `value`, and `stored` in the tag's own unit."""
        stale, parts = archive(self.site, "copy").name, []
        for tag in (tag for tag in self._tags(asset, measure) if (tag["archive"] == stale) == copy):
            key = {"node": tag["node"]} if tag["node"] else {"tag": tag["tag"]}
            rows = self.world.rows(tag["archive"], **key)
            units = quantity_of(measure).units
            unit, stored = next((each for each in units if each.name == tag["unit"]), units[0]), rows[str(tag["field"])]
            value, good = unit.to_base(stored), rows["q"] == self.site.company.good
            parts.append(rows.assign(tag=tag["tag"], good=good, value=value, stored=stored))
        return pd.concat(parts, ignore_index=True) if parts[1:] else parts[0]

    def good(self, asset: str, measure: str) -> pd.DataFrame:
        return good(self.rows(asset, measure))

    def bounds(self, ask: Ask) -> tuple[datetime, datetime]:
        assert ask.first
        return self.site.moment(ask.first), self.site.moment(ask.last or ask.first, 24)

    def day_of(self, time: datetime) -> date:
        return time.astimezone(self.site.zone).date()

    def as_if_utc(self, time: datetime) -> datetime:
        return time.astimezone(self.site.zone).replace(tzinfo=UTC)

    def require_running(self, pump: str, start: datetime, end: datetime) -> None:
        """Otherwise one could ask whether the time at rest counts."""
        flow = between(self.good(pump, "flow"), start - timedelta(hours=1), end + timedelta(hours=1))
        require((flow["value"] > 0).all(), "the pump was at rest")

    def aliases(self, assets: Sequence[str], *measures: str) -> dict[str, str]:
        """An asset may go by any name that no other shares: its number, initials, tags, logger or a measure's text."""
        style, owners = self.site.company.style, defaultdict(set)
        for asset in assets:
            kind, _, number = asset.rpartition(" ")
            nouns = (kind, f"{self.site.name} {kind}", kind.split()[-1], kind.replace("compressor", "comp"), "")
            names = [
                f"{noun} {sign}{number:0>{width}}".strip() for noun in nouns for sign in ("", "#") for width in (1, 2)
            ]
            names += [f"{initials(kind)}{gap}{number:0>{width}}" for gap in ("", " ", "-") for width in (1, 2)]
            names += [description(style, asset, measure) for measure in measures]
            tags = [tag for text, tags in _tag_list(self).items() if describes(style, asset, text) for tag in tags]
            names += filter(None, (tag[key] for tag in tags for key in ("tag", "node")))
            for name in names:
                owners[name].add(asset)
        return {name: min(named) for name, named in owners.items() if len(named) == 1}

    def _tags(self, asset: str, measure: str) -> list[Row]:
        return _tag_list(self)[description(self.site.company.style, asset, measure)]


@lru_cache(len(SITES))
def _tag_list(view: View) -> dict[str, list[Row]]:
    """By description, with a retired tag before its successor."""
    [file] = parquet_files(view.world.dataset.public, archive(view.site, "tags").name)
    described = defaultdict(list)
    for tag in pq.read_table(file).sort_by("retired").to_pylist():
        described[tag["description"]].append(tag)
    return dict(described)


def any_site(world: World, rng: Rng) -> View:
    return View(world, rng.choice(SITES))


def any_event(world: World, rng: Rng, *kinds: str) -> tuple[View, Event, Ask]:
    """With the question's words for the series that shows it."""
    event = rng.choice(world.events(rng.choice(kinds)))
    site = next(site for site in SITES if site.name == event.details["site"])
    return View(world, site), event, Ask(site=site.name, asset=event.subject, measure=str(event.details["measure"]))


def events_of(view: View, kind: str, asset: str) -> list[Event]:
    return [each for each in view.world.events(kind) if (each.subject, each.details["site"]) == (asset, view.site.name)]


def kind_of(asset: str) -> str:
    return asset.rpartition(" ")[0]


def good(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["good"]]


def between(rows: pd.DataFrame, start: datetime, end: datetime, *, closed: bool = False) -> pd.DataFrame:
    return rows[rows["time"].between(start, end, inclusive="both" if closed else "left")]


def held_at(rows: pd.DataFrame, time: datetime, column: str = "value") -> float:
    """The last value at or before a time."""
    earlier = rows[rows["time"] <= time]
    require(len(earlier), "there is no reading yet")
    return float(earlier[column].iloc[-1])


def time_of_peak(rows: pd.DataFrame) -> datetime:
    time: datetime = rows["time"].iloc[int(rows["value"].argmax())]
    return time


def means(rows: pd.DataFrame, start: datetime, end: datetime) -> list[float]:
    """The plain mean of the good readings, then what else "average" may mean: with the end, and weighted by time."""
    inside = between(good(rows), start, end)
    require(len(inside), "there are no readings")
    held = inside["time"].shift(-1).fillna(end).sub(inside["time"]).dt.total_seconds()
    closed = between(good(rows), start, end, closed=True)
    return [inside["value"].mean(), closed["value"].mean(), (inside["value"] * held).sum() / held.sum()]
