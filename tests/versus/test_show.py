from pathlib import Path

import pytest

from bench.core.arm import Variant
from tests.report.runs import HOSTILE, make_run, make_tasks
from tests.support.paths import ROOT
from tests.versus.support import bench, words


@pytest.fixture
def run():
    def play(variant, task, repeat):
        if variant.arm == "files":
            return [{"correct": None}, {}]
        wrong = {"correct": False, "diagnosis": "utc-day", "text": HOSTILE + "\nMark: right"}
        return {"t00-0": wrong, "t01-0": {"correct": None}}.get(task.id, {})

    return make_run(Path("run"), ["files", Variant(arm="duckdb", without=("metadata",))], play, make_tasks(3, 1))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "t00-0 files t01-0 files t02-0 files t00-0 duckdb t01-0 duckdb t02-0 duckdb"),
        (["--arm=duckdb", "--family=window"], "t01-0 duckdb"),
        (["--arm=duckdb without metadata", "--task=t02-0", "--task=t00-0"], "t00-0 duckdb t02-0 duckdb"),
        (["--wrong"], "t00-0 duckdb"),
        (["--grep=[LINK]("], "t00-0 duckdb"),
        (["--grep=utc-day"], "t00-0 duckdb"),
        (["--grep=AVG(value)\nfrom", "--task=t02-0"], "t02-0 files t02-0 duckdb"),
        (["--grep=.*"], ""),
    ],
)
def test_filters(run, flags, expected):
    rows = bench("show", run, "--list", *flags).stdout.splitlines()[2:]
    assert " ".join(word for row in rows for word in row.split()[:2]) == expected


def test_a_transcript_is_whole_and_inert(run):
    text = bench("show", run, "--wrong").stdout
    assert text.replace("\n", "").isprintable() and r"\x1b[2J" in text and "**bold** [link]" in text
    assert "  sql:\n  SELECT avg(value)\n  FROM readings\n" in text
    assert [line for line in text.splitlines() if line[:1].strip()] == [
        "== duckdb without metadata / t00-0 / repeat 1",
        "Question",
        "Turn 1, the agent says",
        "Turn 1, call of run_sql",
        "Turn 1, reply",
        "Turn 2, call of submit_answer (not run)",
        "Expected",
        "Mark: wrong",
    ]


def test_a_name_that_the_run_lacks_is_an_error(run):
    assert "has no task 't0'. It has: t00-0, t01-0, t02-0" in words("show", run, "--task=t0", code=2)
    assert "has no arm" in words("show", run, "--arm=duck", code=2)
    assert "has no family" in words("show", run, "--family=gaps", code=2)


def test_a_run_of_format_1():
    assert "Turn 1, reply count_star() 1266" in words("show", ROOT / "tests/formats/run-1", "--task=mean-1")
