"""Reading a run folder."""

import json
import lzma
from collections import deque
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bench.core.cost import Usage, total_usage, total_usd
from bench.core.errors import BenchError, InputError
from bench.core.progress import warn
from bench.core.userfiles import explain
from bench.runs.effort import with_effort
from bench.runs.records import RUN_FORMAT, Charge, Episode, EpisodeKey, Manifest, Measures, Totals
from bench.scoring.task import Task

MANIFEST = "manifest.json"
TASKS = "tasks.jsonl"
EPISODES = "episodes.jsonl"
CHARGES = "charges.jsonl"
TOTALS = "totals.json"
JUDGEMENTS = "judgements.jsonl"
PACKED = ".xz"
"""A published run holds its `.jsonl` files compressed, under this further suffix."""

LOGS: dict[str, type[BaseModel]] = {TASKS: Task, EPISODES: Episode, CHARGES: Charge}

Record = TypeVar("Record", bound=BaseModel)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = _read_manifest(path)
        self.damaged: dict[str, dict[int, str]] = {}
        """By log and line number, why each line that reading has passed over could not be read."""

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.records(TASKS, Task)}

    def attempts(self) -> Iterator[Episode]:
        """Every stored episode in the order it ended, with the `infra_error`s that were later tried again."""
        episodes = self.records(EPISODES, Episode)
        return episodes if self.manifest.format > 1 else map(self._from_format_1, episodes)

    def attempt_measures(self) -> Iterator[Measures]:
        return (episode.measures for episode in self.attempts())

    def episodes(self) -> Iterator[Episode]:
        """The last attempt at each episode, one at a time."""
        last = set({measures.key: index for index, measures in enumerate(self.attempt_measures())}.values())
        return (episode for index, episode in enumerate(self.attempts()) if index in last)

    def measures(self) -> list[Measures]:
        """The figures of the last attempt at each episode."""
        return list({measures.key: measures for measures in self.attempt_measures()}.values())

    def charges(self) -> Iterator[Charge]:
        return self.records(CHARGES, Charge)

    def totals(self) -> Totals:
        """Computed afresh, so it holds for a run that was killed too."""
        verdicts: dict[EpisodeKey, bool | None] = {each.key: each.correct for each in self.attempt_measures()}
        agent = self.manifest.agent
        usage: Usage | None = None
        if agent.kind == "model":
            usage = total_usage(charge.usage for charge in self.charges())
        return Totals(
            planned=sum(1 for _ in self.manifest.planned()),
            finished=sum(correct is not None for correct in verdicts.values()),
            correct=sum(correct is True for correct in verdicts.values()),
            infra_errors=sum(correct is None for correct in verdicts.values()),
            usage=usage,
            usd=total_usd((charge.usage for charge in self.charges()), agent.price),
            usd_at_most=total_usd((charge.usage for charge in self.charges()), agent.price, at_most=True),
        )

    def records(self, name: str, model: type[Record]) -> Iterator[Record]:
        """A log's records. A damaged line is named and passed over, so that it costs no more than itself."""
        for number, line in enumerate(self.lines(name), 1):
            try:
                record = _parse(line, model)
            except (ValueError, RecursionError) as error:
                why = explain(error) if isinstance(error, ValidationError) else "it is not JSON"
                self.damaged.setdefault(name, {})[number] = fault = f"line {number}, is damaged: {why}"
                _warn_once(
                    f"{self.path / name}, {fault}. It is left out, until the command that wrote it is run again."
                )
            else:
                yield record

    def damage(self) -> list[str]:
        """Read every log, and name each damaged line."""
        for name, model in LOGS.items():
            deque(self.records(name, model), maxlen=0)
        return [f"{name}, {fault}" for name, faults in self.damaged.items() for fault in faults.values()]

    def lines(self, name: str) -> Iterator[bytes]:
        """A log's whole lines. One with no line end was cut by a kill or a full disk, and never counted as saved."""
        plain, packed = self.path / name, self.path / (name + PACKED)
        if not plain.exists() and not packed.exists():
            return
        try:
            with plain.open("rb") if plain.exists() else lzma.open(packed) as file:
                yield from (line for line in file if line.endswith(b"\n"))
        except (lzma.LZMAError, EOFError) as error:
            raise BenchError(f"{packed} is damaged: {error}") from None

    def _from_format_1(self, episode: Episode) -> Episode:
        task = self.tasks.get(episode.measures.task_id)
        measures = with_effort(episode.measures, episode.transcript, task.form if task else "standard", self.manifest)
        return episode.model_copy(update={"measures": measures})


def _parse(line: bytes, model: type[Record]) -> Record:
    try:
        return model.model_validate_json(line)
    except ValidationError:  # Format 1 may hold a tool argument nested deeper than pydantic's own parser goes.
        return model.model_validate(json.loads(line))


@cache
def _warn_once(warning: str) -> None:
    """A command reads a log several times over. The keys in a damaged line are anyone's text."""
    warn(warning if warning.isprintable() else ascii(warning))


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        inside = sorted(file.parent for file in folder.glob(f"*/{MANIFEST}"))
        advice = f" Name a run inside it, such as {inside[0]}." if inside else ""
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.{advice}")
    try:
        content = json.loads(path.read_bytes())
        version = content.get("format") if isinstance(content, dict) else None
        if version not in range(1, RUN_FORMAT + 1):
            raise InputError(f"{path} has format {version!r}, and this version of the kit reads 1 to {RUN_FORMAT}.")
        return Manifest.model_validate(content)
    except ValidationError as error:
        raise BenchError(f"{path} is damaged: {explain(error)}") from None
    except ValueError as error:
        raise BenchError(f"{path} is not valid JSON: {error}") from None
