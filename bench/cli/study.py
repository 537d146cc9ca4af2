"""`bench study`"""

import json
from pathlib import Path
from typing import Any

import click

from bench.agents.choice import require_model_access
from bench.cli import options
from bench.core.errors import BenchError, InputError
from bench.core.progress import say
from bench.publishing.staging import RESULTS
from bench.publishing.study import conduct, registration, sittings
from bench.publishing.study.causes import Causes
from bench.publishing.study.folder import REGISTRATION, STOPPED, Study, finished_in
from bench.publishing.study.protocol import read_protocol
from bench.report.wording import count, listing, printable
from bench.runs.signals import interruptible
from bench.settings import load_settings

_STUDY = click.argument("study", type=options.RUN_FOLDER, callback=lambda _, __, path: Study.open(path))


@click.group()
def command() -> None:
    """Register a study before its first episode, and carry it out.

    `bench serve --study`, `bench verify`, `bench report` and `bench plot` also take its folder.
    """


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: results/NAME]")
@options.data
def register(file: Path, out: Path | None, data: Path | None) -> None:
    """Draw the seed and the tasks of the protocol in FILE, and freeze them with it by hash."""
    protocol = read_protocol(file)
    out = out or RESULTS / protocol.name
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is taken, and a registration is never replaced. Give the protocol another name.")
    frozen, seed = registration.register(protocol, load_settings(data=data), file.parent)
    study = Study(out, frozen)
    study.save(seed)
    tasks = listing([f"{len(drawn.tasks):,} from {drawn.spec.name}" for drawn in frozen.suites])
    episodes = count(sum(part.planned for part in study.parts), "episode")
    click.echo(printable(f"Registered {episodes} of {frozen.agent.label}. Tasks: {tasks}."))
    click.echo(f"Its hash is {frozen.hash}.")
    if frozen.seed is None:
        say(f"The secret seed is in {study.seed_file}. Keep a copy: the first staged run reveals it.")
    step = f"bench serve --study {out}" if protocol.agent else f"bench study run {out}"
    say(f"Commit {out / REGISTRATION}, and then: {step}")


@command.command("next")
@_STUDY
@click.option("--again", type=int, multiple=True, metavar="N", help="What is left of sitting N, whose agent has died.")
@click.option("--bench", "program", default="bench", metavar="COMMAND", help="How agents start it.  [default: bench]")
def next_sittings(study: Study, again: tuple[int, ...], program: str) -> None:
    """Hand out as many sittings as may now start, and print each one's brief. Give each to a fresh agent."""
    agent, turns = sittings.outside_agent(study), list(sittings.open_turns(study))
    if not turns:
        raise BenchError(f"No sitting is open. Start the next part with: bench serve --study {study.path}")
    out = [turn for turn in turns if turn.handed_out]
    if lost := set(again) - {turn.number for turn in out}:
        raise InputError(f"Sitting {min(lost)} is finished, or has not been handed out.")
    waiting = [turn for turn in turns if not turn.handed_out][: max(study.protocol.at_once - len(out), 0)]
    for turn in [turn for turn in out if turn.number in again] or waiting:
        turn.hand_out()
        brief = agent.briefing(turn.url, listing(list(map(str, turn.tasks))), program)
        click.echo(f"===== Sitting {turn.number}: {turn.part.label} =====\n{brief}\n")
        if again:
            study.declare(f"{turn.part.label}: a fresh agent took over from task {turn.tasks[0]} of its sitting.")
    now = [str(turn.number) for turn in (*out, *([] if again else waiting))]
    say(f"Sittings out: {listing(now)}, of {study.protocol.at_once} at once. Waiting: {len(turns) - len(now)}.")


@command.command()
@_STUDY
def status(study: Study) -> None:
    """Show how far each part is. It shows no score."""
    width, done = max(len(part.label) for part in study.parts), 0
    for part in study.parts:
        staged = len(finished_in(part.staged))
        done += (finished := max(staged, len(finished_in(part.work))))
        url = sittings.served_at(part)
        notes = f"  {finished - staged} not staged" * (finished > staged) + f"  served at {url}" * bool(url)
        click.echo(printable(f"{part.label:{width}}  {finished:4} of {part.planned}{notes}"))
    planned = count(sum(part.planned for part in study.parts), "episode")
    click.echo(f"{done:,} of {planned} are finished." + " The study has been stopped." * bool(study.stop))


@command.command()
@_STUDY
def stage(study: Study) -> None:
    """Copy every episode that has ended into the study's folder, to be committed. Servers may go on."""
    if not [part for part in study.parts if conduct.stage(part)]:
        say("Every episode that has ended is staged already.")


@command.command()
@_STUDY
@click.option("--max-usd", type=float, help="Stop once the whole study has cost this much.")
@options.data
@options.runtime
@interruptible()
def run(study: Study, **flags: Any) -> None:
    """Run, or go on with, a study that is registered for the kit's own loop."""
    if study.protocol.agent:
        raise InputError(f"This study is for an outside agent. Serve it with: bench serve --study {study.path}")
    settings = conduct.as_registered(study, load_settings(**flags))
    if study.registration.agent.kind == "model":
        require_model_access(settings)
    conduct.run_in_loop(study, settings)
    say(f"The study is finished. To read it: bench report {study.path}")


@command.command()
@_STUDY
def causes(study: Study) -> None:
    """Add each wrong episode to the study's causes.toml, and check that all are labelled. Exits 1 until they are."""
    Causes(study).add_blanks()
    found = Causes(study)
    if problems := list(found.problems(complete=True)):
        click.echo("\n".join(map(printable, problems)))
        raise BenchError(f"Fill in {found.file}. To read an episode: bench show {study.path}/PART --task ID")
    click.echo(f"Labelled: all of {count(len(found.wrong), 'wrong episode')}.")


@command.command()
@_STUDY
@click.argument("reason")
@click.option("--withdraw", is_flag=True, help="A fault has made its figures void, so publish none.")
def stop(study: Study, reason: str, withdraw: bool) -> None:
    """End a study before its last episode. REASON is published, with what is missing."""
    if not reason.strip():
        raise InputError("Give the reason for stopping.")
    if served := [part.label for part in study.parts if sittings.served_at(part)]:
        raise BenchError(f"Stop the server of {listing(served)} first.")
    for part in study.parts:
        conduct.stage(part)
    quoted = json.dumps(printable(reason), ensure_ascii=False)
    (study.path / STOPPED).write_text(f"reason = {quoted}\nwithdrawn = {json.dumps(withdraw)}\n", encoding="utf-8")
    say(f"Wrote {study.path / STOPPED}.")
