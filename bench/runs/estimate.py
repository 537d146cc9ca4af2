"""What `--dry-run` prints."""

from pathlib import Path

from bench.runs.budget import scenarios
from bench.runs.folder import MANIFEST
from bench.runs.records import Manifest
from bench.runs.writer import resumable


def estimate(manifest: Manifest, out: Path | None = None) -> str:
    planned = sum(1 for _ in manifest.planned())
    arms, agent = len(manifest.variants), manifest.agent
    lines = [
        f"Agent:    {agent.label}",
        f"Suite:    {manifest.suite.name}, seed {manifest.suite.seed}",
        f"Arms:     {', '.join(variant.label for variant in manifest.variants)}",
        f"Episodes: {planned} (tasks {planned // arms // manifest.repeats} x arms {arms} x repeats {manifest.repeats})",
    ]
    if out and (out / MANIFEST).exists():
        finished = resumable(out, manifest).totals().finished
        planned -= finished
        lines.append(f"          {finished} are finished in {out}, which leaves {planned}")
    return "\n".join(lines + _cost(manifest, planned))


def _cost(manifest: Manifest, episodes: int) -> list[str]:
    agent, price = manifest.agent, manifest.agent.price
    if agent.kind != "model":
        return ["Cost:     none, since a scripted agent calls no model"]
    cheap, dear = scenarios(1 if manifest.mode == "query" else manifest.max_turns)
    low, high = (cheap.usd(price), dear.usd(price)) if price else (None, None)
    if price is None or low is None or high is None:
        return [f"Cost:     unknown, since no price covers {agent.model}. Give one in a --prices file."]
    unknown = "not known, so taken at its highest"
    write, read = (unknown if rate is None else f"${rate:g}" for rate in (price.cache_write, price.cache_read))
    return [
        f"Cost:     ${episodes * low:,.2f} to ${episodes * high:,.2f}",
        "",
        "The range rests on assumptions, not measurements. Only --max-usd caps the spend.",
        f"  Low:    {cheap}.",
        f"  High:   {dear}.",
        f"  Price:  per million tokens, input ${price.input:g}; output ${price.output:g};",
        f"          cache write {write}; cache read {read}.",
        "  Cache:  each request reads the one before it from the cache.",
    ]
