import re

import numpy as np
import pytest

from bench.core.errors import InputError
from bench.query.direct import DirectSolver
from bench.scoring.task import grade
from tests.questions.conftest import SHAPES, dataset_of, suite_of, table, wave


def composed(suite):
    return [task for task in suite.tasks if task.labels["source"] == "composed"]


def test_sql_agrees_with_the_truth_of_every_task(mixed):
    solver = DirectSolver(mixed.dataset)
    assert len(mixed.tasks) == len({task.id for task in mixed.tasks}) == 114
    assert [task.question for task in mixed.tasks if not grade(task, solver.answer(mixed.solve, task)).correct] == []


def test_every_shape_of_table_is_asked_about_in_many_ways(mixed):
    tasks = composed(mixed)
    assert {task.params["plan"]["signal"]["table"] for task in tasks} == set(SHAPES)
    assert len({task.template for task in tasks}) >= 15
    assert {task.labels["tier"] for task in tasks} == {"foundation", "standard", "analytical"}


def test_the_seed_decides_the_tasks(datasets):
    lone = dataset_of(datasets, SHAPES["lone"])
    first, again, other = (suite_of(lone, seed, composed=4, injected=4) for seed in (1, 1, 2))
    assert (first.tasks, first.dataset.fingerprint) == (again.tasks, again.dataset.fingerprint)
    assert first.dataset.fingerprint != other.dataset.fingerprint
    assert not {task.question for task in composed(first)} & {task.question for task in composed(other)}


def test_readings_near_one_level_do_not_all_pass_for_the_answer(datasets):
    hertz = 50 + wave(1_000, "mains", 0) / 200
    suite = suite_of(dataset_of(datasets, table("mains", np.arange(1_000) * 900, hertz=hertz)), composed=12, injected=0)
    levels = [task for task in suite.tasks if abs((task.expected.value or 0) - 50) < 0.05]
    assert len(levels) >= 4
    for task in levels:
        assert (np.abs(hertz - task.expected.value) <= task.check.tolerance).mean() < 0.01
        digits = {"seven": 7, "eight": 8}[re.search(r"(\w+) significant", task.question)[1]]
        rounded = task.expected.model_copy(update={"value": float(f"{task.expected.value:.{digits}g}")})
        assert grade(task, rounded).correct


def test_a_series_longer_than_the_sample_is_asked_about_only_where_it_was_sampled(datasets, monkeypatch):
    monkeypatch.setattr("bench.suites.yours.questions.sampling.MOST_READINGS", 300)
    suite = suite_of(dataset_of(datasets, SHAPES["ragged"], SHAPES["narrow"]), composed=15, injected=0)
    solver = DirectSolver(suite.dataset)
    assert [grade(task, solver.answer(suite.solve, task)).correct for task in suite.tasks] == [True] * 15


def test_a_reading_named_time_is_not_taken_for_the_time(datasets):
    laps = table("laps", np.arange(500) * 900, time="started", speed=wave(500, "speed"), took=wave(500, "took"))
    columns = tuple(each.model_copy(update={"name": each.name.replace("took", "time")}) for each in laps[0].columns)
    renamed = laps[0].model_copy(update={"columns": columns}), laps[1].rename_columns({"took": "time"})
    suite = suite_of(dataset_of(datasets, renamed), composed=10, injected=0)
    solver = DirectSolver(suite.dataset)
    assert [grade(task, solver.answer(suite.solve, task)).correct for task in suite.tasks] == [True] * 10


def test_tables_that_allow_no_question_say_why(datasets):
    short = dataset_of(datasets, table("short", np.arange(10), value=wave(10, "short")))
    with pytest.raises(InputError, match=r"has no questions.*24 or more numbers.*questions of your own"):
        suite_of(short)
    suite = suite_of(short, own=[{"question": "How many rows?", "value": 10}])
    assert len(suite.tasks) == 1
    assert suite.notes.remarks[0].startswith("There are 0 composed questions, not 60")
