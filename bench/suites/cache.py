"""Datasets and drawn tasks, kept under keys that cover the code that made them."""

import gzip
import sys
import uuid
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from bench.core.catalog import Catalog
from bench.core.dataset import Dataset, DatasetWriter, cached_dataset
from bench.core.frozen import Frozen, digest
from bench.core.resources import PACKAGE, source_digest
from bench.scoring.task import Task
from bench.suites.base import Kind, Sources, Suite
from bench.suites.spec import SuiteNotes, SuiteSpec

WRITING_CODE = [PACKAGE / "core" / f"{name}.py" for name in ("dataset", "rng", "catalog", "fingerprint", "frozen")]
_LAYERS = ("suites", "query", "scoring", "engines", "server", "core")
"""Every template, whoever added it, and all the code that the layers let it import."""
_LIBRARIES = ("duckdb", "numpy", "pandas", "pint", "pyarrow", "pydantic", "sqlglot")


class _Stored(Frozen):
    dataset: str
    """Its folder's name."""
    fingerprint: str
    """The suite's, which covers the data's."""
    tasks: tuple[Task, ...]
    notes: SuiteNotes


def keyed_dataset(
    folder: Path, name: str, inputs: object, code: Iterable[Path], fill: Callable[[DatasetWriter], None]
) -> Dataset:
    """What `fill`, whose source is `code`, makes of `inputs`: settings and content hashes, and never absolute paths."""
    return cached_dataset(folder, f"{name}-{digest(inputs, source_digest(*WRITING_CODE, *code))[:16]}", fill)


def recall_or_build(kind: Kind, spec: SuiteSpec, sources: Sources) -> Suite:
    inputs = [spec.options, kind.files and kind.files(spec, sources)]
    key = digest(spec.kind, spec.seed, inputs, _loaded_code(), sys.version, list(map(version, _LIBRARIES)))
    file = sources.datasets / f"tasks-{key[:16]}.json.gz"
    # After an edit, a process that lives on, as a notebook does, runs a mix of old and new code that no key stands for.
    if _code() == _loaded_code() and (suite := _read(file, kind, spec)):
        return suite
    suite = kind.build(spec, sources)
    if _code() == _loaded_code():
        _write(file, suite)
    return suite


def _code() -> str:
    linked = sorted(filter(Path.is_symlink, (PACKAGE / "suites").rglob("*")))  # A walk does not enter linked folders.
    return source_digest(*(PACKAGE / layer for layer in _LAYERS), *linked)


_loaded_code = cache(_code)


def _read(file: Path, kind: Kind, spec: SuiteSpec) -> Suite | None:
    """None if the file is missing or fails gzip's checksum, or if its data is gone or has changed."""
    try:
        stored = _Stored.model_validate_json(gzip.decompress(file.read_bytes()))
        root = file.parent.resolve() / stored.dataset
        suite = Suite(spec, Dataset(root, Catalog.read(root / "public")), stored.tasks, kind.solve, stored.notes)
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    return suite if suite.fingerprint == stored.fingerprint else None


def _write(file: Path, suite: Suite) -> None:
    """Commands that draw at once write the same tasks, each under a name of its own until its file is whole."""
    stored = _Stored(
        dataset=suite.dataset.root.name, fingerprint=suite.fingerprint, tasks=suite.tasks, notes=suite.notes
    )
    partial = file.with_suffix(f".{uuid.uuid4().hex}.partial")
    partial.write_bytes(gzip.compress(stored.model_dump_json().encode(), compresslevel=1))
    partial.replace(file)
