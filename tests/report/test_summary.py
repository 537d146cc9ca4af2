import json
import shutil
from dataclasses import replace

import pytest

from bench.core.arm import Variant
from bench.core.cost import Price
from bench.core.errors import InputError
from bench.engines import ENGINES
from bench.report.summary import summarize
from bench.report.tables import remarks
from bench.runs.folder import EPISODES, RunFolder
from bench.runs.records import Shard
from tests.report.runs import GRID, MODEL, OUTSIDE, SCRIPT, by_chance, make_run, make_tasks, number_of


def rows(report, kind):
    return {row.label: row for table in report.comparisons if table.kind == kind for row in table.rows}


def test_another_subject(tmp_path):
    run = make_run(tmp_path / "run", ("files", "duckdb", "timelake-mcp"))
    assert list(rows(summarize([run], "duckdb"), "arms")) == ["duckdb vs files", "duckdb vs timelake-mcp"]
    with pytest.raises(InputError, match="no arm named 'nope'"):
        summarize([run], "nope")


@pytest.mark.parametrize("agent", [SCRIPT, OUTSIDE])
def test_only_a_model_has_tokens_and_dollars(tmp_path, agent):
    report = summarize([make_run(tmp_path / "run", agent=agent)])
    arm, (spend,) = report.arms[0], report.spend
    assert [arm.tokens, arm.input_tokens, arm.usd, arm.usd_at_most, arm.usd_per_correct] == [None] * 5
    assert (spend.usage, spend.usd, arm.bytes_returned.value) == (None, None, 1000)
    assert report.answer.startswith("This is no model's result") == (agent is SCRIPT)
    assert agent.label in report.answer


def test_figures_by_arm(tmp_path):
    def play(variant, task, repeat):
        correct = number_of(task) < 10 or repeat == 1
        return {"correct": correct, "score": 1.0 if correct else 0.5, "diagnosis": None if correct else "plain-mean"}

    report = summarize([make_run(tmp_path / "run", play=play, repeats=2)])
    arm = report.arms[0]
    assert (arm.accuracy.value, arm.score.value, arm.pass_k[2].value) == (0.75, 0.875, 0.5)
    assert (arm.tokens.value, arm.usd.value) == (3500, 0.0044)
    assert arm.usd_per_correct.value == pytest.approx(0.0044 / 0.75)
    assert arm.failures == {"plain-mean": 20}
    assert [each.by for each in report.breakdowns] == ["family", "band", "intent"]
    assert [each.name for each in report.breakdowns[1].slices] == ["easy", "medium", "hard"]


def test_a_missing_cache_rate_gives_a_bound_and_no_cost(tmp_path):
    agent = MODEL.model_copy(update={"price": Price(input=2.0, output=10.0)})
    report = summarize([make_run(tmp_path / "run", agent=agent)])
    arm = report.arms[0]
    assert (arm.usd, arm.usd_per_correct, report.spend[0].usd) == (None, None, None)
    assert (arm.usd_at_most.value, arm.usd_per_correct_at_most.value) == (0.008, 0.008)
    assert report.spend[0].usd_at_most == pytest.approx(80 * 0.008)


def test_an_infra_error_is_never_wrong_and_its_spend_counts(tmp_path):
    def play(variant, task, repeat):
        broken = {"t00-0": {"correct": None}, "t01-0": [{"correct": None}, {}]}
        return broken.get(task.id, {}) if variant.arm == "duckdb" else {}

    run = make_run(tmp_path / "run", play=play)
    report = summarize([run])
    assert [(arm.accuracy.value, arm.infra_errors, arm.scored) for arm in report.arms] == [(1, 1, 39), (1, 0, 40)]
    assert report.spend[0].usd == run.totals().usd == pytest.approx(81 * 0.0044)
    assert report.spend[0].usage == run.totals().usage
    assert "1 episode ended in an infrastructure error" in report.caveats[0]


def test_a_run_cut_short_compares_the_shared_tasks(tmp_path):
    def play(variant, task, repeat):
        easy = number_of(task) < 10
        return {"correct": easy} if variant.arm == "duckdb" or (easy and variant.arm == "timelake-mcp") else None

    report = summarize([make_run(tmp_path / "run", ("duckdb", "timelake-mcp", "files"), play)])
    assert [(arm.tasks, arm.accuracy and arm.accuracy.value) for arm in report.arms] == [(20, 1), (20, 1), (0, None)]
    assert [(row.tasks, row.accuracy.value) for row in rows(report, "arms").values()] == [(20, 0)]
    said = " ".join(report.caveats)
    assert "60 of 120 planned episodes are missing" in said
    assert "the 20 tasks that all share" in said
    assert "nothing is scored in files" in said


def test_arms_with_no_task_in_common_are_not_paired(tmp_path):
    tasks = make_tasks()
    runs = [make_run(tmp_path / arm, [arm], tasks=part) for arm, part in (("files", tasks[:9]), ("duckdb", tasks[9:]))]
    report = summarize(runs)
    assert ([arm.tasks for arm in report.arms], report.comparisons) == ([9, 31], ())
    assert "no task is shared" in report.caveats[0]


def test_a_run_with_nothing_scored(tmp_path):
    report = summarize([make_run(tmp_path / "run", play=lambda *_: {"correct": None})])
    assert report.answer.startswith("There is no result")


def test_the_grid_tells_the_engine_from_the_tools(tmp_path):
    def play(variant, task, repeat):
        engine, toolset = GRID[variant.arm]
        return {"correct": toolset == "timeseries" or number_of(task) < 10, "tool_calls": 1 + (engine == "timelake")}

    report = summarize([make_run(tmp_path / "run", GRID, play)])
    engine = rows(report, "engine")["Timelake vs DuckDB, both toolsets"]
    tools = rows(report, "tools")["mean of 3 engines"]
    assert (engine.accuracy.value, engine.accuracy.significant, engine.tool_calls.value) == (0, False, 2)
    assert (tools.accuracy.value, tools.accuracy.significant, tools.tool_calls.value) == (0.5, True, 1)
    assert len(rows(report, "engine")) == 6
    assert all(row.accuracy.p_holm > row.accuracy.p for row in rows(report, "tools").values())


def test_a_new_engine_is_paired_by_its_spec_alone(tmp_path, monkeypatch):
    arms = {"new": "generic", "new-mcp": "timeseries"}
    monkeypatch.setitem(ENGINES, "new", replace(ENGINES["timescaledb"], name="new", title="NewDB", arms=arms))
    for arm, toolset in arms.items():
        monkeypatch.setitem(GRID, arm, ("new", toolset))
    report = summarize([make_run(tmp_path / "run", ["files", "duckdb", *arms, "timelake-sql", "timelake-mcp"])])
    assert [label for label in rows(report, "engine") if "NewDB" in label] == [
        "Timelake vs NewDB, both toolsets",
        "NewDB vs DuckDB, generic tools",
        "NewDB vs CSV files, generic tools",
    ]
    assert list(rows(report, "tools")) == ["on Timelake", "on NewDB", "mean of 2 engines"]


def test_a_run_in_an_engine_that_this_kit_lacks_is_still_reported(tmp_path, monkeypatch):
    run = make_run(tmp_path / "run", ["timescaledb", "timelake-sql"])
    assert remarks(summarize([run])) == ["TimescaleDB edition in timescaledb: apache."]
    monkeypatch.delitem(ENGINES, "timescaledb")
    report = summarize([run])
    assert list(rows(report, "arms")) == ["timelake-sql vs timescaledb"]
    assert remarks(report) == ["timescaledb edition in timescaledb: apache."]


def test_what_a_feature_is_worth(tmp_path):
    variants = [Variant(arm="timelake-mcp", without=off) for off in ((), ("metadata",), ("result-caps",))]

    def play(variant, task, repeat):
        return {"correct": "metadata" not in variant.without or number_of(task) < 5, "text": "6\n\nUnit: bar"}

    report = summarize([make_run(tmp_path / "run", variants, play)])
    worth = {label: row.accuracy.value for label, row in rows(report, "ablation").items()}
    assert worth == {"metadata in timelake-mcp": 0.75, "result-caps in timelake-mcp": 0}
    assert "ahead of timelake-mcp without metadata (+75.0 points)" in report.answer


def test_the_gain_of_agent_mode_over_one_shot(tmp_path):
    tasks = make_tasks(form="query", labels={"tier": "analytical"})

    def one_shot(variant, task, repeat):
        if number_of(task) >= 15:
            return {"correct": False, "outcome": "no_answer"}
        return {"correct": number_of(task) < 5, "executed": True}

    query = make_run(tmp_path / "query", play=one_shot, tasks=tasks, mode="query", prompt_hash="other")
    agent = make_run(tmp_path / "agent", play=lambda *_: {"executed": True}, tasks=tasks)
    report = summarize([query, agent])
    assert list(report.arms_by_agent()) == ["made-up (model), query mode", "made-up (model), agent mode"]
    assert [(arm.accuracy.value, arm.executed.value) for arm in report.arms[::2]] == [(0.25, 0.75), (1, 1)]
    assert [row.accuracy.value for row in rows(report, "mode").values()] == [0.75, 0.75]
    assert "more accurate than made-up (model), query mode in duckdb (+75.0 points)" in report.answer
    (tier,) = next(each for each in report.breakdowns if each.by == "tier").slices
    assert (tier.name, tier.cells[0].executed.value) == ("analytical", 0.75)


def test_agents_and_their_settings_are_kept_apart(tmp_path):
    harder = MODEL.model_copy(update={"settings": {"effort": "high"}})
    report = summarize([make_run(tmp_path / str(n), agent=agent) for n, agent in enumerate([SCRIPT, MODEL, harder])])
    names = ["reference (scripted)", "made-up (model), effort medium", "made-up (model), effort high"]
    assert list(report.arms_by_agent()) == names
    assert [arm.scored for arm in report.arms] == [40] * 6
    assert report.answer.startswith(f"With {names[1]}, ")
    assert [table.agent for table in report.comparisons if table.kind == "agents"] == [
        f"{names[a]} against {names[b]}" for a, b in ((1, 0), (2, 0), (2, 1))
    ]


def stable(report):
    return report.model_dump(exclude={"provenance"})


def test_shards_and_single_arms_pool_to_the_whole_run(tmp_path):
    play = by_chance({"duckdb": 0.5, "timelake-mcp": 0.8})
    whole = summarize([make_run(tmp_path / "whole", play=play)])
    shards = [make_run(tmp_path / f"shard{n}", play=play, shard=Shard(index=n, count=3)) for n in (3, 1, 2)]
    arms = [make_run(tmp_path / arm, [arm], play) for arm in ("duckdb", "timelake-mcp")]
    assert stable(summarize(shards)) == stable(summarize(arms)) == stable(whole)


def test_no_episode_or_charge_counts_twice(tmp_path):
    run = make_run(tmp_path / "run")
    copy = RunFolder(shutil.copytree(run.path, tmp_path / "copy"))
    report = summarize([run, copy])
    assert report.arms == summarize([run]).arms
    assert report.spend[0].usd == pytest.approx(run.totals().usd)
    assert report.caveats[0].startswith("80 episodes came in more than one folder")


def test_what_cannot_be_paired_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot be paired.*55555555.*77777777"):
        summarize([make_run(tmp_path / "run"), make_run(tmp_path / "seed", suite_fingerprint="7" * 64)])


def test_only_seconds_and_provenance_depend_on_the_day(tmp_path):
    def timeless(report):
        def drop(pairs):
            return {key: value for key, value in pairs if key not in ("seconds", "provenance")}

        return json.dumps(json.loads(report.model_dump_json(), object_pairs_hook=drop))

    play = by_chance({"duckdb": 0.5, "timelake-mcp": 0.8})
    first = make_run(tmp_path / "first", play=play, repeats=2)
    slow = make_run(tmp_path / "slow", play=lambda v, *rest: {**play(v, *rest), "seconds": len(v.arm)}, repeats=2)
    (slow.path / EPISODES).write_bytes(b"".join(reversed(list(slow.lines(EPISODES)))))
    assert summarize([first]).arms != summarize([slow]).arms
    assert timeless(summarize([first])) == timeless(summarize([slow]))


def test_tasks_that_do_not_apply_are_counted_and_the_rest_are_paired(tmp_path):
    tasks = make_tasks()
    skipped = {"they need text": tuple(task.id for task in tasks[:6]), "they need versions": (tasks[6].id,)}
    run = make_run(tmp_path / "run", ("timelake-mcp", "duckdb", "files"), tasks=tasks, inapplicable={"files": skipped})
    report = summarize([run])
    assert [(arm.inapplicable, arm.planned, arm.correct) for arm in report.arms] == [(0, 40, 40)] * 2 + [(7, 33, 33)]
    assert [row.tasks for row in report.comparisons[0].rows] == [40, 33]
    said = " ".join(report.caveats)
    assert "nor scored there: 7 of 40 tasks (6 since they need text; 1 since they need versions)." in said
    assert "missing" not in said
