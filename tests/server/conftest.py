import functools
import subprocess
from contextlib import ExitStack

import pytest

from bench.arms.building import BOOTSTRAPPED_BASE, Builder
from bench.arms.daemon import connect
from bench.arms.images import engine_layer
from bench.arms.lease import take_lease
from bench.settings import load_settings
from tests.server.harness import Here, InContainer
from tests.support.paths import ROOT
from tests.support.tiny import tiny_dataset


@pytest.fixture(scope="package")
def container():
    """TimescaleDB exists only in its image."""
    settings = load_settings()
    layer = engine_layer(
        "timescaledb", BOOTSTRAPPED_BASE if settings.base_image == "bootstrap" else settings.base_image
    )
    with take_lease(settings.cache_dir) as lease, connect() as client:
        Builder(client, lease).ensure(layer)
        # `cat` ends, and the container with it, when this process does.
        name = f"ts-agent-bench-test-{lease.folder.name}"
        options = ["--rm", "--init", "--interactive", "--network=none", "--cap-drop=ALL", f"--name={name}"]
        command = ["docker", "run", *options, layer.tag, "sh", "-c", "mkdir -p /opt/bench/bench && echo && cat"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
            running.stdout.readline()
            place = InContainer(name)
            place.bring(ROOT / "bench" / "server", "bench/bench/server")
            yield place


@pytest.fixture(scope="package")
def here(tmp_path_factory):
    return Here(tmp_path_factory.mktemp("stores"))


@pytest.fixture
def place(request, engine, here):
    return request.getfixturevalue("container") if engine == "timescaledb" else here


@pytest.fixture(scope="package")
def tiny_store():
    return functools.cache(lambda place, engine: place.load(engine, tiny_dataset(), engine))


@pytest.fixture
def store(tiny_store, place, engine):
    return tiny_store(place, engine)


@pytest.fixture(scope="module")
def servers():
    """Servers that a module's tests share. A cluster can run only once, so each store gets one."""
    with ExitStack() as stack:
        yield functools.cache(lambda store: stack.enter_context(store.serve()))


@pytest.fixture
def served(servers, store):
    return servers(store)
