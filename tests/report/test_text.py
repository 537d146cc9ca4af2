import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bench.core.agent import AgentInfo
from bench.core.arm import Variant
from bench.core.cost import Price
from bench.core.errors import BenchError
from bench.core.protocol import FEATURES
from bench.report.output import deliver, warn_of_suffix
from bench.report.records import Report
from bench.report.summary import summarize
from bench.report.text import WIDTH, render
from bench.report.wording import printable
from bench.suites.spec import PublishedFigure, Skipped, SuiteNotes
from tests.report.runs import GRID, HOSTILE, MODEL, SCRIPT, by_chance, failed, make_run, make_tasks
from tests.support.cli import bench

NOTES = SuiteNotes(
    remarks=("Licensed by its makers.",),
    skipped=(Skipped(task_id="s-1", reason="The sample lacks that sensor. " * 5),),
    published=(PublishedFigure(system="Their agent", metric="strict accuracy", percent=11.34, source="Their paper"),),
    conditions=("They also had traces.",),
)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    variants = [*(Variant(arm=arm) for arm in GRID), *(Variant(arm="timelake-mcp", without=(f,)) for f in FEATURES)]
    play = by_chance({variant.label: 0.7 for variant in variants})
    agent = MODEL.model_copy(update={"price": Price(input=2.0, output=10.0)})
    return make_run(tmp_path_factory.mktemp("wide") / "run", variants, play, agent=agent, repeats=2, notes=NOTES)


@pytest.mark.parametrize("columns", [80, 200])
def test_the_terminal_form_fits(wide, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    assert max(map(len, render(summarize([wide])).splitlines())) <= min(columns, WIDTH)


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_what_the_suite_and_the_run_must_say_is_said(wide, form):
    text = " ".join(render(summarize([wide]), form).replace("\\", "").split())
    for words in (
        "TimescaleDB edition in timescaledb: apache",
        "Licensed by its makers.",
        "The sample lacks that sensor.",
        "11.34%",
        "They also had traces.",
        "pass^2",
        "at most $",
        "max-minus-min",
    ):
        assert words in text
    for title in ("By arm", "by family", "between arms", "engine's effect", "tools' effect", "feature is worth"):
        assert f"{title}: made-up (model)" in text


def test_a_script_has_empty_cells_for_tokens_and_dollars(tmp_path):
    lines = render(summarize([make_run(tmp_path / "run", agent=SCRIPT)]), "markdown").splitlines()
    lines = lines[lines.index("### By arm: reference (scripted)") :]
    header, _, row, *_ = ([cell.strip() for cell in line.split("|")] for line in lines if line.startswith("|"))
    cells = dict(zip(header, row, strict=True))
    assert (cells["Arm"], cells["Tokens"], cells["USD"]) == ("duckdb", "", "")


def test_queries_are_shown_by_dialect_tier_and_intent(tmp_path):
    tasks = make_tasks(form="query", labels={"tier": "standard"})
    failing = {"correct": False, "executed": True, "diagnosis": "temporal"}
    text = render(summarize([make_run(tmp_path / "run", play=lambda *_: failing, tasks=tasks, mode="query")]))
    assert re.search(r"^timelake +timelake-mcp +0.0% \(.*\) +100.0%", text, re.MULTILINE)
    for name in ("standard", "window aggregation"):
        assert re.search(rf"^{name} +40 +0% / 100%", text, re.MULTILINE)
    assert re.search(r"Failures by class.*\ntemporal +40 +40", text, re.DOTALL)


def test_hostile_text_stays_text(tmp_path):
    run = make_run(
        tmp_path / "run",
        [HOSTILE, "duckdb"],
        lambda *_: {"correct": False, "diagnosis": HOSTILE, "before": [[failed(HOSTILE, HOSTILE)]]},
        make_tasks(family=HOSTILE),
        AgentInfo(name=HOSTILE, kind="outside"),
        notes=SuiteNotes(remarks=(HOSTILE,)),
    )
    report = summarize([run])
    assert render(report).replace("\n", "").isprintable()
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render(report, "markdown"))
    inline = [child for block in blocks for child in block.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert not any(block.type.startswith("html") for block in blocks)
    assert printable(HOSTILE) in [child.content for child in inline]


def test_the_command_writes_the_format_that_the_name_suggests(wide, tmp_path):
    assert bench("report", wide.path, "--out", tmp_path / "new" / "report.json").stdout == ""
    assert Report.model_validate_json((tmp_path / "new" / "report.json").read_text()) == summarize([wide])


@pytest.mark.parametrize(("command", "start"), [("report", "With made-up"), ("export", '{"arm"')])
def test_a_suffix_that_does_not_fit_gets_a_warning(wide, tmp_path, command, start):
    assert "which .png does not fit" in bench(command, wide.path, "--out", tmp_path / "fig.png").stderr
    assert (tmp_path / "fig.png").read_text().startswith(start)


@pytest.mark.parametrize(("name", "form", "warned"), [("a.TXT", "table", 0), ("a", "csv", 0), ("a.json", "html", 1)])
def test_which_suffixes_fit(capsys, name, form, warned):
    warn_of_suffix(Path(name), form)
    assert capsys.readouterr().err.count("Warning") == warned


def test_a_write_that_fails_names_the_file():
    with pytest.raises(BenchError, match="Cannot write /dev/full: No space left"):
        deliver([b"text"], Path("/dev/full"))


def test_the_command_never_writes_over_a_run(wide):
    before = (wide.path / "manifest.json").read_bytes()
    assert "a run's own files" in bench("report", wide.path, "--out", wide.path / "manifest.json", code=2).stderr
    assert (wide.path / "manifest.json").read_bytes() == before
