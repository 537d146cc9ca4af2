"""An arm made ready to start: all that differs between runtimes, and between the kit's arms and a user's."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from bench.arms.processes import Launcher
from bench.arms.secrets import Secrets
from bench.core.catalog import Table
from bench.core.changes import Changes

if TYPE_CHECKING:
    from bench.arms.endpoint import Endpoint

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
    holds: Callable[[Table], bool] = lambda table: True
    """Which tables `check` must find."""
    image: Image | None = None
    changes: Changes | None = None
    """For a variant, with the wheel that was installed."""
    endpoint: "Endpoint | None" = None
    """A server that runs elsewhere. There is then no `serve`, and to start one is to open a session."""
    secrets: Secrets = field(default_factory=Secrets)
    receipt: Path | None = None
    """Where a check that passed is noted. Its name follows from every byte that the check depends on."""
