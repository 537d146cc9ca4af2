"""Child processes on the host: what they inherit, and how they are ended even when their parent is gone."""

import os
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bench.core.errors import BenchError
from bench.core.progress import Advance, relayed, unheard
from bench.settings import PROVIDERS

_PLAIN = ("HOME", "LANG", "LD_LIBRARY_PATH", "LOGNAME", "PATH", "USER")
_SECRET_PREFIXES = ("BENCH_", *(f"{name.upper()}_" for name in PROVIDERS))
_TERM_SECONDS = 3
_CLOCK_SLACK_SECONDS = 2
_TAIL_BYTES = 2000
_STACK = ("  ", "Traceback", "Current thread 0x")


def plain_environment(*prefixes: str) -> dict[str, str]:
    """For whatever an agent talks to: the basics, and the variables with these prefixes."""
    return {name: value for name, value in os.environ.items() if name in _PLAIN or name.startswith(prefixes)}


def docker_environment() -> dict[str, str]:
    return plain_environment("DOCKER_", "SSH_AUTH_SOCK")


def tool_environment() -> dict[str, str]:
    """For pip and mmdebstrap, which need the user's proxies, mirrors and certificates, but not the key."""
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(_SECRET_PREFIXES)}


@dataclass(frozen=True)
class Launcher:
    """Starts commands in `folder`, and notes their ids there for `end_processes`.

    Each gets a session of its own, so Ctrl-C in the terminal reaches only the driver.
    """

    folder: Path
    env: Mapping[str, str]
    prefix: tuple[str, ...] = ()

    @property
    def log(self) -> Path:
        return self.folder / "stderr.log"

    def argv(self, words: Sequence[str]) -> list[str]:
        # The MCP client does not tell which process it started, so the process notes its own id.
        note = self.folder / f"{uuid.uuid4().hex}.session"
        return ["/bin/sh", "-c", 'echo $$ > "$1" && shift && exec "$@"', "sh", str(note), *self.prefix, *words]

    def run(self, doing: str, words: Sequence[str], advance: Advance = unheard) -> str:
        """The command's output, apart from the progress that it prints. `doing` names the work if it fails."""
        with (
            self.log.open("wb") as log,
            subprocess.Popen(
                self.argv(words),
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            ) as process,
        ):
            try:
                lines = (line.decode(errors="replace") for line in process.stdout or ())
                output = "".join(line for line in lines if not relayed(line, advance))
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise BenchError(f"{doing} failed with exit code {process.returncode}. {self.last_words()}".strip())
        return output

    def last_words(self) -> str:
        """The end of what the last command wrote to standard error, without a traceback's frames."""
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - _TAIL_BYTES))
            return gist(log.read().decode(errors="replace"))


def gist(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith(_STACK)]
    return "\n".join(lines[-8:])


def end_processes(folder: Path) -> None:
    """End every process that a `Launcher` started in or under this folder, and all that those started."""
    sessions = {pid for note in (*folder.glob("*.session"), *folder.glob("*/*.session")) if (pid := _noted_id(note))}
    found: set[psutil.Process] = set()
    for pid in psutil.pids() if sessions else ():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) in sessions:
                process = psutil.Process(pid)
                found.update([process, *process.children(recursive=True)])
    for process in found:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(list(found), timeout=_TERM_SECONDS)[1]:
        with suppress(psutil.Error):
            process.kill()


def _noted_id(note: Path) -> int | None:
    """The id in this note, unless it may since have gone to another process."""
    try:
        pid, noted = int(note.read_text()), note.stat().st_mtime + _CLOCK_SLACK_SECONDS
    except (OSError, ValueError):
        return None
    with suppress(psutil.NoSuchProcess):
        if psutil.Process(pid).create_time() > noted:
            return None
    return pid if psutil.boot_time() < noted else None
