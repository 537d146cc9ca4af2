"""Which differing replies a study's replay counts apart."""

from contextlib import nullcontext
from types import SimpleNamespace

import anyio
import pytest

from bench.core.transcript import ToolCall, ToolResult
from bench.runs.replay import Replay
from bench.runs.resending import Resent

TIMEOUT = "Stopped: the call ran for more than the time limit of 60 seconds."


def resent(text, old="1", new="2", tool="run_sql"):
    replies = (ToolResult(call_id="", text=reply, is_error=reply == TIMEOUT) for reply in (old, new))
    call = ToolCall(id="1", name=tool, arguments={"text": text})
    return Resent("turn 1", call, *replies, "same" if old == new else "different")


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [
        ([resent("SELECT x", old=TIMEOUT)], None, "a limit on time or memory"),
        ([resent("SELECT x", new=TIMEOUT)], None, "a limit on time or memory"),
        ([resent("SELECT x ORDER BY random()")], None, "a clock or a random draw"),
        ([resent("d = d.sample(9)", new="1", tool="run_python"), resent("d", tool="run_python")], None, "a clock"),
        ([resent("SELECT x")], [resent("SELECT x", new="3")], "the engine's reply varies"),
        ([resent("SELECT x")], [resent("SELECT x")], None),
        ([resent("SELECT x")], [resent("SELECT x", new=TIMEOUT)], None),
        ([resent("os.listdir(D)", "['a', 'b']", "['b', 'a']")], None, "a folder listed in another order"),
        ([resent("os.listdir(D)", "['a', 'b']", "['a', 'c']")], [resent("", new="['a', 'c']")], None),
        ([resent("print(x)", "['a', 'b']", "['b', 'a']")], [resent("", new="['b', 'a']")], None),
        ([resent("SELECT now()", new="1"), resent("SELECT x")], [resent("SELECT now()"), resent("SELECT x")], None),
    ],
)
def test_only_a_call_that_cannot_repeat_is_excused(monkeypatch, first, second, why):
    replays = [first] * 3  # A reply that varies may well come out the same a few times.

    async def send_again(*_):
        return replays.pop(0) if replays else second

    monkeypatch.setattr("bench.runs.resending.send_again", send_again)
    arm = SimpleNamespace(episode=nullcontext, info=SimpleNamespace(sql_tool=None, engine="duckdb", language="sql"))
    replay = Replay(run=None, suite=None, settings=None, excuse=True)
    fault = anyio.run(replay._first_fault, None, arm)
    assert (fault is None, replay.excused.total()) == ((True, 1) if why else (False, 0))
    assert all(reason.startswith(why) for reason in replay.excused)
