"""Copying a run into `results/`, compactly."""

import lzma
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from bench.core.progress import say
from bench.runs.folder import CHARGES, EPISODES, MANIFEST, PACKED, TASKS, TOTALS, RunFolder
from bench.runs.records import Episode
from bench.runs.writer import json_line, lock_folder, replace_file, write_record

RESULTS = Path("results")
WORK = Path("runs")
MAX_BYTES = 10_000_000


def published_runs() -> list[RunFolder]:
    return [RunFolder(manifest.parent) for manifest in sorted(RESULTS.glob(f"*/{MANIFEST}"))]


def stage(run: RunFolder, name: str) -> None:
    """Put the run at `results/NAME`, in place of any earlier one."""
    pack(run, RESULTS / name)


def pack(run: RunFolder, target: Path) -> None:
    """The run need not have ended."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        packed = Path(scratch, target.name)
        packed.mkdir()
        episodes = list(run.attempts())
        if len(run.manifest.variants) > 1:
            # One task's episodes are nearly alike in every arm, so side by side they compress far better.
            episodes.sort(key=lambda episode: episode.measures.task_id)
        _pack(packed / EPISODES, (json_line(_unsigned(episode)) for episode in episodes))
        _pack(packed / TASKS, run.lines(TASKS))
        _pack(packed / CHARGES, run.lines(CHARGES))
        shutil.copyfile(run.path / MANIFEST, packed / MANIFEST)
        write_record(packed / TOTALS, RunFolder(packed).totals())
        size = sum(file.stat().st_size for file in packed.iterdir())
        shutil.rmtree(target, ignore_errors=True)
        packed.rename(target)
    say(f"Staged {target} ({size / 1e6:.1f} MB).")
    if size > MAX_BYTES:
        say(f"That is over {MAX_BYTES // 10**6} MB. Attach it to a release instead of committing it.")


def unpack(run: RunFolder, target: Path) -> None:
    """Make a staged run one that can be resumed."""
    with lock_folder(target):
        replace_file(target / MANIFEST, [(run.path / MANIFEST).read_bytes()])
        for name in (TASKS, CHARGES, EPISODES):
            replace_file(target / name, run.lines(name))


def _pack(path: Path, lines: Iterable[bytes]) -> None:
    with lzma.open(path.with_name(path.name + PACKED), "wb") as file:
        file.writelines(lines)


def _unsigned(episode: Episode) -> Episode:
    """Thinking signatures do not compress, and only the API can read them."""
    for turn in episode.transcript.turns:
        for block in turn.reply.content:
            block.drop_signature()
    return episode
