"""What the conformance suite must know of each engine: one module here, named as its folder, with a `CASES`."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Cases:
    """An engine that takes Python needs only `versions`. One with its own language also respells and claims."""

    versions: Sequence[str]
    """The keys of `Engine.versions` whose first two parts its instructions give."""
    other_versions: Mapping[str, str] = field(default_factory=dict)
    """Values for any other keys that they read. `{patch}` stands for the part that must not show."""

    query_tool: tuple[str, str] = ("run_sql", "sql")
    """The tool that runs a query, and its argument."""
    respelled: Mapping[str, str] = field(default_factory=dict)
    """Pieces of the suite's own statements that its language lacks, and what to write in their place."""
    reads: Sequence[str] = ()
    """Oddly written reads that its guard must accept. Each gives the one value 3."""
    plans: Sequence[str] = ()
    """Its other forms of EXPLAIN."""
    plan_header: str = ""
    """How the reply to one starts."""
    refused: Sequence[str] = ()
    """Its own ways to write, keep state or reach a file. `{out}`, `{secret}` and `{store}` become paths."""
    own_folder: str | None = None
    """A folder of the store where the engine itself would write if asked. `{out}` is then there."""
    errors: Sequence[str] = ()
    """How its errors start: for an unknown column, and for `SELECT 1 +`."""
    streams: bool = True
    """Whether it can give the first rows of a result that does not fit in memory."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """Expressions for the odd values of its types, and how each must be shown."""
    claims: Mapping[str, list | None] = field(default_factory=dict)
    """A query over `weeks.TABLE` for each form and fact in its instructions, with its one row, or `FAILS`."""

    def spell(self, sql):
        for common, own in self.respelled.items():
            sql = sql.replace(common, own)
        return sql


def cases_of(engine):
    return importlib.import_module(f"tests.engines.cases.{engine}").CASES
