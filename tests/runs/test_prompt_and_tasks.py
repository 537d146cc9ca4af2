"""`--system-prompt` and `--task`."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import bench
from bench.agents.prompts import SYSTEM, system_prompt
from bench.cli import main
from bench.core.errors import InputError
from bench.runs.folder import RunFolder
from bench.runs.merge import merge
from bench.runs.verify import find_problems
from bench.settings import load_settings
from bench.suites.loading import load_suite
from tests.support.messages_server import MessagesServer, call, message

OWN = 'Be brief, as in {"value": 1}.\nYou have {max_turns} replies.'


@pytest.mark.parametrize("mode", SYSTEM)
def test_the_arms_instructions_follow_unless_the_prompt_places_them(mode):
    assert system_prompt(mode, 7, "{max_turns}") == SYSTEM[mode].format(max_turns=7, instructions="{max_turns}")
    assert system_prompt(mode, 7, "Notes.", OWN) == 'Be brief, as in {"value": 1}.\nYou have 7 replies.\n\nNotes.'
    assert system_prompt(mode, 7, "Notes.", "{instructions} Go.") == "Notes. Go."


def test_a_prompt_is_sent_recorded_counted_and_held_to(monkeypatch):
    suite = load_suite(load_settings())
    chosen = [suite.tasks[3].id, suite.tasks[5].id]
    Path("own.txt").write_text(OWN + "\n", encoding="utf-8-sig", newline="\r\n")
    options = {"arms": "duckdb", "runtime": "local", "tasks": chosen[::-1] * 2}
    with MessagesServer(lambda request: message(call("submit_answer", refused=True))) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        flags = ["run", "--arm=duckdb", "--runtime=local", *(f"--task={each}" for each in chosen), "--shard=1/2"]
        done = CliRunner().invoke(main, [*flags, "--system-prompt=own.txt", "--out=own"])
        assert done.exit_code == 0, done.output
        bench.run(**options, shard="2/2", out="kits")
        bench.run(**options, shard="1/2", out="own", system_prompt=Path("own.txt"))
        with pytest.raises(InputError, match=r"Cannot resume own: .*--system-prompt \(\w+, then not set\)"):
            bench.run(**options, shard="1/2", out="own")

    own = RunFolder(Path("own"))
    runs = own, RunFolder(Path("kits"))
    assert (own.manifest.system_prompt, list(own.manifest.task_ids)) == (OWN, chosen)
    sent = [request["system"] for request in server.requests]
    sent = [text if isinstance(text, str) else text[0]["text"] for text in sent]
    assert sent == [run.manifest.arms[0].system_prompt for run in runs] and sent[0].startswith("Be brief")
    rest = [
        each.measures.bytes_read - len((text + each.transcript.prompt).encode())
        for run, text in zip(runs, sent, strict=True)
        for each in run.episodes()
    ]
    assert rest[0] == rest[1]
    assert list(find_problems(own, suite)) == []
    with pytest.raises(InputError, match=r"not one experiment: .*--system-prompt"):
        merge(runs, Path("whole"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"system_prompt": "blank.txt"}, "blank.txt is empty"),
        ({"system_prompt": "absent.txt"}, "absent.txt does not exist"),
        ({"tasks": "plant"}, "The suite smoke has no task 'plant'"),
    ],
)
def test_a_wrong_prompt_or_task_is_refused(options, cause):
    Path("blank.txt").write_text(" \n")
    with pytest.raises(InputError, match=cause):
        bench.run(arms="duckdb", agent="refuse", runtime="local", **options)
    assert not Path("runs").exists()
