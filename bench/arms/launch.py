"""Choosing where an arm runs, and opening it there."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial

import anyio

from bench.arms import builtin as kit
from bench.arms import declared as own
from bench.arms.definitions import Arm, variant_of
from bench.arms.deployment import Deployment
from bench.arms.disk import require_room
from bench.arms.inspection import Findings, inspect
from bench.arms.lease import Lease, dsn_environment, take_lease, unloading_due
from bench.arms.link import in_thread
from bench.arms.processes import Launcher, end_processes
from bench.arms.running import LiveArm, Servers
from bench.arms.variants import as_changed
from bench.arms.wheels import Wheel, obtain
from bench.core.arm import ArmInfo, RunningArm, Runtime
from bench.core.changes import Changes
from bench.core.dataset import Dataset
from bench.core.errors import BenchError
from bench.core.progress import say
from bench.core.protocol import Feature, Limits
from bench.engines import ENGINES
from bench.settings import Settings


class Unavailable(BenchError):
    """The arm cannot run on this machine, or not in the runtime that was asked for."""


def choose_runtime(arm: Arm, settings: Settings, *, trusted: bool) -> Runtime:
    """Where the arm will run. `trusted` says that the agent is one of the kit's scripts."""
    spec = ENGINES[arm.engine] if arm.engine and not arm.declaration else None
    if spec and spec.name in settings.servers:
        if settings.runtime == "docker":
            raise Unavailable(
                f"{arm.name} cannot reach the server in {spec.server_variable} from a container, which has no network. "
                "Unset it, or leave out --runtime docker."
            )
        return "local"
    if arm.declaration and not arm.declaration.image:
        if settings.runtime == "docker":
            home = "a url" if arm.declaration.url else "a command"
            raise Unavailable(f"{arm.name} cannot run in Docker: its file names {home} and no image.")
        own.access_to(arm.declaration)  # A variable that is not set is named before any data is made.
        return "local"

    obstacle = "the runtime is local" if settings.runtime == "local" else _why_no_docker()
    if not obstacle and spec:
        obstacle = _why_no_image(arm, settings)
    if not obstacle:
        return "docker"
    if settings.runtime == "docker":
        raise Unavailable(f"{arm.name} cannot run in Docker: {obstacle}.")
    if not spec:
        raise Unavailable(f"{arm.name} is an image, so it needs Docker, but {obstacle}.")
    if not spec.local:
        ways = f"Docker or {spec.server_variable}" if spec.server_variable else "Docker"
        raise Unavailable(f"{arm.name} needs {ways}, but {obstacle}.")
    if spec.lacks:
        raise Unavailable(f"{arm.name} needs Docker or `{spec.lacks}`, but {obstacle}.")
    if "python" in spec.languages and not trusted:
        raise Unavailable(f"{arm.name} runs an agent's Python, which is safe only in Docker, but {obstacle}.")
    return "local"


def limits_of(settings: Settings) -> Limits:
    return Limits(call_seconds=settings.call_seconds, call_memory_mb=settings.call_memory_mb)


def pin_changes(arm: Arm, settings: Settings, runtime: Runtime) -> tuple[Changes | None, Wheel | None]:
    """What a variant changes when it runs there, and its wheel. It blocks."""
    if not arm.recipe or not arm.recipe.wheel:
        return (arm.recipe.changes if arm.recipe else None), None
    wheel = obtain(arm.name, arm.recipe.wheel, ENGINES[str(arm.engine)], runtime, settings.cache_dir)
    return arm.recipe.changes.model_copy(update={"wheel": wheel.pin}), wheel


@asynccontextmanager
async def open_arm(
    arm: Arm, without: tuple[Feature, ...], dataset: Dataset, settings: Settings, runtime: Runtime
) -> AsyncIterator[RunningArm]:
    """The arm, built if need be, checked against the dataset and started. Nothing of it outlives the block."""
    without = variant_of(arm, without).without
    dsn_env = dsn_environment(settings)
    with take_lease(settings.cache_dir, dsn_env) as lease:
        try:
            if "metadata" in without:
                dataset = await in_thread(dataset.without_metadata)
            deployment = await in_thread(partial(deploy, arm, without, dataset, settings, runtime, lease))
            async with anyio.create_task_group() as tasks:
                servers = Servers(arm.name, deployment, settings.call_seconds, tasks)
                yield await _start(arm, without, deployment, servers, dataset, limits_of(settings), runtime)
                tasks.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            if len(group.exceptions) > 1:
                raise
            cause = group.exceptions[0]  # The caller should not have to know of our task group.
            raise cause from cause.__cause__
        finally:
            if unloading_due(lease):
                _unload(lease, dsn_env)


def deploy(
    arm: Arm, without: tuple[Feature, ...], dataset: Dataset, settings: Settings, runtime: Runtime, lease: Lease
) -> Deployment:
    """Build whatever the arm lacks. It blocks."""
    plan: kit.KitArm | own.OwnArm
    if arm.declaration:
        plan = own.OwnArm(arm.declaration, limits_of(settings), dataset)
    else:
        plan = _kit_arm(arm, without, dataset, settings, runtime)
        require_room(filter(None, [plan.disk_need(settings, runtime)]))
    return plan.in_docker(lease, settings) if runtime == "docker" else plan.locally(lease, settings)


def require_disk(
    arms: Iterable[tuple[Arm, tuple[Feature, ...], Runtime]], dataset: Dataset, settings: Settings
) -> None:
    """Refuse arms whose data would not all fit, before the first is loaded. A user's own arm is not counted."""
    needs = []
    for arm, without, runtime in arms:
        if not arm.declaration:
            loaded = dataset.without_metadata() if "metadata" in without else dataset
            needs.append(_kit_arm(arm, without, loaded, settings, runtime).disk_need(settings, runtime))
    require_room(filter(None, needs))


def _kit_arm(
    arm: Arm, without: tuple[Feature, ...], dataset: Dataset, settings: Settings, runtime: Runtime
) -> kit.KitArm:
    assert arm.engine and arm.toolset
    changes, wheel = pin_changes(arm, settings, runtime)
    return kit.KitArm(arm.engine, arm.toolset, without, limits_of(settings), dataset, changes, wheel)


async def _start(
    arm: Arm,
    without: tuple[Feature, ...],
    deployment: Deployment,
    servers: Servers,
    dataset: Dataset,
    limits: Limits,
    runtime: Runtime,
) -> LiveArm:
    declared, image = arm.declaration, deployment.image
    found = Findings()

    def check(launcher: Launcher) -> None:
        nonlocal found
        found = inspect(arm.name, launcher, deployment, dataset)

    link = await servers.start(None if declared else check)
    servers.give_back(link)
    info = ArmInfo(
        runtime=runtime,
        engine=arm.engine,
        toolset=arm.toolset,
        instructions=link.instructions,
        tools=link.tools,
        limits=limits,
        versions=link.versions if declared else found.versions,
        setup={part: "switched off" if part in without else text for part, text in found.setup.items()},
        image_id=image.id if image else None,
        base_image=image.base if image else None,
        packages=found.packages,
        sql_tool=("run_sql", "sql") if any(tool.name == "run_sql" for tool in link.tools) else None,
        language=ENGINES[arm.engine].own_language if arm.engine else None,
    )
    if deployment.changes:
        info = as_changed(arm.name, deployment.changes, info, switched=bool(without))
    if not declared:
        return LiveArm(servers, info)
    live = LiveArm(servers, own.as_declared(declared, info))
    if live.info.sql_tool:
        async with live.episode() as session:
            await own.count_rows(declared, session, dataset, live.info.sql_tool[0])
    return live


def _unload(lease: Lease, dsn_env: dict[str, str]) -> None:
    end_processes(lease.folder)  # An interrupted loader may still be writing.
    spec = kit.remote_engine(lease)
    try:
        kit.unload(lease, dsn_env)
    except BenchError as error:
        say(f"{error}\nRun `bench clean` with {spec and spec.server_variable} set to try again.")


def _why_no_docker() -> str | None:
    from bench.arms.daemon import why_no_docker  # Only now, so that the local runtime does not pay for it.

    return why_no_docker()


def _why_no_image(arm: Arm, settings: Settings) -> str | None:
    from bench.arms.images import why_no_image

    assert arm.engine
    return why_no_image(arm.engine, settings.base_image)
