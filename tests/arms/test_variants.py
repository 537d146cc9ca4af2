"""Arm files with a `base`."""

import hashlib
import json
import shutil
import zipfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from bench.arms.builtin import KitArm
from bench.arms.definitions import ARMS, recorded_arm, resolve_arm
from bench.arms.launch import pin_changes
from bench.arms.variants import as_changed
from bench.cli import main
from bench.core.changes import Changes
from bench.core.errors import BenchError, InputError
from bench.runs.experiment import choose_entries
from bench.runs.folder import RunFolder
from bench.runs.merge import merge
from bench.runs.replay import Replay
from bench.runs.verify import find_problems
from tests.arms.support import ask, opened
from tests.query.arms import runtime_of
from tests.support.engines import marks
from tests.support.messages_server import MessagesServer, call, message
from tests.support.paths import ROOT
from tests.support.tiny_suite import experiment, settings_for, tiny_suite

pytestmark = pytest.mark.anyio

BUILD = "timelake-0.99.0-py3-none-any.whl"
# The installed engine under another version, with one reply of its own. A real build has 200 MB.
PATCHED = f"""
__path__.append({str(Path(find_spec("timelake").origin).parent)!r})
from timelake import _timelake

class Lake:
    def __init__(self, *arguments, **options):
        self._lake = _timelake.Lake(*arguments, **options)

    def __getattr__(self, name):
        return getattr(self._lake, name)

    def sql(self, query):
        return self._lake.sql(query.replace("build_name()", "'patched'"))
"""


def variant(more="", base="timelake-sql", name="mine"):
    Path(f"{name}.toml").write_text(f'format = 1\nname = "{name}"\nbase = "{base}"\n{more}')
    return f"{name}.toml"


def wheel(code=PATCHED, file=BUILD, module="timelake"):
    package, version, tag = file.removesuffix(".whl").split("-", 2)
    info = f"{package}-{version}.dist-info"
    members = {
        f"{module}/__init__.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return f'wheel = "{file}"\n'


@pytest.mark.parametrize(
    ("base", "more", "cause"),
    [
        ("timelake", "", "base: there is no arm 'timelake'. Choose from"),
        ("duckdb", 'command = ["serve"]', "command: unknown key"),
        ("duckdb", "[settings]\nEnable_External_Access = true", "Enable_External_Access cannot be changed"),
        ("duckdb", '[settings]\n"a\\" = 1; --" = 1', "not the name of a setting"),
        ("duckdb", 'instructions = "{instruction} More."', r"instructions: write \{instructions\} for the base's"),
        ("duckdb", 'descriptions.run_sql = "{ Description }"', r"run_sql: write \{description\} for the base's"),
        ("duckdb", 'wheel = ""', "wheel: give a release or a .whl file"),
        ("duckdb", '[settings]\na.b = 1\n"a.b" = 2', "given twice"),
        ("duckdb", "[settings]\nthreads = [1]", "settings.threads: Input should be a valid string"),
        ("timescaledb", "[settings]\ndefault-transaction-read-only = false", "cannot be changed"),
        ("timescaledb", "[settings]\ntimezone = 'Europe/Paris'", "timezone cannot be changed"),
        ("files", "[settings]\nthreads = 1", "the files engine has none"),
        ("timescaledb", 'wheel = "2.19"', "does not come as a wheel"),
        ("timelake-sql", 'wheel = "duckdb==2.0.1"', "package duckdb, and the base runs on timelake"),
        ("timelake-sql", 'wheel = "timelake>=0.6"', "one release as timelake==VERSION"),
        ("timelake-sql", f'wheel = "dist/{BUILD}"', f"dist/{BUILD} does not exist"),
        ("timelake-sql", 'wheel = "mine.toml"', "is not a wheel"),
        ("timelake-sql", 'wheel = "."', "Is a directory"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(base, more, cause):
    with pytest.raises(InputError, match=cause):
        resolve_arm(variant(more, base))


def test_a_wheel_is_checked_before_any_data_is_made():
    def refusal(more):
        with pytest.raises(InputError) as caught:
            choose_entries([variant(more)], [()], settings_for())
        return str(caught.value)

    mac = wheel(file="timelake-0.99.0-cp310-abi3-macosx_11_0_ppc.whl")
    assert "another platform or Python: cp310-abi3-macosx_11_0_ppc. This machine takes" in refusal(mac)
    assert "package other, and the base runs on timelake" in refusal(wheel(file="other-1-py3-none-any.whl"))
    assert "does not hold the module timelake" in refusal(wheel(module="other"))
    assert "matches 2 files" in refusal('wheel = "timelake-*.whl"')
    Path(BUILD).rename("nightly.whl")
    assert "Keep the name that the build gave it" in refusal('wheel = "nightly.whl"')


def test_a_wheel_is_found_from_its_arm_file_and_a_release_through_pip(tmp_path, monkeypatch):
    wheel()
    Path("branch=main").mkdir()
    shutil.copy(BUILD, "branch=main")
    wanted = {"build": "timelake-*.whl", "release": "0.99", "branch": f"branch=main/{BUILD}"}
    arm_files = [tmp_path / variant(f'wheel = "{text}"', name=name) for name, text in wanted.items()]
    monkeypatch.chdir("/")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    for file in arm_files:
        changes, _ = pin_changes(resolve_arm(str(file)), settings_for(cache_dir=tmp_path / "cache"), "local")
        assert changes.wheel.model_dump() == {
            "file": BUILD,
            "package": "timelake",
            "version": "0.99.0",
            "sha256": hashlib.sha256((tmp_path / BUILD).read_bytes()).hexdigest(),
        }


@pytest.mark.parametrize("runtime", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_a_wheel_that_is_broken_on_import_stops_the_run_before_any_request(runtime):
    broken = variant(wheel("raise ImportError('undefined symbol: lake_open')"))
    with MessagesServer(lambda request: message(call("submit_answer", value=1))) as server:
        run = experiment(settings_for(server, runtime=runtime), arms=["duckdb", broken])
        with pytest.raises(BenchError, match=rf"(?s)wheel {BUILD} .*ImportError: undefined symbol: lake_open"):
            run.run(Path("run"))
    assert server.requests == []


async def test_the_wheel_is_what_runs_where_the_kit_is_installed_beside_its_own_engine(tmp_path, monkeypatch):
    installed = tmp_path / "site-packages"
    installed.mkdir()
    for package in (ROOT / "bench", Path(find_spec("timelake").origin).parent):
        (installed / package.name).symlink_to(package)
    for module in ("lease", "wheels"):
        monkeypatch.setattr(f"bench.arms.{module}.PACKAGE", installed / "bench")
    async with opened(variant(wheel()), "local", cache_dir=tmp_path / "cache") as arm:
        assert "patched" in await ask(arm, "run_sql", sql="SELECT build_name() AS name")


async def test_the_wheel_that_ran_is_pinned_though_it_is_built_again_during_the_load(tmp_path, monkeypatch):
    file, load = variant(wheel()), KitArm.locally
    ran = hashlib.sha256(Path(BUILD).read_bytes()).hexdigest()

    def load_and_build(*arguments):
        deployment = load(*arguments)
        wheel(PATCHED + "# built again")
        return deployment

    monkeypatch.setattr(KitArm, "locally", load_and_build)
    async with opened(file, "local") as arm:
        assert arm.info.changes.wheel.sha256 == ran


async def test_a_build_that_loses_rows_fails_the_fingerprint_check():
    lossy = PATCHED.replace(
        "query.replace(", "query.replace('* FROM \"plant_tags\"', '* FROM plant_tags LIMIT 1').replace("
    )
    with pytest.raises(BenchError, match="The arm mine does not hold the dataset: for plant_tags it has 1 rows"):
        async with opened(variant(wheel(lossy)), "local"):
            pytest.fail("the arm opened")


SETTINGS = {
    "duckdb": ('default_null_order = "nulls_first"', "SELECT current_setting('default_null_order')", "NULLS_FIRST"),
    "clickhouse": ("max_block_size = 4321", "SELECT getSetting('max_block_size')", "4321"),
    "timescaledb": ("application_name = 'a b\\c'", "SELECT current_setting('application_name')", "a b\\c"),
}


@pytest.mark.parametrize("base", [pytest.param(base, marks=marks(base)) for base in SETTINGS])
async def test_settings_reach_the_engine(base):
    setting, sql, value = SETTINGS[base]
    async with opened(variant(f"[settings]\n{setting}", base), runtime_of(base)) as arm:
        assert value in await ask(arm, "run_sql", sql=sql)


async def test_a_misspelt_setting_is_named():
    with pytest.raises(BenchError, match=r"read.dedupe"):
        async with opened(variant("[settings]\nread_dedupe = false"), "local"):
            pytest.fail("the arm opened")


@pytest.mark.parametrize(("example", "refuses"), [("reworded", False), ("worse", True)])
async def test_the_examples_start_and_only_the_worse_refuses_a_nested_query(example, refuses):
    nested = "SELECT * FROM (" * 5 + "SELECT 1" + ")" * 5
    async with opened(str(ROOT / f"examples/variants/{example}.toml"), "local") as arm, arm.episode() as session:
        assert (await session.call("run_sql", {"sql": nested})).is_error == refuses


CHANGES = """
instructions = "{instructions}\\n\\nThis build has build_name()."
[descriptions]
run_sql = "Runs SQL, with {braces}."
[settings]
datafusion.execution.batch_size = 1234
"""
PROBE = "SELECT build_name(), value FROM information_schema.df_settings WHERE name = 'datafusion.execution.batch_size'"


def probing(request):
    if len(request["messages"]) == 1:
        return message(call("run_sql", sql=PROBE))
    return message(call("submit_answer", value=1, unit="bar"))


def test_a_variant_runs_beside_its_base_and_is_pinned_verified_and_replayed():
    arms, suite = ["timelake-sql", variant(wheel() + CHANGES)], tiny_suite(1)
    with MessagesServer(probing) as server:
        settings = settings_for(server)
        run = experiment(settings, suite, arms).finish(Path("run"), "")
    base, mine = (arm.info for arm in run.manifest.arms)
    replies = [episode.transcript.turns[0].results[0] for episode in run.episodes()]
    assert replies[0].is_error and "patched,1234" in replies[1].text
    assert base.changes is None and mine.versions["timelake"] == "0.99.0"
    assert mine.changes.settings == {"datafusion.execution.batch_size": "1234"}
    assert mine.changes.wheel.sha256 == hashlib.sha256(Path(BUILD).read_bytes()).hexdigest()
    assert str(Path.cwd()) not in run.manifest.model_dump_json()
    assert [tool.description for tool in mine.tools if tool not in base.tools] == ["Runs SQL, with {braces}."]
    assert resolve_arm("mine.toml").switches == ARMS["timelake-sql"].switches
    for words in ("Data: Timelake 0.99", "This build has build_name().", "Runs SQL, with {braces}."):
        assert [words in json.dumps(request) for request in server.requests] == [False, False, True, True]

    assert list(find_problems(run, suite)) == []
    assert Replay(run, suite, settings, ["mine.toml"]).find_problems() == []
    with pytest.raises(InputError, match=r"mine is timelake-sql with timelake 0\.99\.0 .* pass the same arm file"):
        recorded_arm("mine", mine, [])

    wheel(PATCHED + "# built again")
    with pytest.raises(InputError, match=r"Cannot resume run: mine differs in wheel \(timelake 0.99.0 \(sha256"):
        experiment(settings, suite, arms).run(Path("run"))

    shutil.copytree("run", "other")
    manifest = Path("other/manifest.json")
    manifest.write_text(manifest.read_text().replace('"1234"', '"99"'))
    with pytest.raises(InputError, match=r"mine: setting datafusion.execution.batch_size \(1234, then 99\)"):
        merge([run, RunFolder(Path("other"))], Path("whole"))

    misspelt = Changes(base="timelake-sql", descriptions={"run_sq": "Runs SQL."})
    with pytest.raises(InputError, match="describes 'run_sq', which is not among its tools"):
        as_changed("mine", misspelt, base, switched=False)
    assert as_changed("mine", misspelt, base, switched=True).tools == base.tools


def test_a_build_that_is_deliberately_worse_trips_the_gate():
    suite = tiny_suite(12)
    suite = replace(suite, tasks=tuple(task.model_copy(update={"template": task.id}) for task in suite.tasks))
    worse = variant(wheel(PATCHED.replace("query.replace(", "query.replace('avg(', 'max(').replace(")), name="worse")
    experiment(settings_for(), suite, ["timelake-sql", worse]).finish(Path("run"), "")

    def gate(base, new):
        return CliRunner().invoke(main, ["compare", "run", "--base-arm", base, "--new-arm", new, "--fail-on=accuracy"])

    tripped = gate("timelake-sql", "worse")
    assert tripped.exit_code == 1 and "timelake 0.99.0" in tripped.stdout and "mean-0" in tripped.stdout
    assert gate("worse", "timelake-sql").exit_code == 0
