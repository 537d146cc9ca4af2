"""What tells arms apart where accuracy does not: budgets, what acted, and the investigations."""

import re

import pytest

from bench.core.arm import Variant
from bench.core.transcript import ToolCall, ToolResult, Transcript
from bench.report.activity import SIGNS, activity_of
from bench.report.investigations import INVESTIGATIONS
from bench.report.page.html import render_html
from bench.report.page.series import Plots
from bench.report.pool import pool_runs
from bench.report.summary import summarize, summarize_pool
from bench.report.text import WIDTH, render
from bench.runs.folder import RunFolder
from tests.formats.test_stored import FUEL
from tests.generated import test_investigations
from tests.report.runs import OUTSIDE, SCRIPT, make_run, make_tasks, number_of
from tests.report.test_summary import rows

TASKS = make_tasks(20, 1)


def thrifty(variant, task, repeat):
    calls = 2 + number_of(task) % 4 + 2 * (variant.arm != "timelake-mcp")
    return {"tool_calls": calls, "bytes_returned": 1000 * calls}


def ablated(*switches, arm="timelake-mcp"):
    return [Variant(arm=arm, without=without) for without in ((), *switches)]


def every_form(run):
    pool = pool_runs([run])
    report = summarize_pool(pool)
    return render(report, width=WIDTH), render(report, "markdown"), render_html(report, pool, Plots())


def test_budgets_separate_arms_that_are_always_right(tmp_path):
    report = summarize([make_run(tmp_path / "run", ("files", "duckdb", "timelake-mcp"), thrifty, TASKS)])
    shares = [[(each.budget, each.share.value) for each in arm.within["tool_calls"]] for arm in report.arms[1:]]
    assert shares == [[(4, 0.25), (5, 0.5), (7, 1)], [(4, 0.75), (5, 1), (7, 1)]]
    row = rows(report, "arms")["timelake-mcp vs duckdb"]
    assert (row.accuracy.value, row.within["seconds"].value, row.within["seconds"].significant) == (0, 0, False)
    lead = row.within["tool_calls"]
    assert (lead.value, lead.significant, lead.p_holm) == (0.375, True, pytest.approx(2 * lead.p, rel=1e-3))
    text = render(report, width=WIDTH)
    assert re.search(r"Solved within a budget.*\nduckdb +25% +50% +100% ", text, re.DOTALL)
    assert re.search(r"^Arms +timelake-mcp vs duckdb +\+37\.5\* ", text, re.MULTILINE)


def test_bytes_stand_in_for_unknown_tokens(tmp_path):
    text = render(summarize([make_run(tmp_path / "run", play=thrifty, tasks=TASKS, agent=OUTSIDE)]), "markdown")
    assert "9,000 bytes read" in text
    assert not re.search(r"\d tokens", text)


def test_a_script_has_no_budgets_even_against_a_model(tmp_path):
    script = make_run(tmp_path / "script", play=thrifty, tasks=TASKS, agent=SCRIPT)
    report = summarize([script, make_run(tmp_path / "model", play=thrifty, tasks=TASKS)])
    assert [bool(arm.within) for arm in report.arms] == [False, False, True, True]
    assert {table.agent for table in report.comparisons for row in table.rows if row.within} == {"made-up (model)"}
    terminal, *others = every_form(script)
    assert "Use of tools" not in terminal
    for text in others:
        assert "Solved within" not in text
        assert "say nothing of what a model would use" in text


@pytest.mark.parametrize(
    ("figures", "known"),
    [({"correct": False}, set()), ({"tool_calls": 0, "seconds": 0}, {"tokens", "bytes_read"})],
)
def test_no_budget_is_shown_where_nothing_was_solved_or_spent(tmp_path, figures, known):
    run = make_run(tmp_path / "run", play=lambda *_: figures, tasks=TASKS)
    report = summarize([run])
    assert set(report.arms[0].within) == set(report.comparisons[0].rows[0].within) == known
    assert all(("Solved within" in text) == bool(known) for text in every_form(run))


@pytest.mark.parametrize(
    ("tool", "argument", "text", "failed", "acted"),
    [
        ("run_sql", "SELECT tag FROM tags WHERE description LIKE '%pump%'", "tag\nP1", False, ["metadata"]),
        ("run_sql", "SELECT description FROM tags", "No such column.", True, []),
        ("run_sql", "SELECT * FROM trucks", "truck,odo_unit\nT1,mi", False, ["metadata"]),
        ("run_sql", "SELECT * FROM sites", "site\ncommunity", False, []),
        ("run_python", "print(open('dictionary.md').read())", "## plant", False, ["metadata"]),
        (
            "run_python",
            "print(rows)",
            "1\n[cut: 9 bytes left out here; a reply holds 16000]\n2",
            False,
            ["result-caps"],
        ),
        ("run_sql", "SELECT valu", "No column valu. Did you mean value?", True, []),
        ("query_range", "", "'x' is not a time. Write ISO 8601.", True, ["helpful-errors"]),
        ("query_range", "", "Unknown tag 'A1.presure'.", True, []),
        ("query_range", "", "Invalid arguments (table: Field required). query_range takes table.", True, []),
        ("find_series", "", "Nothing mentions: pomp. Nearest words: pump.", False, ["helpful-errors"]),
    ],
)
def test_the_signs_of_a_feature(tool, argument, text, failed, acted):
    call = ToolCall(id="", name=tool, arguments={"text": argument})
    result = ToolResult(call_id="", text=text, is_error=failed)
    assert [feature for feature, sign in SIGNS.items() if sign.seen(call, result)] == acted + ["sql"] * (
        tool == "run_sql"
    )


def test_metadata_acts_through_the_schema_of_one_shot():
    transcript = Transcript(prompt="How much?\n\ncolumn,type,description", turns=(), outcome="no_answer")
    found = [activity_of(transcript, ["metadata"], schema_in_prompt=shown).acted for shown in (True, False)]
    assert found == [{"metadata"}, set()]


def test_use_counts_the_last_attempt_at_each_scored_episode(tmp_path):
    cut = {"text": "6\n\n[cut: only the first 200 rows are shown]"}
    special = {0: cut, 1: [{**cut, "correct": None}, {}], 2: {**cut, "correct": None}, 3: {"tool": "made_up"}}
    run = make_run(tmp_path / "run", ["duckdb"], lambda _, task, __: special.get(number_of(task), {}), TASKS)
    use = summarize([run]).arms[0].use
    assert (use.episodes, use.features) == (19, {"metadata": 0, "result-caps": 1})
    assert {name: tool.calls for name, tool in use.tools.items()} == {"run_sql": 18, "(unknown)": 1}


def test_use_is_read_from_a_run_of_format_1():
    use = summarize([RunFolder(FUEL)]).arms[0].use
    assert {name: tool.episodes for name, tool in use.tools.items()} == {
        "list_tables": 0,
        "describe_table": 4,
        "run_sql": 4,
    }
    assert use.features == {"metadata": 4, "result-caps": 0}


def test_a_feature_that_never_acted_is_not_exercised(tmp_path):
    def play(variant, task, repeat):
        return {"text": "6\n\nDownsampled: 900 rows"} if number_of(task) < 3 else {}

    arms = ablated(("downsampling",), ("result-caps",), ("downsampling", "result-caps"))
    run = make_run(tmp_path / "run", arms, play, TASKS)
    report = summarize([run])
    assert [row.acted for row in rows(report, "ablation").values()] == [3, 0, 3]
    assert "without result-caps" not in report.answer
    assert report.caveats[-1].endswith("result-caps never acted, and so was not exercised.")
    terminal, markdown, page = every_form(run)
    assert re.search(r"^result-caps in timelake-mcp +20 +not exercised$", terminal, re.MULTILINE)
    assert re.search(r"^\| result-caps in timelake-mcp +\| +20 \| +not exercised [ |]+$", markdown, re.MULTILINE)
    assert re.search(r'<td>not exercised</td>\s*<td colspan="4">', page)


def test_a_clear_difference_is_shown_though_its_feature_never_acted(tmp_path):
    def play(variant, task, repeat):
        return {"bytes_returned": 1000 if variant.without else 1500}

    report = summarize([make_run(tmp_path / "run", ablated(("downsampling",)), play, TASKS)])
    assert re.search(
        r"^downsampling in timelake-mcp +20 +not exercised +1\.14x\*", render(report, width=WIDTH), re.MULTILINE
    )
    assert "no clear difference" not in report.answer


def test_nothing_is_said_of_what_acted_in_a_users_own_arm(tmp_path):
    report = summarize([make_run(tmp_path / "run", ablated(("metadata",), arm="mine"), tasks=TASKS)])
    assert (report.arms[0].use.features, rows(report, "ablation")["metadata in mine"].acted) == ({}, None)
    assert "not exercised" not in render(report, width=WIDTH)


def test_every_investigation_is_listed():
    assert set(test_investigations.INVESTIGATIONS) == INVESTIGATIONS


def test_investigations_are_reported_apart(tmp_path):
    hard = [
        task.model_copy(update={"id": name, "template": name})
        for name, task in zip(INVESTIGATIONS, TASKS, strict=False)
    ]

    def play(variant, task, repeat):
        return {"correct": variant.arm != "duckdb", "tool_calls": 30} if task in hard else {}

    run = make_run(tmp_path / "run", play=play, tasks=[*hard, *TASKS])
    report = summarize([run])
    figures = {
        part.name: (part.tasks, part.arms[0].accuracy.value, part.arms[0].tool_calls.value) for part in report.parts
    }
    assert figures == {"investigations": (9, 0, 30), "other tasks": (20, 1, 1)}
    assert [part.comparisons[0].rows[0].accuracy.value for part in report.parts] == [1, 0]
    assert report.arms[0].tasks == 29
    assert report.answer.endswith("solved 100.0% of the investigations and 100.0% of the other tasks.")
    terminal, *others = every_form(run)
    assert re.search(r"^duckdb +0\.0% \(.*\) +30\.0 +3,500 +100\.0% \(.*\) +1\.00 ", terminal, re.MULTILINE)
    assert all("Differences between arms, on the investigations" in text for text in others)

    assert summarize([make_run(tmp_path / "hard", tasks=hard)]).parts == ()
    script = summarize([make_run(tmp_path / "script", tasks=[*hard, *TASKS], agent=SCRIPT)])
    assert [part.comparisons for part in script.parts] == [(), ()]

    short = make_run(tmp_path / "short", play=lambda _, task, __: None if task in hard else {}, tasks=[*hard, *TASKS])
    assert all("Not all were scored" in " ".join(text.split()) for text in every_form(short))
