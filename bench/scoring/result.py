"""The check of a submitted query, by the rows that it returned."""

from collections.abc import Mapping
from typing import Literal

from bench.core.answer import Answer, Verdict
from bench.core.frozen import Frozen
from bench.core.names import as_seen
from bench.core.protocol import QueryResult
from bench.scoring.result_faults import Evidence, classify
from bench.scoring.result_match import best_fit
from bench.scoring.result_table import Gold, Submitted


class ResultCheck(Frozen):
    kind: Literal["result"] = "result"
    gold: Gold
    evidence: Evidence

    def grade(
        self, answer: Answer, result: QueryResult | None, durations: Mapping[str, float] | None = None
    ) -> Verdict:
        """A wrong verdict's diagnosis is its `FailureClass`.

        `durations` is as `Submitted` takes it. Without it, an interval stands for its seconds in any column of values.
        """
        if not answer.query or result is None:
            return Verdict.wrong("no query", "validity")
        if result.error is not None:
            return Verdict.wrong("the query did not run", "validity")
        if result.cut:
            return Verdict.wrong("the result is too large to fetch", "output")
        given = self._read(result, durations)
        match best_fit(self.gold, given):
            case "exact":
                return Verdict.right()
            case "misordered":
                return Verdict.wrong("the rows are in the wrong order", "output")
            case "mislabelled":
                return Verdict.wrong("the columns are not named for the series that they hold", "schema")
        failure, reason = classify(self.gold, self.evidence, answer.query, given, result.engine)
        return Verdict.wrong(reason, failure)

    def _read(self, result: QueryResult, durations: Mapping[str, float] | None) -> Submitted:
        if durations is None:
            durations = {column.name: 1.0 for column in self.gold.columns if not column.key}
        rows = [[as_seen(cell) if isinstance(cell, str) else cell for cell in row] for row in result.rows]
        return Submitted([as_seen(name) for name in result.columns], rows, durations)
