"""What `bench plan` prints: from a budget and perhaps a pilot, to a design and the command that runs it."""

import math
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from bench.agents.choice import describe_agent
from bench.core.errors import InputError
from bench.runs.budget import settle_price
from bench.runs.design import FINISHES, Design, Planner
from bench.runs.estimate import assumptions, heading, measurements, rates
from bench.runs.experiment import Experiment, choose_entries, tasks_skipped
from bench.runs.folder import RunFolder
from bench.runs.forecast import FEWEST_TASKS, Forecast, Sample, assumed_episode, samples_of
from bench.runs.plan import select_tasks
from bench.runs.records import Manifest
from bench.runs.status import dollars
from bench.scoring.statistics import POWER
from bench.settings import DEFAULT_PROVIDER, load_settings
from bench.suites.loading import cached_suite, kind_of, read_spec, shipped_suites

PILOT_SIZE = 30
"""A pilot has at least so many episodes, and needs no more tasks."""
_PILOT_SHARE = 0.15
_FEW_TASKS = 15

Flags = Mapping[str, Any]


def propose(given: Flags, pilot: RunFolder | None = None) -> str:
    """`given` holds flags of `bench run`, by their names with underscores. The pilot's stand in for the rest."""
    given = {name: value for name, value in given.items() if value not in (None, ())}
    flags = (_like(pilot, given) if pilot else {}) | given
    named, families, mode = flags.pop("arm", ()), flags.pop("family", ()), flags.pop("mode", "agent")
    settings = load_settings(**flags, agent="model")
    if "suite" not in settings.model_fields_set:
        settings = settings.model_copy(update={"suite": "standard"})
    max_usd, spec = given["max_usd"], read_spec(settings.suite, settings.seed)
    agent = settle_price(describe_agent(settings), settings)
    episode = assumed_episode(mode, settings.max_turns)
    if agent.price is None or (assumed := episode.usd(agent.price)) is None:
        raise InputError(f"No price covers an episode of {agent.model}. Give one in a --prices file.")
    entries = choose_entries(named, [()], settings, sql_only=kind_of(spec).sql_only)
    arms = [entry.arm.name for entry in entries]
    forecast = _forecast(pilot, samples_of(pilot, agent.price)) if pilot else None
    suite = cached_suite(spec, settings)
    tasks = select_tasks(suite, families)

    skipped = {entry.arm.name: set(chain(*tasks_skipped(entry.arm, tasks).values())) for entry in entries}
    planner = Planner(tasks, arms, forecast or assumed, skipped)
    if not (design := planner.best(max_usd)):
        least = planner.least
        raise InputError(
            f"{dollars(max_usd)} does not buy one task in each arm, which needs {dollars(least.usd + least.margin)}."
        )
    settings = settings.model_copy(update={"repeats": design.repeats})
    manifest = Experiment.plan(settings, suite, tasks[: design.tasks], entries, mode, agent=agent).manifest
    lines = [*heading(manifest), *_findings(design, planner.best(2 * max_usd), len(tasks), len(arms), max_usd), ""]
    if pilot and forecast:
        lines += [*measurements(forecast, pilot.path, arms), *_doubts(pilot.manifest, manifest, forecast)]
    else:
        lines += assumptions(episode)
    lines += [rates(agent.price), _spread(planner, forecast, arms)]

    run = {"suite": settings.suite, "arm": named or arms, "family": families}
    run |= {name: getattr(settings, name) for name in ("seed", "data", "provider", "model", "effort", "prices")}
    run |= {
        "max_turns": flags.get("max_turns"),
        "mode": None if mode == "agent" else mode,
        "runtime": flags.get("runtime"),
    }
    name = re.sub(r"[^\w.-]+", "-", f"{spec.name}-{settings.model}")
    limit = design.tasks if design.tasks < len(tasks) else None
    whole = {"limit": limit, "repeats": design.repeats, "max_usd": max_usd, "out": _unused(name)}
    lines += ["", "To run it:", _command("run", run | whole)]
    if not pilot:
        affordable = int(_PILOT_SHARE * max_usd / (assumed * len(arms))) if assumed else PILOT_SIZE
        fewest = max(math.ceil(PILOT_SIZE / len(arms)), FEWEST_TASKS, planner.least.tasks)
        size = min(len(tasks), max(fewest, min(affordable, PILOT_SIZE)))
        episodes = sum(task.id not in skipped[arm] for task in tasks[:size] for arm in arms)
        usd, out = episodes * assumed, _unused(f"{name}-pilot")
        cap = min(max_usd, max(math.ceil(200 * usd), 1) / 100)
        lines += [
            "",
            f"Better, measure first. A pilot of {episodes} episodes costs about {dollars(usd)} more:",
            _command("run", run | {"limit": size, "repeats": 1, "max_usd": cap, "out": out}),
            _command("plan", given | {"from": out}),
        ]
    return "\n".join(lines)


def _like(pilot: RunFolder, given: Flags) -> dict[str, Any]:
    manifest, agent = pilot.manifest, pilot.manifest.agent
    if agent.kind != "model":
        raise InputError(f"{pilot.path} is no pilot: its agent, {agent.label}, has no tokens to count.")
    flags = {
        "arm": tuple(dict.fromkeys(variant.arm for variant in manifest.variants)),
        "provider": agent.settings.get("provider", DEFAULT_PROVIDER),
        "model": agent.model,
        "effort": agent.settings.get("effort"),
        "mode": manifest.mode,
        "max_turns": manifest.max_turns,
    }
    if "suite" in given:
        return flags
    spec = manifest.suite
    if spec.name not in shipped_suites() or read_spec(spec.name, spec.seed) != spec:
        raise InputError(f"{pilot.path} ran the suite {spec.name!r}, which is not a shipped one. Give --suite.")
    return flags | {"suite": spec.name, "seed": spec.seed}


def _forecast(pilot: RunFolder, samples: Sequence[Sample]) -> Forecast:
    if (tasks := len({each.task_id for each in samples})) < FEWEST_TASKS:
        raise InputError(f"A pilot needs finished episodes of {FEWEST_TASKS} tasks or more. {pilot.path} has {tasks}.")
    if not any(each.tokens for each in samples):
        raise InputError(f"{pilot.path} is no pilot: its server counted no tokens.")
    return Forecast(samples)


def _findings(design: Design, doubled: Design | None, offered: int, arms: int, max_usd: float) -> Iterator[str]:
    least, most = min(design.sizes), max(design.sizes)
    each = f"{least}" if least == most else f"{least} to {most}"
    shared = f", of which {sum(design.sizes)} apply to every arm" * (sum(design.sizes) < design.tasks)
    yield f"Tasks:    {design.tasks} of {offered}{shared}; templates {len(design.sizes)}, with {each} each"
    odds = f"; {FINISHES:.0%} likely under {dollars(design.usd + design.margin)}" if design.margin else ""
    yield f"Cost:     about {dollars(design.usd)} of the {dollars(max_usd)}{odds}"
    if arms == 1:
        yield "Detects:  nothing, since one arm has no other to be compared with"
    else:
        yield f"Detects:  {_reach(design)}"
        if design.ratio:
            yield f"          (found {POWER:.0%} of the time between one arm and each other, by the report's tests)"
        if doubled and (doubled.tasks, doubled.repeats) != (design.tasks, design.repeats):
            yield f"          For {dollars(2 * max_usd)}: {_reach(doubled)}"
    if design.saturated:
        yield "          More repeats would add little. A suite with more templates would use the rest better."


def _reach(design: Design) -> str:
    if design.ratio is None:
        return "nothing: there are too few templates. Choose fewer arms or a larger budget"
    accuracy = f"{100 * design.difference:.0f} points of accuracy" if design.difference else "no gap in accuracy"
    return f"{accuracy}, and {design.ratio:.2f} times the tokens"


def _doubts(pilot: Manifest, planned: Manifest, forecast: Forecast) -> Iterator[str]:
    def facts(run: Manifest) -> dict[str, object]:
        agent = {"model": run.agent.model, "effort": run.agent.settings.get("effort")}
        return agent | {"suite": run.suite.name, "mode": run.mode, "turn limit": run.max_turns}

    if changed := [name for name, value in facts(pilot).items() if facts(planned)[name] != value]:
        yield f"  Doubt:   the pilot had another {' and '.join(changed)}, which may use other tokens."
    if len(forecast.tasks) < _FEW_TASKS:
        yield f"  Doubt:   with fewer than {_FEW_TASKS} tasks in a pilot, the cost is often off by more than a fifth."
    if any(variant.label not in forecast.arms for variant in planned.variants):
        yield "  Doubt:   an arm that the pilot did not run is taken to cost the mean of those that it did."


def _spread(planner: Planner, forecast: Forecast | None, arms: Sequence[str]) -> str:
    measured = forecast and len(forecast.arms.keys() & set(arms)) > 1
    return (
        f"  Spread:  {'from the pilot, with assumptions where it is thin' if measured else 'assumed'}: "
        f"two arms' marks differ on about {planner.accuracy.variance:.0%} of tasks, "
        f"and their tokens by {math.sqrt(planner.tokens.variance):.0%} of the mean."
    )


def _command(name: str, flags: Flags) -> str:
    words = ["bench", name]
    for flag, values in flags.items():
        for value in values if isinstance(values, tuple | list) else [values]:
            if value is not None:
                words += [f"--{flag.replace('_', '-')}", f"{value:.15g}" if isinstance(value, float) else str(value)]
    return f"  {shlex.join(words)}"


def _unused(name: str) -> Path:
    folders = (Path("runs", f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not folder.exists())
