"""Checking an arm's rows against the dataset before any task runs, once for the same bytes."""

import hashlib
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from bench.arms.deployment import Deployment
from bench.arms.processes import Launcher
from bench.arms.stores import stores_folder
from bench.core.dataset import Dataset
from bench.core.errors import BenchError
from bench.core.frozen import digest
from bench.core.progress import progress
from bench.server.store import ReadBack

_LIST_PACKAGES = ("dpkg-query", "--show", "--showformat=${Package}=${Version}\\n")


@dataclass(frozen=True)
class Findings:
    versions: dict[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    setup: dict[str, str] = field(default_factory=dict)


def local_identity(store: Path) -> str:
    """What an image's id is to an image: it changes with any byte of the store, and with what is installed."""
    contents = []
    for path in sorted(filter(Path.is_file, store.rglob("*"))):
        with path.open("rb") as file:
            contents.append((str(path), hashlib.file_digest(file, "sha256").hexdigest()))
    installed = {path.name: path.stat().st_mtime_ns for entry in sys.path for path in Path(entry).glob("*.dist-info")}
    return digest(contents, sys.version, installed)


def with_receipt(deployment: Deployment, identity: str, dataset: Dataset, cache_dir: Path) -> Deployment:
    key = digest(identity, dataset.fingerprint, deployment.check)
    return replace(deployment, receipt=stores_folder(cache_dir) / "checked" / f"{key}.json")


def inspect(name: str, launcher: Launcher, deployment: Deployment, dataset: Dataset) -> Findings:
    """Check the arm's rows, as its own engine reads them, against the dataset, and see what software it has."""
    if receipt := deployment.receipt:
        with suppress(OSError, ValidationError):
            return TypeAdapter(Findings).validate_json(receipt.read_bytes())
    read = _read_back(name, launcher, deployment, dataset)
    packages = launcher.run("Listing the image's packages", _LIST_PACKAGES).split() if deployment.image else ()
    found = Findings(versions=read.versions, setup=read.setup, packages=tuple(packages))
    if receipt:
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(TypeAdapter(Findings).dump_json(found))
    return found


def _read_back(name: str, launcher: Launcher, deployment: Deployment, dataset: Dataset) -> ReadBack:
    catalog = dataset.catalog
    held = {table.name: catalog.fingerprints[table.name] for table in catalog.tables if deployment.holds(table)}
    with progress(f"Checking the rows of {name}", sum(each.rows for each in held.values())) as advance:
        output = launcher.run(f"Reading back the rows of {name}", deployment.check, advance)
    found = ReadBack.model_validate_json(output)
    for table, expected in held.items():
        if (actual := found.fingerprints.get(table)) != expected:
            holds = f"{actual.rows:,} rows with fingerprint {actual.hash}" if actual else "nothing"
            raise BenchError(
                f"The arm {name} does not hold the dataset: for {table} it has {holds}, where "
                f"{expected.rows:,} rows with fingerprint {expected.hash} were expected. "
                "`bench clean --data --images` has everything built anew."
            )
    return found
