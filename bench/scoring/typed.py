"""The check of a value, a set of entities, an interval or a refusal."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from bench.core.answer import Answer, Interval, Verdict
from bench.core.frozen import Frozen
from bench.core.names import as_seen
from bench.core.units import convert, is_percent


class TypedCheck(Frozen):
    """Every part that the expected answer has must match. Parts that it lacks were not asked for, and are ignored."""

    kind: Literal["typed"] = "typed"
    tolerance: float = Field(0.0, ge=0)
    """How far a value may be off, in the expected answer's unit."""
    difference: bool = False
    """The value is a change or a spread, so temperatures convert without their offset."""
    slack_seconds: float = Field(0.0, ge=0)
    """How far each end of an interval may be off."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """Other accepted names, each mapped to the entity that it stands for."""
    unit_unstated: bool = Field(False, exclude_if=lambda unstated: not unstated)
    """The value may have a unit that its author left out, so 45 % is right for 45 as well as for 0.45."""

    def grade(self, expected: Answer, answer: Answer) -> Verdict:
        if expected.refused:
            return Verdict.right() if answer.refused else Verdict.wrong("answered where a refusal was due")
        if answer.refused:
            return Verdict.wrong("refused a question that has an answer")
        faults = []
        if expected.value is not None:
            faults.append(self._value_fault(expected.value, expected.unit, answer))
        if expected.entities is not None:
            faults.append(self._entities_fault(expected.entities, answer.entities))
        if expected.interval is not None:
            faults.append(self._interval_fault(expected.interval, answer.interval))
        if not faults:
            raise ValueError("the expected answer is empty, so anything would pass")
        return Verdict.wrong("; ".join(filter(None, faults))) if any(faults) else Verdict.right()

    def _value_fault(self, expected: float, unit: str | None, answer: Answer) -> str | None:
        if answer.value is None:
            return "no value"
        given = (answer.unit or "").strip()
        if unit and not given:
            return "no unit"
        value = self._in_unit(answer.value, given, unit)
        if value is None:
            return f"the unit does not convert to {unit}"
        rounding = 1e-9 * abs(expected)  # Conversion must not push a value at the very edge outside.
        off = min(abs(each - expected) for each in ([value, answer.value] if self.unit_unstated else [value]))
        return None if off <= self.tolerance + rounding else "the value is outside the tolerance"

    def _in_unit(self, value: float, given: str, unit: str | None) -> float | None:
        if unit:
            return convert(value, given, unit, difference=self.difference)
        return value / 100 if given and is_percent(given) else value

    def _entities_fault(self, expected: tuple[str, ...], given: tuple[str, ...] | None) -> str | None:
        if not given:
            return "no entities"
        aliases = {self._plain(alias): self._plain(name) for alias, name in self.aliases.items()}
        named = {self._meant(self._plain(name), aliases) for name in given}
        wanted = {self._plain(name) for name in expected}
        return None if named == wanted else f"entities: {len(wanted - named)} missing, {len(named - wanted)} extra"

    def _meant(self, name: str, aliases: Mapping[str, str]) -> str:
        """Two names of one thing, as in "pump 4 (P4_E1)", stand for it. Names of two things stand for neither."""
        if name not in aliases and (both := re.fullmatch(r"([^()]*[^() ]) ?\(([^()]+)\)", name)):
            first, second = (aliases.get(each, each) for each in both.groups())
            if first == second and first in aliases.values():
                return first
        return aliases.get(name, name)

    def _interval_fault(self, expected: Interval, given: Interval | None) -> str | None:
        if given is None:
            return "no interval"
        if given.end < given.start:
            return "the interval ends before it starts"
        off = max(abs(given.start - expected.start), abs(given.end - expected.end))
        return None if off.total_seconds() <= self.slack_seconds else "an end of the interval is off"

    def _plain(self, name: str) -> str:
        return as_seen(name).casefold()
