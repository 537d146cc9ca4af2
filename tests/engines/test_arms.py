"""What every one of the kit's arms must do, in each runtime that it has."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import psutil
import pytest

from bench.arms.containers import PIDS, memory_mb
from bench.arms.daemon import connect
from bench.arms.definitions import ARMS
from bench.core.arm import RunningArm
from bench.core.protocol import END_EPISODE, FETCH
from bench.engines import ENGINES
from tests.arms.support import ask, containers_of, descendants, evaluate, opened
from tests.engines.cases import cases_of
from tests.engines.cases.common import COUNT, ENDLESS
from tests.support.engines import every_engine, marks
from tests.support.tiny import tiny_dataset

pytestmark = pytest.mark.anyio

KEY = "dummy-key-that-no-arm-may-see"
CALL_MEMORY_MB = 768
READINGS = (
    "import glob, os, pandas as pd\n"
    "r = pd.concat(map(pd.read_csv, sorted(glob.glob(os.environ['DATA_DIR'] + '/plant_readings/*.csv'))))\n"
)


@dataclass
class Subject:
    name: str
    runtime: str
    arm: RunningArm
    cache: Path

    @property
    def runs_python(self):
        return "python" in ENGINES[self.arm.info.engine].languages

    @property
    def cases(self):
        return cases_of(self.arm.info.engine)

    def container(self):
        with connect() as client:
            return client.api.inspect_container(containers_of(self.cache)[0])

    def shell(self, script):
        with connect() as client:
            done = client.containers.get(containers_of(self.cache)[0]).exec_run(["sh", "-c", script], user="bench")
        return done.output.decode()


SUBJECTS = [
    pytest.param((name, runtime), id=f"{name}-{runtime}", marks=marks(arm.engine, runtime))
    for runtime in ("docker", "local")
    for name, arm in ARMS.items()
    if runtime == "docker" or ENGINES[arm.engine].local
]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module", params=SUBJECTS)
async def subject(request, cache):
    name, runtime = request.param
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANTHROPIC_API_KEY", KEY)
        async with opened(name, runtime, cache_dir=cache, call_memory_mb=CALL_MEMORY_MB) as arm:
            patch.undo()
            yield Subject(name, runtime, arm, cache)


async def test_it_says_what_it_is(subject):
    info, arm = subject.arm.info, ARMS[subject.name]
    tools = {tool.name for tool in info.tools}
    assert (info.runtime, info.engine, info.toolset) == (subject.runtime, arm.engine, arm.toolset)
    assert info.instructions and info.versions and all(tool.description for tool in info.tools)
    assert info.limits.call_memory_mb == CALL_MEMORY_MB
    assert ("edition" in info.versions) == ("edition" in cases_of(arm.engine).other_versions)
    if subject.runs_python:
        assert tools == {"run_python"} and info.sql_tool is None
    elif info.language:
        assert subject.cases.query_tool[0] in tools and info.sql_tool is None
        assert set(re.findall(r"\w+_\w+", info.instructions.rpartition("\n\n")[2])) == tools
    else:
        assert tools >= {"list_tables", "describe_table", "run_sql"} and info.sql_tool == ("run_sql", "sql")
        assert ({"latest_values", "query_range"} <= tools) == (arm.toolset == "timeseries")


async def test_it_gives_the_datasets_figures(subject):
    rows = tiny_dataset().read("plant_readings")
    async with subject.arm.episode() as session:
        reply = await evaluate(
            session,
            subject.name,
            "SELECT count(*) AS n, sum(value) AS total FROM plant_readings",
            READINGS + "print(f'n,total\\n{len(r)},{r.value.sum()}')",
        )
    count, total = reply.text.split()[1].split(",")
    assert int(count) == len(rows)
    assert float(total) == pytest.approx(rows.value.sum(), rel=1e-9)


async def test_it_shows_the_same_descriptions_and_units(subject):
    if subject.runs_python:
        code = "import os; print(open(os.environ['DATA_DIR'] + '/dictionary.md').read())"
        text = await ask(subject.arm, "run_python", code=code)
    elif subject.arm.info.language:
        async with subject.arm.episode() as session:
            text = await session.schema()
    else:
        text = await ask(subject.arm, "describe_table", table="fleet_readings")
    for column in tiny_dataset().catalog.table("fleet_readings").columns:
        apart = subject.arm.info.language  # Its data model may have a field for the unit.
        assert all(part in text for part in ((column.description, column.unit) if apart else (column.comment,)))


async def test_a_long_reply_is_cut_in_order_and_says_so(subject):
    async with subject.arm.episode() as session:
        reply = await evaluate(
            session,
            subject.name,
            "SELECT value, time FROM plant_readings ORDER BY value DESC",
            READINGS + "print(r.sort_values('value', ascending=False)[['value', 'time']].to_csv(index=False))",
        )
    assert "[cut" in reply.text and len(reply.text.encode()) <= subject.arm.info.limits.reply_bytes
    assert reply.text.splitlines()[1].startswith("747.5,")


async def test_mistakes_are_tool_errors_and_the_episode_goes_on(subject):
    tool, argument = ("run_python", "code") if subject.runs_python else subject.cases.query_tool
    deep = json.loads("[" * 400 + "]" * 400)
    async with subject.arm.episode() as session:
        for name, arguments in [
            ("no_such_tool", {}),
            (FETCH, {"sql": "SELECT 1"}),
            (END_EPISODE, {}),
            (tool, {}),
            (tool, {argument: "SELECT 1", "stray": 1}),
            (tool, {argument: "SELECT FROM WHERE"}),
            (tool, {argument: "half a pair: \ud800"}),
            (tool, {argument: deep}),
        ]:
            assert (await session.call(name, arguments)).is_error, name
        assert (await evaluate(session, subject.name, "SELECT 6 * 7 AS n", "6 * 7")).text.endswith("42")


async def test_nothing_reaches_the_next_episode(subject):
    async with subject.arm.episode() as session:
        if subject.runs_python:
            assert not (await session.call("run_python", {"code": "kept = open('note', 'w').write('x')"})).is_error
            assert (await session.call("run_python", {"code": "kept"})).text == "1"
        else:
            for sql in ("CREATE TEMP VIEW plant_tags AS SELECT 1", "DELETE FROM plant_tags", "DROP TABLE plant_tags"):
                assert (await evaluate(session, subject.name, sql, None)).is_error
    async with subject.arm.episode() as session:
        code = "import os; ('kept' in globals(), os.path.exists('note'))"
        reply = await evaluate(session, subject.name, COUNT, code)
    assert reply.text.splitlines()[-1] == ("(False, False)" if subject.runs_python else "3")


async def test_open_episodes_get_their_own_replies(subject):
    count, replies = (2 if subject.runs_python else 70), {}
    all_open = anyio.Event()

    async def episode(number):
        async with subject.arm.episode() as session:
            await evaluate(session, subject.name, "SELECT 1", f"mine = {number}")
            replies[number] = None
            if len(replies) == count:
                all_open.set()
            await all_open.wait()
            replies[number] = (await evaluate(session, subject.name, f"SELECT {number} AS n", "mine")).text.split()[-1]

    async with anyio.create_task_group() as tasks:
        for number in range(count):
            tasks.start_soon(episode, number)
    assert replies == {number: str(number) for number in range(count)}
    if subject.runtime == "docker":
        assert len(containers_of(subject.cache)) == (2 if subject.runs_python else 1)


async def test_the_driver_can_grade_a_query_or_else_bound_memory(subject):
    async with subject.arm.episode() as session:
        if subject.runs_python:
            reply = await session.call("run_python", {"code": "b'x' * 2**30"})
            assert reply.is_error and "memory" in reply.text.lower()
        else:
            assert (await session.fetch(subject.cases.spell(COUNT))).rows == ((3,),)
            assert (await session.fetch("SELECT nothing FROM plant_tags")).error
            assert "Speed over ground" in await session.schema()


async def test_it_is_sealed_off(subject):
    # A server makes its own environment unreadable, so Python code is asked for what it inherited.
    if subject.runs_python:
        assert KEY not in await ask(subject.arm, "run_python", code="import os; dict(os.environ)")
    commands = {}
    for process in descendants():
        with suppress(psutil.NoSuchProcess):  # The last episode's interpreter may be ending just now.
            commands[process.pid] = process.cmdline()
    assert commands
    assert not any(KEY in " ".join(words) for words in commands.values())
    if subject.runtime == "local":
        assert all(os.getpgid(pid) != os.getpgid(0) for pid, words in commands.items() if "bench.server" in words)
        return

    container, info = subject.container(), subject.arm.info
    host = container["HostConfig"]
    assert KEY not in json.dumps(container)
    assert (host["Memory"], host["PidsLimit"]) == (memory_mb(info.limits) * 2**20, PIDS)
    assert 0 < host["NanoCpus"] <= info.limits.cpus * 10**9
    assert host["ReadonlyRootfs"] and not any(mount["Type"] == "bind" for mount in container["Mounts"])
    assert container["Image"] == info.image_id and info.base_image
    assert any(package.startswith("python3=3.13") for package in info.packages)

    status, interfaces, kit, engines, top = subject.shell(
        "cat /proc/self/status; echo ---; ls /sys/class/net; echo ---; ls /opt/bench/bench; echo ---; "
        "ls /opt/bench/bench/engines; echo ---; ls /"
    ).split("---")
    assert "CapBnd:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
    assert set(interfaces.split()) == {"lo"}
    assert set(kit.split()) - {"__pycache__"} == {"__init__.py", "core", "engines", "server"}
    assert set(engines.split()) - {"__pycache__"} == {"__init__.py", info.engine}
    assert "source" not in top.split()
    assert "Uid:\t0\t" not in subject.shell("cat /proc/[0-9]*/status")


@every_engine
async def test_a_runaway_is_stopped_and_harms_no_neighbour(engine):
    """Once for each engine, in an arm of its own: a short limit would fail the other tests on a busy machine."""
    name, runtime = next(iter(ENGINES[engine].arms)), "local" if ENGINES[engine].local else "docker"
    replies = {}

    async def episode(role, sql, code):
        async with arm.episode() as session:
            replies[role] = await evaluate(session, name, sql, code)

    async with opened(name, runtime, call_seconds=4) as arm, anyio.create_task_group() as tasks:
        tasks.start_soon(episode, "runaway", ENDLESS, "import time; time.sleep(600)")
        tasks.start_soon(episode, "neighbour", "SELECT 6 * 7 AS n", "6 * 7")
    assert replies["runaway"].is_error and "4 seconds" in replies["runaway"].text
    assert replies["neighbour"].text.endswith("42")
