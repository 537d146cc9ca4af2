from typing import Literal

from bench.scoring.answer import Answer, Verdict
from bench.server.frozen import Frozen


class OpenRcaCheck(Frozen):
    kind: Literal["openrca"] = "openrca"

    def grade(self, expected: Answer, answer: Answer) -> Verdict:
        raise NotImplementedError
