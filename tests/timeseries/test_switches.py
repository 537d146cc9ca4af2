"""Each switch changes its own feature, and the words that promise it, and nothing else."""

import pytest

from bench.arms.definitions import ARMS
from bench.core.transcript import ToolCall, ToolResult
from bench.report.activity import SIGNS
from tests.timeseries.client import open_tools

PROBES = {
    "long range": ("query_range", {"table": "narrow", "series": "A1.pressure"}),
    "fine buckets": ("query_range", {"table": "metrics", "series": {"core": 0}, "bucket": "12h"}),
    "many rows": ("run_sql", {"sql": "SELECT time FROM logs ORDER BY time"}),
    "bad table": ("describe_table", {"table": "narow"}),
    "bad series": ("latest_values", {"table": "narrow", "series": "A1.presure"}),
    "bad sql": ("run_sql", {"sql": "SELECT locf(value) FROM narrow"}),
    "columns": ("describe_table", {"table": "wide"}),
    "search": ("find_series", {"query": "coolant"}),
    "summary": ("query_range", {"table": "metrics", "aggregates": ["mean"]}),
}
CHANGED = {
    "metadata": {"long range": "bar", "columns": "km/h", "search": "Outlet pressure"},
    "downsampling": {"long range": "Downsampled", "fine buckets": "Downsampled"},
    "helpful-errors": {"bad table": "Nearest", "bad series": "Nearest", "bad sql": "Hint"},
    "result-caps": {"many rows": "[cut"},
    "sql": {"many rows": "[cut", "bad sql": "Hint"},
}
"""For each switch, the probes that change, with what they then lack."""
PROMISES = {
    "metadata": ("unit", "descriptions"),
    "downsampling": ("downsampl", "peaks"),
    "helpful-errors": ("nearest",),
    "result-caps": ("A reply holds",),
    "sql": ("run_sql", "SQL", "time_bucket"),
}


def replies(tools):
    return {name: tools.reply(tool, **arguments) for name, (tool, arguments) in PROBES.items()}


def seen_to_act(feature, replies):
    """The probes in whose replies a report would find the feature."""
    return {
        name
        for name, (tool, arguments) in PROBES.items()
        if SIGNS[feature].seen(
            ToolCall(id="", name=tool, arguments=arguments),
            ToolResult(call_id="", text=replies[name].text, is_error=replies[name].is_error),
        )
    }


def words(tools):
    each = (f"{tool.description} {list(tool.input_schema['properties'].values())}" for tool in tools.info.tools)
    return " ".join([tools.info.instructions, *each])


@pytest.mark.parametrize("feature", ARMS["duckdb-mcp"].switches)
def test_a_switch_changes_one_thing(duckdb, feature):
    with open_tools("duckdb", (feature,)) as ablated:
        full, less = replies(duckdb), replies(ablated)
        promised = words(ablated)
    assert {name for name in PROBES if full[name] != less[name]} == set(CHANGED[feature])
    assert (seen_to_act(feature, full), seen_to_act(feature, less)) == (set(CHANGED[feature]), set())
    for name, lost in CHANGED[feature].items():
        assert lost in full[name].text
        assert lost not in less[name].text
        assert less[name].is_error == (feature == "sql" or full[name].is_error)
    for other, promises in PROMISES.items():
        gone = other == feature or (other, feature) == ("helpful-errors", "sql")  # Only run_sql speaks of its hints.
        assert [promise in promised for promise in promises] == [not gone] * len(promises)
    if feature == "downsampling":
        assert "The whole result has 889 rows.\n[cut" in less["long range"].text
