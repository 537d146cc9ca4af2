"""What a request has cost so far, kept outside the request so that no failure loses it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from bench.agents.base import Briefing
from bench.core.cost import Usage
from bench.core.transcript import Turn

_BYTES_A_TOKEN = 3
"""Prose has about four, and figures and code fewer. A cap on spending is better served by too many tokens."""


@dataclass
class Meter:
    stated: Usage | None = None
    """The latest usage that the server gave. Set it as soon as it is read."""
    received: int | None = None
    """Bytes of output. None until the reply has begun."""

    def count(self, output: str = "") -> None:
        """Call it with each piece of text, reasoning or arguments, and with nothing once a reply has begun."""
        self.received = (self.received or 0) + len(output.encode(errors="replace"))

    @property
    def billed(self) -> bool:
        return self.stated is not None or self.received is not None

    def estimate(self, briefing: Briefing, turns: Sequence[Turn]) -> Usage:
        """For a reply whose final usage never came. What the server did state is kept."""
        sent = [
            (turn.reply.content, [each.model_dump(exclude={"seconds"}) for each in turn.results], turn.follow_up)
            for turn in turns
            if not turn.discarded
        ]
        usage = self.stated or Usage()
        if not usage.prompt_tokens:
            usage = usage.model_copy(update={"input_tokens": _tokens(len(to_json([briefing, sent])))})
        return usage.model_copy(update={"output_tokens": max(usage.output_tokens, _tokens(self.received or 0))})


def _tokens(size: int) -> int:
    return math.ceil(size / _BYTES_A_TOKEN)
