"""The report as data, which is also its JSON form. A change here is a change of format: see `REPORT_FORMAT`.

The same episodes always give the same report. Wall-clock figures are only under keys named `seconds`, and what depends
on the machine or the day is only under `provenance`.
"""

from collections.abc import Iterable
from operator import not_
from typing import Literal

from pydantic import AwareDatetime, Field

from bench.core.agent import AgentInfo
from bench.core.arm import Runtime
from bench.core.cost import Usage
from bench.core.frozen import Frozen
from bench.core.protocol import EngineName, Feature, Limits
from bench.core.transcript import Mode, Outcome
from bench.runs.records import Shard
from bench.scoring.statistics import Contrast, Estimate
from bench.suites.spec import SuiteNotes

REPORT_FORMAT = 1

ComparisonKind = Literal["arms", "engine", "tools", "ablation", "mode", "agents"]


class Solved(Frozen):
    """The share of tasks answered correctly at a cost of at most `budget`."""

    budget: float
    share: Estimate


class ToolUse(Frozen):
    episodes: int
    """That called it at least once."""
    calls: int
    errors: int
    bytes_returned: int | None = None
    seconds: float | None = None
    """Of all its calls. None if the run did not time them."""


class ErrorGroup(Frozen):
    """The failed calls of one tool whose messages are the same but for their particulars."""

    tool: str
    message: str
    errors: int
    wasted_calls: int
    """The failed calls, and the discovery calls that followed each before a query worked again."""
    episodes: int
    wrong: int
    """Of those episodes."""
    statement: str
    """One of the calls, whose whole message is `reply`. Both are cut if long."""
    reply: str


class Use(Frozen):
    """What acted in the scored episodes of the tasks that an arm is compared on."""

    episodes: int
    tools: dict[str, ToolUse]
    """Every tool that the arm offers. Calls of any other name are under `(unknown)`."""
    features: dict[Feature, int]
    """Episodes in which each acted. One that is off, absent or cannot be seen in a transcript is left out."""
    errors: tuple[ErrorGroup, ...] = ()
    options: dict[str, int] = Field(default_factory=dict)
    """For each option of the tools that the arm offers, the episodes in which a call used it and worked."""


class ArmSummary(Frozen):
    """One agent in one arm. Counts cover all its episodes; estimates cover the `tasks` that it is compared on."""

    agent: str
    """`AgentInfo.label`, with the mode or settings added where they tell two runs apart."""
    model: str | None = None
    provider: str | None = None
    """Whose API the kit called, if it called one. ", other server" follows where a base URL was set."""
    label: str
    """The arm, with what is switched off, and with its run's folder if it is a rerun."""
    arm: str
    without: tuple[Feature, ...]
    mode: Mode
    engine: EngineName | None
    edition: str | None
    changes: str | None = None
    """For a variant of an arm, its base and what was changed."""

    inapplicable: int = Field(0, exclude_if=not_)
    """Tasks that do not apply to the arm. They are in none of its counts or figures."""
    planned: int
    scored: int
    correct: int
    infra_errors: int
    outcomes: dict[Outcome, int]
    failures: dict[str, int]
    """Wrong answers by the trap they match, the class of the failed query, or else the outcome."""

    tasks: int
    templates: int
    accuracy: Estimate | None = None
    score: Estimate | None = None
    """The mean score, where partial credit makes it differ from accuracy."""
    executed: Estimate | None = None
    """The successful execution rate, where tasks ask for a query."""
    pass_k: dict[int, Estimate]

    # Means for one episode.
    tokens: Estimate | None = None
    input_tokens: Estimate | None = None
    output_tokens: Estimate | None = None
    cache_read_tokens: Estimate | None = None
    cache_write_tokens: Estimate | None = None
    tool_calls: Estimate | None = None
    discovery_calls: Estimate | None = None
    query_calls: Estimate | None = None
    tool_errors: Estimate | None = None
    bytes_read: Estimate | None = None
    bytes_returned: Estimate | None = None
    """The tool results' part of `bytes_read`."""
    seconds: Estimate | None = None
    usd: Estimate | None = None
    usd_per_correct: Estimate | None = None
    usd_at_most: Estimate | None = None
    """Equal to `usd` where that is known, and a bound where the price lacks a cache rate."""
    usd_per_correct_at_most: Estimate | None = None

    within: dict[str, tuple[Solved, ...]] = Field(default_factory=dict)
    """For `tool_calls`, `tokens`, `bytes_read` and `seconds`, where they are known. Empty for a script."""
    use: Use | None = None


class Cell(Frozen):
    tasks: int
    accuracy: Estimate
    executed: Estimate | None


class Slice(Frozen):
    name: str
    cells: tuple[Cell | None, ...]
    """In the order of `Report.arms`."""


class Breakdown(Frozen):
    by: str
    """`family`, `workload`, `band`, `intent`, or one of the tasks' labels, such as `tier`."""
    slices: tuple[Slice, ...]


class Comparison(Frozen):
    """Side `a` against side `b`, on the tasks that both have. Accuracy is `a - b`, and each cost is `a / b`."""

    label: str
    a: tuple[int, ...]
    """Positions in `Report.arms`. A side with several arms is their mean."""
    b: tuple[int, ...]
    tasks: int
    templates: int
    accuracy: Contrast
    tokens: Contrast | None
    tool_calls: Contrast | None
    discovery_calls: Contrast | None = None
    query_calls: Contrast | None = None
    bytes_read: Contrast | None = None
    bytes_returned: Contrast | None
    usd: Contrast | None
    seconds: Contrast | None
    within: dict[str, Contrast] = Field(default_factory=dict)
    """For each key of `ArmSummary.within`, the share that `a` solves less that of `b`, as a mean over all budgets."""
    acted: int | None = None
    """For an ablation, the episodes of `a` on these tasks in which what `b` lacks acted. 0 is "not exercised"."""

    @property
    def not_exercised(self) -> bool:
        return self.acted == 0

    def telling(self, contrast: Contrast | None) -> Contrast | None:
        """Where a feature never acted, finding no difference says nothing, so only a clear one is shown."""
        return None if self.not_exercised and contrast and not contrast.significant else contrast


class ComparisonTable(Frozen):
    """Holm's correction runs over each figure of one table."""

    kind: ComparisonKind
    agent: str
    rows: tuple[Comparison, ...]


def rivals_of(subject: int, tables: Iterable[ComparisonTable]) -> dict[int, Comparison]:
    """The comparisons of an arm with its agent's other arms and with its own ablations, by the other's position."""
    rows = (row for table in tables if table.kind in ("arms", "ablation") for row in table.rows)
    return {row.b[0]: row for row in rows if row.a == (subject,)}


class Verdict(Frozen):
    agent: str
    sentence: str
    subject: int | None = None
    """The position in `Report.arms` of the arm that it is about. None for a script, and where nothing is scored."""


class Part(Frozen):
    """The figures again, on the `investigations` or on the `other tasks` alone."""

    name: str
    tasks: int
    templates: int
    arms: tuple[ArmSummary, ...]
    """In the order of `Report.arms`."""
    comparisons: tuple[ComparisonTable, ...]
    """None of a script's."""


class Spend(Frozen):
    """Over every attempt, also the failed and the interrupted. Empty unless the kit itself called a model."""

    agent: str
    usage: Usage | None = None
    usd: float | None = None
    usd_at_most: float | None = None


class JudgedArm(Frozen):
    arm: int
    """A position in `Report.arms`."""
    judged: int
    score: Estimate


class Judging(Frozen):
    """One model's grades of the explanations. They have no part in any other figure."""

    model: str
    rubric_hash: str
    arms: tuple[JudgedArm, ...]
    usage: Usage
    usd: float | None
    usd_at_most: float | None


class ArmProvenance(Frozen):
    label: str
    runtime: Runtime
    versions: dict[str, str]
    limits: Limits
    tools_hash: str
    image_id: str | None
    base_image: str | None
    setup: dict[str, str] = Field(default_factory=dict)


class RunProvenance(Frozen):
    folder: str
    """Its name, never its path."""
    created: AwareDatetime
    kit_version: str
    suite_fingerprint: str
    data_fingerprint: str
    prompt_hash: str
    system_prompt: str | None = None
    """Where `--system-prompt` gave one."""
    agent: AgentInfo
    mode: Mode
    max_turns: int
    repeats: int
    shard: Shard
    arms: tuple[ArmProvenance, ...]


class Report(Frozen):
    format: int = REPORT_FORMAT
    answer: str
    """A paragraph for each of `verdicts`, and then those on what they do not cover."""
    verdicts: tuple[Verdict, ...] = ()
    suite: str
    seed: int
    tasks: int
    templates: int
    caveats: tuple[str, ...]
    """What is missing, left out or unequal in these runs."""
    arms: tuple[ArmSummary, ...]
    comparisons: tuple[ComparisonTable, ...]
    breakdowns: tuple[Breakdown, ...]
    spend: tuple[Spend, ...]
    judging: tuple[Judging, ...]
    notes: SuiteNotes
    provenance: tuple[RunProvenance, ...]
    parts: tuple[Part, ...] = ()
    """Empty unless there are both investigations and other tasks."""

    def paragraphs(self) -> list[str]:
        return self.answer.split("\n\n")

    def arms_by_agent(self) -> dict[str, list[ArmSummary]]:
        return {each.agent: [arm for arm in self.arms if arm.agent == each.agent] for each in self.arms}

    def is_scripted(self, agent: str) -> bool:
        """`agent` is as in `ArmSummary.agent`."""
        return any(run.agent.kind == "scripted" and agent.startswith(run.agent.label) for run in self.provenance)
