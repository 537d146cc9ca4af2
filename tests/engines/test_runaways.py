"""A call that passes a limit is really stopped, comes back as a tool error, and harms no call beside it."""

import json
import subprocess

import anyio
import psutil
import pytest

from bench.core.protocol import Limits
from bench.engines import engines_of
from bench.server.database import open_database
from tests.engines.cases import cases_of
from tests.engines.cases.common import COUNT, ENDLESS, GREEDY, PRODUCT
from tests.engines.harness import eventually
from tests.support.engines import every_query_engine, only


def counts(served):
    return served.ask(COUNT).result()[1].split()[1:] == ["3"]


@every_query_engine
def test_an_endless_query_is_stopped_while_others_are_answered(store, engine):
    with store.serve(limits=Limits(call_seconds=1.5)) as served:
        runaway = served.ask(ENDLESS, episode="other")
        assert counts(served)
        assert runaway.result() == (True, "Stopped: the call ran for more than the time limit of 1.5 seconds.")
        assert counts(served)
        if engine == "timescaledb":
            running = "SELECT count(*) AS n FROM pg_locks WHERE relation = 'plant_readings'::regclass"
            eventually(lambda: served.sql(running) == "n\n0", seconds=3)


@every_query_engine
def test_a_greedy_query_is_stopped_while_others_are_answered(store):
    with store.serve(limits=Limits(call_memory_mb=400)) as served:
        runaway = served.ask(GREEDY, episode="other")
        assert counts(served)
        assert runaway.result() == (True, "Stopped: the call needed more than the memory limit of 400 MB.")
        assert counts(served)


@only(*(name for name in engines_of("sql") if not cases_of(name).streams))
def test_a_result_that_does_not_stream_is_cut_if_it_fits_in_memory_and_stopped_if_not(store):
    with store.serve(limits=Limits(call_memory_mb=400)) as served:
        endless = served.sql_error(f"SELECT * {PRODUCT}")
        assert endless == "Stopped: the call needed more than the memory limit of 400 MB."
        lines = served.sql("SELECT a.* FROM plant_readings a, plant_readings b").splitlines()
        assert (len(lines), lines[-1]) == (203, "[cut: only the first 200 rows are shown; the result has more]")


@pytest.mark.anyio
@only("timelake")
async def test_a_cancelled_query_is_killed_and_its_answer_goes_to_nobody(store, engine):
    others = set(psutil.Process().children())
    async with open_database(engine, store.path, Limits(workers=1)) as db:
        await db.query("SELECT 1", 1)
        [worker] = set(psutil.Process().children()) - others
        with anyio.move_on_after(0.2):
            await db.query(ENDLESS, 1)
        assert not worker.is_running()
        assert (await db.query("SELECT 2", 1)).rows == [(2,)]


@pytest.mark.anyio
@only("duckdb")
async def test_many_calls_share_a_fixed_pool_and_each_gets_its_own_answer(store, engine):
    others, answers = set(psutil.Process().children()), {}

    async def ask(n):
        answers[n] = (await db.query(f"SELECT {n}, sleep_ms(50)", 1)).rows[0][0]

    # All the calls together take longer than one may, so waiting must not count.
    async with open_database(engine, store.path, Limits(call_seconds=1)) as db, anyio.create_task_group() as group:
        for n in range(64):
            group.start_soon(ask, n)
        assert len(set(psutil.Process().children()) - others) == 2
    assert answers == {n: n for n in range(64)}


@pytest.mark.parametrize("ending", ["killed", "stdin closed"])
@only("timelake", "files")
def test_a_runaway_does_not_outlive_its_server(store, engine, ending, tmp_path):
    code = "import subprocess\nsubprocess.Popen(['sleep', '300'], start_new_session=True)\nwhile True: pass"
    call = ("run_python", {"code": code}) if engine == "files" else ("run_sql", {"sql": ENDLESS})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": call[0], "arguments": call[1]}},
    ]
    command = store.serve_command("--scratch", tmp_path)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as server:
        print(*(json.dumps({"jsonrpc": "2.0", **m}) for m in messages), sep="\n", file=server.stdin, flush=True)

        def running_away():
            family = psutil.Process(server.pid).children(recursive=True)
            return any(p.name() == "sleep" or p.cpu_times().user > 1.5 for p in family) and family

        family = eventually(running_away)
        server.kill() if ending == "killed" else server.stdin.close()
        server.wait(20)
    eventually(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family))
