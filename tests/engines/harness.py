"""Runs the real server, here or in a container, and talks MCP to it from plain test functions."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from bench.core.protocol import EPISODE_META, Limits
from tests.engines.cases import cases_of
from tests.support.paths import ROOT

SECRET = "a-secret-of-the-host"


class Here:
    """Where the embedded engines run. `folder` holds their stores, and a file that no agent may read."""

    python = sys.executable

    def __init__(self, folder):
        self.folder = folder
        self.run("sh", "-c", f"echo {SECRET} > {folder}/secret.csv")

    def command(self, words, env):
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        return [*self.prefix(), "env", *settings, *map(str, words)]

    def prefix(self):
        return ["env", f"PYTHONPATH={ROOT}"]

    def run(self, *words, env=None, code=0):
        done = subprocess.run(self.command(words, env), capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def bring(self, source, name):
        return shutil.copytree(source, self.folder / name, dirs_exist_ok=True)

    def server(self, *words, **options):
        return self.run(self.python, "-m", "bench.server", *words, **options)

    def load(self, engine, dataset, name, **options):
        source = self.bring(dataset.public, f"source-{dataset.root.name}")
        self.server("load", "--engine", engine, "--source", source, "--store", self.folder / name, **options)
        return Store(self, engine, self.folder / name)


class InContainer(Here):
    python = "python3"

    def __init__(self, container):
        self.container = container
        super().__init__(Path("/tmp"))

    def prefix(self):
        return ["docker", "exec", "--interactive", "--user", "bench", self.container]

    def bring(self, source, name):
        subprocess.run(["docker", "cp", "--quiet", f"{source}/.", f"{self.container}:/opt/{name}"], check=True)
        return Path("/opt") / name


@dataclass(frozen=True)
class Store:
    place: Here
    engine: str
    path: Path

    def run(self, verb, **options):
        return self.place.server(verb, "--engine", self.engine, "--store", self.path, **options)

    def check(self, **options):
        return json.loads(self.run("check", **options).stdout)

    def serve_command(self, *flags, limits=None, env=None):
        words = [self.place.python, "-m", "bench.server", "serve", "--engine", self.engine, "--store", self.path]
        return self.place.command([*words, "--limits", (limits or Limits()).model_dump_json(), *flags], env)

    @contextmanager
    def serve(self, *flags, **options):
        program, *words = self.serve_command(*flags, **options)
        target = StdioServerParameters(command=program, args=words, env=dict(os.environ))
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(target)) as client:
            yield Served(self, portal, client)


class Served:
    def __init__(self, store, portal, client):
        self.store, self.engine, self._portal, self._client = store, store.engine, portal, client
        self.instructions = client.instructions
        self.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}

    def start(self, tool, episode="one", **arguments):
        """A future of whether the call failed, and its text."""

        async def call():
            result = await self._client.call_tool(tool, arguments, meta={EPISODE_META: episode})
            return result.is_error, result.content[0].text

        return self._portal.start_task_soon(call)

    def ok(self, tool, **arguments):
        failed, text = self.start(tool, **arguments).result()
        assert not failed, text
        return text

    def error(self, tool, **arguments):
        failed, text = self.start(tool, **arguments).result()
        assert failed, text
        return text

    def ask(self, sql, **options):
        """Starts one of the suite's statements, in the engine's own spelling."""
        cases = cases_of(self.engine)
        tool, argument = cases.query_tool
        return self.start(tool, **{argument: cases.spell(sql)}, **options)

    def sql(self, sql):
        return self.ok("run_sql", sql=sql)

    def sql_error(self, sql):
        return self.error("run_sql", sql=sql)

    def python(self, code, **options):
        return self.ok("run_python", code=code, **options)

    def python_error(self, code):
        return self.error("run_python", code=code)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return value
