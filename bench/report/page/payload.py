"""What the page's script reads: a small index of all episodes, and each one's details, packed until it is opened."""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from bench.core.blocks import Text, ToolUse, Writing
from bench.core.transcript import Turn
from bench.report import wording
from bench.report.figures import AMOUNTS, failure_of, groups_of
from bench.report.judge.records import judgements
from bench.report.page.series import Plots
from bench.report.pool import Entry, Pool
from bench.runs.records import Episode
from bench.scoring.task import Task
from bench.scoring.typed import TypedCheck
from bench.scoring.windows import WindowsCheck

MAX_CHARACTERS = 20_000
"""Of one message or tool result. Only a reply with `result-caps` off is longer."""
_RESULT_ROWS = 50


@dataclass(frozen=True)
class Payload:
    index: dict[str, Any]
    details: dict[str, list[str]]
    """For `tasks` and `episodes`, in the order of the index."""


def build_payload(pool: Pool, plots: Plots) -> Payload:
    tasks = list(pool.tasks.values())
    positions = {task.id: position for position, task in enumerate(tasks)}
    rows, packed = [], []
    errors: dict[str, int] = {}
    for entry, episode, grades in _episodes(pool):
        measures = episode.measures
        row = [positions[measures.task_id], entry.position, measures.repeat, measures.correct, failure_of(measures)]
        failed = dict.fromkeys(
            f"{call.tool}: {call.failure.message}" for call in entry.calls[measures.key] if call.failure
        )
        rows.append([*row, *(errors.setdefault(each, len(errors)) for each in failed)])
        packed.append(_pack(_episode_details(episode, grades)))
    index = {
        "arms": [{"label": entry.label, "agent": entry.agent} for entry in pool.entries],
        "tasks": [
            {"id": task.id, "template": task.template, "question": task.question, "groups": groups_of(task)}
            for task in tasks
        ],
        "errors": list(errors),
        "episodes": rows,
    }
    return Payload(index, {"tasks": [_pack(_task_details(task, plots)) for task in tasks], "episodes": packed})


def _episodes(pool: Pool) -> Iterator[tuple[Entry, Episode, list[dict[str, Any]]]]:
    for run in dict.fromkeys(pool.runs):
        counted = pool.counted_from(run)
        grades: dict[object, list[dict[str, Any]]] = {}
        for each in judgements(run):
            if each.grade:
                shown = {"model": each.model, "score": each.grade.score, "comment": each.grade.comment}
                grades.setdefault(each.key, []).append(shown)
        for episode in run.episodes():
            if entry := counted.get(episode.measures.key):
                yield entry, episode, grades.get(episode.measures.key, [])


def _task_details(task: Task, plots: Plots) -> dict[str, Any]:
    check = task.check
    return {
        "expected": task.expected,
        "tolerance": check.tolerance if isinstance(check, TypedCheck) else 0,
        "slack": check.slack_seconds if isinstance(check, TypedCheck) else 0,
        "windows": check.windows if isinstance(check, WindowsCheck) else None,
        "traps": task.traps,
        "series": plots.by_task.get(task.id),
    }


def _episode_details(episode: Episode, grades: list[dict[str, Any]]) -> dict[str, Any]:
    transcript = episode.transcript
    steps = [
        _step("prompt", "Prompt", transcript.prompt),
        *(step for turn in transcript.turns for step in _steps(turn)),
    ]
    if result := transcript.query_result:
        lines = [json.dumps(row, ensure_ascii=False) for row in (result.columns, *result.rows[:_RESULT_ROWS])]
        title = f"The query's result: {min(len(result.rows), _RESULT_ROWS)} of {len(result.rows):,} rows"
        steps.append(
            _step("error", "Error", result.error) if result.error else _step("result", title, "\n".join(lines))
        )
    return {
        "measures": episode.measures,
        "tokens": AMOUNTS["tokens"](episode.measures),
        "answer": episode.answer,
        "steps": steps,
        "grades": grades,
    }


def _steps(turn: Turn) -> Iterator[list[str]]:
    """A turn in reading order, with each result after its call."""
    if turn.discarded:
        yield _step("note", "Unusable reply", f"What follows was not run. It ended with {turn.reply.stop_reason}.")
    results = iter(turn.results)
    for block in turn.reply.content:
        if isinstance(block, ToolUse):
            yield _step("call", block.name, _arguments(block.arguments))
            if result := next(results, None):
                kind = "error" if result.is_error else "result"
                took = "" if result.seconds is None else f", after {wording.seconds(result.seconds)} s"
                yield _step(kind, kind.capitalize() + took, result.text)
        elif isinstance(block, Writing) and block.text:
            yield _step(block.key, "Agent" if isinstance(block, Text) else "Thinking", block.text)
    if turn.follow_up:
        yield _step("note", "The loop", turn.follow_up)


def _arguments(arguments: object) -> str:
    """Code and queries are shown as they were written, not as JSON strings."""
    if not isinstance(arguments, dict):
        return json.dumps(arguments, ensure_ascii=False)
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.items()
    )


def _step(kind: str, title: str, text: str) -> list[str]:
    rest = len(text) - MAX_CHARACTERS
    return [kind, title, f"{text[:MAX_CHARACTERS]}\n[{rest:,} more characters are in the run]" if rest > 0 else text]


def _pack(details: object) -> str:
    return base64.b64encode(zlib.compress(to_json(details, exclude_none=True))).decode()
