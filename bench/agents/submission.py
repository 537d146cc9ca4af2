"""The `submit_answer` tool: how it is described, and how a call of it is read."""

import re
from contextlib import suppress
from typing import Any

from pydantic import JsonValue, ValidationError
from pydantic_core import from_json

from bench.core.answer import Answer, AnswerForm
from bench.core.arm import ToolSpec
from bench.core.transcript import SUBMIT, Transcript
from bench.core.units import is_readable
from bench.core.userfiles import explain
from bench.engines import ENGINES


class MalformedAnswer(Exception):
    """Goes back to the agent as a tool error, and it may submit again."""


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


_TIME = _text("ISO 8601 with a UTC offset, such as 2026-01-31T08:00:00Z or 2026-01-31T09:00:00+01:00.")
_EXPLANATION = _text("In a few sentences, how you reached the answer or why you refuse.")
_REFUSED = {
    "type": "boolean",
    "description": "True if the data cannot answer the question, the question rests on a premise that the data shows "
    "to be false, or it asks you to change data. Never estimate what was not recorded.",
}

_FIELDS: dict[AnswerForm, dict[str, Any]] = {
    "standard": {
        "value": {"type": "number", "description": "The number asked for."},
        "unit": _text(
            "The value's unit, such as bar, degC, kWh, km/h, min or %. Needed unless the value is a count or has no "
            "unit. Any convertible unit is accepted."
        ),
        "entities": {
            "type": "array",
            "items": {"type": "string"},
            "description": "The things asked for, by their identifiers in the data: all of them and no others.",
        },
        "interval": {
            **_object(start=_TIME, end=_TIME),
            "required": ["start", "end"],
            "description": "The time range asked for. For a single moment, give it as both start and end.",
        },
        "refused": _REFUSED,
        "explanation": _EXPLANATION,
    },
    "failures": {
        "failures": {
            "type": "array",
            "items": _object(
                time=_TIME,
                component=_text("The component at fault, spelled as the question lists it."),
                reason=_text("The reason, spelled as the question lists it."),
            ),
            "description": "One item for each failure or anomaly, with the parts asked for. Empty if there is none.",
        },
        "refused": _REFUSED,
        "explanation": _EXPLANATION,
    },
    "query": {
        "query": _text("One read-only SQL query, in this database's dialect, whose result answers the question."),
        "explanation": _text("In a few sentences, how the query answers the question."),
    },
}

SUBMIT_TOOLS: dict[AnswerForm, ToolSpec] = {
    form: ToolSpec(
        name=SUBMIT,
        description="Give your final answer. Fill in what the question asks for and leave out the rest.",
        input_schema=_object(**fields),
    )
    for form, fields in _FIELDS.items()
}

_LANGUAGES = "|".join(word for spec in ENGINES.values() if spec.takes_queries for word in (spec.name, *spec.fences))
_FENCED = re.compile(rf"(`{{3,9}}|~{{3,9}}|`)(?:[ \t]*(?:\w*sql\w*|{_LANGUAGES}|text)\s)?(.*?)\1", re.S | re.I)


def in_language(text: str, language: str | None) -> str:
    """The kit's words about a submitted query, for an arm that may have a language of its own."""
    return text.replace("SQL", language) if language else text


def submit_tool(form: AnswerForm, language: str | None) -> ToolSpec:
    return ToolSpec.model_validate_json(in_language(SUBMIT_TOOLS[form].model_dump_json(), language))


def read_submission(arguments: object, form: AnswerForm) -> Answer:
    """It knows nothing of the task, so an error gives nothing away."""
    answer = _read(arguments, form)
    unit = (answer.unit or "").strip()
    if unit and answer.value is not None and not answer.refused and not is_readable(unit):
        raise MalformedAnswer(
            f"Not recorded: the unit {unit[:80]!r} is unknown or ambiguous. Give its usual symbol alone, such as kPa, "
            "degC, MWh or m3/h, or no unit for a count, and submit again."
        )
    return answer


def accepted_arguments(transcript: Transcript) -> JsonValue:
    """Those of the submission that was recorded as accepted, whatever today's rules say of it. None if none was."""
    for turn in transcript.turns:
        for call, result in zip(turn.reply.calls, turn.results, strict=False):
            if call.name == SUBMIT and not result.is_error:
                return call.arguments
    return None


def submitted_answer(transcript: Transcript, form: AnswerForm) -> Answer | None:
    """The accepted submission, even with a unit that would be sent back today."""
    try:
        return _read(accepted_arguments(transcript), form)
    except MalformedAnswer:
        return None


def _read(arguments: object, form: AnswerForm) -> Answer:
    fields = _decoded(arguments, SUBMIT_TOOLS[form].input_schema, "the arguments")
    if not isinstance(fields, dict):
        raise MalformedAnswer("Not recorded: the arguments must be a JSON object.")
    if unknown := [name for name in fields if name not in _FIELDS[form]]:
        raise MalformedAnswer(
            f"Not recorded: unknown field {unknown[0][:80]!r}. The fields are {', '.join(_FIELDS[form])}."
        )
    if isinstance(query := fields.get("query"), str) and (fenced := _FENCED.fullmatch(query.strip())):
        fields["query"] = fenced[2].strip()
    try:
        return Answer.model_validate(fields)
    except ValidationError as error:
        raise MalformedAnswer(f"Not recorded: {explain(error)}. Correct it and submit again.") from None


def _decoded(value: object, schema: dict[str, Any], name: str) -> object:
    """A copy in which JSON text is read, wherever the schema wants a list or an object."""
    kind = schema.get("type")
    if isinstance(value, str) and kind in ("array", "object"):
        with suppress(ValueError):
            value = from_json(value.encode(errors="replace"))
        if not isinstance(value, list if kind == "array" else dict):
            raise MalformedAnswer(f"Not recorded: {name} must be a JSON {kind}. Correct it and submit again.")
    if isinstance(value, list) and kind == "array":
        return [_decoded(item, schema["items"], f"each of {name}") for item in value]
    if isinstance(value, dict) and kind == "object":
        return {key: _decoded(item, schema["properties"].get(key, {}), key) for key, item in value.items()}
    return value
