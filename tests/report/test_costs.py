"""Costs count all that the agent read, and a script's are never a finding."""

import csv
import io
import json

import pyarrow.parquet as pq
import pytest

from bench.core.arm import Variant
from bench.report import export
from bench.report.atif import trajectory
from bench.report.records import Report
from bench.report.summary import summarize
from bench.report.tables import arms_table, shown_comparisons
from bench.report.text import render
from bench.report.wording import SCRIPT_CAUTION
from tests.formats.test_stored import HERE, holds
from tests.report.runs import GRID, OUTSIDE, SCRIPT, by_chance, make_run, make_tasks, number_of


def short_replies_and_long_instructions(variant, task, repeat):
    returned, read, discovery = (500, 10_000, 1) if variant.arm == "timelake-mcp" else (1000, 8000, 2)
    return {"bytes_returned": returned, "bytes_read": read, "tool_calls": 4, "discovery_calls": discovery}


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("costs") / "run", play=short_replies_and_long_instructions, agent=OUTSIDE)


def test_without_tokens_the_cost_is_all_that_was_read(outside):
    report = summarize([outside])
    assert "used more bytes of input than duckdb (1.25x)" in report.answer
    ((row,),) = (table.rows for table in shown_comparisons(report))
    ratios = [row.bytes_read, row.bytes_returned, row.discovery_calls, row.query_calls]
    assert [ratio.value for ratio in ratios] == [1.25, 0.5, 0.5, 1.5]
    table = arms_table(OUTSIDE.label, report.arms, intervals=False)
    cells = dict(zip(table.headers, table.rows[1], strict=True))
    shown = [cells[name] for name in ("Bytes read", "Calls", "Discovery calls", "Query calls")]
    assert shown == ["10,000", "4.00", "1.00", "3.00"]


def test_every_export_has_the_whole_cost(outside):
    rows = [
        json.loads(next(export.as_jsonl(outside))),
        next(csv.DictReader(io.StringIO(next(export.as_csv(outside)).decode()))),
        pq.read_table(io.BytesIO(next(export.as_parquet(outside)))).to_pylist()[0],
        trajectory(outside, next(outside.episodes()))["extra"],
    ]
    for row in rows:
        assert [int(row[name]) for name in ("bytes_read", "discovery_calls", "query_calls")] == [8000, 2, 2]


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_a_script_ranks_no_arm(tmp_path, form):
    def play(variant, task, repeat):
        correct = variant.arm == "timelake-mcp" or number_of(task) < 5
        return {**short_replies_and_long_instructions(variant, task, repeat), "correct": correct}

    variants = [*GRID, Variant(arm="timelake-mcp", without=("metadata",))]
    report = summarize([make_run(tmp_path / "run", variants, play, agent=SCRIPT)])
    assert report.answer == (
        "This is no model's result: reference (scripted) got 25.0% to 100.0% of 40 tasks right in each of 8 arms."
    )
    assert report.caveats == (SCRIPT_CAUTION,)
    assert {table.kind for table in report.comparisons} == {"arms", "engine", "tools", "ablation"}
    text = render(report, form)
    assert [words for words in ("*", " vs ", "effect", "worth", "1.25x") if words in text] == []


def test_a_script_beside_another_agent_keeps_its_caution(tmp_path, outside):
    report = summarize([make_run(tmp_path / "run", agent=SCRIPT), outside])
    shown = [(table.kind, table.agent) for table in shown_comparisons(report)]
    assert shown == [("arms", OUTSIDE.label), ("agents", f"{OUTSIDE.label} against {SCRIPT.label}")]
    assert [sentence[:16] for sentence in report.paragraphs()] == ["With mine (outsi", "This is no model"]
    assert SCRIPT_CAUTION in report.caveats


def test_a_report_of_format_1_opens_and_its_figures_keep_their_meaning(tmp_path):
    stored = json.loads((HERE / "report-1.json").read_text())
    assert holds(Report.model_validate(stored).model_dump(mode="json"), stored)
    run = make_run(tmp_path / "run", play=by_chance({"duckdb": 0.5, "timelake-mcp": 0.8}), tasks=make_tasks(3))
    assert render(Report.model_validate(stored), "markdown").startswith(stored["answer"])
    del stored["provenance"], stored["answer"], stored["caveats"]  # These two are words, and no figures.
    assert holds(summarize([run]).model_dump(mode="json"), stored)


def test_a_tie_in_accuracy_hides_neither_cost(tmp_path):
    def play(variant, task, repeat):
        read, calls = (10_000, 2) if variant.arm == "timelake-mcp" else (8000, 4)
        return {"bytes_read": read, "tool_calls": calls}

    (verdict,) = summarize([make_run(tmp_path / "run", play=play, agent=OUTSIDE)]).verdicts
    assert verdict.sentence.endswith("more bytes of input than duckdb (1.25x) and fewer calls than duckdb (0.50x).")
