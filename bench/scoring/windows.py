from typing import Literal

from bench.scoring.answer import Answer, Verdict
from bench.server.frozen import Frozen


class WindowsCheck(Frozen):
    kind: Literal["windows"] = "windows"

    def grade(self, expected: Answer, answer: Answer) -> Verdict:
        raise NotImplementedError
