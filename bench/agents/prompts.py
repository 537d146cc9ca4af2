"""Every word that the loop says to a model. These are experimental variables, hashed into the manifest."""

import re

from bench.agents.submission import SUBMIT_TOOLS, in_language
from bench.core.frozen import digest
from bench.core.transcript import Mode

SYSTEM: dict[Mode, str] = {
    "agent": """\
You answer one question about time-series data, using the tools that you are given. Nobody will reply to a question \
of yours.

- Base the answer on the data. Find out what the tables and series mean before you rely on them.
- The question's own definitions, time zone and precision decide what is right.
- The data is read-only.
- Finish by calling submit_answer, once. Text outside that call is not read.
- You have at most {max_turns} replies, including the one that submits. One reply may call several tools.

{instructions}""",
    "query": """\
You translate one question about time-series data into one SQL query. You are given the schema, and cannot run \
anything. Nobody will reply to a question of yours.

- The question's own definitions, time zone and precision decide what is right.
- The data is read-only.
- Finish by calling submit_answer, once. Text outside that call is not read.

These notes on the database may mention other tools, which you do not have.

{instructions}""",
}

WITH_SCHEMA = "{question}\n\nThe schema:\n\n{schema}"
REMINDER = "You have not submitted an answer. Call submit_answer now, or go on working and then call it."
ACCEPTED = "The answer is recorded."
UNKNOWN_TOOL = "There is no tool named {name!r}. The tools are {tools}."
NOT_AN_OBJECT = "A tool's arguments must be a JSON object."
PAST_LIMIT = {
    "depth": "Not run: the arguments are nested more than {limit} deep.",
    "digits": "Not run: the arguments hold an integer of more than {limit} digits.",
    "bytes": "Not run: the arguments are larger than {limit:,} bytes.",
    "name": "Not run: an argument's name is longer than {limit} characters.",
    "calls": "Not run: one reply may make at most {limit} calls.",
}
OUT_OF_TIME = "Not run: this task's calls have used its {seconds:g} s, and it has ended with no answer."
BLOCK_LEFT_OUT = "[Left out: nested too deep, or holding too long an integer.]"


def system_prompt(
    mode: Mode, max_turns: int, instructions: str, own: str | None = None, language: str | None = None
) -> str:
    """The same in every arm, but for its instructions and language. `own` is the user's text, in place of the kit's.

    The instructions come at its end unless it places them. Braces other than the two placeholders stay.
    """
    text = own or in_language(SYSTEM[mode], language)
    if "{instructions}" not in text:
        text += "\n\n{instructions}"
    values = {"{max_turns}": str(max_turns), "{instructions}": instructions}
    return re.sub("|".join(map(re.escape, values)), lambda found: values[found[0]], text).strip()


def prompt_hash(mode: Mode, own: str | None = None) -> str:
    system = own or SYSTEM[mode]
    return digest(system, WITH_SCHEMA, REMINDER, ACCEPTED, UNKNOWN_TOOL, NOT_AN_OBJECT, [*SUBMIT_TOOLS.values()])
