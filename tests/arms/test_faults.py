"""Wrong rows, dead and hung servers, and drivers that are interrupted or killed."""

import json
import os
import signal
import sys

import anyio
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.arms import link
from bench.arms.daemon import connect
from bench.arms.stores import built_in_place
from bench.core.arm import ArmDown
from bench.core.catalog import parquet_files
from bench.core.errors import BenchError
from tests.arms.support import (
    QUERY,
    RUNTIMES,
    STUB,
    ask,
    call_through,
    containers_of,
    descendants,
    driver,
    eventually,
    leases,
    opened,
    running,
    stub_arm,
)
from tests.support.cli import bench
from tests.support.tiny import tiny_dataset

pytestmark = pytest.mark.anyio


def server_process():
    [server] = [p for p in running(descendants()) if p.ppid() == os.getpid() and "serve" in p.cmdline()]
    return server


def janitor_among(processes):
    [janitor] = [process for process in processes if "bench.arms.janitor" in process.cmdline()]
    return janitor


async def test_one_wrong_value_fails_the_check_before_any_task(tmp_path):
    dataset = tiny_dataset(tmp_path)
    file = parquet_files(dataset.public, "plant_readings")[0]
    rows = pq.read_table(file)
    values = rows["value"].to_pylist()
    values[100] += 0.001
    pq.write_table(rows.set_column(rows.schema.get_field_index("value"), "value", pa.array(values)), file)
    with pytest.raises(BenchError, match="duckdb does not hold the dataset: for plant_readings"):
        async with opened("duckdb", "local", dataset=dataset, cache_dir=tmp_path):
            pytest.fail("the arm opened")
    assert leases(tmp_path) == []


def test_an_unfinished_store_is_built_again_and_a_finished_one_is_not(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        built_in_place(tmp_path / "store", "Loading", interrupted)
    store = built_in_place(tmp_path / "store", "Loading", lambda folder: (folder / "whole").touch())
    assert [file.name for file in tmp_path.glob("store/try-*/*")] == ["whole"]
    assert built_in_place(tmp_path / "store", "Loading", interrupted) == store


@pytest.mark.parametrize("runtime", RUNTIMES)
async def test_an_arm_that_dies_is_restarted(runtime, tmp_path):
    others = set(descendants())
    async with opened("duckdb", runtime, cache_dir=tmp_path) as arm:
        async with arm.episode() as session:
            if runtime == "docker":
                with connect() as client:
                    client.api.kill(*containers_of(tmp_path))
            else:
                server_process().kill()
            with pytest.raises(ArmDown, match="The arm duckdb stopped"):
                await session.call("run_sql", json.loads(QUERY))
        assert await ask(arm, "run_sql", **json.loads(QUERY)) == "n\n42"
        started = set(descendants()) - others
    assert started and running(started) == [] and leases(tmp_path) == []
    assert runtime == "local" or containers_of(tmp_path) == []


async def test_a_hung_server_is_replaced_and_an_idle_one_is_not(monkeypatch):
    monkeypatch.setattr(link, "HANG_GRACE_SECONDS", 1)
    async with opened("duckdb", "local", call_seconds=1) as arm:
        server = server_process()
        await anyio.sleep(3.5)
        assert server_process() == server
        server.suspend()
        async with arm.episode() as session:
            with pytest.raises(ArmDown, match="gave no answer for 3 s"):
                await session.call("list_tables", {})
        monkeypatch.setattr(link, "HANG_GRACE_SECONDS", 30)
        assert "plant_tags" in await ask(arm, "list_tables")
    assert running([server]) == []


async def test_cancelling_in_the_middle_of_a_call_leaves_nothing(tmp_path):
    others = set(descendants())
    with anyio.CancelScope() as scope:
        async with opened(stub_arm(tmp_path), "local", cache_dir=tmp_path) as arm:
            started = set(descendants()) - others
            scope.deadline = anyio.current_time() + 0.3
            await ask(arm, "sleep", seconds=50)
    assert scope.cancelled_caught and started and running(started) == [] and leases(tmp_path) == []


def test_a_stubborn_local_server_does_not_outlive_a_killed_driver(tmp_path):
    arm = stub_arm(tmp_path, "stateless = true", (sys.executable, str(STUB), "--stubborn"))
    with driver(tmp_path, str(arm), "local", "pid", "{}") as process:
        server = call_through(process)
        os.killpg(process.pid, signal.SIGINT)
        assert call_through(process) == server, "Ctrl-C must reach the driver alone"
        started = descendants(process.pid)
        os.killpg(process.pid, signal.SIGKILL)
    eventually(lambda: not running(started) and not leases(tmp_path))


@pytest.mark.docker
def test_a_container_survives_ctrl_c_and_clean_but_not_its_driver(tmp_path):
    env = {"BENCH_CACHE_DIR": str(tmp_path)}
    with driver(tmp_path, "duckdb", "docker", "run_sql", QUERY) as process:
        [container] = containers_of(tmp_path)
        os.killpg(process.pid, signal.SIGINT)
        assert bench("clean", env=env).stdout == "Nothing to remove.\n"
        assert "A run is still going" in bench("clean", "--data", env=env, code=1).stderr
        assert call_through(process) == "n\n42" and containers_of(tmp_path) == [container]

        janitor_among(descendants(process.pid)).kill()  # The container must end with no help from the host.
        process.kill()
    eventually(lambda: not containers_of(tmp_path))

    (tmp_path / "mine").touch()
    assert leases(tmp_path) and (tmp_path / "datasets").is_dir()
    bench("clean", "--data", env=env)
    assert not leases(tmp_path) and {path.name for path in tmp_path.iterdir()} == {"live", "mine"}
