"""The sentence and the table that a report opens with, and its reruns and variants."""

import re

import pytest

from bench.core.arm import Variant
from bench.core.changes import Changes, PinnedWheel
from bench.report.opening import opening
from bench.report.summary import summarize
from bench.report.text import render
from bench.runs.records import Shard
from tests.report.runs import GRID, MODEL, OUTSIDE, SCRIPT, make_run, make_tasks, number_of, started
from tests.report.test_summary import rows

TASKS = make_tasks(20, 1)
OURS = "timelake-mcp"


def run_of(path, right, sizes=None, tasks=TASKS, **fields):
    """`right` gives how many templates each arm solves."""

    def play(variant, task, repeat):
        return {"correct": number_of(task) < right[variant.arm], "bytes_returned": (sizes or {}).get(variant.arm, 1000)}

    return make_run(path, list(right), play, tasks, **fields)


def restarted(run, *arms):
    run.manifest = run.manifest.model_copy(update={"arms": arms})
    return run


@pytest.mark.parametrize(
    ("right", "sizes", "verdict"),
    [
        ({"duckdb": 8, OURS: 20}, {OURS: 4500}, "100.0% of 20 tasks right, ahead of duckdb (+60.0 points)."),
        ({"duckdb": 20, OURS: 8}, {"duckdb": 4500}, "40.0% of 20 tasks right, behind duckdb (-60.0 points)."),
        (
            {"files": 0, "duckdb": 20, "timelake-sql": 10, OURS: 10},
            {},
            "50.0% of 20 tasks right, behind duckdb (-50.0 points) and ahead of files (+50.0 points), "
            "with no clear difference in accuracy from timelake-sql.",
        ),
        (
            {"duckdb": 20, OURS: 20},
            {OURS: 4500},
            "100.0% of 20 tasks right, with no clear difference in accuracy from duckdb, "
            "and used more tokens than duckdb (2.00x).",
        ),
        (
            {"duckdb": 19, OURS: 20},
            {},
            "100.0% of 20 tasks right, with no clear difference from duckdb in accuracy, tokens or calls.",
        ),
        ({**dict.fromkeys(GRID, 20), OURS: 8}, {}, "40.0% of 20 tasks right, behind 6 arms (-60.0 points)."),
        ({OURS: 20}, {}, "100.0% of 20 tasks right (95% interval 88.3 to 100.0)."),
    ],
)
def test_one_verdict_can_be_that_timelake_wins_loses_or_ties(tmp_path, right, sizes, verdict):
    (only,) = summarize([run_of(tmp_path / "run", right, sizes)]).verdicts
    assert only.sentence == f"With made-up (model), timelake-mcp got {verdict}"


def test_the_table_shows_the_cost_of_a_win_and_the_caveats_follow(tmp_path):
    report = summarize([run_of(tmp_path / "run", {"files": 19, "duckdb": 8, OURS: 20}, {OURS: 4500})])
    sentence, table, *_, caveats = render(report, width=80).partition("\n\nSuite ")[0].split("\n\n")
    assert " ".join(sentence.split()) == report.verdicts[0].sentence
    assert re.search(r"^duckdb +40\.0% \(.*\) +3,500 +1\.00 +-60\.0\* +0\.50x\* +1\.00x$", table, re.MULTILINE)
    assert caveats == "- made-up (model): a difference in accuracy under 16 points could have been\n  missed."
    assert report.paragraphs()[1:] == [
        "Among the other arms with made-up (model), files was ahead of duckdb (+55.0 points)."
    ]


def test_every_agent_has_its_lead_and_no_clear_difference_between_two_is_hidden(tmp_path):
    agents = [(SCRIPT, 0), (MODEL, 14), (MODEL.model_copy(update={"model": "weak"}), 9), (OUTSIDE, 20)]
    runs = [run_of(tmp_path / str(right), {OURS: right}, agent=agent) for agent, right in agents]
    *leads, script, weak, mine, mine_again = opening(summarize(runs))
    assert [lead.table.rows[0][1][:5] for lead in leads] == ["70.0%", "45.0%", "100.0"]
    assert script.sentence.startswith("This is no model's result")
    assert script.table.headers == ["Arm", "Accuracy (95% interval)"]
    assert weak.sentence == "weak (model) was less accurate than made-up (model) in timelake-mcp (-25.0 points)."
    assert "more accurate than made-up (model)" in mine.sentence
    assert "more accurate than weak (model) in timelake-mcp (+55.0 points)" in mine_again.sentence


def test_another_prompt_that_only_costs_more_is_a_clear_difference(tmp_path):
    own = run_of(tmp_path / "own", {OURS: 20}, {OURS: 4500}, prompt_hash="1" * 64, system_prompt="Be brief.")
    report = summarize([run_of(tmp_path / "kit", {OURS: 20}), own])
    assert "11111111 used more tokens than made-up (model), prompt 99999999 in timelake-mcp (2.00x)" in report.answer
    assert "Be brief." in render(report, "markdown")


@pytest.mark.parametrize(
    ("kinds", "words"),
    [
        (1, "only 1 kind of question, too few to support an interval, so none is given."),
        (3, "only 3 kinds of question, too few to support an interval: below 20 those given are rough, and no diff"),
        (10, "only 10 kinds of question, too few to support an interval: below 20 those given are rough. More"),
    ],
)
def test_too_few_kinds_of_question(tmp_path, kinds, words):
    report = summarize([run_of(tmp_path / "run", {"duckdb": 0, OURS: 20}, tasks=make_tasks(kinds, 3))])
    assert words in report.caveats[0]
    assert report.answer.endswith("too few kinds of question to compare it with duckdb.") == (kinds < 10)
    assert (report.arms[0].accuracy.low is None) == (kinds == 1)


def test_the_kinds_are_those_that_were_scored(tmp_path):
    run = make_run(tmp_path / "run", play=lambda _, task, __: {} if number_of(task) < 4 else None, tasks=TASKS)
    assert "only 4 kinds of question" in " ".join(summarize([run]).caveats)


def test_a_rerun_stands_beside_the_first_run(tmp_path):
    first = run_of(tmp_path / "monday", {"duckdb": 20, OURS: 20})
    halves = [run_of(tmp_path / f"tuesday{n}", {OURS: 8}, shard=Shard(index=n, count=2)) for n in (1, 2)]
    report = summarize([first, *halves])
    assert [(arm.label, arm.correct) for arm in report.arms[1:]] == [(OURS, 20), ("timelake-mcp (tuesday1)", 8)]
    assert "ahead of timelake-mcp (tuesday1) (+60.0 points)" in report.answer
    assert report.caveats[0].endswith("timelake-mcp (tuesday1) is 20 tasks from tuesday1 and tuesday2.")
    assert report.spend[0].usd == pytest.approx(60 * 0.0044)


def test_a_rerun_of_one_task_takes_no_task_from_the_others(tmp_path):
    one = run_of(tmp_path / "a" / "run", {OURS: 0}, tasks=TASKS[:1])
    whole = run_of(tmp_path / "b" / "run", {"duckdb": 20, OURS: 20})
    report = summarize([one, whole])
    assert [(arm.label, arm.tasks) for arm in report.arms] == [("timelake-mcp (run 1)", 1), ("duckdb", 20), (OURS, 20)]
    assert report.verdicts[0].subject == 2


def test_a_later_run_fills_in_an_infrastructure_error(tmp_path):
    first = make_run(tmp_path / "first", [OURS], lambda _, task, __: {"correct": number_of(task) > 0 or None}, TASKS)
    (arm,) = summarize([first, run_of(tmp_path / "rest", {OURS: 20}, tasks=TASKS[:1])]).arms
    assert (arm.scored, arm.infra_errors) == (20, 0)


def built(sha256):
    return Changes(base=OURS, wheel=PinnedWheel(file="a.whl", package="timelake", version="0.8", sha256=sha256))


@pytest.mark.parametrize("change", [{"instructions": "Other words."}, {"changes": built("b")}, {"words": "b"}])
def test_another_set_up_under_one_name_is_never_pooled(tmp_path, change):
    def half(index, words=None, **fields):
        run = run_of(tmp_path / f"half{index}", {"new": 20}, shard=Shard(index=index, count=2))
        arm = started(Variant(arm="new"), **{"changes": built("a"), **fields})
        return restarted(run, arm.model_copy(update={"words": words}))

    report = summarize([half(1), half(2, **change)])
    assert [arm.label for arm in report.arms] == ["new", "new (half2)"]
    assert "new was run again, with another set-up" in " ".join(report.caveats)


def test_a_variant_stands_beside_its_base_and_never_for_it(tmp_path):
    run = run_of(tmp_path / "run", {"timelake-sql": 20, OURS: 20, "new": 8})
    restarted(run, *run.manifest.arms[:2], started(Variant(arm="new"), changes=built("abc")))
    report = summarize([run])
    assert "ahead of new (+60.0 points)" in report.answer
    assert rows(report, "tools")["on Timelake"].a == (1,)
    assert re.search(r"^new +timelake-mcp with timelake 0.8 \(sha256 abc\)$", render(report), re.MULTILINE)
