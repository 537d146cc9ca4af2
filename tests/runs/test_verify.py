import json
import shutil

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from bench.core.catalog import parquet_files
from bench.core.dataset import cached_dataset
from bench.core.errors import InputError
from bench.runs.folder import EPISODES, MANIFEST, TASKS, TOTALS, RunFolder
from bench.runs.records import RUN_FORMAT
from bench.runs.replay import Replay
from bench.runs.verify import find_problems
from tests.runs.test_running import look_then_answer
from tests.support.messages_server import MessagesServer
from tests.support.tiny import tiny_dataset
from tests.support.tiny_suite import experiment, settings_for, tiny_suite

SECOND = "duckdb / mean-1 / repeat 1: "


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with MessagesServer(look_then_answer) as server:
        experiment(settings_for(server, jobs=1)).run(folder)
    return folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def edit(file, change):
    lines = file.read_text().splitlines() if file.suffix == ".jsonl" else [file.read_text()]
    records = [json.loads(line) for line in lines]
    change(records)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))


def problems(run):
    return "\n".join(find_problems(RunFolder(run), tiny_suite()))


def retouch_tokens(episodes):
    episodes[1]["transcript"]["turns"][0]["reply"]["usage"]["cache_read_tokens"] = 0
    episodes[1]["measures"]["cache_read_tokens"] = 1000


def test_an_untouched_run_holds(run):
    assert problems(run) == ""


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        (EPISODES, lambda e: e[1]["answer"].update(value=6.33), SECOND + "the answer is not"),
        (EPISODES, lambda e: e[1]["measures"].update(correct=True), SECOND + "correct is stored as True"),
        (EPISODES, lambda e: e[1]["measures"].update(output_tokens=1), SECOND + "output_tokens is stored as 1"),
        (EPISODES, lambda e: e[1]["measures"].update(usd=0), SECOND + "usd is stored as 0"),
        (EPISODES, retouch_tokens, SECOND + "the transcript's token counts"),
        (EPISODES, lambda e: e[1]["transcript"].update(prompt="An easier one?"), SECOND + "the prompt"),
        (EPISODES, lambda e: e.pop(1), SECOND + "is missing"),
        (EPISODES, lambda e: e.append(e[1]), SECOND + "is there again"),
        (EPISODES, lambda e: e[1]["measures"].update(repeat=2), "repeat 2: is not in the manifest's plan"),
        (EPISODES, lambda e: e.clear(), "mean-5 / repeat 1: is missing"),
        (TASKS, lambda t: t[1]["expected"].update(value=6.3125), "task mean-1"),
        (TOTALS, lambda t: t[0].update(correct=6), "totals.json: correct is stored as 6"),
        (MANIFEST, lambda m: m[0].update(suite_fingerprint="0"), "another fingerprint"),
        (MANIFEST, lambda m: m[0].update(task_ids=[]), "plans no episode"),
        (MANIFEST, lambda m: m[0]["arms"][0]["info"]["tools"].pop(), "do not match their hash"),
        (MANIFEST, lambda m: m[0]["arms"][0].update(system_prompt="The answer is 6."), "system prompt"),
    ],
)
def test_an_edit_fails_by_name(run, name, change, named):
    edit(run / name, change)
    assert named in problems(run)


def test_damage_and_unknown_formats_are_named(run):
    edit(run / EPISODES, lambda e: e[2].pop("transcript"))
    assert "line 3, is damaged: transcript" in problems(run)
    edit(run / MANIFEST, lambda m: m[0].update(format=RUN_FORMAT + 1))
    with pytest.raises(InputError, match=f"format {RUN_FORMAT + 1}"):
        problems(run)


def test_a_folder_of_runs_names_one_of_them(run):
    with pytest.raises(InputError, match=f"Name a run inside it, such as .*{run.name}"):
        RunFolder(run.parent)


def test_replay_finds_an_edited_tool_result(run):
    def falsify(episodes):
        result = episodes[1]["transcript"]["turns"][0]["results"][0]
        result["text"] = result["text"].replace("1266", "1267")

    edit(run / EPISODES, falsify)
    assert problems(run) == ""
    replay = Replay(RunFolder(run), tiny_suite(), settings_for())
    [problem] = replay.find_problems()
    assert problem.startswith(SECOND + "turn 1, run_sql")
    assert replay.matches == {"same": 5, "different": 1}


@pytest.mark.parametrize("arm", ["files", "duckdb", "timelake-mcp"])
def test_the_references_answer_follows_the_arms_rows(tmp_path, arm):
    source = tiny_dataset()

    def doubled(writer):
        for file in parquet_files(source.public, "plant_readings"):
            rows = pq.read_table(file)
            readings = source.catalog.table("plant_readings")
            writer.write(
                readings.model_copy(update={"series_table": None}),
                rows.set_column(2, "value", pc.multiply(rows["value"], 2)),
            )

    suite = tiny_suite(1, cached_dataset(tmp_path / "data", "doubled", doubled))
    experiment(settings_for(), suite, [arm]).run(tmp_path / "run")
    [episode] = RunFolder(tmp_path / "run").episodes()
    assert episode.answer.value == pytest.approx(2 * suite.tasks[0].expected.value)
    assert episode.measures.correct is False
