"""Deploying one of the kit's own arms: in a container, as a child process, or against the user's server."""

import json
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.arms.deployment import Deployment, Image, Place
from bench.arms.disk import Need, size_of
from bench.arms.inspection import local_identity, with_receipt
from bench.arms.lease import Lease, dsn_environment, kit_environment, remote_store, server_environment
from bench.arms.stores import built_in_place, is_built, stores_folder
from bench.arms.wheels import Wheel, python_with
from bench.core.arm import Runtime
from bench.core.changes import Changes
from bench.core.dataset import Dataset
from bench.core.frozen import digest
from bench.core.progress import progress
from bench.core.protocol import EngineName, Feature, Limits, Toolset
from bench.core.resources import PACKAGE, image_code, source_digest
from bench.engines import ENGINES
from bench.server.spec import EngineSpec
from bench.server.store import engine_in
from bench.settings import Settings

_WRITABLE_IN_CONTAINER = ("/tmp", "/dev/shm", "/dev/mqueue")


@dataclass(frozen=True)
class KitArm:
    engine: EngineName
    toolset: Toolset
    without: tuple[Feature, ...]
    limits: Limits
    dataset: Dataset
    changes: Changes | None = None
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
        deployment = self._deployment(place, "python3", STORE, "/tmp/scratch", image)
        return with_receipt(deployment, image.id, self.dataset, settings.cache_dir)

    def locally(self, lease: Lease, settings: Settings) -> Deployment:
        users_server = server_environment(self.engine, dsn_environment(settings))
        python, env = sys.executable, kit_environment()
        if self.wheel:
            python, env = python_with(self.wheel, lease, settings.cache_dir)
        env |= users_server
        place, load = partial(lease.launcher, env), partial(self._load, lease, env, python)
        if users_server:
            store = remote_store(lease)
            store.mkdir()
            load(f"a new schema on your {ENGINES[self.engine].title} server", store)
            return self._deployment(place, python, store, "scratch")
        store = built_in_place(self._home(settings), None, partial(load, self.engine))
        deployment = self._deployment(place, python, store, "scratch")
        return with_receipt(deployment, local_identity(store), self.dataset, settings.cache_dir)

    def disk_need(self, settings: Settings, runtime: Runtime) -> Need | None:
        """None if the arm can start without taking any room."""
        spec = ENGINES[self.engine]
        if runtime == "local":
            if self.engine in settings.servers or is_built(home := self._home(settings)):
                return None
            return Need(spec.title, home.name, settings.cache_dir, spec.disk(size_of(self.dataset)))

        from bench.arms.building import Images
        from bench.arms.daemon import connect
        from bench.arms.images import has_arm_image

        with connect() as client:
            built = has_arm_image(Images(client), self.engine, self.dataset, settings.base_image, self.wheel)
            if built and not spec.writable_store:
                return None
            folder = Path(client.info()["DockerRootDir"])
        size = size_of(self.dataset)
        # An image keeps the source in a layer. The store is there twice while it becomes one, and in a writable copy.
        store = spec.disk(size)
        return Need(spec.title, self._home(settings).name, folder, 0 if built else size.parquet + store, store)

    def _home(self, settings: Settings) -> Path:
        """Of the local store, which all of an engine's toolsets, switches and settings share."""
        code = source_digest(*(PACKAGE / part for part in image_code(self.engine)))
        key = digest(self.dataset.fingerprint, code, self.wheel and self.wheel.pin.sha256)
        return stores_folder(settings.cache_dir) / f"{self.engine}-{key[:16]}"

    def _deployment(
        self, place: Place, python: str, store: Path | str, scratch: str, image: Image | None = None
    ) -> Deployment:
        runs_python = "python" in ENGINES[self.engine].languages
        options = [f"--toolset={self.toolset}", f"--limits={self.limits.model_dump_json()}"]
        options += [f"--without={feature}" for feature in self.without]
        if image and runs_python:
            options += [f"--sweep={folder}" for folder in _WRITABLE_IN_CONTAINER]
        reading = ["--scratch", scratch, f"--settings={json.dumps(self.changes.settings if self.changes else {})}"]
        return Deployment(
            place=place,
            serve=_server(python, "serve", self.engine, store, *reading, *options),
            check=_server(python, "check", self.engine, store, *reading, "--progress"),
            holds=ENGINES[self.engine].holds,
            sharing="reset" if runs_python else "shared",
            image=image,
            changes=self.changes,
        )

    def _load(self, lease: Lease, env: Mapping[str, str], python: str, into: str, store: Path) -> None:
        title = f"Loading the data into {into}"
        with lease.launcher(env) as launcher, progress(title, self.dataset.catalog.rows) as advance:
            words = _server(python, "load", self.engine, store, "--source", str(self.dataset.public), "--progress")
            launcher.run(f"Loading the data into {self.engine}", words, advance)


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


def _server(python: str, action: str, engine: EngineName, store: Path | str, *options: str) -> tuple[str, ...]:
    return (python, "-m", "bench.server", action, "--engine", engine, "--store", str(store), *options)
