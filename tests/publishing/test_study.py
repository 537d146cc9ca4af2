"""A study from its protocol to the README, with a scripted outside agent that has only `bench call`."""

import json
import lzma
import queue
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from bench.cli import main
from bench.core.frozen import digest
from bench.publishing import __main__ as publishing
from bench.publishing.study import sittings
from bench.publishing.study.folder import Study
from bench.publishing.study.protocol import Draw, read_protocol
from bench.publishing.study.registration import draw
from bench.runs.folder import RunFolder
from bench.settings import load_settings
from bench.suites.loading import load_suite
from tests.publishing.test_results import PAGE
from tests.runs.test_running import look_then_answer
from tests.serve.test_serve import right_answer, serving, stop
from tests.support.cli import BENCH, bench
from tests.support.messages_server import KEY, MessagesServer
from tests.support.paths import ROOT
from tests.support.tiny_suite import tiny_suite

STUDY = Path("results/trial")
FEW = 'workloads = ["plant"]\nscale = 0.1\nfamilies = ["refusal"]\nper_template = 3\n'
PROTOCOL = """
name = "trial"
question = "Which arm?"
seed = 1
arms = ["duckdb", "duckdb-mcp"]
at_once = 2
subject = "duckdb-mcp"
comparisons = ["arms", "ablation"]
exclusions = "None."
stopping = "At the end."
draw = [{suite = "smoke", tasks = 5}, {suite = "few.toml", tasks = 1}]
ablation = [{arm = "duckdb-mcp", without = ["metadata"], suites = ["few"]}]

[agent]
name = "script"
tasks_per_sitting = 2
brief = "Take $tasks at $url now."
closing = "It costs $5 {and} no more."
"""


def run(*args, code=0, group=main):
    result = CliRunner().invoke(group, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def make(*args, code=0):
    return run(*args, code=code, group=publishing.main)


def report_as(suffix):
    run("report", STUDY, "--out", f"report.{suffix}")
    return Path(f"report.{suffix}").read_text()


def new_checkout(protocol=PROTOCOL):
    Path("results").mkdir()
    files = {"README.md": PAGE, "results/README.md": PAGE, "few.toml": FEW, "trial.toml": protocol}
    for name, text in files.items():
        Path(name).write_text(text)


def briefs(*flags):
    printed = run("study", "next", STUDY, *flags)
    found = re.findall(r"Take (.+) at (\S+) now\.\n\nIt costs \$5 \{and\} no more\.\n", printed)
    return [(url, [int(number) for number in re.findall(r"\d+", tasks)]) for tasks, url in found]


def sit(url, numbers, work, wrong=()):
    def call(tool, number, **arguments):
        return bench("call", "--url", url, tool, json.dumps({"task": number, **arguments})).stdout

    for number in numbers:
        question = call("start_task", number)
        call("run_sql", number, sql="SELECT now() AS t" if number == 3 else "SELECT 42 AS x")
        call("give_up", number) if number in wrong else call("submit_answer", number, **right_answer(work, question))


def sit_next_part(wrong=()):
    """Returns each sitting's tasks."""
    study, urls, taken = Study.open(STUDY), queue.Queue(), []
    with ThreadPoolExecutor() as threads:
        server = threads.submit(sittings.serve, study, study.parts, load_settings(runtime="local"), 0, urls.put)
        server.add_done_callback(urls.put)
        assert isinstance(urls.get(), str), server.result()
        [part] = filter(sittings.served_at, study.parts)
        while any(sittings.open_turns(study)):
            handed = briefs()
            taken += [numbers for _, numbers in handed]
            list(threads.map(lambda brief: sit(*brief, part.work, wrong), handed))
        server.result()
    return taken


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Begun on one machine, and finished on another that has only what was committed."""
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    seen = {"begun": first, "finished": second}
    with chdir(first):
        new_checkout()
        run("study", "register", "trial.toml")
        make("tables")
        part = Study.open(STUDY).parts[0]
        with serving("--study", STUDY, "--runtime", "local") as server:
            assert server.stdout.readline().startswith("http"), server.stderr.read()
            seen["handed"] = [(url, _), _] = briefs()
            seen["when full"] = briefs()
            sit(url, [1], part.work)
            seen["again"] = briefs("--again", 1)
            run("study", "stage", STUDY)
            seen["staged early"] = RunFolder(part.staged).totals().finished
            bench("call", "--url", url, "start_task", '{"task": 2}')
            seen["status"] = run("study", "status", STUDY)
            assert stop(server, signal.SIGTERM)[0] == 130
    shutil.copytree(first, second, ignore=shutil.ignore_patterns("runs"), dirs_exist_ok=True)
    with chdir(second):
        seen["sittings"] = [sit_next_part(wrong) for wrong in ([2, 5], [], [], [], [1])]
        make("tables")
    return seen


@pytest.fixture
def begun(history, tmp_path):
    shutil.copytree(history["begun"], tmp_path, dirs_exist_ok=True)


@pytest.fixture
def finished(history, tmp_path):
    shutil.copytree(history["finished"], tmp_path, dirs_exist_ok=True)


def test_sittings_are_handed_out_once_and_alike_in_every_arm(history):
    assert [numbers for _, numbers in history["handed"]] == [[1, 2], [3, 4]]
    assert history["when full"] == []
    assert [numbers for _, numbers in history["again"]] == [[2]]
    assert history["staged early"] == 1
    assert "1 of 13 episodes are finished" in history["status"] and "served at" in history["status"]
    assert history["sittings"] == [[[2], [3, 4], [5]], [[1]], [[1, 2], [3, 4], [5]], [[1]], [[1]]]
    runs = [RunFolder(history["finished"] / STUDY / f"smoke-{arm}") for arm in ("duckdb", "duckdb-mcp")]
    assert sittings.sittings(runs[0], 2) == sittings.sittings(runs[1], 2)


def test_an_unfinished_study_verifies_and_shows_no_figure_until_it_is_stopped(begun):
    make("verify")
    assert "No study has answered" in Path("README.md").read_text()
    assert "registered and not finished" in Path("README.md").read_text()
    assert "not its result" in report_as("txt")

    run("study", "stop", STUDY, 'No "time" was left.')
    make("verify", code=1)
    make("tables")
    assert "100.0% of 1 task" in Path("README.md").read_text()
    assert "smoke in duckdb lacks 4 of 5 episodes" in (STUDY / "README.md").read_text()
    assert "has been stopped" in run("serve", "--study", STUDY, code=2)

    run("study", "stop", STUDY, "A mark was wrong.", "--withdraw")
    make("tables")
    assert "was withdrawn" in Path("README.md").read_text() and "100" not in Path("README.md").read_text()


def test_the_report_pools_the_suites_and_lists_the_deviations(finished):
    report = json.loads(report_as("json"))
    assert [(arm["label"], arm["correct"], arm["tasks"]) for arm in report["arms"]] == [
        ("duckdb", 4, 6),
        ("duckdb-mcp", 6, 6),
    ]
    assert report["suite"] == "smoke + few"
    assert "duckdb-mcp got 100.0% of 6 tasks right" in Path("README.md").read_text()
    assert "blind by instruction" in Path("README.md").read_text()
    page, tex = (STUDY / "README.md").read_text(), report_as("tex")
    assert re.search(r"duckdb-mcp vs duckdb +\| +6 \| +\+33\.3", page)
    assert re.search(r"duckdb-mcp without metadata +\| +0\.0%", page)
    for deviation in ("1 attempt broke off", "a fresh agent took over from task 2", "No cause is given for 3 wrong"):
        assert deviation in page and deviation in tex
    make("site")
    index, ablations = (Path("site", name).read_text() for name in ("index.html", "index-ablations-1.html"))
    assert "1 attempt broke off" in index and 'href="./index-ablations-1.html"' in index
    assert all(text in ablations for text in ("without metadata", "blind by instruction", 'href="./index.html"'))
    assert "Nothing is left to serve" in run("serve", "--study", STUDY, code=1)


def test_it_is_rescored_without_data_and_replayed_with_the_clock_apart(finished, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("BENCH_CACHE_DIR", "empty")
        assert "5 runs with 13 episodes" in make("verify")
        assert not Path("empty").exists()
    for part in Study.open(STUDY).parts[1:]:
        shutil.rmtree(part.staged)
    replayed = run("verify", STUDY, "--replay", "--runtime", "local")
    assert "4 tool calls replayed, and 1 more that cannot repeat (a clock or a random draw: 1)" in replayed


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        ("registration.json", "Take $tasks", "Prefer SQL. Take $tasks", "has been edited"),
        ("smoke-duckdb/manifest.json", '"name": "script"', '"name": "other"', "registration in the agent"),
        ("smoke-duckdb/tasks.jsonl.xz", '"question":"', '"question":"Now: ', "registration in the stored tasks"),
        ("smoke-duckdb/episodes.jsonl.xz", '"correct":false', '"correct":true', "correct is stored as True"),
        ("chart.svg", "<svg", "<svg ", "not the chart"),
        ("../../README.md", "100.0%", "99.0%", "not those that results/ gives"),
    ],
)
def test_an_edit_fails_verification(finished, file, old, new, problem):
    opener = lzma.open if file.endswith(".xz") else open
    with opener(STUDY / file, "rt") as before:
        text = before.read()
    with opener(STUDY / file, "wt") as after:
        after.write(text.replace(old, new, 1))
    assert problem in make("verify", code=1)


def test_causes_must_cover_exactly_the_wrong_episodes(finished):
    file = STUDY / "causes.toml"
    assert run("study", "causes", STUDY, code=1).count("lacks its cause") == 3
    assert "lacks its cause" in make("verify", code=1)
    text = file.read_text().replace('cause = ""', 'cause = "tools"', 1).replace('cause = ""', 'cause = "agent"')
    file.write_text(text.replace('why = ""', 'why = "It gave | up."'))
    assert "must name the model" in run("study", "causes", STUDY, code=1)
    file.write_text(file.read_text().replace('labelled_by = ""', 'labelled_by = "a reader"'))
    run("study", "causes", STUDY)
    assert re.search(r"duckdb +\| +2 \| +1 \| +0 \| +1 \| +0 \|", report_as("md"))
    file.write_text(file.read_text().replace('arm = "duckdb"', 'arm = "duckdb-mcp"', 1))
    assert "is no wrong episode" in make("verify", code=1)


def test_nothing_is_served_before_the_commit_or_with_other_words(begun, monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert "must precede every episode" in run("serve", "--study", STUDY, code=1)
    monkeypatch.setattr("bench.publishing.study.conduct.engine_words", lambda engine: "other")
    assert "The words of duckdb have changed" in run("serve", "--study", STUDY, code=1)


def test_a_part_that_went_on_in_two_places_is_not_overwritten(begun, history):
    part = Study.open(STUDY).parts[0]
    log = part.work / "episodes.jsonl"
    log.write_text(re.sub(r'"attempt":"\w+"', '"attempt":"elsewhere"', log.read_text(), count=1))
    assert "run in two places" in run("study", "stage", STUDY, code=1)


def test_a_secret_seed_is_registered_as_its_hash(monkeypatch):
    new_checkout(PROTOCOL.replace("seed = 1", 'seed = "secret"'))
    monkeypatch.setattr("secrets.randbits", lambda bits: 1)
    run("study", "register", "trial.toml")
    study = Study.open(STUDY)
    assert (study.registration.seed, study.registration.commitment, study.seed()) == (None, digest(1), 1)
    assert '"seed": 1' not in (STUDY / "registration.json").read_text()
    study.seed_file.unlink()
    assert "seed is secret" in run("serve", "--study", STUDY, "--runtime", "local", code=2)
    assert study.seed(1) == 1
    assert "never replaced" in run("study", "register", "trial.toml", code=2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tasks_per_sitting = 2", "tasks_per_sitting = 4", "less than or equal to 3"),
        ("at $url", "at $address", "needs $url and $tasks"),
        ('name = "script"', 'name = ""', "agent.name: it is empty"),
        ('subject = "duckdb-mcp"', 'subject = "files"', "not one of the arms"),
        ('["duckdb", ', '["oracle", ', "no arm 'oracle'"),
        ('["few"]', '["many"]', "not one of the suites"),
        ("tasks = 5", "tasks = 500", "cannot be drawn"),
        ('5}, {suite = "few.toml", tasks = 1', '"all"}, {suite = "few.toml"', "cannot be pooled"),
    ],
)
def test_a_bad_protocol_registers_nothing(old, new, cause):
    new_checkout(PROTOCOL.replace(old, new))
    assert cause in run("study", "register", "trial.toml", code=2)
    assert not STUDY.exists()


def test_a_draw_is_spread_over_families_and_templates():
    suite = load_suite(load_settings(suite="smoke"))
    drawn = draw(suite, Draw(suite="smoke", tasks=15))
    assert len({task.family for task in drawn}) == 10 and len({task.template for task in drawn}) == 15
    each = draw(suite, Draw(suite="smoke", tasks="one per template"))
    assert sorted(task.template for task in each) == sorted({task.template for task in suite.tasks})


def test_the_projects_protocols_need_only_their_blanks_filled_in():
    for file in (ROOT / "studies").glob("*.toml"):
        Path("filled.toml").write_text(file.read_text().replace(' = ""\n', ' = "Last words."\n'))
        agent = read_protocol(Path("filled.toml")).agent
        assert "bench call --url URL read_instructions" in agent.briefing("URL", "1, 2 and 3", "bench")


def test_the_experiment_is_a_study_under_one_cap(monkeypatch):
    new_checkout()
    protocol = read_protocol(Path("trial.toml")).model_copy(
        update={"agent": None, "draw": (Draw(suite="smoke"),), "ablation": ()}
    )
    monkeypatch.setattr(publishing, "full_study", lambda settings: protocol)
    for module in ("registration", "conduct"):
        monkeypatch.setattr(
            f"bench.publishing.study.{module}.cached_suite", lambda spec, _: replace(tiny_suite(2), spec=spec)
        )
    with MessagesServer(look_then_answer) as server:
        variables = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": server.url, "BENCH_RUNTIME": "local"}
        for name, value in {**variables, "BENCH_MODEL": "claude-sonnet-5"}.items():
            monkeypatch.setenv(name, value)
        assert "Episodes: 4 (tasks 2 x arms 2" in make("experiment", code=1)
        assert not STUDY.exists()
        make("experiment", "--yes")
        last = Study.open(STUDY).parts[-1]
        cost = RunFolder(last.staged).totals().usd
        for folder in (last.staged, last.work):
            shutil.rmtree(folder)
        assert "uses up the cap" in run("study", "run", STUDY, "--max-usd", cost / 2, code=1)
        run("study", "run", STUDY)
    make("tables")
    make("verify")
    assert "With claude-sonnet-5 (model), duckdb-mcp got" in Path("README.md").read_text()


def test_a_call_to_a_url_loads_no_heavy_library():
    done = subprocess.run([BENCH[0], "-X", "importtime", *BENCH[1:], "call", "--url", "no url"], capture_output=True)
    assert b"an address on this machine" in done.stderr
    assert not re.search(rb"\| +(pydantic|mcp|anyio|pandas)\b", done.stderr)
