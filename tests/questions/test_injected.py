"""Each event is looked for in the stored rows, with neither the injector's word for it nor its reference solution."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from bench.scoring.task import grade
from tests.questions.conftest import SHAPES, dataset_of, suite_of, table, wave

KINDS = ["spike", "level-shift", "drift", "gap", "stuck-value", "counter-reset"]


@pytest.fixture(scope="module")
def eventful(datasets):
    """A gauge and a counter that have an event of each kind already."""
    gauge, counter = wave(3_000, "eventful"), np.cumsum(np.arange(3_000) % 7 + 1.0)
    gauge[400] += 90
    gauge[900:] += 40
    gauge[1_400:1_500] = gauge[1_400]
    gauge[2_500:] += np.arange(500) / 10
    counter[1_700:] -= counter[1_699]
    seconds = np.arange(3_000) * 900 + (np.arange(3_000) > 2_000) * 10**6
    rows = table("eventful", seconds, gauge=gauge, counter=counter)
    return suite_of(dataset_of(datasets, rows), composed=0, injected=48)


@pytest.fixture(params=["mixed", "eventful"])
def copies(request):
    suite = request.getfixturevalue(request.param)
    rows = {
        name: each.set_index("time")["value"] for name, each in suite.dataset.read("event_copies").groupby("series")
    }

    def of(kind):
        tasks = [task for task in suite.tasks if task.template == f"injected-{kind}"]
        assert len(tasks) >= 4
        return [(task, task.expected.interval, rows[task.params["series"]]) for task in tasks]

    return of


def test_a_spike_lies_twice_the_range_outside_all_other_readings(copies):
    for _, when, series in copies("spike"):
        spike, rest = series[when.start], series.drop(when.start)
        assert max(spike - rest.max(), rest.min() - spike) > 1.99 * np.ptp(rest)


def test_a_level_shift_parts_the_readings_by_more_than_the_range_of_either_side(copies):
    for _, when, series in copies("level-shift"):
        low, high = sorted((series[series.index < when.start], series[when.start :]), key=np.mean)
        assert high.min() - low.max() > 1.99 * max(np.ptp(low), np.ptp(high))


def test_a_drift_has_left_the_earlier_range_for_good_within_the_slack(copies):
    for task, when, series in copies("drift"):
        before, after = series[: when.start], series[when.start + pd.Timedelta(seconds=task.check.slack_seconds) :]
        assert after.min() > before.max() or after.max() < before.min()
        assert task.check.slack_seconds < (series.index[-1] - series.index[0]).total_seconds() / 20


def test_a_gap_is_four_times_any_other_pause(copies):
    for _, when, series in copies("gap"):
        pauses = series.index.to_series().diff().dropna()
        assert pauses[when.end] == when.end - when.start >= 4 * pauses.drop(when.end).max()


def test_a_stuck_value_lasts_four_times_any_other(copies):
    for _, when, series in copies("stuck-value"):
        runs = series.index.to_series().groupby((series.diff() != 0).cumsum()).agg(["size", "min", "max"])
        longest, second = runs.nlargest(2, "size").to_numpy()
        assert (longest[1], longest[2]) == (when.start, when.end)
        assert longest[0] >= 4 * second[0]


def test_a_counter_falls_once_and_last_minus_first_is_wrong(copies):
    for task, when, series in copies("counter-reset"):
        steps = series.diff()
        assert list(series.index[steps < 0]) == [when.start]
        assert task.expected.value == pytest.approx(steps[steps > 0].sum() + series[when.start])
        careless = task.expected.model_copy(update={"value": series.iloc[-1] - series.iloc[0]})
        assert grade(task, careless).diagnosis == "last-minus-first"


def test_the_kinds_take_turns_and_the_users_tables_stay_as_they_are(shapes, mixed):
    templates = Counter(task.template for task in mixed.tasks if task.labels["source"] == "injected")
    assert templates == {f"injected-{kind}": 4 for kind in KINDS}
    fingerprints = dict(mixed.dataset.catalog.fingerprints)
    del fingerprints["event_copies"]
    assert fingerprints == shapes.catalog.fingerprints
    assert all(mixed.dataset.read(name).equals(shapes.read(name)) for name in SHAPES)


def test_a_kind_that_no_series_can_carry_is_named_and_the_others_make_up_for_it(datasets):
    suite = suite_of(dataset_of(datasets, SHAPES["lone"]), composed=0, injected=10)
    assert Counter(task.template for task in suite.tasks) == {f"injected-{kind}": 2 for kind in KINDS[:5]}
    assert suite.notes.remarks == ("No counter reset was injected. Passed over: 'lone.value' (it is not a counter).",)


def test_a_table_of_the_users_may_have_the_name_of_the_copies(datasets):
    own = dataset_of(datasets, table("event_copies", np.arange(200) * 60, value=wave(200, "own")))
    suite = suite_of(own, composed=0, injected=1)
    assert "in table event_copies_2 " in suite.tasks[0].question
    assert suite.dataset.read("event_copies").equals(own.read("event_copies"))
