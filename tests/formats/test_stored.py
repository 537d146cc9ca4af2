"""What a release stored opens whole in every later one. The files beside this one are never edited: add new ones."""

import json
from pathlib import Path

from bench.report.summary import summarize
from bench.runs.folder import RunFolder
from bench.runs.verify import find_problems
from bench.settings import load_settings
from bench.suites.loading import build_suite, read_spec
from tests.support.tiny_suite import tiny_suite

HERE = Path(__file__).parent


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


def test_a_suite_file_of_format_1():
    suite = build_suite(read_spec(str(HERE / "suite-1.toml")), load_settings())
    assert {task.workload for task in suite.tasks} == {"plant"}
    assert len({task.family for task in suite.tasks}) == 10
