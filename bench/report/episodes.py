"""Finding episodes of a run, and writing them for a terminal. All that a model or an arm wrote stays inert text."""

import difflib
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tabulate import tabulate

from bench.core.answer import Answer
from bench.core.blocks import Reasoning, Text
from bench.core.errors import InputError
from bench.core.transcript import ToolCall, Turn
from bench.report.wording import count, number, printable
from bench.runs.folder import RunFolder
from bench.runs.records import Episode, Measures

Passage = tuple[str, str]
"""A heading, and the text under it."""

_MARKS = {True: "right", False: "wrong", None: "infra error"}
_WHY_LENGTH = 100


@dataclass(frozen=True)
class Search:
    """An episode must meet every condition that is given, and any one of a condition's values."""

    arms: Collection[str] = ()
    task_ids: Collection[str] = ()
    families: Collection[str] = ()
    wrong: bool = False
    text: str | None = None

    def find(self, run: RunFolder) -> list[Episode]:
        """The last attempt at each, in the order of the plan."""
        arms = [name for variant in run.manifest.variants for name in (variant.arm, variant.label)]
        _check_known(run, "arm", self.arms, arms)
        _check_known(run, "task", self.task_ids, list(run.tasks))
        _check_known(run, "family", self.families, [task.family for task in run.tasks.values()])
        order = {key: place for place, key in enumerate(run.manifest.planned())}
        return sorted(filter(self._fits, run.episodes()), key=lambda each: order.get(each.measures.key, len(order)))

    def _fits(self, episode: Episode) -> bool:
        measures, wanted = episode.measures, (self.text or "").casefold()
        return (
            (not self.arms or measures.arm in self.arms or measures.variant.label in self.arms)
            and (not self.task_ids or measures.task_id in self.task_ids)
            and (not self.families or measures.family in self.families)
            and (not self.wrong or measures.correct is False)
            and (not wanted or any(wanted in text.casefold() for text in _searched(episode)))
        )


def list_episodes(episodes: Sequence[Episode]) -> str:
    """One line each, unwrapped, so that an id can be copied and the list piped."""
    rows = [
        [
            printable(each.task_id),
            printable(each.variant.label),
            each.repeat,
            _MARKS[each.correct],
            each.tool_calls,
            each.tool_errors,
            printable(_why(each)[:_WHY_LENGTH]),
        ]
        for each in (episode.measures for episode in episodes)
    ]
    return tabulate(rows, ["Task", "Arm", "Repeat", "Mark", "Calls", "Errors", "Why"], disable_numparse=True)


def write_transcript(run: RunFolder, episode: Episode) -> str:
    """Only the kit's own headings start a line, so no reply can pass for one."""
    measures, task = episode.measures, run.tasks.get(episode.measures.task_id)
    tokens = [each for name, each in vars(measures).items() if name.endswith("_tokens") and each is not None]
    effort = [
        count(measures.tool_calls, "call"),
        count(measures.tool_errors, "error"),
        count(sum(tokens), "token") if tokens else f"{count(measures.bytes_read, 'byte')} read",
        f"{number(measures.seconds)} s",
    ]
    passages = [
        (f"== {measures.key}", f"{run.manifest.agent.label}: {', '.join(effort)}"),
        *_passages(episode),
        *([("Expected", _answer(task.expected))] if task else []),
        (f"Mark: {_MARKS[measures.correct]}", _why(measures)),
    ]
    return "\n\n".join(
        "\n".join([printable(heading), *(f"  {printable(line.expandtabs(4))}" for line in _lines(text))])
        for heading, text in passages
        if text or heading.startswith(("Turn", "Mark"))
    )


def _lines(text: str) -> list[str]:
    return text.rstrip("\n").split("\n") if text else []


def _searched(episode: Episode) -> Iterator[str]:
    yield _why(episode.measures)
    yield from (call.name for turn in episode.transcript.turns for call in turn.reply.calls)
    yield from (text for _, text in _passages(episode))


def _passages(episode: Episode) -> Iterator[Passage]:
    transcript = episode.transcript
    yield "Question", transcript.prompt
    for place, turn in enumerate(transcript.turns, 1):
        yield from ((f"Turn {place}, {heading}", text) for heading, text in _turn(turn))
    if result := transcript.query_result:
        yield "The submitted query gave", result.error or "\n".join(map(_json, [result.columns, *result.rows]))


def _turn(turn: Turn) -> Iterator[Passage]:
    for block in turn.reply.content:
        if isinstance(block, Text | Reasoning) and block.text:
            yield "the agent says" if isinstance(block, Text) else "the agent thinks", block.text
    for call, result in zip_longest(turn.reply.calls, turn.results[: len(turn.reply.calls)]):
        yield f"call of {call.name}{'' if result else ' (not run)'}", _arguments(call)
        if result:
            took = "" if result.seconds is None else f" after {result.seconds:.2f} s"
            yield f"{'ERROR' if result.is_error else 'reply'}{took}", result.text
    if turn.discarded:
        yield "discarded", turn.reply.stop_reason
    if turn.follow_up:
        yield "the kit says", turn.follow_up


def _arguments(call: ToolCall) -> str:
    """SQL and code keep their lines and quotes."""
    if not isinstance(call.arguments, dict):
        return _json(call.arguments)
    texts = ((name, value if isinstance(value, str) else _json(value)) for name, value in call.arguments.items())
    return "\n".join(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}" for name, text in texts)


def _answer(answer: Answer) -> str:
    return "\n".join(
        f"{name}: {_json(value)}" for name, value in answer.model_dump(mode="json", exclude_none=True).items()
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _why(measures: Measures) -> str:
    return ": ".join(filter(None, [measures.diagnosis, measures.reason]))


def _check_known(run: RunFolder, noun: str, wanted: Collection[str], known: Sequence[str]) -> None:
    names = list(dict.fromkeys(known))
    for name in wanted:
        if name not in names:
            some = names if len(names) <= 12 else difflib.get_close_matches(name, names, cutoff=0)
            offer = "It has" if some == names else "The nearest are"
            raise InputError(printable(f"{run.path} has no {noun} {name!r}. {offer}: {', '.join(some)}."))
