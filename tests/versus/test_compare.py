from pathlib import Path

import pytest

from bench import __version__
from bench.agents.prompts import ACCEPTED
from bench.core.answer import Answer
from bench.core.arm import Variant
from bench.core.changes import Changes
from bench.runs.folder import EPISODES, MANIFEST
from bench.scoring.gate import GATES
from tests.report.runs import HOSTILE, SCRIPT, make_run, make_tasks, number_of, started
from tests.runs.test_verify import edit
from tests.support.paths import ROOT
from tests.versus.support import bench, compared, words

ALL_GATES = [f"--fail-on={name}" for name in GATES]
TASKS = make_tasks(30, 1)


def run(name, arms=("duckdb",), play=lambda *_: {}, tasks=TASKS, **fields):
    return make_run(Path(name), arms, play, tasks, **{"kit_version": __version__, **fields})


def always(**figures):
    return lambda *_: figures


def half_wrong(variant, task, repeat):
    return {"correct": number_of(task) % 2 == 0}


def arms_of(found):
    return [(pair["base"]["arm"], pair["new"]["arm"]) for pair in found["pairs"]]


def test_a_rerun_under_the_same_name_passes_every_gate():
    said = words("compare", run("a"), run("b"), *ALL_GATES)
    assert "does not trip" in said and "Nothing differs" in said and "too small" not in said


@pytest.mark.parametrize(
    ("figure", "play", "value"),
    [
        ("accuracy", half_wrong, -0.5),
        ("tokens", always(input_tokens=4500), 2),
        ("calls", always(tool_calls=3), 3),
        ("errors", always(tool_errors=2), 2),  # From none at all.
        ("seconds", always(seconds=3.0), 2),
    ],
)
def test_each_gate_trips_on_its_own_figure_and_only_for_the_worse(figure, play, value):
    base, new = run("a"), run("b", ["renamed"], play)
    found = compared(base, new, "--fail-on", figure, code=1)["pairs"][0]["figures"][figure]
    assert (found["finding"], found["change"]["value"]) == ("worse", value)
    assert found["change"]["low"] <= value <= found["change"]["high"]
    bench("compare", base, new, *ALL_GATES, code=1)
    bench("compare", base, new, *(gate for gate in ALL_GATES if figure not in gate))
    assert f"Worse: {figure}" in words("compare", base, new)
    assert f"Better: {figure}" in words("compare", new, base, *ALL_GATES)


def test_a_saving_is_doubted_where_accuracy_fell():
    base = run("a", play=always(tool_calls=4))
    assert "failed sooner" in words("compare", base, run("b", play=half_wrong))
    assert "failed sooner" not in words("compare", base, run("c"))


def test_a_build_that_made_no_rollups_is_named_but_not_a_run_that_did_not_record_them():
    def with_setup(name, **setup):
        run(name)
        edit(Path(name, MANIFEST), lambda manifest: manifest[0]["arms"][0]["info"].update(setup=setup))
        return name

    base = with_setup("a", rollups="by day")
    assert "rollups (by day, then none)" in words("compare", base, with_setup("b", rollups="none"))
    assert "Nothing differs" in words("compare", base, with_setup("c"))


def test_small_runs_are_said_to_be_too_small():
    few = make_tasks(4, 5)
    said = words("compare", run("a", tasks=few), run("b", play=always(correct=False), tasks=few), "--fail-on=accuracy")
    assert "too small to tell for accuracy: it takes tasks from 6 templates, and they share 4" in said
    noisy = run("c", play=lambda _, task, __: {"correct": number_of(task) > 2})
    assert "too small to tell for accuracy: a large" in words("compare", run("d"), noisy, "--fail-on=accuracy")
    assert "too small to tell" in words("compare", run("e", tasks=TASKS[:1]), "d", *ALL_GATES)


def test_a_scripts_tokens_are_gated_as_bytes_read():
    base, new = run("a", agent=SCRIPT), run("b", play=always(bytes_read=9000), agent=SCRIPT)
    said = words("compare", base, new, "--fail-on=tokens", code=1)
    assert "Worse: bytes read (1.50x)" in said and "the gate on tokens takes bytes read" in said


def test_a_tiny_change_that_trips_the_gate_does_not_read_as_none():
    base, new = (run(str(size), play=always(bytes_read=size), agent=SCRIPT) for size in (9000, 9002))
    said = words("compare", base, new, "--fail-on=tokens", code=1)
    assert "Worse: bytes read (1.0002x)" in said and "1.0002x (1.0002 to 1.0002)" in said


def test_flips_count_repeats():
    base = run("a", play=lambda _, task, __: {"correct": task.id != "t01-0"})
    lapse = {"correct": False, "diagnosis": "utc-day", "tool_errors": 2}
    new = run("b", play=lambda _, task, repeat: lapse if (task.id, repeat) == ("t02-0", 2) else {}, repeats=3)
    said = words("compare", base, new)
    assert "1 task flipped for the worse: - t02-0: right, then 2 of 3 right (2 tool errors; utc-day)" in said
    assert "1 task flipped for the better: - t01-0: wrong, then 3 of 3 right" in said
    assert "repeats (1, then 3)" in said


def test_only_tasks_that_are_the_same_and_scored_on_both_sides_are_paired():
    changes = [{"question": "Another?"}, {"expected": Answer(value=7.0, unit="bar")}, {"labels": {"tier": "x"}}]
    tasks = [*(task.model_copy(update=change) for task, change in zip(TASKS, changes, strict=False)), *TASKS[3:]]
    fates = {0: {"correct": False}, 1: {"correct": False}, 3: {"correct": None}, 4: None}
    new = run("b", play=lambda _, task, __: fates.get(number_of(task), {}), tasks=tasks, suite_fingerprint="6" * 64)
    [pair] = compared(run("a"), new)["pairs"]
    assert (pair["tasks"], pair["flipped"]) == (26, [])
    assert pair["left_out"] == [
        "Left out, since the question or its answer differs between the runs: 2 tasks (t00-0, t01-0).",
        "Left out, since only the base side has a mark: 2 tasks (t03-0, t04-0).",
        "Left out of the new side for an infrastructure error: 1 episode.",
        "The new side is unfinished: it lacks 1 episode.",
    ]


def test_what_cannot_be_compared_exits_2():
    base = run("a")
    assert "different data" in words("compare", base, run("b", data_fingerprint="e" * 64), code=2)
    assert "no scored task in common" in words("compare", base, run("c", play=always(correct=None)), code=2)
    assert "Give a second run" in words("compare", base, code=2)
    assert "has no arm 'x'. It has duckdb" in words("compare", base, base, "--arm", "x", code=2)
    Path("c/manifest.json").write_text("{")
    assert "not valid JSON" in words("compare", base, "c", code=2)


def test_several_arms_pair_by_name_then_by_base_and_the_gate_covers_all():
    ablated = Variant(arm="duckdb", without=("metadata",))
    base = run("a", ["files", "duckdb", ablated, "timelake-mcp"])
    new = run("b", ["build", ablated, "duckdb"], lambda variant, *_: {"correct": variant.arm != "build"})
    build = started(Variant(arm="build"))
    build = build.model_copy(update={"info": build.info.model_copy(update={"changes": Changes(base="timelake-mcp")})})
    manifest = new.manifest.model_copy(update={"arms": (build, *new.manifest.arms[1:])})
    Path("b/manifest.json").write_text(manifest.model_dump_json())
    found = compared(base, new, "--fail-on=accuracy", code=1)
    assert arms_of(found) == [("timelake-mcp", "build"), (ablated.label, ablated.label), ("duckdb", "duckdb")]
    assert found["notes"] == ["Not compared, for want of a counterpart: files of a."]
    assert arms_of(compared(base, new, "--fail-on=accuracy", "--arm=duckdb")) == [("duckdb", "duckdb")]
    assert arms_of(compared(base, new, "--base-arm=files", "--new-arm=build")) == [("files", "build")]
    assert "Say which to compare" in words("compare", base, run("c", ["other"]), code=2)


def test_the_arms_of_one_run():
    two, three = run("a", ["old", "new"]), run("b", ["x", "y", "z"])
    assert arms_of(compared(two)) == [("old", "new")]
    assert arms_of(compared(two, "--new-arm=old")) == arms_of(compared(two, "--base-arm=new")) == [("new", "old")]
    assert arms_of(compared(three, "--base-arm=y")) == [("y", "x"), ("y", "z")]
    assert "--base-arm" in words("compare", three, code=2)
    assert "name two arms with --base-arm and --new-arm" in words("compare", two, "--arm=old", code=2)


def test_a_corrected_marking_rule_flips_no_task():
    right = Answer(value=6.0, unit="bar")
    old = run("a", play=always(correct=False, answer=right), kit_version="0.1.0", format=1)
    accepted = [{"call_id": "c2", "text": ACCEPTED}]
    edit(old.path / EPISODES, lambda lines: [each["transcript"]["turns"][1].update(results=accepted) for each in lines])
    found = compared(old, run("b", episode_seconds=900, words={"the loop": "a" * 64}))
    assert found["notes"] == ["Today's rules change the mark of 30 episodes of a."]
    assert found["pairs"][0]["flipped"] == []
    assert found["pairs"][0]["differences"] == [f"kit version (0.1.0, then {__version__})"]


def test_a_stored_run_of_format_1():
    old = ROOT / "tests" / "formats" / "run-1"
    [pair] = compared(old, old, *ALL_GATES)["pairs"]
    assert (pair["tasks"], pair["differences"]) == (2, []) and pair["figures"]["bytes_read"]["base"] > 1000


def test_a_runs_text_stays_text():
    base, new = run("a"), run("b", [HOSTILE], always(correct=False, reason=HOSTILE))
    table, markdown = (bench("compare", base, new, "--format", form).stdout for form in ("table", "markdown"))
    assert (table + markdown).replace("\n", "").isprintable()
    assert r"\<img" in markdown and "<img" not in markdown.replace(r"\<img", "") and "[link](" not in markdown
