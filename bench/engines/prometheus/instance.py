"""One Prometheus server on the loopback interface, which scrapes nothing and can write only to a folder of its own."""

import http.client
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from pydantic_core import from_json

from bench.core.protocol import Limits
from bench.server.backend import StoreError
from bench.server.confine import PARENT_DEATH_SIGNAL, confine, prctl
from bench.server.processes import be_first_to_go
from bench.server.toolkit import QueryFailure

GONE = (OSError, http.client.HTTPException)
"""What a request raises when its server ends."""
_START_SECONDS = 120
_FLAGS = (
    f"--config.file={os.devnull}",
    "--web.listen-address=127.0.0.1:0",
    "--storage.tsdb.retention.time=200y",
    # The kit's limits on time and memory decide instead, as in every arm.
    "--query.timeout=1y",
    f"--query.max-samples={2**31 - 1}",
)


@dataclass(frozen=True)
class Reply:
    data: Any
    warnings: list[str]
    cut: bool
    """Only its start was read, so its last item may be incomplete."""


class Instance:
    def __init__(self, blocks: Path, scratch: Path, limits: Limits) -> None:
        """Returns at once. The process ends with the thread that calls this."""
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._log, self._port = self._folder / "log", 0
        # It opens its data folder for writing, and takes no link for a block. So each block is a folder of links.
        for part in blocks.glob("*/*"):
            link = self._folder / "data" / part.relative_to(blocks)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(part)

        def bind() -> None:
            prctl(PARENT_DEATH_SIGNAL, signal.SIGKILL)
            be_first_to_go()
            confine([blocks], [self._folder])

        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [program("prometheus"), f"--storage.tsdb.path={self._folder / 'data'}", *_FLAGS],
                # Garbage must not count against a call's memory.
                env={"GOMAXPROCS": str(limits.cpus), "GOMEMLIMIT": f"{limits.call_memory_mb * 3 // 4}MiB"},
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=bind,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self._port:
            log = self._log.read_text(errors="replace")
            if "ready to receive web requests" in log and (port := re.search(r"address=127\.0\.0\.1:([1-9]\d*)", log)):
                self._port = int(port[1])
            elif self.process.poll() is not None or time.monotonic() > deadline:
                raise StoreError(f"Prometheus did not start: {log}")
            else:
                time.sleep(0.02)

    def ask(self, endpoint: str, parameters: Mapping[str, str], most_bytes: int | None = None) -> Reply:
        """Raises `QueryFailure` with Prometheus's own words, or one of `GONE`."""
        path, form = f"/api/v1/{endpoint}", urlencode(parameters)
        with closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            if endpoint.startswith("query"):
                connection.request("POST", path, form, {"Content-Type": "application/x-www-form-urlencoded"})
            else:
                connection.request("GET", f"{path}?{form}")
            response = connection.getresponse()
            body, cut = response.read(most_bytes), bool(response.read(1))
        with suppress(ValueError):
            content = from_json(body.decode(errors="replace"), allow_partial=cut)
            if "data" not in content:
                raise QueryFailure(content.get("error") or response.reason)
            return Reply(content["data"], content.get("warnings", []), cut)
        raise QueryFailure(f"Prometheus refused the request: {response.reason}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise StoreError(f"{name} is not on the PATH. The arm prometheus runs in its image.")
