"""Tables of the shapes that users have, made without the readers of their files."""

import numpy as np
import pyarrow as pa
import pytest

from bench.core.catalog import Column, Table
from bench.core.dataset import cached_dataset
from bench.core.rng import Rng
from bench.suites.spec import SuiteSpec
from bench.suites.yours.questions.asking import ask
from bench.suites.yours.questions.options import Questions

START = 1_772_323_200  # 2026-03-01
_TYPES = {"double": "float", "int64": "int", "string": "string", "bool": "bool"}


def wave(count, name, level=20.0):
    day = np.abs(np.arange(count) % 96 - 48) / 12
    return np.round(level + day + Rng(name).noise(count) / 2, 3)


def table(name, seconds, time="time", key=(), units=None, **columns):
    times = pa.array(np.round(START * 1e6 + np.asarray(seconds) * 1e6).astype(np.int64), pa.timestamp("us", "UTC"))
    cells = {each: pa.array(values, from_pandas=True) for each, values in columns.items()}
    described = [Column(name=n, type=_TYPES[str(c.type)], unit=(units or {}).get(n, "")) for n, c in cells.items()]
    listed = (Column(name=time, type="timestamp"), *described)
    return Table(name=name, columns=listed, time_column=time, series_key=key), pa.table({time: times, **cells})


def dataset_of(folder, *tables):
    def fill(writer):
        for each in tables:
            writer.write(*each)

    return cached_dataset(folder, "-".join(each.name for each, _ in tables), fill)


def suite_of(dataset, seed=1, **questions):
    return ask(SuiteSpec(name="mine", kind="yours", seed=seed), Questions(**questions), dataset)


def _shapes():
    n = 1_500
    steady, rng = np.arange(n) * 900, Rng("shapes")
    yield table("lone", steady, value=wave(n, "lone"))
    yield table(
        "wide",
        np.tile(steady, 3),
        time="logged_at",
        key=("device",),
        units={"temp": "degC", "energy": "kWh", "humidity": "%RH?"},
        device=np.repeat(['O\'Brien "north"', "007", "Zürich; DROP"], n),
        temp=np.where(rng.uniforms(3 * n) < 0.03, np.nan, wave(3 * n, "temp")),
        humidity=wave(3 * n, "humidity", 55),
        energy=np.cumsum(rng.integers(3 * n, 0, 40)) + 10**6,
        running=pa.array(rng.uniforms(3 * n) < 0.7, mask=rng.uniforms(3 * n) < 0.02),
        time_=wave(3 * n, "clash", -2),
    )
    yield table(
        "narrow",
        np.tile(steady, 4),
        key=("unit_id", "metric"),
        unit_id=np.repeat([1, 1, 2, 2], n),
        metric=np.repeat(["flow", "head", "flow", "head"], n),
        value=wave(4 * n, "narrow", 300),
    )
    # Irregular, out of order, and with times that repeat.
    yield table("ragged", rng.shuffled(np.cumsum(rng.integers(n, 0, 12)) * 120), level=rng.integers(n, 0, 500))
    yield table("fast", np.arange(9_000) * 0.1, volts=wave(9_000, "fast", 0.5))
    yield table("daily", np.arange(400) * 86_400, price=wave(400, "daily", 1e4))


SHAPES = {described.name: (described, rows) for described, rows in _shapes()}


@pytest.fixture(scope="session")
def datasets(tmp_path_factory):
    return tmp_path_factory.mktemp("datasets")


@pytest.fixture(scope="session")
def shapes(datasets):
    return dataset_of(datasets, *SHAPES.values())


@pytest.fixture(scope="session")
def mixed(shapes):
    return suite_of(shapes, composed=90, injected=24)
