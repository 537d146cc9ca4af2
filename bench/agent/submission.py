"""The `submit_answer` tool: how it is described, and how a call of it is read."""

from typing import Any

from pydantic import ValidationError

from bench.agent.transcript import SUBMIT, Transcript
from bench.arms.base import ToolSpec
from bench.scoring.answer import Answer, AnswerForm
from bench.userfiles import explain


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


def read_submission(arguments: object, form: AnswerForm) -> Answer:
    if not isinstance(arguments, dict):
        raise MalformedAnswer("Not recorded: the arguments must be a JSON object.")
    if unknown := [name for name in arguments if name not in _FIELDS[form]]:
        raise MalformedAnswer(f"Not recorded: unknown field {unknown[0]!r}. The fields are {', '.join(_FIELDS[form])}.")
    try:
        return Answer.model_validate(arguments)
    except ValidationError as error:
        raise MalformedAnswer(f"Not recorded: {explain(error)}. Correct it and submit again.") from None


def submitted_answer(transcript: Transcript, form: AnswerForm) -> Answer | None:
    """The first well-formed submission among the calls that were run."""
    for turn in transcript.turns:
        for call in turn.reply.calls[: len(turn.results)]:
            if call.name == SUBMIT:
                try:
                    return read_submission(call.arguments, form)
                except MalformedAnswer:
                    continue
    return None
