"""The `[questions]` part of a suite file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, field_validator, model_validator

from bench.core.answer import Answer, Instant, Interval, Number
from bench.core.errors import InputError
from bench.core.frozen import Frozen
from bench.core.units import is_percent, is_readable
from bench.core.userfiles import validate
from bench.suites.yours.questions.sheet import read_sheet

MAX_TASKS = 1_000
"""From each source."""

STARTER = """\
[questions]
composed = 60  # made up over your tables
injected = 48  # about events that are put into copies of your series
# file = "questions.csv"  # your own, with the keys below as columns

# [[questions.own]]
# question = "What was the highest temperature on 3 March 2026 (UTC)?"
# value = 21.4  # or entities, time, start and end, or sql = "SELECT ..."
# unit = "degC"
# tolerance = 0.05
"""

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Label = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]


class Own(Frozen):
    """One of the user's questions."""

    question: Text
    id: Label | None = None
    kind: Annotated[Text, StringConstraints(max_length=60, pattern=r"\w")] | None = None
    """Questions of one kind count as one template in statistics."""
    value: Number | None = None
    unit: Text | None = None
    tolerance: float | str | None = None
    """In the value's unit, or as in "2%" a share of the value."""
    difference: StrictBool = False
    """The value is a change or a spread, so a temperature converts without its offset."""
    entities: tuple[Text, ...] | None = Field(None, min_length=1)
    time: Instant | None = None
    start: Instant | None = None
    end: Instant | None = None
    slack_seconds: Number = Field(0.0, ge=0)
    refused: StrictBool = False
    sql: Text | None = None
    note: str = ""

    @field_validator("entities", mode="before")
    @classmethod
    def _may_be_one(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("tolerance", mode="before")
    @classmethod
    def _is_a_size(cls, given: object) -> object:
        is_number = isinstance(given, int | float) and not isinstance(given, bool) and 0 <= given < float("inf")
        if not (is_number or (isinstance(given, str) and re.fullmatch(r"\d+(\.\d+)? ?%", given))):
            raise ValueError('give a number that is not negative, or a share of the value such as "2%"')
        return given

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.time and self.start):
            raise ValueError("give either time, or both start and end")
        if self.start and self.end and self.end < self.start:
            raise ValueError("end is before start")
        typed = self.value is not None or self.entities or self.time or self.start
        if sum(map(bool, (typed, self.sql, self.refused))) != 1:
            raise ValueError("give the answer in one way: typed (value, entities, time, start and end), sql or refused")
        if (self.unit or self.tolerance is not None) and self.value is None and not self.sql:
            raise ValueError("unit and tolerance go with a value. For times, give slack_seconds")
        if self.unit and not is_readable(self.unit):
            raise ValueError(f"answers cannot be converted to the unit {self.unit!r}. Give its usual symbol, or none")
        if self.unit and isinstance(self.tolerance, str) and is_percent(self.unit):
            raise ValueError("the value is a percentage, so give the tolerance in points, with no % sign")
        return self

    @property
    def typed(self) -> Answer:
        start, end = self.time or self.start, self.time or self.end
        interval = Interval(start=start, end=end) if start and end else None
        return Answer(value=self.value, entities=self.entities, interval=interval, refused=self.refused or None)


class Questions(Frozen):
    composed: int = Field(60, ge=0, le=MAX_TASKS, strict=True)
    injected: int = Field(48, ge=0, le=MAX_TASKS, strict=True)
    own: tuple[Own, ...] = Field((), max_length=MAX_TASKS)


class _Sheet(Frozen):
    """The keys that say where further questions are."""

    file: str | None = None
    decimal: Literal[".", ","] | None = None


def inlined(questions: Any, folder: Path) -> dict[str, Any]:
    """A suite file's `[questions]` as plain JSON, with the rows of its `file` among `own`, so that a run holds them."""
    if not isinstance(questions, dict) or not isinstance(listed := questions.get("own", []), list):
        raise InputError("Write the suite file's questions under [questions], and each of yours as [[questions.own]].")
    sheet = validate(_Sheet, {key: questions[key] for key in _Sheet.model_fields if key in questions}, "[questions]")
    placed = [(f"Question {number} of [[questions.own]]", each) for number, each in enumerate(listed, 1)]
    if sheet.file:
        placed += read_sheet(folder / Path(sheet.file).expanduser(), list(Own.model_fields), sheet.decimal)
    if len(placed) > MAX_TASKS:
        raise InputError(f"There are {len(placed):,} questions of your own; the limit is {MAX_TASKS:,}.")
    own: list[Own] = []
    first_places: dict[tuple[str, str], str] = {}
    for place, content in placed:
        own.append(each := validate(Own, content, place))
        for key, text in (("question", each.question), ("id", each.id)):
            if text and (first := first_places.setdefault((key, text.casefold()), place)) != place:
                raise InputError(f"{place}: its {key} is a repeat. The first: {first}.")
    rest = {key: value for key, value in questions.items() if key not in _Sheet.model_fields}
    return validate(Questions, {**rest, "own": own}, "[questions]").model_dump(mode="json", exclude_unset=True)
