"""Arms that users declare."""

import json
import sys

import pytest
from click.testing import CliRunner

from bench.arms.building import Builder
from bench.arms.daemon import connect
from bench.arms.definitions import declared_arm, resolve_arm
from bench.arms.images import arm_image
from bench.arms.lease import take_lease
from bench.cli import main
from bench.core.arm import ArmDown
from bench.core.errors import BenchError, InputError
from bench.settings import load_settings
from tests.arms.support import STUB, ask, opened, stub_arm
from tests.support.cli import bench
from tests.support.paths import ROOT
from tests.support.tiny import tiny_dataset
from tests.support.tiny_suite import experiment, settings_for

pytestmark = pytest.mark.anyio

EXAMPLE = ROOT / "examples" / "motherduck" / "arm.toml"
HEAD = 'format = 1\nname = "mine"\ncommand = ["serve"]\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "arm.toml is empty"),
        (HEAD.replace("format = 1\n", ""), "format: Field required"),
        (HEAD.replace("1", "2"), "reads format 1"),
        (HEAD.replace("mine", "duckdb"), "one of the kit's own arms"),
        (HEAD.replace("mine", "../mine"), "name: use up to 40 of a-z"),
        (HEAD.replace('["serve"]', '"serve --now"'), "command"),
        (HEAD + 'comand = ["x"]', "comand: unknown key"),
        (HEAD + 'image = "a\\nRUN b"', "image: String should match"),
        (HEAD + 'image = "a"\nrequirements = "r.txt"', "not both"),
        (HEAD + 'image = "a"\nload = ["{here}/load"]', "an image cannot see"),
        (HEAD + "#" * 300_000, "the limit is 256 KiB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_wrong_file_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "arm.toml").write_text(content)
    with pytest.raises(InputError, match=cause):
        resolve_arm("arm.toml")


def test_a_file_reads_the_same_from_windows_and_from_a_manifest(tmp_path):
    (tmp_path / "arm.toml").write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    recorded = resolve_arm(str(EXAMPLE)).declaration.recorded()
    assert resolve_arm("arm.toml").declaration.recorded() == recorded
    assert declared_arm(recorded).declaration.recorded() == recorded
    assert str(ROOT) not in json.dumps(recorded)


async def test_a_command_gets_the_data_but_no_key_and_no_earlier_episode(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    more = (
        'load = ["cp", "{data}/catalog.json", "{store}/copy"]\ntools = ["note", "environment", "read"]\n'
        'env = { COPY = "{store}/copy", KEPT = "{\\"a\\": $HOME}" }'
    )
    async with opened(stub_arm(tmp_path, more), "local", ("metadata",), cache_dir=tmp_path) as arm:
        assert (arm.info.instructions, arm.info.versions) == ("The stub's own words.", {"stub": "1.2"})
        environment = json.loads(await ask(arm, "environment"))
        assert "dummy-key" not in environment.values() and environment["KEPT"] == '{"a": $HOME}'
        catalog = await ask(arm, "read", path=environment["COPY"])
        assert "velocity" in catalog and "km/h" not in catalog
        async with arm.episode() as session:
            await session.call("note", {"text": "one"})
            assert (await session.call("note", {"text": "two"})).text == "one two"
            assert (await session.call("pid", {})).is_error
            assert (await session.call("note", {"wrong": 1})).is_error
        assert await ask(arm, "note", text="three") == "three"


async def test_a_command_is_held_to_the_limits_and_restarted(tmp_path):
    async with opened(stub_arm(tmp_path), "local", cache_dir=tmp_path, call_seconds=2) as arm:
        async with arm.episode() as session:
            huge = await session.call("repeat", {"times": 600_000})
            assert huge.text.endswith("é\n\n[cut: first 1000000 of 1200000 bytes]")
            slow = await session.call("sleep", {"seconds": 50})
            assert slow.is_error and "time limit of 2 s" in slow.text
            with pytest.raises(ArmDown, match="out of luck"):
                await session.call("die", {})
        assert await ask(arm, "note", text="back") == "back"


@pytest.mark.parametrize(
    ("more", "command", "cause"),
    [
        ("", ["no-such-program"], "did not start.*no-such-program"),
        ("", [sys.executable, "-c", "import nothing_here"], "did not start: ModuleNotFoundError"),
        ('load = ["sh", "-c", "echo no room >&2; exit 3"]', None, "exit code 3. no room"),
        ('tools = ["absent"]', None, "offers no tool 'absent'"),
        ('requirements = "absent.txt"', None, "absent.txt, which is not a file"),
        ('sql = { tool = "sql", argument = "query" }', None, "does not hold the dataset"),
    ],
)
async def test_an_arm_that_cannot_work_says_why(more, command, cause, tmp_path):
    arm = stub_arm(tmp_path, more, command or (sys.executable, str(STUB)))
    with pytest.raises(BenchError, match=cause):
        async with opened(arm, "local", cache_dir=tmp_path):
            pytest.fail("the arm opened")


@pytest.mark.docker
async def test_an_image_is_loaded_once_and_sealed_like_the_kits(tmp_path):
    with take_lease(tmp_path) as lease, connect() as client:
        image = arm_image(Builder(client, lease), "duckdb", tiny_dataset(), load_settings().base_image).tags[1]
    more = f'image = "{image}"\nload = ["sh", "-c", "ls {{data}} > {{store}}/$NAME"]\nenv = {{ NAME = "tables" }}'
    async with opened(stub_arm(tmp_path, more, ("python3", "-c", STUB.read_text())), "docker") as arm:
        assert arm.info.base_image == image and arm.info.image_id
        async with arm.episode() as session:
            tables, status, interfaces = [
                (await session.call("read", {"path": path})).text
                for path in ("/bench/store/tables", "/proc/self/status", "/proc/net/dev")
            ]
    assert "plant_readings" in tables and "Uid:\t10001" in status and "CapBnd:\t0000000000000000" in status
    assert [line.split(":")[0].strip() for line in interfaces.splitlines()[2:]] == ["lo"]


async def test_the_example_keeps_sql_off_this_machines_files(tmp_path):
    (tmp_path / "private.txt").write_text("not for the agent")
    async with opened(EXAMPLE, "local") as arm, arm.episode() as session:
        assert "km/h" in (await session.call("list_columns", {"table": "fleet_readings"})).text
        for sql in (
            f"FROM read_text('{tmp_path}/private.txt')",
            f"COPY plant_tags TO '{tmp_path}/written.csv'",
            "SET enable_external_access = true",
            "DELETE FROM plant_tags",
        ):
            assert (await session.call("execute_query", {"sql": sql})).is_error, sql


def test_the_reference_solves_tasks_in_the_example():
    bench("run", "--arm", EXAMPLE, "--agent", "reference", "--limit", 3, "--out", "run")
    episodes = [json.loads(line) for line in bench("export", "run", "--format", "jsonl").stdout.splitlines()]
    assert [(episode["arm"], episode["correct"]) for episode in episodes] == [("motherduck", True)] * 3


async def test_a_broken_server_is_down_and_bad_arguments_are_the_agents(tmp_path):
    async with opened(stub_arm(tmp_path), "local", cache_dir=tmp_path, call_seconds=2) as arm:
        for outcome, cause in [
            ({"error": {"code": -32603, "message": "lost my store"}}, "protocol error -32603: lost my store"),
            ({"result": {"content": "no list"}}, "sent an invalid result: content"),
            ({"neither": "result nor error"}, "text that is not MCP"),
        ]:
            async with arm.episode() as session:
                with pytest.raises(ArmDown, match=cause):
                    await session.call("send", outcome)
        async with arm.episode() as session:
            refused = await session.call("send", {"error": {"code": -32602, "message": "no such column"}})
            assert refused.is_error and "no such column" in refused.text
            assert (await session.call("note", {"text": "alive"})).text == "alive"


@pytest.mark.parametrize("more", ["", 'sql = { tool = "sql", argument = "query" }'])
def test_a_script_refuses_an_arm_with_no_dialect_before_anything_is_built(more, tmp_path):
    flags = ["run", "--agent", "reference", "--arm", str(stub_arm(tmp_path, more))]
    result = CliRunner().invoke(main, flags, env={"BENCH_CACHE_DIR": str(tmp_path / "cache")})
    assert result.exit_code == 2 and "cannot drive the arm stub" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["stub.toml"]


def test_a_script_refuses_an_arm_whose_rows_it_cannot_read(tmp_path):
    arm = stub_arm(tmp_path, 'sql = { tool = "markdown", argument = "query", dialect = "duckdb" }')
    with pytest.raises(InputError, match="reads rows as CSV or JSON"):
        experiment(settings_for(cache_dir=tmp_path), arms=[str(arm)]).run(tmp_path / "run")
