"""Deploying an arm that a user declared: from their image in Docker, as their command here, or at their URL."""

import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from bench.arms.declaration import Declaration, fill_in
from bench.arms.deployment import Deployment, Sharing
from bench.arms.endpoint import Endpoint
from bench.arms.lease import Lease
from bench.arms.processes import plain_environment
from bench.arms.secrets import Secrets
from bench.arms.stores import built_in_place, stores_folder
from bench.core.arm import ArmInfo, ToolSession, ToolSpec
from bench.core.dataset import Dataset
from bench.core.errors import BenchError, InputError
from bench.core.frozen import digest
from bench.core.progress import progress
from bench.core.protocol import Limits
from bench.core.resources import source_digest
from bench.core.transcript import SUBMIT
from bench.settings import Settings

_IN_IMAGE = {"data": "/bench/data", "store": "/bench/store"}
_LONGEST_NAME = 64
_ACCEPTED_NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_-]{{0,{_LONGEST_NAME - 1}}}")
"""The tool names that every provider takes."""


@dataclass(frozen=True)
class OwnArm:
    declaration: Declaration
    limits: Limits
    dataset: Dataset

    def in_docker(self, lease: Lease, settings: Settings) -> Deployment:
        # Imported here, so that the local runtime does not pay for Docker's libraries.
        from bench.arms.building import USER_ID, Builder, Layer
        from bench.arms.containers import container
        from bench.arms.daemon import connect
        from bench.arms.images import built, data_tag

        declared, user = self.declaration, f"{USER_ID}:{USER_ID}"
        assert declared.image
        env = {"HOME": "/tmp", **self._env(_IN_IMAGE)}
        steps = ["ARG BASE", "FROM ${BASE}", f"COPY --chown={user} bench /bench", f"USER {user}"]
        if declared.load:
            assignments = [f"{name}={value}" for name, value in env.items()]
            steps.append(f"RUN {json.dumps(['env', *assignments, *fill_in(declared.load, _IN_IMAGE)])}")
        with connect() as client:
            builder = Builder(client, lease)
            if not builder.has(declared.image):
                raise BenchError(f"Docker has no image {declared.image}. Build or pull it first.")
            layer = Layer(
                tag=data_tag("own", self.dataset, client.images.get(declared.image).id, steps),
                title=f"the {declared.name} image with its data",
                parent=declared.image,
                context={"Dockerfile": "\n".join(steps), "bench/data": self.dataset.public, "bench/store/.keep": ""},
            )
            image = built(builder, layer)
        return Deployment(
            place=partial(container, lease, image.id, self.limits, env=env),
            serve=tuple(fill_in(declared.command, _IN_IMAGE)),
            sharing=self._sharing,
            image=image,
        )

    def locally(self, lease: Lease, settings: Settings) -> Deployment:
        declared, stores = self.declaration, stores_folder(settings.cache_dir)
        secrets, endpoint = access_to(declared)
        python = self._python(lease, stores)
        title = f"Loading the data into {declared.name}"
        places = {"here": str(declared.folder), "python": str(python)}
        base_env = {**plain_environment(), "TZ": "UTC", **{name: secrets.values[name] for name in declared.secrets}}
        base_env["PATH"] = os.pathsep.join([str(python.parent), base_env.get("PATH", os.defpath)])

        def at(folder: Path) -> dict[str, str]:
            return {**places, "data": str(folder / "data"), "store": str(folder / "store")}

        def load(folder: Path) -> None:
            # A copy, so that the server is never shown the folder where the answers are.
            shutil.copytree(self.dataset.public, folder / "data")
            (folder / "store").mkdir()
            if declared.load:
                try:
                    with lease.launcher({**base_env, **self._env(at(folder))}) as launcher:
                        launcher.run(title, fill_in(declared.load, at(folder)))
                except BenchError as error:
                    raise BenchError(secrets.hide_pieces(str(error))) from None

        if endpoint:
            if declared.load:  # Each time, since no cache here can know what a server elsewhere now holds.
                with progress(title), tempfile.TemporaryDirectory(dir=lease.folder) as scratch:
                    load(Path(scratch))
            return Deployment(partial(lease.launcher, {}), (), self._sharing, endpoint=endpoint, secrets=secrets)

        named = fill_in([word for word in declared.load if word.startswith("{here}")], at(stores))
        scripts = source_digest(*(Path(word) for word in named if Path(word).is_file()))
        key = digest(self.dataset.fingerprint, declared.load, declared.env, places, scripts)
        folder = built_in_place(stores / f"own-{key[:16]}", title, load)
        return Deployment(
            place=partial(lease.launcher, {**base_env, **self._env(at(folder))}),
            serve=tuple(fill_in(declared.command, at(folder))),
            sharing=self._sharing,
            secrets=secrets,
        )

    @property
    def _sharing(self) -> Sharing:
        return "shared" if self.declaration.stateless else "fresh"

    def _env(self, places: dict[str, str]) -> dict[str, str]:
        env = self.declaration.env
        return dict(zip(env, fill_in(list(env.values()), places), strict=True))

    def _python(self, lease: Lease, stores: Path) -> Path:
        """The kit's interpreter or, for an arm with requirements, that of an environment of its own."""
        if not self.declaration.requirements:
            return Path(sys.executable)
        requirements = self.declaration.folder / self.declaration.requirements
        if not requirements.is_file():
            raise InputError(f"The arm {self.declaration.name} needs {requirements}, which is not a file.")
        title = f"Installing the packages of {self.declaration.name}"

        def install(folder: Path) -> None:
            lease.run_tool(title, [sys.executable, "-m", "venv", "--without-pip", str(folder)])
            pip = [sys.executable, "-m", "pip", f"--python={folder}", "install", "--quiet"]
            lease.run_tool(title, [*pip, "--require-hashes", f"--requirement={requirements}"])

        key = digest(source_digest(requirements), sys.base_prefix, sys.version)
        return built_in_place(stores / f"venv-{key[:16]}", title, install) / "bin" / "python"


def access_to(declared: Declaration) -> tuple[Secrets, Endpoint | None]:
    """What the arm needs of the user's environment, and its server's address if it has one."""
    secrets = Secrets.read(declared.name, declared.variables, declared.url or "")
    return secrets, Endpoint.of(declared.name, declared.url, declared.headers, secrets) if declared.url else None


def as_declared(declaration: Declaration, found: ArmInfo) -> ArmInfo:
    """What the server says of itself, with what the declaration says on top."""
    sql, instructions = declaration.sql, declaration.instructions
    tools = _offered_tools(declaration, found.tools)
    names = _accepted_names([tool.name for tool in tools])
    return found.model_copy(
        update={
            "instructions": found.instructions if instructions is None else instructions,
            "tools": tuple(tool.model_copy(update={"name": names[tool.name]}) for tool in tools),
            "renamed_tools": {new: old for old, new in names.items() if new != old},
            "sql_tool": (names[sql.tool], sql.argument) if sql else None,
            "declaration": declaration.recorded(),
        }
    )


def _offered_tools(declaration: Declaration, listed: tuple[ToolSpec, ...]) -> tuple[ToolSpec, ...]:
    offered = tuple(tool for tool in listed if declaration.tools is None or tool.name in declaration.tools)
    for name in (*(declaration.tools or ()), *([declaration.sql.tool] if declaration.sql else [])):
        if name not in (tool.name for tool in offered):
            names = ", ".join(tool.name for tool in listed) or "none"
            raise InputError(f"The arm {declaration.name} offers no tool {name!r}. Its server lists: {names}.")
    if any(tool.name == "submit_answer" for tool in offered):
        raise InputError(
            f"The arm {declaration.name} has a tool submit_answer, as the kit has. Leave it out of `tools`."
        )
    return offered


def _accepted_names(names: list[str]) -> dict[str, str]:
    """For each of a server's tools, a name of its own that every provider takes. Most keep theirs."""
    accepted = {name: name for name in names if _ACCEPTED_NAME.fullmatch(name)}
    for name in sorted(set(names) - set(accepted)):
        stem = re.sub(r"[^A-Za-z0-9_-]|^(?=[0-9-]|$)", "_", name)
        endings = ("" if number == 1 else f"_{number}" for number in count(1))
        tries = (stem[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
        accepted[name] = next(each for each in tries if each not in (SUBMIT, *accepted.values()))
    return accepted


async def count_rows(declaration: Declaration, session: ToolSession, dataset: Dataset, tool: str | None = None) -> None:
    """The check that any SQL server allows, whatever its reply format: each table has as many rows as it should.

    `tool` is the name that the SQL tool is offered under, where that is not its server's.
    """
    if not declaration.sql:
        return
    for table, expected in dataset.catalog.fingerprints.items():
        # A reply may hold other numbers, such as its own row count, so the server is asked for a verdict.
        sql = f"SELECT CASE WHEN count(*) = {expected.rows} THEN 700000 + 31 ELSE 0 END AS verdict FROM {table}"
        reply = await session.call(tool or declaration.sql.tool, {declaration.sql.argument: sql})
        if reply.is_error or not re.search(r"700,?031", reply.text):
            raise BenchError(
                f"The arm {declaration.name} does not hold the dataset: {table} should have {expected.rows:,} rows. "
                f"Asked whether it has, the server said: {reply.text[:300]}"
            )
