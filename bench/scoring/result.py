from typing import Literal

from bench.scoring.answer import Answer, Verdict
from bench.server.frozen import Frozen


class ResultCheck(Frozen):
    kind: Literal["result"] = "result"

    def grade(self, answer: Answer, result: object) -> Verdict:
        raise NotImplementedError
