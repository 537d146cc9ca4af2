"""What a release stored opens whole in every later one. The files beside this one are never edited: add new ones."""

import json
import shutil
from pathlib import Path

import pytest

from bench.agents.prices import price_of
from bench.report.records import Report
from bench.report.summary import summarize
from bench.runs.folder import RunFolder
from bench.runs.verify import find_problems
from bench.settings import load_settings
from bench.suites.loading import build_suite, read_spec
from tests.support.cli import bench
from tests.support.messages_server import MessagesServer
from tests.support.tiny_suite import tiny_suite

HERE = Path(__file__).parent
FUEL = HERE / "run-1-fuel"


def holds(read, stored):
    """Every stored value is in what was read. Fields added since may be there too."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def test_a_run_of_format_1():
    run = RunFolder(HERE / "run-1")
    assert holds(run.manifest.model_dump(mode="json"), json.loads((run.path / "manifest.json").read_text()))
    for name, records in (("tasks", run.tasks.values()), ("episodes", run.attempts()), ("charges", run.charges())):
        stored = [json.loads(line) for line in (run.path / f"{name}.jsonl").read_text().splitlines()]
        assert stored
        assert holds([record.model_dump(mode="json") for record in records], stored)
    assert list(find_problems(run, tiny_suite(2))) == []
    [arm] = summarize([run]).arms
    assert (arm.correct, arm.scored) == (1, 2)


def test_a_run_of_format_1_whose_question_and_marks_were_since_corrected():
    """Its answers are all the right number: in L, in Litres, in furlongz, and in L after an argument 220 deep."""
    shown = bench("verify", FUEL).stdout
    assert "note: fleet-fuel-around-overheat has been reworded since version 0.1.0 (4 of" in shown
    assert shown.count("would mark it") == shown.count("would mark it correct") == 1
    assert "50.0% of 4 tasks" in bench("report", FUEL).stdout
    rows = [json.loads(line) for line in bench("export", FUEL).stdout.splitlines()]
    assert [row["correct"] for row in rows] == [True, False, False, True]
    assert {(row["discovery_calls"], row["query_calls"]) for row in rows} == {(1, 1)}
    assert all(row["bytes_read"] > row["bytes_returned"] + 3000 for row in rows)
    bench("merge", FUEL, "--out", "merged")
    bench("export", "merged", "--format", "atif", "--out", "atif")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("episodes.jsonl", '"correct":false', '"correct":true'),
        ("episodes.jsonl", '"correct":true', '"correct":false'),
        ("tasks.jsonl", "litres", "gallons"),
    ],
)
def test_an_edited_run_of_format_1_still_fails(tmp_path, name, old, new):
    file = shutil.copytree(FUEL, tmp_path / "run") / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    run = RunFolder(file.parent)
    assert list(find_problems(run, build_suite(run.manifest.suite, load_settings())))


def test_replay_and_resume_name_what_changed_and_the_version_to_use(tmp_path):
    run = shutil.copytree(FUEL, tmp_path / "run")
    replayed = bench("verify", run, "--replay", "--runtime", "local", code=1).stdout
    assert "the instructions, the tool list_tables, the tool describe_table. " in replayed
    assert "Version 0.1.0 of the kit made this run, and can replay it" in replayed
    flags = ["--suite", HERE / "suite-1-fuel.toml", "--arm", "duckdb", "--model", "scripted-stand-in"]
    with MessagesServer(None) as server:
        resumed = bench("run", *flags, "--prices", HERE / "prices-1.toml", "--out", run, env=server.env, code=2).stderr
    assert "Version 0.1.0 of the kit made this run, and can resume it" in resumed
    assert "describe_table" in resumed


def test_a_report_and_a_price_file_of_format_1():
    stored = json.loads((HERE / "report-1.json").read_text())
    assert holds(Report.model_validate(stored).model_dump(mode="json"), stored)
    assert price_of("scripted-stand-in", HERE / "prices-1.toml") == RunFolder(FUEL).manifest.agent.price


def test_a_suite_file_of_format_1():
    suite = build_suite(read_spec(str(HERE / "suite-1.toml")), load_settings())
    assert {task.workload for task in suite.tasks} == {"plant"}
    assert len({task.family for task in suite.tasks}) == 10
