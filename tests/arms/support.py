import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from bench.arms.daemon import connect
from bench.arms.definitions import ARMS, resolve_arm
from bench.arms.launch import open_arm
from bench.arms.lease import LEASE_LABEL, leases_folder
from bench.engines import engines_of
from bench.settings import load_settings
from tests.engines.cases import cases_of
from tests.support.paths import ROOT
from tests.support.tiny import tiny_dataset

STUB = Path(__file__).with_name("stub_server.py")
QUERY = '{"sql": "SELECT 42 AS n"}'
RUNTIMES = ["local", pytest.param("docker", marks=pytest.mark.docker)]


@asynccontextmanager
async def opened(arm, runtime, without=(), dataset=None, **settings):
    chosen = resolve_arm(str(arm))
    async with open_arm(chosen, without, dataset or tiny_dataset(), load_settings(**settings), runtime) as running:
        yield running


async def ask(running, tool, **arguments):
    """The text of a reply that is no error, in an episode of its own."""
    async with running.episode() as session:
        reply = await session.call(tool, arguments)
    assert not reply.is_error, reply.text
    return reply.text


async def evaluate(session, arm, sql, code):
    """The same question in whichever language the arm speaks."""
    engine = ARMS[arm].engine
    if engine in engines_of("python"):
        return await session.call("run_python", {"code": code})
    tool, argument = cases_of(engine).query_tool
    return await session.call(tool, {argument: cases_of(engine).spell(sql)})


def stub_arm(folder, more="", command=(sys.executable, str(STUB))):
    path = folder / "stub.toml"
    path.write_text(f'format = 1\nname = "stub"\ncommand = {json.dumps(command)}\n{more}')
    return path


def containers_of(cache_dir):
    """Those of the leases in this cache folder, which the test made."""
    with connect() as client:
        found = client.api.containers(all=True, filters={"label": LEASE_LABEL})
    return [each["Id"] for each in found if Path(each["Labels"][LEASE_LABEL]).parent == leases_folder(cache_dir)]


def descendants(pid=None):
    return psutil.Process(pid or os.getpid()).children(recursive=True)


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.2)


@contextmanager
def driver(cache, *arguments):
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("driver.py"), *arguments],
        env={**os.environ, "BENCH_CACHE_DIR": str(cache), "PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def call_through(process):
    process.stdin.write("\n")
    return json.loads(process.stdout.readline())


def leases(cache):
    return [path for path in leases_folder(cache).iterdir() if path.is_dir()]
