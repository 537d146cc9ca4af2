"""The use of the tools' options is counted where an arm offers them."""

import re

import pytest

from bench.core.arm import ToolSpec, Variant
from bench.core.transcript import ToolCall, ToolResult
from bench.report.summary import summarize
from bench.report.text import WIDTH, render
from bench.report.tool_options import OPTIONS, options_offered, options_used
from bench.runs.folder import EPISODES, MANIFEST, RunFolder
from bench.server.timeseries.descriptions import FIND_SERIES_SCHEMA, QUERY_RANGE_SCHEMA
from tests.formats.test_stored import FUEL
from tests.report.runs import make_run, make_tasks, started


@pytest.mark.parametrize(
    ("tool", "arguments", "used"),
    [
        ("list_tables", {"query": "pump", "offset": 0}, {"listing search"}),
        ("find_series", {"query": "pump", "offset": 20}, {"paging"}),
        ("query_range", {"aggregates": ["first", "mean"], "dedupe": False}, set()),
        ("query_range", {"aggregates": '["slope", "first_above(3)"]'}, {"slope", "crossing"}),
        ("query_range", {"combine": "pool", "after_dedupe": [{}]}, {"groups", "dedupe", "after dedupe"}),
        ("latest_values", {"unit": "bar"}, {"unit"}),
        ("submit_answer", {"unit": "bar"}, set()),
    ],
)
def test_an_option_counts_in_a_call_that_worked(tool, arguments, used):
    call = ToolCall(id="", name=tool, arguments=arguments)
    worked, failed = (ToolResult(call_id="", text="", is_error=error) for error in (False, True))
    assert (options_used([(call, worked)]), options_used([(call, failed)])) == (used, set())


def test_the_report_counts_the_options_that_the_arm_offers(tmp_path):
    schemas = {"find_series": FIND_SERIES_SCHEMA, "query_range": QUERY_RANGE_SCHEMA}
    tools = tuple(ToolSpec(name=name, description="", input_schema=schema) for name, schema in schemas.items())
    arm = started(Variant(arm="timelake-mcp"))
    info = arm.info.model_copy(update={"tools": tools})
    assert set(OPTIONS) - set(options_offered(info)) == {"listing search"}

    arm = arm.model_copy(update={"info": info, "tools_hash": info.tools_hash})
    run = make_run(tmp_path / "run", ["timelake-mcp"], lambda *_: {"tool": "query_range"}, make_tasks(5, 1))
    (run.path / MANIFEST).write_text(run.manifest.model_copy(update={"arms": (arm,)}).model_dump_json())
    episodes = run.path / EPISODES
    episodes.write_text(episodes.read_text().replace('"input":{"sql"', '"input":{"unit"', 2))
    report = summarize([RunFolder(run.path)])
    assert {name: count for name, count in report.arms[0].use.options.items() if count} == {"unit": 2}
    assert re.search(r"^timelake-mcp +5( +0){6} +2$", render(report, width=WIDTH), re.MULTILINE)


def test_an_older_release_is_not_said_to_have_left_them_unused():
    assert summarize([RunFolder(FUEL)]).arms[0].use.options == {}
