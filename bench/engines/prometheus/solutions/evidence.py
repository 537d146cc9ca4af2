"""How an investigation tests its servers. A test is a query that scores each `host`, and a score above 1 convicts.

A term is a stream that averages zero or less on a sound server. Limits are in standard errors of its sum.
"""

from dataclasses import dataclass

from bench.core.answer import Answer
from bench.engines.prometheus.solutions.asking import Asking, series
from bench.engines.prometheus.solutions.grid import Grid, labelled
from bench.server.language import OwnScript


@dataclass(frozen=True)
class Evidence:
    grid: Grid

    def tally(self, term: str, limit: float) -> str:
        """Here the limit is on the sum itself."""
        return f"{self._sum(term)} / {limit}"

    def weigh(self, term: str, limit: float = 6, scatter: float | None = None, part: str = "") -> str:
        """`scatter` is for terms too few to show their own. With `part`, a label, a server's worst part counts."""
        return f"max by(host)({self._errors(term, scatter, part)}) / {limit}"

    def rhythm(self, term: str, cycle: int, limit: float) -> str:
        """The chi-square by which a term with a deviation of 1 depends on its place in a cycle of so many steps."""
        return f"sum by(host)({self._errors(self.phased(term, cycle), 1, 'phase')} ^ 2) / {limit}"

    def phased(self, term: str, cycle: int) -> str:
        return labelled(f"({term})", "phase", f"vector(time() / {self.grid.step} % {cycle})")

    def _errors(self, term: str, scatter: float | None, part: str) -> str:
        variance = self._sum(f"({term}) * 0 + {scatter**2}" if scatter else f"({term}) ^ 2", part)
        return f"({self._sum(term, part)} / sqrt({variance}))"

    def _sum(self, term: str, part: str = "") -> str:
        return f"sum by(host, {part})({self.grid.over('sum_over_time', term)})"


def by_host(query: str) -> Asking[str]:
    """Its result written out as a vector, so that later queries need not work it out again."""
    rows = yield from series(f"round({query}, 1e-8)")
    return "(" + " or ".join(sorted(with_label(f"vector({row['value']})", "host", row["host"]) for row in rows)) + ")"


def with_label(vector: str, label: str, value: str) -> str:
    return f'label_replace({vector}, "{label}", "{value}", "", "")'


def convict(*tests: str) -> OwnScript:
    """One call for each. The last digits of a sum vary with its order, so scores are rounded."""
    found = set()
    for test in tests:
        found |= {row["host"] for row in (yield from series(f"round({test}, 0.01) > 1"))}
    return Answer(entities=tuple(sorted(found)))
