"""Deploying one of the kit's own arms: in a container, as a child process, or against the user's server."""

import json
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench.arms.deployment import Deployment, Image, Place
from bench.arms.lease import Lease, dsn_environment, kit_environment, remote_store, server_environment
from bench.arms.processes import Launcher
from bench.arms.stores import built_in_place, stores_folder
from bench.arms.wheels import Wheel, python_with
from bench.core.dataset import Dataset
from bench.core.errors import BenchError
from bench.core.frozen import digest
from bench.core.progress import progress
from bench.core.protocol import EngineName, Feature, Limits, Toolset
from bench.core.resources import PACKAGE, image_code, source_digest
from bench.engines import ENGINES
from bench.server.spec import EngineSpec
from bench.server.store import ReadBack, engine_in
from bench.settings import Settings

_WRITABLE_IN_CONTAINER = ("/tmp", "/dev/shm", "/dev/mqueue")
_LIST_PACKAGES = ("dpkg-query", "--show", "--showformat=${Package}=${Version}\\n")


@dataclass(frozen=True)
class Findings:
    versions: dict[str, str]
    packages: tuple[str, ...] = ()


_inspected_images: dict[tuple[str, ...], Findings] = {}
"""An image cannot change, so one that is opened again, for another toolset or turn, is not read again."""


@dataclass(frozen=True)
class KitArm:
    engine: EngineName
    toolset: Toolset
    without: tuple[Feature, ...]
    limits: Limits
    dataset: Dataset
    engine_settings: Mapping[str, str] = field(default_factory=dict)
    wheel: Wheel | None = None

    def in_docker(self, lease: Lease, settings: Settings) -> Deployment:
        # Imported here, so that the local runtime does not pay for Docker's libraries.
        from bench.arms.building import Builder
        from bench.arms.containers import container
        from bench.arms.daemon import connect
        from bench.arms.images import STORE, arm_image

        with connect() as client:
            builder = Builder(client, lease)
            image = arm_image(builder, self.engine, self.dataset, settings.base_image, self.wheel)
        volume = STORE if ENGINES[self.engine].writable_store else None
        place = partial(container, lease, image.id, self.limits, volume=volume)
        return self._deployment(place, "python3", STORE, "/tmp/scratch", image)

    def locally(self, lease: Lease, settings: Settings) -> Deployment:
        users_server = server_environment(self.engine, dsn_environment(settings))
        env = kit_environment() | users_server
        python = python_with(self.wheel, lease, settings.cache_dir) if self.wheel else sys.executable
        if users_server:
            store = remote_store(lease)
            store.mkdir()
            with progress(f"Loading the data into a new schema on your {ENGINES[self.engine].title} server"):
                self._load(lease, env, python, store)
        else:
            code = source_digest(*(PACKAGE / part for part in image_code(self.engine)))
            key = digest(self.dataset.fingerprint, code, self.wheel and self.wheel.pin.sha256)
            home = stores_folder(settings.cache_dir) / f"{self.engine}-{key[:16]}"
            store = built_in_place(
                home, f"Loading the data into {self.engine}", partial(self._load, lease, env, python)
            )
        return self._deployment(partial(lease.launcher, env), python, store, "scratch")

    def _deployment(
        self, place: Place, python: str, store: Path | str, scratch: str, image: Image | None = None
    ) -> Deployment:
        runs_python = "python" in ENGINES[self.engine].languages
        options = [f"--toolset={self.toolset}", f"--limits={self.limits.model_dump_json()}"]
        options += [f"--without={feature}" for feature in self.without]
        if image and runs_python:
            options += [f"--sweep={folder}" for folder in _WRITABLE_IN_CONTAINER]
        reading = ["--scratch", scratch, f"--settings={json.dumps(dict(self.engine_settings))}"]
        return Deployment(
            place=place,
            serve=_server(python, "serve", self.engine, store, *reading, *options),
            check=_server(python, "check", self.engine, store, *reading),
            sharing="reset" if runs_python else "shared",
            image=image,
        )

    def _load(self, lease: Lease, env: Mapping[str, str], python: str, store: Path) -> None:
        with lease.launcher(env) as launcher:
            words = _server(python, "load", self.engine, store, "--source", str(self.dataset.public))
            launcher.run(f"Loading the data into {self.engine}", words)


def remote_engine(lease: Lease) -> EngineSpec | None:
    """The engine whose loader noted that it was putting data on the user's server."""
    name = engine_in(remote_store(lease))
    return ENGINES[name] if name else None


def unload(lease: Lease, dsn_env: Mapping[str, str]) -> None:
    """Remove what was loaded into the user's server. The note of it stays until that has worked."""
    store = remote_store(lease)
    if spec := remote_engine(lease):
        with lease.launcher(kit_environment() | server_environment(spec.name, dsn_env)) as launcher:
            words = _server(sys.executable, "unload", spec.name, store)
            launcher.run(f"Removing the kit's schema from your {spec.title} server", words)
    shutil.rmtree(store)


def inspect(name: str, launcher: Launcher, deployment: Deployment, dataset: Dataset) -> Findings:
    """Check the arm's rows, as its own engine reads them, against the dataset, and see what software it has."""
    if not deployment.image:
        return Findings(_read_back(name, launcher, deployment, dataset))
    key = (deployment.image.id, dataset.fingerprint, *deployment.check)
    if key not in _inspected_images:
        versions = _read_back(name, launcher, deployment, dataset)
        packages = launcher.run("Listing the image's packages", _LIST_PACKAGES).split()
        _inspected_images[key] = Findings(versions, tuple(packages))
    return _inspected_images[key]


def _read_back(name: str, launcher: Launcher, deployment: Deployment, dataset: Dataset) -> dict[str, str]:
    with progress(f"Checking the rows of {name}"):
        found = ReadBack.model_validate_json(launcher.run(f"Reading back the rows of {name}", deployment.check))
    for table, expected in dataset.catalog.fingerprints.items():
        if (actual := found.fingerprints.get(table)) != expected:
            holds = f"{actual.rows:,} rows with fingerprint {actual.hash}" if actual else "nothing"
            raise BenchError(
                f"The arm {name} does not hold the dataset: for {table} it has {holds}, where "
                f"{expected.rows:,} rows with fingerprint {expected.hash} were expected. "
                "`bench clean --data --images` has everything built anew."
            )
    return found.versions


def _server(python: str, action: str, engine: EngineName, store: Path | str, *options: str) -> tuple[str, ...]:
    return (python, "-m", "bench.server", action, "--engine", engine, "--store", str(store), *options)
