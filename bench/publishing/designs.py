"""Which runs are published."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.arms.definitions import ARMS, GRID_ARMS, MAIN_ARMS
from bench.core.arm import Variant
from bench.core.errors import BenchError
from bench.core.protocol import Feature
from bench.engines import ENGINES, reference_engine
from bench.publishing.study.protocol import Ablation, Draw, Protocol
from bench.runs.experiment import Experiment, choose_entries
from bench.runs.folder import RunFolder
from bench.runs.scheduler import Entry
from bench.settings import Settings
from bench.suites.loading import load_suite


@dataclass(frozen=True)
class Design:
    name: str
    suite: str
    agent: str
    variants: tuple[Variant, ...]
    seed: int | None = None
    """None for the suite's own, whatever the settings say."""

    def plan(self, settings: Settings) -> Experiment:
        settings = settings.model_copy(update={"suite": self.suite, "agent": self.agent, "seed": self.seed})
        entries = entries_for(self.variants, settings)
        suite = load_suite(settings)
        return Experiment.plan(settings, suite, suite.tasks, entries)


def entries_for(variants: Sequence[Variant], settings: Settings) -> list[Entry]:
    if strangers := [variant.arm for variant in variants if variant.arm not in ARMS]:
        raise BenchError(f"Only the kit's own arms can be run again from a manifest, and {strangers[0]} is not one.")
    return [entry for variant in variants for entry in choose_entries([variant.arm], [variant.without], settings)]


def run_whole(experiment: Experiment, out: Path) -> RunFolder:
    return experiment.finish(out, f"To go on with {out}, run this again.")


def _ablations(arm: str) -> tuple[Variant, ...]:
    return tuple(Variant(arm=arm, without=(feature,)) for feature in ARMS[arm].switches)


# Only the main arms' engines are published, so a further engine changes none of these.
[_ABLATED] = (arm for arm in MAIN_ARMS if ARMS[arm].toolset == "timeseries")
GRID_AND_ABLATIONS = (*(Variant(arm=arm) for arm in GRID_ARMS), *_ablations(_ABLATED))
EVERY_SWITCH = tuple(variant for arm in GRID_ARMS for variant in (Variant(arm=arm), *_ablations(arm)))
_ANY_ARM = (Variant(arm=next(iter(ENGINES[reference_engine()].arms))),)
"""For the scripts that call no tool."""


def _keeping(variants: Sequence[Variant], *features: Feature) -> tuple[Variant, ...]:
    return tuple(variant for variant in variants if not set(features).intersection(variant.without))


# The reference solutions are written in SQL. That rollups change no answer is shown on the smaller suite alone.
SCRIPTED = (
    Design("standard-reference", "standard", "reference", _keeping(GRID_AND_ABLATIONS, "sql", "rollups")),
    *(Design(f"standard-{agent}", "standard", agent, _ANY_ARM) for agent in ("naive", "refuse", "guess")),
    Design("coverage-reference", "coverage", "reference", _keeping(EVERY_SWITCH, "sql")),
)


def full_study(settings: Settings) -> Protocol:
    """What `make experiment` registers. The settings may choose the suite and the seed."""
    chosen = "suite" in settings.model_fields_set
    seed = "" if settings.seed is None else f"-seed-{settings.seed}"
    agent = settings.model if settings.agent == "model" else f"scripted-{settings.agent}"
    variants = GRID_AND_ABLATIONS if settings.agent == "model" else _keeping(GRID_AND_ABLATIONS, "sql")
    [engine] = (spec.title for spec in ENGINES.values() if _ABLATED in spec.arms)
    return Protocol(
        name=re.sub(r"[^\w.-]+", "-", f"{Path(settings.suite).stem if chosen else 'full'}-{agent}{seed}"),
        question=f"Does an agent answer more correctly, with fewer tokens and calls, when the data is in {engine}?",
        seed="fresh" if settings.seed is None else settings.seed,
        draw=tuple(Draw(suite=suite) for suite in ([settings.suite] if chosen else ["estate", "standard"])),
        arms=GRID_ARMS,
        ablation=tuple(Ablation(arm=each.arm, without=each.without) for each in variants if each.without),
        at_once=settings.jobs,
        subject=_ABLATED,
        comparisons=("arms", "engine", "tools", "ablation"),
        exclusions="None. An episode that meets an infrastructure error is run again.",
        stopping="When every episode has ended. A cap on the spend only pauses the study.",
    )
