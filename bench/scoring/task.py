"""A task, and the grading of an answer to it."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, JsonValue

from bench.core.answer import Answer, AnswerForm, Verdict
from bench.core.frozen import Frozen
from bench.core.protocol import QueryResult
from bench.scoring.durations import durations
from bench.scoring.openrca import OpenRcaCheck
from bench.scoring.result import ResultCheck
from bench.scoring.typed import TypedCheck
from bench.scoring.windows import WindowsCheck

Band = Literal["easy", "medium", "hard"]

INTENTS = {
    1: "window aggregation",
    2: "temporal change",
    3: "temporal localisation",
    4: "relationship",
    5: "conditional filtering",
    6: "statistics",
    7: "sorting and ranking",
    8: "metadata",
    9: "domain knowledge",
}
"""TQTS-Bench's nine query intents."""

Check = Annotated[TypedCheck | OpenRcaCheck | WindowsCheck | ResultCheck, Field(discriminator="kind")]


class Focus(Frozen):
    """The series that a task is about, for plots."""

    table: str
    column: str
    where: dict[str, str | int]
    start: AwareDatetime
    end: AwareDatetime


class Task(Frozen):
    id: str
    template: str
    """Also the cluster, in statistics: tasks of one template succeed and fail together."""
    family: str
    workload: str
    question: str
    form: AnswerForm = "standard"
    expected: Answer
    check: Check
    traps: dict[str, Answer] = Field(default_factory=dict)
    """What each tempting wrong method gives, the most tempting first."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """What the reference solution is given. Never the truth."""
    intents: tuple[int, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    """Further ways to group tasks in a report, such as `tier`."""
    focus: Focus | None = None
    solved: bool = Field(True, exclude_if=bool)
    """Whether there is a reference solution. A user's own question has none."""

    @property
    def band(self) -> Band | None:
        return band_of(self.intents) if self.intents else None


def band_of(intents: tuple[int, ...]) -> Band:
    return "easy" if len(intents) <= 3 else "medium" if len(intents) <= 5 else "hard"


def grade(task: Task, answer: Answer | None, result: QueryResult | None = None) -> Verdict:
    """The verdict on an answer. `result` is what the answer's query returned, where the task asks for a query."""
    if answer is None:
        return Verdict.wrong("no answer")
    check = task.check
    if isinstance(check, ResultCheck):
        return check.grade(answer, result, durations(check.gold, task.params) if task.params else None)
    verdict = check.grade(task.expected, answer)
    if verdict.correct:
        return verdict
    trap = next((name for name, trapped in task.traps.items() if check.grade(trapped, answer).correct), None)
    return verdict.model_copy(update={"diagnosis": trap}) if trap else verdict
