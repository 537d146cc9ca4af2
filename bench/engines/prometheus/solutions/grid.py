"""Exact PromQL. A subquery whose every step holds at most one sample of a series meets each sample exactly once."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Grid:
    """The steps from `first` to `last`, in seconds since 1970. Both are multiples of `step`, as a subquery's are.

    The methods take and give expressions. One that is to be evaluated at each step is called a stream.
    """

    first: int
    last: int
    step: int
    reach: int | None = None
    """How far back the previous sample is looked for, if not over the whole grid."""

    def only(self, stream: str) -> str:
        return f"({stream} and on() (vector(time()) >= {self.first} <= {self.last}))"

    def over(self, function: str, stream: str) -> str:
        """A range function of all the steps, whenever it is evaluated."""
        return call(function, f"({stream})[{self.last - self.first or 1}s:{self.step}s] @ {self.last}")

    def back(self, function: str, stream: str, seconds: int | None = None) -> str:
        """A range function of the steps up to this one."""
        return call(function, f"({stream})[{seconds or self.reach or self.last - self.first}s:{self.step}s]")

    def ahead(self, function: str, stream: str, seconds: int, skipping: int = 0) -> str:
        """A range function of the steps from this one on, up to but not including `seconds` later.

        With nothing skipped, the subquery starts when its parent does, and Prometheus then misplaces any `@` in it.
        """
        length = seconds - self.step
        return call(function, f"({stream})[{length}s:{self.step}s] offset -{length + skipping}s")

    def before(self, stream: str) -> str:
        """Each sample's predecessor."""
        return f"({stream} - {self.back('idelta', stream)})"

    def steps(self, stream: str) -> str:
        """Each sample minus its predecessor."""
        return f"({self.back('idelta', stream)} and {stream})"

    def growth(self, counter: str) -> str:
        """What a counter gained since its previous sample. Unlike `increase`, it does not extrapolate."""
        steps = self.back("idelta", counter)
        return f"(({steps} >= 0 and {counter}) or ({counter} and {steps}))"

    def mean(self, stream: str, by: str = "") -> str:
        """Of the samples of several series together."""
        total, count = (self.over(function, stream) for function in ("sum_over_time", "count_over_time"))
        return f"(sum by({by})({total}) / sum by({by})({count}))"

    def since(self, times: str, openers: str) -> str:
        """How long each of these times is after the latest opener."""
        return f"({times} - {self.back('last_over_time', openers)})"


def call(function: str, argument: str) -> str:
    """`function` may come with its first argument, as in `quantile(0.5`."""
    return f"{function}, {argument})" if "(" in function else f"{function}({argument})"


def labelled(stream: str, label: str, value: str, on: str = "") -> str:
    """The stream with a value as a label, so that it can be grouped by that."""
    return f'({stream} * on({on}) group_left({label}) count_values by({on})("{label}", {value}))'


def apart(stream: str, within: int | None = None) -> str:
    """Each sample as a series of its own, so that an aggregation takes in samples of different times.

    It is far quicker to keep apart only those `within` so many seconds of each other.
    """
    return labelled(stream, "step", f"vector(time() % {within})" if within else "vector(time())")


def one_of(label: str, values: Iterable[str]) -> str:
    return f"{label}=~`{'|'.join(value.replace('.', '[.]') for value in values)}`"
