"""`bench.run`"""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike, fspath
from typing import Never

from bench.api.results import Location, Results
from bench.core.errors import InputError
from bench.core.protocol import Feature
from bench.core.transcript import Mode
from bench.runs.request import carry_out
from bench.settings import Effort, RuntimeChoice


def run(
    suite: Location | None = None,
    *,
    arms: Location | Iterable[Location] | None = None,
    without: Feature | Iterable[Feature] | None = None,
    data: Location | None = None,
    seed: int | None = None,
    families: str | Iterable[str] | None = None,
    tasks: str | Iterable[str] | None = None,
    limit: int | None = None,
    agent: str | None = None,
    provider: str | None = None,
    model: str | None = None,
    effort: Effort | None = None,
    mode: Mode = "agent",
    system_prompt: Location | None = None,
    out: Location | None = None,
    runtime: RuntimeChoice | None = None,
    repeats: int | None = None,
    jobs: int | None = None,
    max_turns: int | None = None,
    max_usd: float | None = None,
    prices: Location | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    **unknown: Never,
) -> Results:
    """Run an agent on a suite in one or more arms, or resume the run in `out`.

    The options are those of `bench run`. One that is None comes from the `BENCH_*` variables, `.env` or its default.
    A run that stops short raises `BenchError`, and keeps its finished episodes. A dry run returns no episodes.
    """
    options = {name: value for name, value in locals().items() if name != "unknown"}
    for name in unknown:
        nearest = get_close_matches(name, options, n=1)
        advice = f"Did you mean {nearest[0]!r}?" if nearest else f"It takes {', '.join(options)}."
        raise InputError(f"bench.run has no option {name!r}. {advice}")
    options["suite"] = fspath(suite) if isinstance(suite, PathLike) else suite
    folder = carry_out(options, again="call bench.run with the same options and out={!r}")
    return Results([folder] if folder else [])
