"""A store: the folder in which an engine keeps a dataset. Loading it, checking it, opening it and removing it."""

import importlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from bench.core.catalog import CATALOG_FILE, Catalog, Fingerprint
from bench.core.fingerprint import RowHasher
from bench.core.frozen import Frozen
from bench.core.progress import Advance, unheard
from bench.core.protocol import EngineName, Limits
from bench.server.backend import Engine, StoreError
from bench.server.spec import spec_of

LOADING = "loading.json"
LOADED = "loaded.json"
"""`LOADING` gets this name as the last step of a load."""


class Marker(Frozen):
    engine: EngineName


class ReadBack(Frozen):
    fingerprints: dict[str, Fingerprint]
    versions: dict[str, str]
    setup: dict[str, str] = Field(default_factory=dict)


def engine_class(name: EngineName) -> type[Engine]:
    if command := spec_of(name).lacks:
        raise StoreError(f"{name} is not installed. Run `{command}`.")
    found: type[Engine] = importlib.import_module(f"bench.engines.{name}.backend").ENGINE
    return found


def engine_in(store: Path) -> EngineName | None:
    """The engine that has begun to load this store, if any has."""
    markers = (marker for marker in (store / LOADED, store / LOADING) if marker.is_file())
    return next((Marker.model_validate_json(marker.read_bytes()).engine for marker in markers), None)


def load(engine: EngineName, source: Path, store: Path, advance: Advance = unheard) -> None:
    """Load a dataset's public folder into `store`, in place. An earlier load there, whole or not, is replaced."""
    if not (source / CATALOG_FILE).is_file():
        raise StoreError(f"{source} is not a dataset's public folder: it has no {CATALOG_FILE}")
    catalog = Catalog.read(source)
    unload(engine, store)
    store.mkdir(parents=True, exist_ok=True)
    (store / LOADING).write_text(Marker(engine=engine).model_dump_json())
    with _engine(engine, store, Limits(), None) as loader:
        replace(loader, advance=advance).load(source.resolve(), catalog)
    catalog.write(store)
    (store / LOADING).rename(store / LOADED)


def unload(engine: EngineName, store: Path) -> None:
    """Remove all that `load` made, leaving the folder empty. A folder that holds anything else is refused."""
    if not store.exists() or not any(store.iterdir()):
        return
    if (store / LOADED).exists():
        _require(engine, store / LOADED).rename(store / LOADING)
    marker = _require(engine, store / LOADING)
    with _engine(engine, store, Limits(), None) as loader:
        loader.unload()
    for entry in set(store.iterdir()) - {marker}:
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    marker.unlink()


def check(
    engine: EngineName,
    store: Path,
    scratch: Path | None = None,
    settings: Mapping[str, str] | None = None,
    advance: Advance = unheard,
) -> ReadBack:
    """Fingerprint each table that the engine holds, and make sure that it kept every description and unit."""
    fingerprints = {}
    with open_engine(engine, store, Limits(), scratch, settings) as opened:
        for table in filter(spec_of(engine).holds, Catalog.read(store).tables):
            if opened.comments(table) != [table.description, *(column.comment for column in table.columns)]:
                raise StoreError(f"{engine} does not hold the descriptions and units of {table.name}")
            hasher = RowHasher(table)
            for rows in opened.read_back(table):
                hasher.add(rows)
            fingerprints[table.name] = hasher.result()
            advance(fingerprints[table.name].rows)
        return ReadBack(fingerprints=fingerprints, versions=opened.versions(), setup=opened.setup() or {})


@contextmanager
def open_engine(
    engine: EngineName,
    store: Path,
    limits: Limits,
    scratch: Path | None = None,
    settings: Mapping[str, str] | None = None,
) -> Iterator[Engine]:
    """The started engine of a finished store."""
    _require(engine, store / LOADED)
    with _engine(engine, store, limits, scratch, settings) as opened, opened.started():
        yield opened


@contextmanager
def _engine(
    engine: EngineName, store: Path, limits: Limits, scratch: Path | None, settings: Mapping[str, str] | None = None
) -> Iterator[Engine]:
    with nullcontext(scratch) if scratch else tempfile.TemporaryDirectory(prefix="bench-") as folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
        yield engine_class(engine)(store.resolve(), Path(folder).resolve(), limits, settings or {})


def _require(engine: EngineName, marker: Path) -> Path:
    if not marker.is_file() or engine_in(marker.parent) != engine:
        raise StoreError(f"{marker.parent} is not a loaded {engine} store")
    return marker
