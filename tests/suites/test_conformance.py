"""What must hold for every kind of suite, whoever wrote it."""

from pathlib import Path

import pytest

from bench.core.errors import InputError
from bench.query.direct import DirectSolver
from bench.scoring.task import Task, grade
from bench.settings import load_settings
from bench.suites import KINDS
from bench.suites.loading import build_suite, cached_suite, kind_of, read_spec, shipped_suites
from tests.imported import downloads

SMALLER = {"generated": {"workloads": ["plant"]}, "composed": {"workloads": ["plant"], "count": 30}}
"""Options that only save time. A kind need have none."""


@pytest.fixture(scope="module", params=[kind for kind in KINDS if kind != "yours"])
def spec(request):
    """The kind's first shipped suite."""
    shipped = next(spec for spec in map(read_spec, shipped_suites()) if spec.kind == request.param)
    return shipped.model_copy(update={"options": shipped.options | SMALLER.get(shipped.kind, {})})


@pytest.fixture(scope="module")
def settings(spec, tmp_path_factory):
    """An imported kind has a function of its name in `downloads`, which makes up its files."""
    folder = tmp_path_factory.mktemp(spec.kind)
    data = getattr(downloads, spec.kind)(folder / "download") if kind_of(spec).imported else None
    return load_settings(cache_dir=folder / "cache", data=data)


@pytest.fixture(scope="module")
def suite(spec, settings):
    return cached_suite(spec, settings)


def stored(suite):
    return [task.model_dump_json() for task in suite.tasks]


def test_tasks_are_distinct_and_survive_a_run_folder(suite):
    assert len({task.id for task in suite.tasks}) == len(suite.tasks) > 1
    assert tuple(map(Task.model_validate_json, stored(suite))) == suite.tasks


def test_another_cache_folder_gives_the_same_suite(spec, settings, suite):
    again = build_suite(spec, settings.model_copy(update={"cache_dir": Path("elsewhere")}))
    assert (again.fingerprint, again.notes, stored(again)) == (suite.fingerprint, suite.notes, stored(suite))


def test_a_cached_suite_equals_a_drawn_one(spec, settings, suite):
    again = cached_suite(spec, settings)
    assert again == suite
    assert stored(again) == stored(suite)  # Equal traps could still be in another order.
    assert len(list(settings.cache_dir.rglob("tasks-*"))) == (not kind_of(spec).imported)


def test_the_reference_answers_every_task_from_the_cache(spec, settings, suite):
    suite, kind = cached_suite(spec, settings), kind_of(spec)
    solver = DirectSolver(suite.dataset)
    answers = [(task, solver.answer(suite.solve, task)) for task in suite.tasks]
    assert {task.form == "query" for task in suite.tasks} == {kind.sql_only}
    if kind.sql_only:
        assert all(answer == task.expected for task, answer in answers)
    else:
        assert all(grade(task, task.expected).correct for task in suite.tasks)
        right = [grade(task, answer).correct for task, answer in answers]
        assert any(right) if kind.imported else all(right)  # On real labels, the reference may be only a baseline.


def test_an_arm_is_given_only_rows_and_their_catalogue(suite):
    files = {path.name for path in suite.dataset.public.rglob("*") if path.is_file() and path.suffix != ".parquet"}
    assert files == {"catalog.json"}


def test_an_unknown_key_is_refused(spec, settings):
    with pytest.raises(InputError, match="scael: unknown key"):
        cached_suite(spec.model_copy(update={"options": {**spec.options, "scael": 1}}), settings)


def test_data_is_needed_or_said_to_be_unused(spec, settings, suite, capsys):
    if kind_of(spec).imported:
        with pytest.raises(InputError, match="needs --data"):
            cached_suite(spec, settings.model_copy(update={"data": None}))
    else:
        assert cached_suite(spec, settings.model_copy(update={"data": Path()})) == suite
        assert capsys.readouterr().err.count("does not use --data") == 1


def test_a_kind_that_no_folder_holds_is_refused():
    Path("mine.toml").write_text('kind = "imported"')
    with pytest.raises(InputError, match=r"kind: Input should be .*'generated'"):
        read_spec("mine.toml")
