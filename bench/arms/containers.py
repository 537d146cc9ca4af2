"""The container that one server runs in. Every arm's has the same limits."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress

from docker.errors import APIError
from docker.types import LogConfig, Mount
from testcontainers.core.config import testcontainers_config
from testcontainers.core.container import DockerContainer

from bench.arms.building import USER_ID
from bench.arms.daemon import WORK_SECONDS, docker_errors
from bench.arms.lease import LEASE_LABEL, Lease
from bench.arms.processes import Launcher, docker_environment
from bench.core.protocol import Limits

PIDS = 512
SERVER_MB = 1024
TMP_MB = 1024

_NOBODY = "65534:65534"


def memory_mb(limits: Limits) -> int:
    """Room for every worker at its limit, so that the server stops a greedy call before the kernel stops the server."""
    return limits.workers * limits.call_memory_mb + SERVER_MB + TMP_MB


@contextmanager
def container(
    lease: Lease, image_id: str, limits: Limits, *, volume: str | None = None, env: Mapping[str, str] | None = None
) -> Iterator[Launcher]:
    """A launcher of commands in a new container, which ends with the block or with this process.

    The container's own process is `cat`, reading from a connection that we hold. However we end, the connection
    closes, `cat` exits and Docker removes the container. It has another user than the agent, who so cannot stop it.
    `volume` names a folder of the image that is replaced by a writable, throw-away copy.
    """
    testcontainers_config.ryuk_disabled = True  # The reaper's image would have to come from a registry.
    with ExitStack() as stack:
        with docker_errors("Starting a container"):
            # Copying a store of gigabytes into the volume can outlast the usual timeout of a minute.
            box = DockerContainer(image_id, env=dict(env or {}), docker_client_kw={"timeout": WORK_SECONDS})
            box.image = image_id  # Without the registry prefix that testcontainers may be set to add.
            box.tmpfs["/tmp"] = f"size={TMP_MB}m,mode=1777"
            client = box.get_docker_client().client
            box.with_kwargs(
                entrypoint=["cat"],
                stdin_open=True,
                auto_remove=True,
                init=True,
                user=_NOBODY,
                hostname="arm",
                labels={LEASE_LABEL: str(lease.folder)},
                network="none",
                use_config_proxy=False,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                read_only=True,
                mounts=[Mount(volume, None)] if volume else [],
                mem_limit=f"{memory_mb(limits)}m",
                memswap_limit=f"{memory_mb(limits)}m",
                nano_cpus=min(limits.cpus, client.info()["NCPU"]) * 10**9,
                pids_limit=PIDS,
                log_config=LogConfig(type="none"),
                healthcheck={"test": ["NONE"]},
            )
            stack.callback(_remove, box)
            name = box.start().get_container_id()
            stack.enter_context(closing(client.api.attach_socket(name, {"stdin": 1, "stdout": 1, "stream": 1})))
        prefix = ("docker", "exec", "--interactive", f"--user={USER_ID}:{USER_ID}", "--workdir=/tmp", name)
        yield stack.enter_context(lease.launcher(docker_environment(), prefix))


def _remove(box: DockerContainer) -> None:
    with docker_errors("Removing a container"), suppress(APIError):  # It is gone, or Docker is already removing it.
        box.stop()
    with docker_errors("Removing a container"), suppress(APIError):
        if box._container:
            box._container.wait(condition="removed")
