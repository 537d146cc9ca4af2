"""The registry's engines as test parameters. Those that cannot run here are skipped, saying what would add them."""

import pytest

from bench.engines import ENGINES, engines_of


def marks(engine, runtime=None):
    """For a test that runs the engine in this runtime, or else as a child process if it can be one."""
    in_docker = runtime == "docker" or not ENGINES[engine].local
    return [pytest.mark.docker] if in_docker else [pytest.mark.extra(engine)]


def each(names):
    return [pytest.param(name, marks=marks(name)) for name in names]


every_engine = pytest.mark.parametrize("engine", each(ENGINES))
every_sql_engine = pytest.mark.parametrize("engine", each(engines_of("sql")))
every_query_engine = pytest.mark.parametrize("engine", each(name for name in ENGINES if ENGINES[name].takes_queries))


def only(*names):
    return pytest.mark.parametrize("engine", each(names))
