"""An arm made ready to start: all that differs between runtimes, and between the kit's arms and a user's."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

from bench.arms.processes import Launcher
from bench.core.changes import Changes

Place = Callable[[], AbstractContextManager[Launcher]]
"""Makes, and afterwards removes, a home for one server: a container or a scratch folder. It blocks."""
Sharing = Literal["shared", "reset", "fresh"]
"""One server takes all episodes at once; or one at a time, with a reset between them; or one only."""


@dataclass(frozen=True)
class Image:
    id: str
    base: str
    tags: tuple[str, ...]
    """Its own, then those of the images beneath it."""


@dataclass(frozen=True)
class Deployment:
    place: Place
    serve: tuple[str, ...]
    sharing: Sharing
    check: tuple[str, ...] = ()
    """The command that reads the rows back, which only the kit's servers have."""
    image: Image | None = None
    changes: Changes | None = None
    """For a variant, with the wheel that was installed."""
