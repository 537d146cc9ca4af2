"""Making one image: a base, or a layer on another. An image gets its tag only once it is whole."""

import io
import os
import shutil
import sys
import tarfile
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from docker import DockerClient
from docker.errors import APIError, ImageNotFound
from filelock import FileLock

from bench.arms.lease import Lease
from bench.arms.processes import gist
from bench.core.errors import BenchError
from bench.core.frozen import digest
from bench.core.progress import progress, relayed, say

REPOSITORY = "ts-agent-bench"
PINNED_BASE = "debian:trixie-20261005-slim@sha256:a29215f6a35e51e22adffa17f89e9d2ef06214e64a2bad10d765c46aea49f11f"
BOOTSTRAPPED_BASE = f"{REPOSITORY}/base:bootstrap-trixie"
BASE_LABEL = "ts-agent-bench.base"
USER_ID = 10001
PYTHON = "3.13"

_GLIBC_MINORS = range(17, 42)
_BUILDERS_OWN = ("Step ", " ---> ", "Removing intermediate container ")
"""Lines that would bury the cause of a failure. Docker's error names the command that failed."""
_BOOTSTRAP = ("mmdebstrap", "--quiet", "--variant=minbase", "trixie")


@dataclass(frozen=True)
class Layer:
    tag: str
    """Derived from all that goes into the image, so an image with this tag needs no rebuilding."""
    title: str
    parent: "Layer | str"
    context: Mapping[str, Path | str]
    """By name in the build context: a file or folder to copy, or a file's text."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    wheels: Path | None = None
    """A hashed requirements file. Only a layer that has one installs anything, and is built with a network."""
    rows: int | None = None
    """How many its build loads, if it prints its progress."""

    @property
    def lineage(self) -> tuple[str, ...]:
        """This image's tag, then those of the images beneath it."""
        return (self.tag, *self.parent.lineage) if isinstance(self.parent, Layer) else (self.tag, self.parent)


@dataclass(frozen=True)
class Images:
    """What Docker has or can fetch. Only building needs a lease."""

    client: DockerClient

    def has(self, tag: str) -> bool:
        try:
            self.client.images.get(tag)
        except ImageNotFound:
            return False
        return True

    def pull(self, reference: str) -> str | None:
        """None once the image is here, or else the reason."""
        try:
            with progress(f"Pulling {reference.partition('@')[0]}"):
                self.client.images.pull(reference)
        except APIError as error:
            return str(error.explanation or error)
        return None


@dataclass(frozen=True)
class Builder(Images):
    lease: Lease

    def ensure(self, image: Layer | str) -> None:
        """Make this image and those beneath it, unless they are there."""
        tag = image if isinstance(image, str) else image.tag
        if self.has(tag):
            return
        if isinstance(image, Layer):
            self.ensure(image.parent)
        with self._alone(tag):
            if self.has(tag):
                return
            if isinstance(image, Layer):
                self._build(image)
            elif image == BOOTSTRAPPED_BASE:
                self._bootstrap()
            elif problem := self.pull(image):
                raise BenchError(f"Cannot pull the base image {image}: {problem}")

    @contextmanager
    def _alone(self, tag: str) -> Iterator[None]:
        # Not in the cache folder: runs with different ones still share the Docker engine.
        lock = FileLock(Path(tempfile.gettempdir()) / f"{REPOSITORY}-{digest(os.getuid(), tag)[:16]}.lock")
        try:
            lock.acquire(timeout=0)
        except TimeoutError:
            say(f"Waiting for another process to build {tag} ...")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _bootstrap(self) -> None:
        if not shutil.which(_BOOTSTRAP[0]):
            raise BenchError(
                "Making the base image without a registry needs mmdebstrap (apt-get install mmdebstrap). "
                "Or set BENCH_BASE_IMAGE to a Debian 13 image that you have, or use `bench images load`."
            )
        with progress("Making the base image from Debian's packages"), self._workspace() as folder:
            archive = folder / "base.tar"
            self.lease.run_tool("mmdebstrap", [*_BOOTSTRAP, str(archive)])
            repository, tag = BOOTSTRAPPED_BASE.split(":")
            self.client.api.import_image_from_file(str(archive), repository=repository, tag=tag)

    def _build(self, layer: Layer) -> None:
        with progress(f"Building {layer.title}", layer.rows) as advance, self._workspace() as folder:
            context = dict(layer.context)
            if layer.wheels:
                context["wheels"] = self._download(layer.wheels, folder / "wheels")
            archive = folder / "context.tar"
            _pack(context, archive)
            output: deque[str] = deque(maxlen=200)
            with archive.open("rb") as stream:
                for event in self.client.api.build(
                    fileobj=stream,
                    custom_context=True,
                    tag=layer.tag,
                    buildargs={"BASE": layer.lineage[1], **layer.arguments},
                    labels=dict(layer.labels),
                    network_mode="host" if layer.wheels else "none",
                    forcerm=True,
                    decode=True,
                ):
                    text = event.get("stream", "").replace("\x1b[91m", "").replace("\x1b[0m", "")
                    lines = (line for line in text.splitlines(keepends=True) if not line.startswith(_BUILDERS_OWN))
                    output.extend(line for line in lines if not relayed(line, advance))
                    if "error" in event:
                        raise BenchError(f"Building {layer.title} failed.\n{gist(''.join(output))}\n{event['error']}")

    def _download(self, requirements: Path, folder: Path) -> Path:
        """Wheels are fetched here, where pip knows the user's index, proxy and certificates. A build does not."""
        self.lease.run_tool(
            "Downloading wheels",
            [
                *(sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"),
                *("--only-binary=:all:", *pip_target(self.client.info()["Architecture"])),
                *("--require-hashes", f"--requirement={requirements}", f"--dest={folder}"),
            ],
        )
        return folder

    @contextmanager
    def _workspace(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.lease.folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)


def platforms_of(machine: str) -> list[str]:
    return [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in _GLIBC_MINORS)]


def pip_target(machine: str) -> list[str]:
    """The options that have pip choose wheels for the images, and not for this machine."""
    return [f"--python-version={PYTHON}", *(f"--platform={platform}" for platform in platforms_of(machine))]


def _pack(context: Mapping[str, Path | str], archive: Path) -> None:
    def tidy(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        if "__pycache__" in member.name.split("/"):
            return None
        member.mode = 0o755 if member.isdir() else 0o644  # The container's user must read it, whatever the umask.
        return member

    with tarfile.open(archive, "w", dereference=True) as tar:
        for name, source in context.items():
            if isinstance(source, Path):
                tar.add(source, name, filter=tidy)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(source.encode())
                tar.addfile(member, io.BytesIO(source.encode()))
