"""How version 0.1.0 worded and marked tasks, so that the runs which it stored can be verified."""

import re
from collections.abc import Mapping

from pydantic import ValidationError

from bench.core.answer import Answer, Verdict
from bench.core.frozen import Frozen
from bench.core.protocol import QueryResult
from bench.core.units import registry
from bench.scoring.openrca import OpenRcaCheck
from bench.scoring.result import ResultCheck
from bench.scoring.result_table import Submitted
from bench.scoring.task import Task, grade
from bench.scoring.typed import TypedCheck

_FIRST = "0.1.0"

_REWORDED = ("fleet-fuel-around-overheat", "hosts-failed-requests", "hosts-error-burst")
_ADDED = " Where a counter falls it has restarted from zero, so the reading after the fall counts in full."


def worded_by(task: Task, kit_version: str) -> Task:
    """The task exactly as that version had it."""
    reworded = kit_version == _FIRST and task.template in _REWORDED
    return task.model_copy(update={"question": task.question.replace(_ADDED, "")}) if reworded else task


def marked_by(
    kit_version: str, task: Task, transcript_arguments: object, result: QueryResult | None
) -> tuple[Answer, Verdict] | None:
    """The answer that the version read from an accepted submission's arguments, and its verdict.

    None where today's rules apply: to any other version, and to an episode with no submission. Arguments that the
    version could not have accepted give an empty answer.
    """
    if kit_version != _FIRST or transcript_arguments is None:
        return None
    try:
        answer = Answer.model_validate(transcript_arguments)
    except ValidationError:
        return Answer(), grade(task, None)
    checks: dict[str, type[Frozen]] = {"typed": _FirstTyped, "openrca": _FirstOpenRca, "result": _FirstResult}
    check = checks.get(task.check.kind, type(task.check)).model_validate(vars(task.check))
    return answer, grade(task.model_copy(update={"check": check}), answer, result)


class _FirstTyped(TypedCheck):
    def _in_unit(self, value: float, given: str, unit: str | None) -> float | None:
        if not unit:
            return value / 100 if given in ("%", "percent") else value
        if given == unit:
            return value
        try:
            source, wanted = (registry().parse_units(_first_spelling(text)) for text in (given, unit))
            zero = registry().convert(0.0, source, wanted) if self.difference else 0.0
            return float(registry().convert(value, source, wanted) - zero)
        except Exception:  # Pint's parser raises a dozen kinds of error on arbitrary text.
            return None

    def _meant(self, name: str, aliases: Mapping[str, str]) -> str:
        return aliases.get(name, name)

    def _plain(self, name: str) -> str:
        return " ".join(name.split()).casefold()


class _FirstOpenRca(OpenRcaCheck):
    def grade(self, expected: Answer, answer: Answer) -> Verdict:
        return self._grade_as_spelled(expected, answer)


class _FirstResult(ResultCheck):
    def _read(self, result: QueryResult, durations: Mapping[str, float] | None) -> Submitted:
        return Submitted(result.columns, result.rows)


_FIRST_PHRASES = [
    (r"^([CF])$", r"deg\1"),
    (r"^(?:kwh|KWh)$", "kWh"),
    (r"^k[pm]h$", "km/h"),
    (r"^RPM$", "rpm"),
    (r"^PSI$", "psi"),
    (r"^Bar$", "bar"),
    (r"^KB$", "kB"),
    (r"^(?:pp|pct)$", "percent"),
    (r"(?i)\b(?:percentage|percent)[ _]points?\b", "percent"),
    (r"(?i)(?:\bdeg(?:rees?)?[ _]?|[°º] ?)(?:C|Celsius)\b|\bCelsius\b|℃", "degC"),
    (r"(?i)(?:\bdeg(?:rees?)?[ _]?|[°º] ?)(?:F|Fahrenheit)\b|\bFahrenheit\b|℉", "degF"),
    (r"(?i)\b(kilo|mega)?watt[ -]hours?\b", r"\1watt_hour"),
    (r"(?i)\b(?:revolutions|rev|r) ?(?:per |/ ?)min(?:ute)?\b", "rpm"),
    (r"(?i)\b(?:requests?|reqs?|errors?|readings?|samples?|events?|cycles?|units?|pieces?|parts?)\b", "count"),
    (r"(?i)\b[rq]ps\b", "count/s"),
    (r"(?<=[a-z])([23])\b", r"^\1"),
    (r"/ ?100 ?km\b", "/hectokilometer"),
    (r"^(?:/|per )", "1/"),
]
# Pint evaluates arithmetic, and a tower of powers would never finish.
_FIRST_PLAIN = re.compile(
    r"(?:[^\d^*⁰¹²³⁴-⁹]|\*(?!\*)|^1(?=/)|(?:(?:\^|\*\*)-?\d|[¹²³])(?![\d\s)]*[\d^⁰¹²³⁴-⁹]|[\s)]*\*\*)|(?<=H)2)*"
)


def _first_spelling(text: str) -> str:
    if len(text) > 64:
        raise ValueError("too long for a unit")
    for pattern, replacement in _FIRST_PHRASES:
        text = re.sub(pattern, replacement, text)
    if not _FIRST_PLAIN.fullmatch(text):
        raise ValueError("not a plain unit")
    return text
