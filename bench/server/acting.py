"""Which features acted in a call without showing in its reply. The driver is told, and the model is not."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bench.core.protocol import Feature

_ACTED: ContextVar[set[Feature]] = ContextVar("acted")


def note(*features: Feature) -> None:
    _ACTED.get(set()).update(features)


@contextmanager
def watching() -> Iterator[set[Feature]]:
    """Yields the set that receives whatever is noted within the block."""
    token = _ACTED.set(set())
    try:
        yield _ACTED.get()
    finally:
        _ACTED.reset(token)
