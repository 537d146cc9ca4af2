"""`bench plot`, and the tables in LaTeX."""

import re

import matplotlib
import pytest

from bench.core.agent import AgentInfo
from bench.report.latex import escape_latex, render_latex
from bench.report.plot import build_figure
from bench.report.pool import pool_runs
from bench.report.summary import summarize, summarize_pool
from bench.report.tables import arms_table
from bench.report.wording import SCRIPT_CAUTION
from tests.report.runs import HOSTILE, SCRIPT, by_chance, failed, make_run, make_tasks
from tests.runs.test_command import invoke

TASKS = make_tasks(20, 1)
ALL = ("accuracy", "cost", "budgets")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make_run(
        tmp_path_factory.mktemp("plot") / "run", play=by_chance({"duckdb": 0.8, "timelake-mcp": 0.5}), tasks=TASKS
    )


def figure_of(run):
    pool = pool_runs([run])
    report = summarize_pool(pool)
    figure = build_figure(report, pool, ALL)
    return (
        report,
        figure,
        " ".join(text.get_text().replace("\n", " ") for strip in figure.subfigs for text in strip.texts),
    )


@pytest.mark.parametrize(("suffix", "start"), [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_same_run_gives_the_same_bytes(run, tmp_path, monkeypatch, suffix, start):
    first, second = (tmp_path / f"{name}.{suffix}" for name in "ab")
    invoke("plot", run.path, "--chart", "accuracy", "--out", first)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    with matplotlib.rc_context({"axes.facecolor": "red"}):
        invoke("plot", run.path, "--chart", "accuracy", "--out", second)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


def test_the_figure_holds_the_reports_figures(run):
    report, figure, words = figure_of(run)
    accuracy, tokens, _, _, *budgets = figure.axes
    for axes, name in ((accuracy, "accuracy"), (tokens, "tokens")):
        estimates = [getattr(arm, name) for arm in report.arms]
        assert [list(line.get_xdata()) for line in axes.lines] == [
            drawn for each in estimates for drawn in ([each.low, each.high], [each.value])
        ]
        assert axes.get_xlim()[0] == 0
    ends = [[line.get_ydata()[-1] for line in axes.lines] for axes in budgets]
    assert ends == [[arm.accuracy.value for arm in report.arms]] * 3
    assert report.answer in words


def test_a_scripts_figure_has_no_costs_and_says_what_it_is(tmp_path):
    script = make_run(tmp_path / "run", tasks=TASKS, agent=SCRIPT)
    _, figure, words = figure_of(script)
    assert [axes.get_title() for axes in figure.axes] == ["Accuracy"]
    assert words.startswith("This is no model's result")
    assert SCRIPT_CAUTION in words
    assert "nothing to draw" in invoke("plot", script.path, "--chart", "cost", "--out", "a.svg").stderr


def test_names_are_never_read_as_formulas_and_nothing_need_be_solved_or_spent(tmp_path):
    def play(variant, task, repeat):
        return {"correct": variant.arm == "_b", "tool_calls": 0}

    odd = make_run(tmp_path / "run", [r"$\nonsense{$", "_b", HOSTILE], play, TASKS[:1])
    invoke("plot", odd.path, "--out", tmp_path / "odd.svg")
    assert (tmp_path / "odd.svg").read_text().count("<!-- _b -->") == 2  # On the axis, and in the legend.


def test_an_unknown_format_is_refused(run, tmp_path):
    assert ".svg, .png or .pdf" in invoke("plot", run.path, "--out", tmp_path / "a.jpg").stderr
    assert not (tmp_path / "a.jpg").exists()


def test_latex_has_the_verdict_as_the_first_caption(run, tmp_path):
    invoke("report", run.path, "--out", tmp_path / "tables.tex")
    text, report = (tmp_path / "tables.tex").read_text(), summarize([run])
    captions = re.findall(r"\\caption\{(.*)\}", text)
    assert captions[:2] == [report.answer.replace("%", r"\%"), "By arm: made-up (model)"]
    for columns, body in re.findall(r"\\begin\{tabular\}\{(.*)\}\n((?s:.*?))\\end\{tabular", text):
        count = len(re.sub(r"\{.*?\}", "", columns))
        assert {line.count(" & ") + 1 for line in body.splitlines() if line.endswith(r"\\")} == {count}


def test_a_wide_and_long_table_is_continued_and_loses_no_cell(tmp_path):
    arms = [f"arm-{number:02d}" for number in range(20)]
    report = summarize([make_run(tmp_path / "run", arms, tasks=TASKS[:2])])
    whole = arms_table("made-up (model)", report.arms, intervals=True)
    floats = [each for each in render_latex(report).split("\n\n") if r"\caption{By arm" in each]
    assert len(floats) > 1
    assert floats[0].count(r"\toprule") > 1
    lines = [line.removesuffix(r" \\").split(" & ") for each in floats for line in each.splitlines()]
    for name, *cells in whole.rows:
        assert [cell for first, *rest in lines if first == name for cell in rest] == list(map(escape_latex, cells))


def test_text_stays_text_in_latex(tmp_path):
    assert escape_latex("é≥") == r"é\ifdefined\Umathchardef ≥\else(U+2265)\fi{}"
    assert escape_latex(r"[a]--b_1 & 5% #$^~\x{}") == (
        r"{[}a{]}-{}-b\_1 \& 5\% \#\$\textasciicircum{}\textasciitilde{}\textbackslash{}x\{\}"
    )
    name = r"\oops{1} & $x"
    play = {"correct": False, "diagnosis": name, "before": [[failed(name, name)]]}
    run = make_run(
        tmp_path / "run",
        [name, "duckdb"],
        lambda *_: play,
        make_tasks(2, 1, family=name),
        AgentInfo(name=name, kind="outside"),
    )
    text = render_latex(summarize([run]))
    assert r"\oops" not in text
    assert text.count("oops") == text.count(r"\textbackslash{}oops\{") > 10
