"""`bench tasks audit`, and every template in every arm."""

from dataclasses import replace
from pathlib import Path

import pytest

from bench.arms.definitions import ARMS
from bench.runs.audit import Audit, Condition, conditions
from bench.runs.trial import try_suite
from bench.settings import load_settings
from bench.suites.applicability import applicable
from bench.suites.generated.authoring.answers import answer
from bench.suites.loading import load_suite
from tests.query.arms import runtime_of
from tests.support.cli import bench
from tests.support.engines import marks


@pytest.fixture(scope="module")
def coverage():
    return load_suite(load_settings(suite="coverage"))


@pytest.mark.parametrize("arm", [pytest.param(name, marks=marks(arm.engine)) for name, arm in ARMS.items()])
def test_the_reference_solves_every_template(coverage, arm):
    runtime = runtime_of(ARMS[arm].engine)
    tasks = applicable(ARMS[arm].engine, coverage.tasks)
    measures = try_suite(coverage, load_settings(runtime=runtime), "reference", [arm])
    assert sorted(each.template for each in measures) == sorted(task.template for task in tasks)
    assert [(each.template, each.reason) for each in measures if not each.correct] == []
    assert sum(each.tool_errors for each in measures) == 0


def test_the_command_fails_a_suite_with_too_many_refusals():
    Path("easy.toml").write_text('workloads = ["plant"]\nscale = 0.1\nfamilies = ["lookup", "refusal"]')
    done = bench("tasks", "audit", "--suite", "easy.toml", "--arm", "duckdb", "--runtime", "local", code=1)
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "reference in duckdb 6 of 6 100.0% 100% yes" in rows
    assert "naive where there is a trap 0 of 6 0.0% 0% yes" in rows
    assert {"lookup 3 3 50.0%", "plant 6 6 100.0%", "8 metadata 6 6 100.0%", "hard 0 0 0.0%"} <= set(rows)
    assert done.stderr.endswith("The audit failed.\nrefuse: 50.0%, not 10% or less.\n")


def test_each_kind_of_unsound_task_is_found(coverage):
    first, second, third = [task for task in coverage.tasks if task.expected.value and task.traps][:3]
    tasks = (
        first.model_copy(update={"expected": answer(1.0, first.expected.unit), "traps": {}}),
        second.model_copy(update={"traps": {"harmless": second.expected}}),
        third,
    )
    suite = replace(coverage, tasks=tasks)
    failures = Audit(suite, tuple(conditions(suite, load_settings(runtime="local"), ["duckdb"]))).failures
    assert [failure.partition(":")[0] for failure in failures] == [
        "reference in duckdb",
        "guess",
        "naive where there is a trap",
        "answerable tasks with a trap",
    ]
    assert first.id in failures[0]
    assert second.id in failures[2]


def test_a_bound_is_exact_and_needs_tasks():
    assert Condition("refuse", 60, 600, most=10).holds
    assert not Condition("refuse", 61, 600, most=10).holds
    assert not Condition("reference", 2999, 3000, least=100).holds
    assert not Condition("naive", 0, 0, most=0).holds
