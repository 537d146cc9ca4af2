"""A dataset is loaded and checked once, with its progress shown, and only if it will fit."""

import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from bench.arms import builtin, inspection
from bench.arms.definitions import ARMS
from bench.arms.disk import Need, require_room
from bench.arms.launch import require_disk
from bench.core.errors import BenchError
from bench.settings import load_settings
from tests.arms.support import opened
from tests.support.tiny import tiny_dataset


@pytest.fixture
def free(monkeypatch):
    return lambda size: monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))


@pytest.fixture
def shown(monkeypatch):
    """The rows that each bar has counted."""
    counts = {}

    @contextmanager
    def progress(title, total):
        amounts = []
        yield amounts.append
        counts[title] = (sum(amounts), total)

    for module in (builtin, inspection):
        monkeypatch.setattr(module, "progress", progress)
    return counts


@pytest.mark.anyio
async def test_an_engines_arms_share_one_load_and_one_check_until_a_byte_changes(tmp_path, shown, free):
    rows = tiny_dataset().catalog.rows
    async with opened("duckdb", "local", cache_dir=tmp_path) as first:
        assert shown == {"Loading the data into duckdb": (rows, rows), "Checking the rows of duckdb": (rows, rows)}
    shown.clear()
    free(0)
    async with opened("duckdb-mcp", "local", ("result-caps",), cache_dir=tmp_path) as second:
        assert shown == {}
        assert (second.info.versions, second.info.setup) == (first.info.versions, first.info.setup)

    one, other = sorted(tmp_path.glob("stores/*/try-*/parquet/plant_readings/*"))
    shutil.copyfile(one, other)
    with pytest.raises(BenchError, match="does not hold the dataset: for plant_readings"):
        async with opened("duckdb", "local", cache_dir=tmp_path):
            pass


def test_arms_that_would_not_fit_are_refused_before_any_is_loaded(tmp_path, free):
    arms = [(ARMS[name], (), "local") for name in ("files", "timelake-sql")]
    free(1000)
    with pytest.raises(BenchError, match=r"Loading the data takes about .* Timelake .*free\. Make room"):
        require_disk(arms, tiny_dataset(), load_settings(cache_dir=tmp_path))
    assert not (tmp_path / "stores").exists()


def test_a_shared_store_and_the_room_to_work_in_count_once(tmp_path, free):
    needs = [Need("A", "a", tmp_path, 10, 5), Need("A", "a", tmp_path, 10, 5), Need("B", "b", tmp_path, 20, 7)]
    free(37)
    require_room(needs)
    free(36)
    with pytest.raises(BenchError):
        require_room(needs)
