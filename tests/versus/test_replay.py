import shutil
from pathlib import Path

import pytest

from bench.report.versus.replayed import _excerpts
from bench.runs import regressions
from bench.runs.folder import EPISODES, MANIFEST
from tests.runs.test_verify import edit
from tests.support.messages_server import MessagesServer, call, message
from tests.support.tiny_suite import experiment, settings_for, tiny_suite
from tests.versus.support import compared, words

STATEMENTS = [
    "SELECT count(*) FROM plant_readings",
    "SELECT 7 / 2 AS half",
    "SELECT 'a' || 1.5::INTEGER::VARCHAR AS text ORDER BY 'text'",
    "SELECT nothing FROM plant_readings",
]
REPLAY = ("run", "--runtime=local", "--replay-on")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    def ask(request):
        return message(*(call("run_sql", sql=sql) for sql in STATEMENTS), call("submit_answer", refused=True))

    folder = tmp_path_factory.mktemp("run")
    with MessagesServer(ask) as server:
        experiment(settings_for(server, jobs=1), tiny_suite(2), [lenient(folder.parent)]).run(folder)
    return folder


def lenient(folder):
    file = folder / "lenient.toml"
    file.write_text('format = 1\nname = "lenient"\nbase = "duckdb"\n[settings]\norder_by_non_integer_literal = true\n')
    return str(file)


@pytest.fixture(autouse=True)
def run(original, monkeypatch):
    monkeypatch.setattr(regressions, "cached_suite", lambda spec, settings: tiny_suite(2))  # It has no file.
    return shutil.copytree(original, Path("run"))


def test_a_variants_file_shows_what_changed_and_broke(monkeypatch):
    monkeypatch.setattr(regressions, "SLOWER_SECONDS", 100)
    Path("mine.toml").write_text('format = 1\nname = "mine"\nbase = "duckdb"\n[settings]\ninteger_division = true\n')
    said = words("compare", *REPLAY, "mine.toml", "--fail-on=errors", code=1)
    assert "The gate on errors trips. Replayed 8 calls of lenient in run on mine: 2 broke" in said
    assert "setting integer_division (not set, then true)" in said
    assert "mean-0, turn 1, run_sql, and 1 call like it" in said
    assert "recorded, line 2: 3.5 - now, line 2: 3 " in said


def test_on_the_same_build_only_a_call_recorded_as_instant_is_listed(run, monkeypatch):
    def retime(episodes):
        for episode in episodes:
            episode["measures"]["seconds"] = 100
            for result in episode["transcript"]["turns"][0]["results"]:
                result.pop("seconds", None)
        episodes[1]["transcript"]["turns"][0]["results"][0]["seconds"] = 0.00001

    edit(run / EPISODES, retime)
    monkeypatch.setattr(regressions, "SLOWER_SECONDS", 0)
    found = compared(*REPLAY, lenient(Path()), "--fail-on=seconds", code=1)
    assert [(each["kind"], each["task_id"]) for each in found["findings"]] == [("slowed", "mean-1")]
    assert (found["calls"], found["differences"]) == (8, [])
    assert "held to the time of its whole episode" in found["notes"][0]


def test_a_call_that_cannot_repeat_trips_no_gate():
    statements = ["SELECT random() AS draw", "SELECT current_connection_id() AS session"]  # Only one looks it.
    reply = message(*(call("run_sql", sql=sql) for sql in statements), call("submit_answer", refused=True))
    with MessagesServer(lambda request: reply) as server:
        experiment(settings_for(server), tiny_suite(1), ["duckdb"]).run(Path("varying"))
    edit(
        Path("varying", EPISODES),
        lambda episodes: [
            each.update(text="n\n-1", seconds=100) for each in episodes[0]["transcript"]["turns"][0]["results"][:2]
        ],
    )
    found = compared("varying", *REPLAY[1:], "duckdb", "--fail-on=accuracy")
    assert [each["kind"] for each in found["findings"]] == ["varied", "varied"]


@pytest.mark.parametrize(
    ("now", "shown"),
    [
        ("tag,n\nc,3\nb,9\na,1", ["recorded, line 3: b,2", "now, line 3: b,9"]),
        ("tag,n\nc,3\na,1", ["recorded, line 3: b,2", "now: (none)"]),
        ("tag,n\na,1\nc,3\nb,2", ["recorded, line 3: b,2", "now, line 3: c,3"]),
    ],
)
def test_the_line_that_is_shown_is_one_that_changed_and_not_one_that_only_moved(now, shown):
    call = {"task_id": "t", "repeat": 1, "place": "turn 1", "tool": "run_sql", "arguments": ""}
    finding = regressions.Finding(kind="changed", recorded="tag,n\na,1\nb,2\nc,3", now=now, **call)
    assert list(_excerpts(finding)) == shown


def test_what_cannot_be_replayed_exits_2(run):
    assert "its tokens cannot change" in words("compare", *REPLAY, "duckdb", "--fail-on=tokens", code=2)
    assert "give one run" in words("compare", "run", *REPLAY, "duckdb", code=2)
    assert "There is no arm 'duck'" in words("compare", *REPLAY, "duck", code=2)
    assert "safe only in Docker" in words("compare", *REPLAY, "files", code=2)
    edit(run / MANIFEST, lambda manifest: manifest[0].update(data_fingerprint="0"))
    assert "now gives other data" in words("compare", *REPLAY, "duckdb", code=2)
