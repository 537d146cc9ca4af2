"""Reading a run folder."""

import json
import lzma
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bench.errors import BenchError, InputError
from bench.runs.records import RUN_FORMAT, Charge, Episode, EpisodeKey, Manifest, Measures, Totals
from bench.scoring.cost import Usage, total_usage, total_usd
from bench.scoring.task import Task
from bench.userfiles import explain

MANIFEST = "manifest.json"
TASKS = "tasks.jsonl"
EPISODES = "episodes.jsonl"
CHARGES = "charges.jsonl"
TOTALS = "totals.json"
PACKED = ".xz"
"""A published run holds its `.jsonl` files compressed, under this further suffix."""

Record = TypeVar("Record", bound=BaseModel)


class _MeasuresOnly(BaseModel):
    measures: Measures


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = _read_manifest(path)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.records(TASKS, Task)}

    def attempts(self) -> Iterator[Episode]:
        """Every stored episode in the order it ended, with the `infra_error`s that were later tried again."""
        return self.records(EPISODES, Episode)

    def attempt_measures(self) -> Iterator[Measures]:
        return (line.measures for line in self.records(EPISODES, _MeasuresOnly))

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
        for number, line in enumerate(self.lines(name), 1):
            try:
                yield model.model_validate_json(line)
            except ValidationError as error:
                raise BenchError(f"{self.path / name}, line {number}, is damaged: {explain(error)}") from None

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


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.")
    try:
        content = json.loads(path.read_bytes())
        version = content.get("format") if isinstance(content, dict) else None
        if version != RUN_FORMAT:
            raise InputError(f"{path} has format {version!r}, and this version of the kit reads format {RUN_FORMAT}.")
        return Manifest.model_validate(content)
    except ValidationError as error:
        raise BenchError(f"{path} is damaged: {explain(error)}") from None
    except ValueError as error:
        raise BenchError(f"{path} is not valid JSON: {error}") from None
