"""Shapes for generated signals, from arithmetic that is the same to the last bit on every CPU.

Times are whole seconds since 1970, as int64 arrays.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from bench.core.catalog import ARROW_TYPES
from bench.core.rng import Rng

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Values = TypeVar("Values", float, Floats, "pd.Series[float]")

MINUTE, HOUR, DAY = 60, 3600, 86_400


@dataclass(frozen=True)
class Unit:
    name: str
    places: int
    """Decimals that an instrument reports."""
    scale: float = 1.0
    offset: float = 0.0

    def from_base(self, values: Values) -> Values:
        return values * self.scale + self.offset

    def to_base(self, values: Values) -> Values:
        return (values - self.offset) / self.scale

    def stored(self, values: Floats) -> Floats:
        return rounded(self.from_base(values), self.places)


def epoch(time: datetime) -> int:
    return int(time.timestamp())


def instant(seconds: int | np.integer) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def timestamps(seconds: Ints) -> pa.Array:
    return pa.array(seconds * 1_000_000, ARROW_TYPES["timestamp"])


def wave(seconds: Ints, period: int, peak: int = 0) -> Floats:
    """Close to a cosine: between -1 and 1, and highest at `peak` seconds into each period."""
    away = np.abs((seconds - peak) % period * (2.0 / period) - 1.0)
    return 2.0 * _ease(away) - 1.0


def wander(rng: Rng, seconds: Ints, step: int) -> Floats:
    """A smooth random course with a deviation of about 1, which forgets its past in about `step` seconds."""
    knot, into = np.divmod(seconds - seconds.min(), step)
    levels = rng.noise(int(knot.max()) + 2)
    course: Floats = levels[knot] + (levels[knot + 1] - levels[knot]) * _ease(into / step)
    return course


def ramp(seconds: Ints, start: int, end: int) -> Floats:
    """0 until `start`, then rising evenly to 1 at `end`, and 1 from then on."""
    return np.clip((seconds - start) / (end - start), 0.0, 1.0)


def rounded(values: Floats, places: int) -> Floats:
    """As an instrument would report them: short in a CSV file, and never -0.0."""
    scale = float(10**places)
    return np.rint(values * scale) / scale + 0.0


def _ease(fraction: Floats) -> Floats:
    return fraction * fraction * (3.0 - 2.0 * fraction)
