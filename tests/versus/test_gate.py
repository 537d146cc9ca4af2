import pytest

from bench.scoring import gate
from bench.scoring.statistics import fewest_clusters
from scripts.simulate_statistics import WORLDS, gate_trial, simulate


@pytest.mark.parametrize(("world", "power"), [(WORLDS[1], 0.65), (WORLDS[6], 0.9)], ids=["20 templates", "40"])
def test_the_same_build_trips_the_gate_in_at_most_5_percent_of_runs_and_a_worse_one_in_most(world, power):
    rates = simulate(world, trials=600, seed=1, play=gate_trial)
    assert [name for name in (*gate.GATES, "all five") if rates[f"same: {name}"] > 0.05] == []
    assert rates["worse: all five"] > power


@pytest.mark.parametrize("tests", [1, 2, 5, 10])
def test_the_fewest_templates_are_just_enough(tests):
    def finding(templates):
        shift = gate.shift_of("calls", [1.0] * templates, [9.0] * templates, list(map(str, range(templates))))
        return gate.judge([shift] * tests)[0][1]

    assert [finding(fewest_clusters(tests) - less) for less in (0, 1)] == ["worse", "too small to tell"]


@pytest.mark.parametrize(
    ("factor", "scripted", "expected"),
    [(1.1, False, "no clear change"), (1.5, False, "worse"), (1.3, True, "no clear change"), (3, True, "worse")],
)
def test_a_clock_that_is_off_for_a_whole_run_is_allowed_for(factor, scripted, expected):
    base = [1.0 + each for each in range(30)]
    shift = gate.shift_of("seconds", base, [factor * each for each in base], list(map(str, base)), scripted=scripted)
    assert gate.judge([shift])[0][1] == expected
