"""Tasks that do not apply to one arm, through shards, turns under a budget, a resume and a merge."""

from types import SimpleNamespace

import pytest

from bench.core.errors import InputError
from bench.report.summary import summarize
from bench.runs.experiment import Experiment, choose_entries
from bench.runs.folder import RunFolder
from bench.runs.merge import merge
from bench.runs.records import Shard
from bench.settings import load_settings
from bench.suites import applicability
from bench.suites.loading import load_suite


def test_they_are_left_out_of_one_arm_only(tmp_path, monkeypatch):
    settings = load_settings(suite="smoke", agent="refuse", runtime="local", max_usd=1, jobs=4)
    suite = load_suite(settings)
    tasks, spared = suite.tasks[:6], {task.template for task in suite.tasks[:3]}
    rules = SimpleNamespace(obstacle=lambda problem: "they are odd" if problem.template in spared else None)
    monkeypatch.setattr(applicability, "own_language", {"duckdb": rules}.get)

    def run(name, arms, shard):
        entries = choose_entries(arms, [()], settings)
        Experiment.plan(settings, suite, tasks, entries, shard=Shard(index=shard, count=2)).run(tmp_path / name)
        return RunFolder(tmp_path / name)

    parts = [run(f"part-{shard}", ["duckdb", "timelake-sql"], shard) for shard in (1, 2)]
    whole = merge(parts, tmp_path / "whole")
    ran = {arm: {each.task_id for each in whole.measures() if each.arm == arm} for arm in ("duckdb", "timelake-sql")}
    assert ran == {"duckdb": {task.id for task in tasks[3:]}, "timelake-sql": {task.id for task in tasks}}
    assert (whole.totals().planned, whole.totals().finished) == (9, 9)
    for runs in ([whole], parts):
        report = summarize(runs)
        assert [arm.inapplicable for arm in report.arms] == [3, 0] and "missing" not in " ".join(report.caveats)

    spared.pop()
    with pytest.raises(InputError, match=r"tasks that do not apply to duckdb \(3, then 2\)"):
        run("part-1", ["duckdb", "timelake-sql"], 1)
