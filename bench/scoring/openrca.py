"""OpenRCA's scoring rule: a point for each time, component and reason asked for, under the best pairing of failures."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import permutations
from typing import Literal

from bench.core.answer import Answer, Failure, Verdict
from bench.core.frozen import Frozen
from bench.core.names import as_seen

SLACK = timedelta(seconds=60)


class OpenRcaCheck(Frozen):
    """The expected failures hold only the fields that the query asks for."""

    kind: Literal["openrca"] = "openrca"

    def grade(self, expected: Answer, answer: Answer) -> Verdict:
        return self._grade_as_spelled(with_plain_names(expected), with_plain_names(answer))

    def _grade_as_spelled(self, expected: Answer, answer: Answer) -> Verdict:
        if answer.refused:
            return Verdict.wrong("refused a question that has an answer")
        true, given = expected.failures or (), answer.failures or ()
        earned = score(true, given)
        if earned == 1:
            return Verdict.right()
        if len(given) != len(true):
            return Verdict.wrong(f"failures: {len(given)} given, {len(true)} asked for")
        return Verdict(correct=False, score=earned, reason="wrong " + ", ".join(sorted(set(misses(true, given)))))


def with_plain_names(answer: Answer) -> Answer:
    """The official rule, which `score` keeps to, compares names character by character."""
    failures = tuple(
        Failure(
            time=each.time,
            component=each.component and as_seen(each.component),
            reason=each.reason and as_seen(each.reason),
        )
        for each in answer.failures or ()
    )
    return answer.model_copy(update={"failures": failures})


def score(true: Sequence[Failure], given: Sequence[Failure]) -> float:
    """The share of points earned, to two decimals. A wrong number of failures earns none."""
    points = sum(len(failure.model_dump(exclude_none=True)) for failure in true)
    if not points:
        raise ValueError("the expected answer is empty, so anything would pass")
    if len(given) != len(true):
        return 0.0
    return round((points - len(misses(true, given))) / points, 2)


def misses(true: Sequence[Failure], given: Sequence[Failure]) -> list[str]:
    """The field of each point that is lost under the best pairing of equally many failures."""
    pairings = (zip(true, order, strict=True) for order in permutations(given))
    return min(([field for pair in pairing for field in _wrong_fields(*pair)] for pairing in pairings), key=len)


def _wrong_fields(true: Failure, given: Failure) -> list[str]:
    # The official format has whole seconds, so an exported answer scores the same as it does here.
    wrong = {
        "time": true.time is not None
        and (given.time is None or abs(given.time.replace(microsecond=0) - true.time) > SLACK),
        "component": true.component not in (None, given.component),
        "reason": true.reason not in (None, given.reason),
    }
    return [field for field, is_wrong in wrong.items() if is_wrong]
