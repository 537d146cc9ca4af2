"""From the options of `bench run`, `bench ablate` or `bench.run` to a finished run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PositiveInt

from bench.agents.choice import describe_agent, require_model_access
from bench.agents.scripted import within_reach
from bench.core.errors import InputError
from bench.core.frozen import Frozen
from bench.core.progress import say, warn
from bench.core.protocol import Feature
from bench.core.transcript import Mode
from bench.core.userfiles import read_text, validate
from bench.runs.budget import settle_price
from bench.runs.estimate import estimate
from bench.runs.experiment import Experiment, choose_entries
from bench.runs.folder import RunFolder
from bench.runs.plan import WHOLE, select_tasks
from bench.runs.records import Shard
from bench.runs.signals import interruptible
from bench.runs.writer import check_usable
from bench.settings import load_settings
from bench.suites.loading import cached_suite, kind_of, read_spec


def _listed(value: object) -> list[object]:
    """One name or path counts as a list of one."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [fspath(each) if isinstance(each, PathLike) else each for each in several]


def _shard(text: object) -> Shard:
    if isinstance(text, Shard):
        return text
    index, _, count = str(text).partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise ValueError(f"{text!r} is not I/N with I from 1 to N, such as 2/4.")
    return Shard(index=int(index), count=int(count))


class Request(Frozen):
    """The options that are not settings."""

    arms: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    without: Annotated[tuple[Feature, ...], BeforeValidator(_listed)] = ()
    families: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    tasks: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    limit: PositiveInt | None = None
    mode: Mode = "agent"
    system_prompt: Path | None = None
    out: Path | None = None
    shard: Annotated[Shard, BeforeValidator(_shard)] = WHOLE
    dry_run: bool = False


@interruptible()
def carry_out(
    options: Mapping[str, Any],
    again: str,
    switches: Sequence[Sequence[Feature]] | None = None,
    ended: Callable[[RunFolder], None] = lambda run: None,
) -> RunFolder | None:
    """The whole run, or None after a dry run. Whatever can be refused is refused before any data or image is built.

    `again` tells how to resume, with `{}` for the folder. `switches` are several sets of features to run without.
    `ended` is shown the run even if it stopped short.
    """
    flags = {name: value for name, value in options.items() if value is not None}
    request = validate(Request, {name: flags.pop(name) for name in Request.model_fields if name in flags}, "Bad option")
    settings = load_settings(**flags)
    if "data" in flags and not Path(flags["data"]).is_dir():
        raise InputError(f"{flags['data']} is not a folder.")
    own_prompt = _read_prompt(request.system_prompt) if request.system_prompt else None
    spec = read_spec(settings.suite, settings.seed)
    agent = settle_price(describe_agent(settings), settings, request.out)
    unused = [name for name in ("provider", "model", "effort", "max_usd", "prices") if name in flags]
    if unused and agent.kind != "model":
        names = ", ".join(f"--{name.replace('_', '-')}" for name in unused)
        warn(f"The {agent.name} agent is a script and calls no model, so it does not use {names}.")
    entries = choose_entries(request.arms, switches or [request.without], settings, sql_only=kind_of(spec).sql_only)
    if agent.kind == "model" and not request.dry_run:
        require_model_access(settings)
    if request.out:
        check_usable(request.out)

    suite = cached_suite(spec, settings)
    for remark in suite.notes.remarks:
        say(remark)
    tasks = within_reach(agent.name, select_tasks(suite, request.families, None, request.tasks))[: request.limit]
    experiment = Experiment.plan(settings, suite, tasks, entries, request.mode, request.shard, agent, own_prompt)
    if request.dry_run:
        print(estimate(experiment.manifest, request.out))
        return None
    out = request.out or _new_folder(agent.name)
    say(f"The run is saved in {out}")
    return experiment.finish(out, f"To go on, {again.format(str(out))}", ended)


def _read_prompt(path: Path) -> str:
    if text := read_text(path).strip():
        return text
    raise InputError(f"{path} is empty, so it is no system prompt.")


def _new_folder(agent: str) -> Path:
    """Made at once, so that two runs that start in the same second cannot choose the same one."""
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{agent}"
    Path("runs").mkdir(exist_ok=True)
    for number in count(1):
        folder = Path("runs", f"{name}-{number}" if number > 1 else name)
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
