"""Several models in one report, pricing a run again, and what a report says of its gaps."""

import json
from pathlib import Path

import pytest

import bench
from bench.core.cost import Price
from bench.report.judge.records import Judgement
from bench.report.repricing import open_runs
from bench.report.summary import summarize
from bench.report.text import render
from bench.runs.folder import JUDGEMENTS
from bench.runs.records import Shard
from tests.report.runs import MODEL, PRICE, SCRIPT, make_run, make_tasks, number_of
from tests.runs.test_command import invoke

TASKS = make_tasks(4, 1)


def run_of(path, right=4, arms=("duckdb", "timelake-mcp"), shard=(1, 1), **agent):
    def play(variant, task, repeat):
        return {"correct": number_of(task) < right - (variant.arm == "duckdb")}

    return make_run(
        path, arms, play, TASKS, MODEL.model_copy(update=agent), shard=Shard(index=shard[0], count=shard[1])
    )


def several_models(folder):
    return [
        run_of(folder / "a"),
        run_of(folder / "b", 3, settings={"provider": "bedrock", "server": "bedrock"}, price=Price(input=1, output=1)),
        run_of(
            folder / "c", 2, ["duckdb"], model="local", settings={"provider": "openai", "server": "other"}, price=None
        ),
    ]


def rows_of(text, title):
    lines = text.split(f"{title} by model and arm\n")[1].strip().split("\n\n")[0].splitlines()
    return [" ".join(line.split()) for line in lines]


def test_one_report_shows_several_models_by_arm(tmp_path):
    report = summarize([*several_models(tmp_path), make_run(tmp_path / "script", tasks=TASKS, agent=SCRIPT)])
    names = ["made-up (model) via anthropic", "made-up (model) via bedrock", "local (model)"]
    assert [each.split(",")[0] for each in report.paragraphs()[:3]] == [f"With {name}" for name in names]
    assert [(arm.model, arm.provider) for arm in report.arms[1:6:2]] == [
        ("made-up", "anthropic"),
        ("made-up", "bedrock"),
        (None, None),
    ]
    text = render(report, width=120)
    assert rows_of(text, "Accuracy")[2:] == [
        f"{names[0]} anthropic 75.0% 100.0%",
        f"{names[1]} bedrock 50.0% 75.0%",
        f"{names[2]} openai, other server 25.0%",
    ]
    assert rows_of(text, "Tokens")[2].endswith("3,500 3,500")
    assert [row.split()[-1] for row in rows_of(text, "USD")[2:5]] == ["$0.0044", "$0.0036", "unknown"]
    assert "| 75.0% (" in rows_of(render(report, "markdown"), "Accuracy")[2]
    assert "local (model): no price is known" in text
    assert "same tasks" not in text


def test_one_model_has_no_table_of_models(tmp_path):
    runs = [run_of(tmp_path / "model"), make_run(tmp_path / "script", tasks=TASKS, agent=SCRIPT)]
    assert "by model" not in render(summarize(runs))


def test_a_missing_shard_is_named(tmp_path):
    one, two, three = (run_of(tmp_path / str(index), shard=(index, 3)) for index in (1, 2, 3))
    half = run_of(tmp_path / "half", arms=["duckdb"], shard=(2, 3))

    def said(*runs):
        return " ".join(summarize(runs).caveats)

    assert "shard 2 of 3 is missing (1 of 4 tasks). The figures" in said(one, three)
    assert "shards 1 and 3 of 3 are missing (3 of 4 tasks)." in said(two)
    assert "shard 2 of 3 is missing (1 of 4 tasks) in timelake-mcp." in said(one, half, three)
    assert "shard" not in said(one, two, three)
    assert "not all shown on the same tasks" in said(one, run_of(tmp_path / "other", model="other"))


def test_assumed_prices_and_estimated_tokens_are_named(tmp_path):
    agent = MODEL.model_copy(update={"price": PRICE.model_copy(update={"assumed": True, "source": "a list"})})
    run = make_run(tmp_path / "run", play=lambda _, task, __: {"tokens_estimated": task.id == "t00-0"}, agent=agent)
    text = render(summarize([run]), "markdown")
    assert "maker's list price, but another server" in text
    assert "in 2 episodes the server left tokens uncounted" in text
    assert "| a list" in text


@pytest.fixture
def prices():
    """The first request of a made-up episode has a prompt of 3,400 tokens and 100 of output, and costs $0.007."""
    tier = "{ above = 3000, input = 2, output = 2, cache_write = 2, cache_read = 2 }"
    Path("prices.toml").write_text(f"[models.made-up]\ninput = 1\noutput = 1\ntiers = [{tier}]")
    return Path("prices.toml")


def test_stored_tokens_are_priced_again_and_the_run_is_unchanged(tmp_path, prices):
    run = run_of(tmp_path / "run", price=None).path
    before = {file: file.read_bytes() for file in run.iterdir()}
    report = json.loads(invoke("report", run, "--prices", prices, "--format", "json").stdout)
    assert report["spend"][0]["usd"] == pytest.approx(8 * 0.007)
    assert report["arms"][0]["usd"]["value"] == pytest.approx(0.007)
    assert "price file given after the run" in report["caveats"][0]
    assert {json.loads(row)["usd"] for row in invoke("export", run, "--prices", prices).stdout.splitlines()} == {0.007}
    results = bench.load(run, prices=prices)
    assert results.episodes["usd"].sum() == pytest.approx(results.report().spend[0].usd) == 8 * 0.007
    assert {file: file.read_bytes() for file in run.iterdir()} == before
    assert bench.load(run).report().spend[0].usd is None


def test_a_judge_is_priced_again(tmp_path, prices):
    run = run_of(tmp_path / "run")
    key = next(run.manifest.planned())._asdict()
    paid = Judgement(
        **key, id="1", model="made-up", rubric_hash="r", grade=None, usage={"input_tokens": 500}, price=None
    )
    (run.path / JUDGEMENTS).write_text(paid.model_dump_json() + "\n")
    assert summarize(open_runs([run.path], prices)).judging[0].usd == 0.0005


def test_a_file_pools_runs_at_different_rates_and_leaves_other_models_alone(tmp_path, prices, capsys):
    runs = [
        run_of(tmp_path / "1", shard=(1, 2)),
        run_of(tmp_path / "2", shard=(2, 2), price=Price(input=9, output=9)),
        run_of(tmp_path / "other", model="made-up-2"),
    ]
    assert len(summarize(runs).spend) == 3
    report = summarize(open_runs([run.path for run in runs], prices))
    assert [spend.usd for spend in report.spend] == pytest.approx([8 * 0.007, 8 * 0.0044])
    assert "does not price 'made-up-2', which stays as recorded. Its nearest id is 'made-up'" in capsys.readouterr().err
