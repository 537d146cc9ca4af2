"""Where a command's result goes."""

import sys
from collections.abc import Iterable
from pathlib import Path

from bench.errors import InputError
from bench.judge.records import JUDGEMENTS
from bench.runs.folder import CHARGES, EPISODES, MANIFEST, PACKED, TASKS, TOTALS
from bench.runs.writer import replace_file


def check_destination(out: Path | None) -> None:
    """Refuse, before any work, a file that cannot be written or that is part of a run."""
    if out is None:
        return
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file's name.")
    file = out.resolve()
    owned = file.name.removesuffix(PACKED) in (MANIFEST, TASKS, EPISODES, CHARGES, TOTALS, JUDGEMENTS)
    if owned and (file.parent / MANIFEST).exists():
        raise InputError(f"{out} is one of a run's own files. Choose another --out.")


def deliver(chunks: Iterable[bytes], out: Path | None) -> None:
    """To standard output, or to a file that is replaced only once all is written."""
    if out is None:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    elif out.exists() and not out.is_file():  # A pipe or a device must not be renamed over.
        with out.open("wb") as stream:
            stream.writelines(chunks)
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        replace_file(out.resolve(), chunks)
