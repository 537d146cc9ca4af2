"""`bench serve`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from bench.cli import options
from bench.core.errors import BenchError, InputError
from bench.core.protocol import Feature
from bench.publishing.study import sittings
from bench.publishing.study.folder import Study
from bench.runs.experiment import choose_entries
from bench.runs.plan import select_tasks
from bench.runs.serve.sitting import Sitting
from bench.runs.serve.transports import listen, url_of
from bench.runs.signals import interruptible
from bench.runs.writer import check_usable
from bench.settings import load_settings
from bench.suites.loading import cached_suite, kind_of, read_spec

_LONGEST_NAME = 80
_UNNAMED = "unnamed"


@click.command("serve")
@click.option("--arm", metavar="NAME|FILE", help="The arm whose tools the agent gets.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Resumed if it holds a run.")
@click.option("--name", default=_UNNAMED, show_default=True, help="What reports call your agent.")
@click.option(
    "--http",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve on 127.0.0.1 and print the URL; 0 picks a free port.  [default: stdio]",
)
@click.option(
    "--study",
    type=options.RUN_FOLDER,
    metavar="DIR",
    help="Serve a registered study's next part over HTTP. --arm, --without and --suite choose one.",
)
@options.suite
@options.data
@options.seed
@options.family
@options.limit
@options.without
@options.runtime
@interruptible()
def command(
    arm: str | None,
    out: Path | None,
    name: str,
    port: int | None,
    families: tuple[str, ...],
    limit: int | None,
    without: tuple[Feature, ...],
    study: Path | None = None,
    **flags: Any,
) -> None:
    """Offer the tasks, an arm's tools and submit_answer to your own agent, over MCP.

    The agent calls start_task, works with the arm's tools, and calls submit_answer. It is never told whether it was
    right. Stop the server with Ctrl-C, and read the run with `bench report`.
    """
    if study:
        if out or families or limit or name != _UNNAMED or flags["seed"] is not None:
            raise click.UsageError("A study fixes what --out, --name, --seed, --family and --limit would choose.")
        _serve_study(study, arm, without, port or 0, **flags)
        return
    if not arm or not out:
        raise click.UsageError(f"Missing option '{'--out' if arm else '--arm'}'.")
    if not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InputError(f"--name must be 1 to {_LONGEST_NAME} printable characters.")
    # Whatever BENCH_AGENT says, this agent is no script of the kit's, so its Python must run in a container.
    settings = load_settings(**flags, agent="model")
    spec = read_spec(settings.suite, settings.seed)
    [entry] = choose_entries([arm], [without], settings, sql_only=kind_of(spec).sql_only)
    check_usable(out)
    with nullcontext() if port is None else listen(port) as listener:
        suite = cached_suite(spec, settings)
        tasks = select_tasks(suite, families, limit)
        if not tasks:
            raise BenchError(f"The suite {spec.name} has no task to serve.")
        sitting = Sitting(settings, suite, tasks, entry, name)
        if not sitting.serve(out, listener, ready=lambda: click.echo(url_of(listener)) if listener else None):
            raise BenchError("The client left before every task was finished. The same command resumes.")


def _serve_study(
    folder: Path, arm: str | None, without: tuple[Feature, ...], port: int, suite: str | None, **flags: Any
) -> None:
    study = Study.open(folder)
    parts = [
        part
        for part in study.parts
        if arm in (None, part.variant.arm)
        and suite in (None, part.drawn.spec.name)
        and (set(without) == set(part.variant.without) or not (arm or without))
    ]
    if not parts:
        raise InputError(f"The study has no such part. It has {'; '.join(part.label for part in study.parts)}.")
    sittings.serve(study, parts, load_settings(**flags), port, click.echo)
