import functools
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from bench.arms.building import BOOTSTRAPPED_BASE, Builder
from bench.arms.daemon import connect
from bench.arms.images import engine_layer
from bench.arms.lease import take_lease
from bench.core.resources import PACKAGE, image_code
from bench.engines import ENGINES
from bench.settings import load_settings
from tests.engines.cases import cases_of
from tests.engines.harness import Here, InContainer
from tests.support.tiny import tiny_dataset


@contextmanager
def in_container(engine, staging):
    """The engine's image with no data, and the code that an arm's image would have."""
    settings = load_settings()
    layer = engine_layer(engine, BOOTSTRAPPED_BASE if settings.base_image == "bootstrap" else settings.base_image)
    (staging / "bench" / "engines").mkdir(parents=True)
    (staging / "bench" / "__init__.py").touch()
    for part in image_code(engine):
        (staging / "bench" / part).parent.mkdir(exist_ok=True)
        (shutil.copytree if (PACKAGE / part).is_dir() else shutil.copy)(PACKAGE / part, staging / "bench" / part)
    with take_lease(settings.cache_dir) as lease, connect() as client:
        Builder(client, lease).ensure(layer)
        # `cat` ends, and the container with it, when this process does.
        name = f"ts-agent-bench-test-{lease.folder.name}"
        options = ["--rm", "--init", "--interactive", "--network=none", "--cap-drop=ALL", f"--name={name}"]
        command = ["docker", "run", *options, layer.tag, "sh", "-c", "mkdir -p /opt/bench/bench && echo && cat"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
            running.stdout.readline()
            place = InContainer(name)
            place.bring(staging / "bench", "bench/bench")
            yield place


@pytest.fixture(scope="package")
def containers(tmp_path_factory):
    """One for each engine that exists only in its image."""
    with ExitStack() as stack:
        yield functools.cache(lambda engine: stack.enter_context(in_container(engine, tmp_path_factory.mktemp(engine))))


@pytest.fixture(scope="package")
def here(tmp_path_factory):
    return Here(tmp_path_factory.mktemp("stores"))


@pytest.fixture
def place(engine, here, containers):
    return here if ENGINES[engine].local else containers(engine)


@pytest.fixture
def cases(engine):
    return cases_of(engine)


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
