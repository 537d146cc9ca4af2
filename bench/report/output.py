"""Where a command's result goes."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.core.errors import BenchError, InputError
from bench.core.progress import say
from bench.report.wording import printable
from bench.runs.folder import CHARGES, EPISODES, JUDGEMENTS, MANIFEST, PACKED, TASKS, TOTALS
from bench.runs.writer import replace_file

_FITTING_SUFFIXES = {
    "table": (".txt", ".text", ".log"),
    "markdown": (".md", ".markdown", ".txt"),
    "json": (".json",),
    "html": (".html", ".htm"),
    "latex": (".tex",),
    "jsonl": (".jsonl", ".ndjson"),
    "csv": (".csv",),
    "parquet": (".parquet", ".pq"),
    "atif": (".atif",),
}


def warn_of_suffix(out: Path | None, form: str) -> None:
    if out and out.suffix and out.suffix.lower() not in _FITTING_SUFFIXES[form]:
        say(
            printable(f"Warning: {out} is written in the {form} format, which {out.suffix} does not fit. See --format.")
        )


@contextmanager
def writing(name: Path | str) -> Iterator[None]:
    """Names the file in a failure, which the system's own words for a full disk do not."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BenchError(f"Cannot write {name}: {error.strerror}.") from None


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
    chunks = list(chunks)  # So that a failure to read the run is not taken for one to write.
    with writing(out or "standard output"):
        if out is None:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
        elif out.exists() and not out.is_file():  # A pipe or a device must not be renamed over.
            with out.open("wb") as stream:
                stream.writelines(chunks)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            replace_file(out.resolve(), chunks)
