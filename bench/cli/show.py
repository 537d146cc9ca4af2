"""`bench show`."""

from pathlib import Path

import click

from bench.cli import options
from bench.core.progress import say
from bench.report.episodes import Search, list_episodes, write_transcript
from bench.report.output import deliver
from bench.report.wording import count
from bench.runs.folder import RunFolder


@click.command()
@click.argument("run", type=options.RUN_FOLDER)
@click.option("--arm", "arms", multiple=True, metavar="ARM", help="Only this arm's episodes.")
@click.option("--task", "task_ids", multiple=True, metavar="ID", help="Only this task's, with their transcripts.")
@options.family
@click.option("--wrong", is_flag=True, help="Only those marked wrong.")
@click.option("--grep", metavar="TEXT", help="Only those whose transcript holds this text, in any letter case.")
@click.option(
    "--transcripts/--list",
    default=None,
    help="What to print.  [default: transcripts with --task or for a single episode, else a list]",
)
def command(
    run: Path,
    arms: tuple[str, ...],
    task_ids: tuple[str, ...],
    families: tuple[str, ...],
    wrong: bool,
    grep: str | None,
    transcripts: bool | None,
) -> None:
    """List a run's episodes, or print their transcripts."""
    folder = RunFolder(run)
    episodes = Search(arms, task_ids, families, wrong, grep).find(folder)
    if not episodes:
        say("No episode matches.")
        return
    if transcripts is None:
        transcripts = bool(task_ids) or len(episodes) == 1
    text = (
        "\n\n\n".join(write_transcript(folder, each) for each in episodes) if transcripts else list_episodes(episodes)
    )
    deliver([text.encode(errors="backslashreplace"), b"\n"], None)
    if not transcripts:
        say(f"{count(len(episodes), 'episode')}. Add --task ID or --transcripts to read them.")
