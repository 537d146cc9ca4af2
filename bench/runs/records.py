"""What a run folder stores. A change here is a change of format: see `RUN_FORMAT`."""

from collections.abc import Iterator
from operator import not_
from typing import NamedTuple

from pydantic import AwareDatetime, Field

from bench.core.agent import AgentInfo
from bench.core.answer import Answer, AnswerForm
from bench.core.arm import ArmInfo, ToolSpec, Variant
from bench.core.cost import Usage
from bench.core.frozen import Frozen
from bench.core.protocol import Feature
from bench.core.transcript import Mode, Outcome, Transcript
from bench.scoring.task import Band
from bench.suites.spec import SuiteNotes, SuiteSpec

RUN_FORMAT = 2
"""Format 1 lacks `episode_seconds`, `words` and `submit_tools`. `RunFolder` works out its last three `Measures`."""


class Shard(Frozen):
    index: int = 1
    count: int = 1


class StartedArm(Frozen):
    variant: Variant
    info: ArmInfo
    tools_hash: str
    system_prompt: str
    words: str | None = None
    """A hash of all that its engine's folder can say to a model. None for a user's own arm."""


class EpisodeKey(NamedTuple):
    arm: str
    without: tuple[Feature, ...]
    task_id: str
    repeat: int

    def __str__(self) -> str:
        return f"{Variant(arm=self.arm, without=self.without).label} / {self.task_id} / repeat {self.repeat}"


class Manifest(Frozen):
    format: int = RUN_FORMAT
    kit_version: str
    created: AwareDatetime
    suite: SuiteSpec
    suite_fingerprint: str
    data_fingerprint: str
    notes: SuiteNotes = SuiteNotes()
    task_ids: tuple[str, ...]
    """The tasks chosen from the suite, over all shards."""
    variants: tuple[Variant, ...]
    inapplicable: dict[str, dict[str, tuple[str, ...]]] = Field(default_factory=dict, exclude_if=not_)
    """By arm and then by reason, those of `task_ids` that do not apply to the arm. They are not planned there."""
    repeats: int = 1
    shard: Shard = Shard()
    agent: AgentInfo
    mode: Mode = "agent"
    max_turns: int
    episode_seconds: float | None = None
    prompt_hash: str
    system_prompt: str | None = None
    """The text of `--system-prompt`, which took the place of the kit's. Each of `arms` has it filled in."""
    words: dict[str, str] = Field(default_factory=dict)
    """For each part of the kit that speaks to a model, a hash of all that it can say. Engines are in `arms`."""
    submit_tools: dict[AnswerForm, ToolSpec] = Field(default_factory=dict)
    registration: str | None = Field(None, exclude_if=lambda value: value is None)
    """The hash of the study that the run is a part of."""
    arms: tuple[StartedArm, ...] = ()
    """One for each variant started so far, and another for each further image that a shard or a resumed run built."""

    @property
    def own_task_ids(self) -> tuple[str, ...]:
        """Those of this shard."""
        return self.task_ids[self.shard.index - 1 :: self.shard.count]

    def planned(self, variant: Variant | None = None) -> Iterator[EpisodeKey]:
        """This folder's episodes, in one variant or in all. A shard has the same tasks in each, if they apply."""
        for each in self.variants if variant is None else (variant,):
            skipped = self.skipped(each.arm)
            for repeat in range(1, self.repeats + 1):
                for task_id in self.own_task_ids:
                    if task_id not in skipped:
                        yield EpisodeKey(each.arm, each.without, task_id, repeat)

    def skipped(self, arm: str) -> set[str]:
        """The tasks that do not apply to an arm."""
        return {task_id for task_ids in self.inapplicable.get(arm, {}).values() for task_id in task_ids}

    def started(self, variant: Variant) -> StartedArm | None:
        return next((arm for arm in self.arms if arm.variant == variant), None)


class Measures(Frozen):
    """An episode's figures: one line of `bench export`. All but `seconds` follow from the transcript."""

    arm: str
    without: tuple[Feature, ...]
    task_id: str
    template: str
    family: str
    workload: str
    band: Band | None
    repeat: int
    outcome: Outcome
    correct: bool | None
    """None for an `infra_error`."""
    score: float | None
    reason: str
    diagnosis: str | None
    executed: bool | None
    """Whether the submitted query ran, where the task asks for one."""
    turns: int
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    tool_calls: int
    tool_errors: int
    bytes_returned: int
    seconds: float
    usd: float | None
    usd_at_most: float | None = None
    """Equal to `usd` where that is known, and a bound where only a cache rate is missing from the price."""
    bytes_read: int = 0
    """The UTF-8 size of the system prompt, tool definitions, question and tool results, each once."""
    discovery_calls: int = 0
    """Calls that only asked what there is: tables, columns or series."""
    query_calls: int = 0
    """The rest of `tool_calls`."""
    tokens_estimated: bool = False
    """The server gave no final usage for one of its replies, so tokens and cost are partly estimates."""

    @property
    def variant(self) -> Variant:
        return Variant(arm=self.arm, without=self.without)

    @property
    def key(self) -> EpisodeKey:
        return EpisodeKey(self.arm, self.without, self.task_id, self.repeat)


class Episode(Frozen):
    attempt: str
    """Unique to this try. An `infra_error` is tried again under a new one."""
    measures: Measures
    answer: Answer | None
    transcript: Transcript


class Charge(Frozen):
    """One billed request, written down as it arrives, so that the spend of a killed episode is not forgotten."""

    attempt: str
    usage: Usage


class Totals(Frozen):
    planned: int
    finished: int
    correct: int
    infra_errors: int
    """Planned episodes whose last try was an `infra_error`."""
    usage: Usage | None
    """Over every attempt, also the failed and the interrupted."""
    usd: float | None
    usd_at_most: float | None = None
