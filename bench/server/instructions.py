"""What the model is told of each arm: the block in its engine's instructions.py, then its toolset's paragraph.

Every arm has the same four headings. Nothing here knows a task, or promises what a switch can turn off.
The tests run every form in backticks on its engine.
"""

import importlib
from collections.abc import Mapping

from bench.core.protocol import Toolset


def release(version: str, parts: int = 2) -> str:
    """A patch version would change the prompt, and so part a run from its continuation."""
    return ".".join(version.split(".")[:parts])


PYTHON_TOOLS = (
    "Tools: start with DATA_DIR/dictionary.md, each table's files and columns. If it is long, search it or tables.md."
)
_DISCOVERY = "Tools: start with list_tables, which can search, then describe_table, for one or more tables."
_SERIES = f"""\
{_DISCOVERY} Use find_series to find a series or column from a few words, or to read a table with no time column; \
latest_values for each series' last row, overall or as of a time; and query_range for rows, aggregates or buckets \
over a range, of each series or across them, in any time zone."""
SQL_TOOLS: dict[Toolset, str] = {
    "generic": f"{_DISCOVERY} Query with run_sql, and aggregate there rather than reading many rows.",
    "timeseries": f"{_SERIES} Use run_sql for the rest, such as joins, and aggregate rather than reading many rows.",
}
WITHOUT_SQL = f"""\
Data: read-only tables, which only the tools reach. Times are in UTC unless a call names a time zone.

{_SERIES} Aggregate rather than reading many rows."""
"""All that an arm says when `sql` is off, since its engine's block is about writing SQL."""


def engine_instructions(engine: str, versions: Mapping[str, str]) -> str:
    text: str = importlib.import_module(f"bench.engines.{engine}.instructions").instructions(versions)
    return text
