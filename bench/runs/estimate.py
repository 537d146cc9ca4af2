"""What `--dry-run` prints, and the lines that `bench plan` shares with it."""

from collections.abc import Iterable
from pathlib import Path

from bench.core.cost import Price
from bench.runs.budget import Scenario
from bench.runs.folder import MANIFEST, RunFolder
from bench.runs.forecast import FEWEST_TASKS, Forecast, assumed_episode, samples_of
from bench.runs.records import EpisodeKey, Manifest
from bench.runs.status import dollars
from bench.runs.writer import resumable


def estimate(manifest: Manifest, out: Path | None = None) -> str:
    lines, pending = heading(manifest), list(manifest.planned())
    begun = resumable(out, manifest) if out and (out / MANIFEST).exists() else None
    if begun:
        finished = {each.key for each in begun.measures() if each.correct is not None}
        pending = [key for key in pending if key not in finished]
        lines.append(f"          {len(finished)} are finished in {out}, which leaves {len(pending)}")
    return "\n".join(lines + _cost(manifest, pending, begun))


def heading(manifest: Manifest) -> list[str]:
    planned, arms = sum(1 for _ in manifest.planned()), len(manifest.variants)
    tasks = len(manifest.own_task_ids)
    skipped = tasks * arms * manifest.repeats - planned
    less = f", less {skipped} that do not apply" if skipped else ""
    return [
        f"Agent:    {manifest.agent.label}",
        f"Suite:    {manifest.suite.name}, seed {manifest.suite.seed}",
        f"Arms:     {', '.join(variant.label for variant in manifest.variants)}",
        f"Episodes: {planned} (tasks {tasks} x arms {arms} x repeats {manifest.repeats}{less})",
    ]


def assumptions(episode: Scenario) -> list[str]:
    return [
        "The cost rests on assumptions, not measurements, and may be off severalfold.",
        f"  Episode: {episode}.",
        "  Cache:   each request reads the one before it from the cache.",
    ]


def measurements(forecast: Forecast, pilot: Path, arms: Iterable[str]) -> list[str]:
    costs = (f"{arm} {dollars(forecast.arms[arm]) if arm in forecast.arms else 'not run'}" for arm in arms)
    return [
        f"The cost rests on {len(forecast.samples):,} episodes of {len(forecast.tasks):,} tasks in {pilot}.",
        f"  Episode: {', '.join(costs)}.",
    ]


def rates(price: Price) -> str:
    unknown = " An unknown rate is taken at its highest." if None in (price.cache_read, price.cache_write) else ""
    return f"  Price:   per million tokens, {price} (from {price.source or 'your file'}).{unknown}"


def _cost(manifest: Manifest, pending: list[EpisodeKey], begun: RunFolder | None) -> list[str]:
    agent, episode = manifest.agent, assumed_episode(manifest.mode, manifest.max_turns)
    if agent.kind != "model":
        return ["Cost:     none, since a scripted agent calls no model"]
    if agent.price is None or (each := episode.usd(agent.price)) is None:
        return [f"Cost:     unknown, since no price covers {agent.model}. Give one in a --prices file."]
    samples = samples_of(begun, agent.price) if begun else []
    if begun and len({sample.task_id for sample in samples}) >= FEWEST_TASKS:
        forecast, left = Forecast(samples), set(pending)
        usd = sum(
            forecast.usd(variant.label, begun.tasks[key.task_id])
            for variant in manifest.variants
            for key in manifest.planned(variant)
            if key in left
        )
        basis = measurements(forecast, begun.path, (variant.label for variant in manifest.variants))
    else:
        usd, basis = each * len(pending), assumptions(episode)
    advice = "Only --max-usd caps the spend. `bench plan` fits a run to a budget."
    return [f"Cost:     about {dollars(usd)}", "", *basis, rates(agent.price), advice]
