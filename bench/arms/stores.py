"""Folders that are built once and then reused: local stores, and the environments of users' arms."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from filelock import FileLock

from bench.core.progress import progress

_DONE = "done"


def stores_folder(cache_dir: Path) -> Path:
    return cache_dir.resolve() / "stores"


def is_built(home: Path) -> bool:
    return (home / _DONE).is_dir()


def built_in_place(home: Path, title: str | None, build: Callable[[Path], object]) -> Path:
    """The finished folder under `home`, made by `build` unless there is one. With no title, it shows the progress.

    Neither a lake nor a virtual environment can be moved, so each try has a folder of its own, where the stray
    loader of a killed run does no harm, and a marker names the one that finished.
    """
    home.mkdir(parents=True, exist_ok=True)
    marker = home / _DONE
    with FileLock(home / "lock"):
        if not is_built(home):
            marker.unlink(missing_ok=True)
            for unfinished in home.glob("try-*"):
                shutil.rmtree(unfinished, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(prefix="try-", dir=home))
            with progress(title) if title else nullcontext():
                build(folder)
            marker.symlink_to(folder)  # By its absolute path, so that a cache that was moved is built anew.
    return marker.readlink()
