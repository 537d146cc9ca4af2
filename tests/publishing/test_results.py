"""Staging, verifying and reproducing, in a checkout of the tests' own."""

import json
import lzma
from pathlib import Path

import pytest

from bench.arms.definitions import ARMS
from bench.publishing.checks import Checker
from bench.publishing.designs import GRID_AND_ABLATIONS, SCRIPTED, run_whole
from bench.publishing.pages import DETAILS, README, pages
from bench.publishing.staging import MAX_BYTES, published_runs, stage
from bench.runs.folder import RunFolder
from bench.runs.measure import measure
from bench.runs.records import Episode
from bench.runs.trial import unkept_measures
from tests.runs.test_running import look_then_answer
from tests.support.messages_server import MessagesServer
from tests.support.paths import ROOT
from tests.support.tiny_suite import experiment, settings_for, tiny_suite

PAGE = "Before\n<!-- results:start -->\n<!-- results:end -->\nAfter\n"


def thinking_first(request):
    reply = look_then_answer(request)
    return {**reply, "content": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}, *reply["content"]]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with MessagesServer(thinking_first) as server:
        return {
            "script": run_whole(experiment(settings_for()), folder / "script"),
            "model": run_whole(experiment(settings_for(server)), folder / "model"),
        }


@pytest.fixture
def checkout(finished, monkeypatch):
    monkeypatch.setattr("bench.runs.verify.build_suite", lambda spec, settings: tiny_suite())
    for name, run in finished.items():
        stage(run, name)
    for page in (README, DETAILS):
        page.write_text(PAGE)
    for page, text in pages(published_runs()).items():
        page.write_text(text)
    return lambda: Checker(published_runs(), settings_for())


def test_staged_runs_verify_and_reproduce(checkout):
    assert list(checkout().offline()) == []
    assert list(checkout().again()) == []
    assert "reference (scripted)" in DETAILS.read_text()
    assert b"c2ln" not in b"".join(RunFolder(Path("results/model")).lines("episodes.jsonl"))


def test_an_edited_table_fails(checkout):
    DETAILS.write_text(DETAILS.read_text().replace("6 of 6", "7 of 7"))
    assert list(checkout().offline()) == [f"{DETAILS}: its tables are not those that results/ gives"]


@pytest.mark.parametrize(
    ("name", "named"),
    [("script", ["bytes_returned is published as", "bytes_read is published as"]), ("model", ["turn 1"])],
)
def test_a_consistent_forgery_fails_only_when_run_again(checkout, name, named):
    run = RunFolder(Path("results", name))
    first, *rest = run.lines("episodes.jsonl")
    record = json.loads(first)
    record["transcript"]["turns"][0]["results"][0]["text"] = "shorter"
    old = Episode.model_validate(record)
    task = run.tasks[old.measures.task_id]
    forged = measure(
        old.measures.key,
        task,
        old.transcript,
        run.manifest.agent,
        attempt=old.attempt,
        seconds=1,
        manifest=run.manifest,
    )
    (run.path / "episodes.jsonl.xz").write_bytes(
        lzma.compress(b"".join([forged.model_dump_json().encode() + b"\n", *rest]))
    )

    assert not [problem for problem in checkout().offline() if "its tables" not in problem]
    problems = list(checkout().again())
    assert len(problems) == len(named)
    assert all(part in problem for part, problem in zip(named, problems, strict=True))


def test_an_episode_that_varies_must_give_its_published_figures_in_a_further_run(checkout, monkeypatch, capsys):
    runs = []

    def one_byte_more_at_first(experiment):
        first, *rest = unkept_measures(experiment)
        runs.append(1 + len(rest))
        return [first.model_copy(update={"bytes_returned": first.bytes_returned + 1}), *rest]

    monkeypatch.setattr("bench.publishing.checks.unkept_measures", one_byte_more_at_first)
    assert list(checkout().again()) == []
    assert runs == [6, 20] and "varies from run to run" in capsys.readouterr().err


def test_the_designs_are_those_of_the_published_runs():
    assert [len(variant.without) for variant in GRID_AND_ABLATIONS] == [0] * 7 + [1] * len(
        ARMS["timelake-mcp"].switches
    )
    for design in SCRIPTED:
        assert design.variants == RunFolder(ROOT / "results" / design.name).manifest.variants


def test_the_projects_own_results_are_compact():
    assert 0 < sum(file.stat().st_size for file in (ROOT / "results").rglob("*") if file.is_file()) < MAX_BYTES
