"""Questions in a suite file, through the real commands."""

import json

import pytest

from tests.questions.conftest import START, wave
from tests.support.cli import bench

SUITE = """\
kind = "yours"
folder = "."
[tables.rooms]
files = ["rooms.csv"]
[questions]
composed = {0}
injected = {0}
file = "questions.csv"
[[questions.own]]
question = "How many readings are there?"
sql = "SELECT count(*) FROM rooms"
"""


@pytest.fixture
def suite(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    rows = (f"{START + 900 * at},{value}\n" for at, value in enumerate(wave(400, "rooms")))
    (folder / "rooms.csv").write_text("time,temp\n" + "".join(rows))
    (folder / "questions.csv").write_text("id,question,value\npause,How many minutes apart are they?,15\n")

    def write(count):
        (folder / "mine.toml").write_text(SUITE.format(count))
        return ("--suite", folder / "mine.toml")

    return write


def test_the_audit_passes_and_says_what_it_could_not_check(suite):
    lines = " ".join(bench("tasks", "audit", *suite(6), "--arm", "duckdb", "--runtime", "local").stdout.split())
    assert "reference in duckdb 12 of 12" in lines
    assert "guess 0 of 14" in lines
    assert "Not audited: whether your own questions (2)" in lines
    assert "No counter reset was injected" in lines


def test_a_run_of_own_questions_has_too_few_kinds_and_outlives_their_file(suite, tmp_path):
    flags = (*suite(0), "--arm", "duckdb", "--runtime", "local")
    listed = map(json.loads, bench("tasks", "list", *flags[:2], "--format", "jsonl").stdout.splitlines())
    assert [task["expected"] for task in listed] == [{"value": 400}, {"value": 15}]
    assert "Run a model" in bench("run", *flags, "--agent", "reference", code=2).stderr
    bench("run", *flags, "--agent", "guess", "--out", "run")
    assert "only 2 kinds of question, too few to support an interval" in " ".join(bench("report", "run").stdout.split())
    (tmp_path / "mine" / "questions.csv").unlink()
    bench("verify", "run")
