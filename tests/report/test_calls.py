"""Tool errors by message, and calls, bytes and time by tool."""

import re

import pytest

from bench.report.calls import general
from bench.report.summary import summarize
from bench.report.text import render
from bench.runs.folder import RunFolder
from tests.report.runs import failed, make_run, make_tasks, number_of
from tests.support.tiny_suite import experiment, settings_for, tiny_suite

TRACEBACK = 'rows\nTraceback (most recent call last):\n  File "<call 2>", line 1, in <module>\n    print(df)\n'


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        (
            "SELECT valu FROM t",
            'Binder Error: Referenced column "valu" not found in FROM clause!\nCandidate bindings: "value"',
            'Binder Error: Referenced column "…" not found in FROM clause',
        ),
        (
            "WITH a AS (SELECT name FROM Sensors WHERE NOT b IN (1)) FROM a",
            'Catalog Error: Table with name Sensors does not exist!\nDid you mean "pg_settings"?',
            "Catalog Error: Table with name … does not exist",
        ),
        (
            "SELECT r.temp FROM t r",
            "Schema error: No field named r.temp. Valid fields are r.time, r.tag.\nHint: Choose from: tag, time.",
            "Schema error: No field named …",
        ),
        (
            "SELECT 1",
            "Optimizer rule 'x' failed\ncaused by\nArrow error: Error parsing timestamp from '2026-13-45. 00:00'",
            "Arrow error: Error parsing timestamp from '…'",
        ),
        (
            "SELECT tag + 1 FROM t",
            "Code: 43. DB::Exception: Illegal types String and UInt8: In scope SELECT tag + 1 FROM t. (ILLEGAL_TYPE)",
            "Code: N. DB::Exception: Illegal types String and UInt8: In scope …",
        ),
        (
            "SELECT gapfill(v)",
            "function gapfill(double precision) does not exist",
            "function …(double precision) does not exist",
        ),
        (
            "print(df)",
            f"{TRACEBACK}ValueError: \"x\" doesn't match '%Y'. Try:\n  - more",
            "ValueError: \"…\" doesn't match '…'",
        ),
        ("", "Stopped after 60.5 s at 2026-01-01T00:00:00Z.", "Stopped after N s at N"),
        ("", " \n", "(no message)"),
        ("", "x " * 100_000, "x " * 80 + "…"),
    ],
    ids=range(10),
)
def test_a_message_loses_its_particulars(statement, error, message):
    assert general(error, statement) == message


def test_errors_are_grouped_with_the_calls_that_they_wasted(tmp_path):
    look = ("run_sql", {"sql": "SHOW TABLES"}, {"text": "tables", "seconds": 0.25})
    works = ("run_sql", {"sql": "SELECT 1"}, {"text": "é", "seconds": 0.25})
    before = [
        [[look], [failed("SELECT longer", "No column 'longer'."), look], [look], [look], [works], [look]],
        [[failed("SELECT b", "No column 'b'.")], [failed("SELECT cc", "No column 'cc'.")]],
        [[failed("", "Unknown tool 'guess'.", "guess")]],
    ]

    def play(variant, task, repeat):
        return {"before": before[number_of(task)], "correct": number_of(task) != 1, "call_seconds": 0.5}

    report = summarize([make_run(tmp_path / "run", ["duckdb"], play, make_tasks(3, 1))])
    use = report.arms[0].use
    assert [tuple(group.model_dump().values()) for group in use.errors] == [
        ("run_sql", "No column '…'", 3, 5, 2, 1, "SELECT b", "No column 'b'."),
        ("(unknown)", "Unknown tool '…'", 1, 1, 1, 0, "", "Unknown tool 'guess'."),
    ]
    size = 5 * len("tables") + 2 + 3 * len("value\n6") + len("No column 'longer'.No column 'b'.No column 'cc'.")
    assert dict(use.tools["run_sql"]) == {"episodes": 3, "calls": 12, "errors": 3, "bytes_returned": size, "seconds": 3}
    text = render(report, width=100)
    assert re.search(r"^duckdb +run_sql: No column '…' +SELECT b +3 +5$", text, re.MULTILINE)
    assert re.search(rf"^duckdb +run_sql +100% +12 +3 +{size} +8 +3\.00 +0\.250$", text, re.MULTILINE)


def test_a_time_is_unknown_unless_every_call_was_timed(tmp_path):
    run = make_run(tmp_path / "run", ["duckdb"], lambda _, task, __: {"call_seconds": number_of(task) or None})
    report = summarize([run])
    assert report.arms[0].use.tools["run_sql"].seconds is None
    assert "These calls were not timed." in render(report, "markdown")


def test_a_real_run_times_its_calls_and_its_tools_add_up(tmp_path):
    experiment(settings_for(), tiny_suite(2)).run(tmp_path / "run")
    (arm,) = summarize([RunFolder(tmp_path / "run")]).arms
    called = [tool for tool in arm.use.tools.values() if tool.calls]
    assert sum(tool.bytes_returned for tool in called) == 2 * arm.bytes_returned.value
    assert 0 < sum(tool.seconds for tool in called) <= 2 * arm.seconds.value
