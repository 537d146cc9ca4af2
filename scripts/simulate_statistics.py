"""Measure how often the report's intervals hold the truth, and how often equal arms are called different.

    python scripts/simulate_statistics.py [--trials 4000] [--seed 1] [--gate]

Each trial draws new templates, tasks and outcomes from a world whose true figures are known.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import click
import numpy as np
from numpy.typing import NDArray
from scipy import special
from tabulate import tabulate

from bench.core.progress import progress
from bench.scoring import gate, statistics
from bench.scoring.statistics import Contrast, Curve, Estimate

ARMS = 5
ADVANTAGE = 0.4
"""Of the better arm, in standard deviations of difficulty."""
COST_RATIO = 0.7
MEAN_COST = 1000.0
MEAN_CALLS = 4
COST_SIGMA = 0.8
MEAN_ERRORS = 0.3
WORSE_ACCURACY, WORSE_COST, WORSE_ERRORS = 0.15, 1.5, 2.0
"""Of the worse build that the gate should catch: a drop, and two factors."""


@dataclass(frozen=True)
class World:
    """An episode is correct when a normal draw is low enough. Template, task and luck each add a part of it."""

    name: str
    sizes: tuple[int, ...]
    accuracy: float
    clustering: float
    """The template's share of the variance. A third of it is particular to each arm."""

    @property
    def clusters(self) -> list[str]:
        return [str(template) for template, size in enumerate(self.sizes) for _ in range(size)]

    def draw(self, rng: np.random.Generator, tries: int = 1) -> NDArray[np.float64]:
        """Standard normal draws by arm, try and task."""
        templates, tasks = len(self.sizes), sum(self.sizes)
        by_template = np.sqrt(2 / 3) * rng.normal(size=templates) + np.sqrt(1 / 3) * rng.normal(
            size=(ARMS, 1, templates)
        )
        by_task = np.sqrt(1 / 2) * (rng.normal(size=tasks) + rng.normal(size=(ARMS, tries, tasks)))
        return np.asarray(
            np.sqrt(self.clustering) * np.repeat(by_template, self.sizes, axis=-1)
            + np.sqrt(1 - self.clustering) * by_task
        )

    def costs(self, rng: np.random.Generator) -> NDArray[np.float64]:
        """Log-normal, by arm and task: one episode in twenty costs over 3.7 times the median."""
        return np.asarray(MEAN_COST * np.exp(COST_SIGMA * self.draw(rng)[:, 0] - COST_SIGMA**2 / 2))


Trial = Callable[[World, np.random.Generator], dict[str, bool]]

WORLDS = (
    World("20 templates of 1 or 2 tasks", (1, 2) * 10, 0.7, 0.5),
    World("20 of 1 to 20", tuple(range(1, 21)), 0.7, 0.5),
    World("20, one with a third of the tasks", (48,) + (5,) * 19, 0.7, 0.5),
    World("20 of 5, nearly all or nothing", (5,) * 20, 0.7, 0.95),
    World("20 of 5, near the ceiling", (5,) * 20, 0.95, 0.5),
    World("20 of 1, near the ceiling", (1,) * 20, 0.85, 0.5),
    World("40 of 2 to 14", (2, 6, 10, 14) * 10, 0.5, 0.5),
    World("64 of 5", (5,) * 64, 0.7, 0.5),
    World("64 of 5, weak clustering", (5,) * 64, 0.7, 0.1),
    World("64 of 2 to 8, near the ceiling", (2, 4, 6, 8) * 16, 0.95, 0.7),
)

COVERAGES = ("accuracy", "difference", "cost", "cost ratio", "cost per correct")
FALSE_ALARMS = ("one pair", "four pairs", "four cost ratios")
BUDGET_ALARMS = ("one pair", "four pairs", "one pair, calls", "four pairs, calls")
BUDGET_LEADS = ("lead covered", "lead found")


def trial(world: World, rng: np.random.Generator) -> dict[str, bool]:
    """Whether each interval held its truth, and whether each test called equal arms different."""
    clusters, limit = world.clusters, float(special.ndtri(world.accuracy))
    draws = world.draw(rng)[:, 0]
    correct = (draws < limit).astype(float).tolist()
    better = (draws[1] < limit + ADVANTAGE).astype(float).tolist()
    gain = float(special.ndtr(limit + ADVANTAGE)) - world.accuracy
    costs = world.costs(rng).tolist()
    cheaper = [COST_RATIO * cost for cost in costs[1]]
    gaps = [statistics.difference(correct[0], other, clusters) for other in correct[1:]]
    return {
        "accuracy": _holds(statistics.proportion(correct[0], clusters), world.accuracy),
        "difference": _holds(statistics.difference(better, correct[0], clusters), gain),
        "cost": _holds(statistics.amount(costs[0], clusters), MEAN_COST),
        "cost ratio": _holds(statistics.ratio(cheaper, costs[0], clusters), COST_RATIO),
        "cost per correct": _holds(statistics.amount(costs[0], clusters, correct[0]), MEAN_COST / world.accuracy),
        "one pair": _any_found([gaps[0]]),
        "four pairs": _any_found([*gaps]),
        "four cost ratios": _any_found([statistics.ratio(costs[0], other, clusters) for other in costs[1:]]),
    }


def budget_trial(world: World, rng: np.random.Generator) -> dict[str, bool]:
    """The same for curves of tasks solved within a budget. With calls, and with a true lead, every answer is right."""
    clusters, costs = world.clusters, world.costs(rng)
    correct = world.draw(rng)[:, 0] < special.ndtri(world.accuracy)

    def gaps(by_arm: NDArray[np.float64]) -> list[Contrast | None]:
        first, *others = map(Curve, by_arm[:, :, None].tolist())
        return [statistics.curve_gap(first, other, clusters) for other in others]

    mixed, calls = gaps(np.where(correct, costs, np.inf)), gaps(np.ceil(MEAN_CALLS * costs / MEAN_COST))
    [lead] = gaps(costs[:2] * [[COST_RATIO], [1]])
    true_lead = float(special.ndtr(-np.log(COST_RATIO) / COST_SIGMA / np.sqrt(2))) - 0.5
    return {
        "one pair": _any_found(mixed[:1]),
        "four pairs": _any_found(mixed),
        "one pair, calls": _any_found(calls[:1]),
        "four pairs, calls": _any_found(calls),
        "lead covered": _holds(lead, true_lead),
        "lead found": _any_found([lead]),
    }


def gate_figures(world: World, rng: np.random.Generator) -> dict[str, NDArray[np.float64]]:
    """Of three builds, by build and task: two that are the same, and one that is worse in every figure.

    Calls, tokens and seconds rise together, and one episode in fifty runs away at ten times the cost. Errors are rare
    and come in bursts. Each run's clock is off by a factor of its own.
    """
    worse = np.array([[0], [0], [1]])
    limit = special.ndtri(world.accuracy - worse * WORSE_ACCURACY)
    effort = world.costs(rng)[:3] / MEAN_COST * WORSE_COST**worse
    effort *= np.where(rng.random(effort.shape) < 0.02, 10, 1)
    clock = rng.lognormal(0, gate.CLOCK_DRIFT / np.sqrt(2), size=(3, 1))
    return {
        "accuracy": (world.draw(rng)[:3, 0] < limit).astype(float),
        "tokens": MEAN_COST * effort * rng.lognormal(0, 0.2, effort.shape),
        "calls": np.ceil(MEAN_CALLS * effort),
        "errors": rng.poisson(world.costs(rng)[:3] / MEAN_COST * MEAN_ERRORS * WORSE_ERRORS**worse).astype(float),
        "seconds": clock * effort * rng.lognormal(0, 0.3, effort.shape),
    }


def gate_trial(world: World, rng: np.random.Generator) -> dict[str, bool]:
    """Whether `bench compare` trips on each figure alone, and on all five at once."""
    figures, clusters, tripped = gate_figures(world, rng), world.clusters, {}
    for place, build in enumerate(("same", "worse"), 1):
        shifts = {
            name: gate.shift_of(name, each[0].tolist(), each[place].tolist(), clusters)
            for name, each in figures.items()
        }
        for name, gated in {
            **{name: [shift] for name, shift in shifts.items()},
            "all five": [*shifts.values()],
        }.items():
            tripped[f"{build}: {name}"] = any(finding == "worse" for _, finding in gate.judge(gated))
    return tripped


def simulate(world: World, trials: int, seed: int, play: Trial = trial) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    results = [play(world, rng) for _ in range(trials)]
    return {name: fmean(result[name] for result in results) for name in results[0]}


def _holds(estimate: Estimate | None, truth: float) -> bool:
    if estimate is None or estimate.low is None or estimate.high is None:
        return False
    return estimate.low <= truth <= estimate.high


def _any_found(contrasts: list[Contrast | None]) -> bool:
    return any(contrast and contrast.significant for contrast in statistics.holm(contrasts))


@click.command(help=__doc__)
@click.option("--trials", type=click.IntRange(min=1), default=4000, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--gate", "of_gate", is_flag=True, help="Measure the gate of `bench compare` instead.")
def main(trials: int, seed: int, of_gate: bool) -> None:
    gates = (*gate.GATES, "all five")
    tables: dict[Trial, Mapping[str, Sequence[str]]] = {
        trial: {"Coverage of 95% intervals": COVERAGES, "Equal arms called different": FALSE_ALARMS},
        budget_trial: {"The lead over all budgets": (*BUDGET_ALARMS, *BUDGET_LEADS)},
        gate_trial: {
            f"The gate trips on the {build} build": [f"{build}: {name}" for name in gates]
            for build in ("same", "worse")
        },
    }
    for play in [gate_trial] if of_gate else [trial, budget_trial]:
        found = {}
        with progress("Simulating", len(WORLDS)) as advance:
            for world in WORLDS:
                found[world] = simulate(world, trials, seed, play)
                advance(1)
        for title, names in tables[play].items():
            rows = [[world.name, *(f"{found[world][name]:.1%}" for name in names)] for world in WORLDS]
            click.echo(f"{title}\n\n{tabulate(rows, ['Templates and tasks', *names], tablefmt='github')}\n")


if __name__ == "__main__":
    main()
