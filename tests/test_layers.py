"""Imports run one way."""

import subprocess
import sys

import pytest

IMPORT_ALL = """
import importlib, pkgutil, sys
package = importlib.import_module(sys.argv[1])
for module in pkgutil.walk_packages(package.__path__, sys.argv[1] + "."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(*sys.modules)
"""


def modules_after(*code):
    return set(subprocess.check_output([sys.executable, "-c", *code], text=True).split())


def test_the_server_imports_nothing_else_of_the_kit():
    ours = {name for name in modules_after(IMPORT_ALL, "bench.server") if name.startswith("bench.")}
    assert "bench.server.app" in ours
    assert not {name for name in ours if not name.startswith("bench.server")}


@pytest.mark.parametrize(
    "code", [(IMPORT_ALL, "bench.scoring"), ("import sys, bench.cli.verify; print(*sys.modules)",)]
)
def test_scoring_and_verifying_need_neither_docker_nor_the_sdk(code):
    modules = modules_after(*code)
    assert "bench.scoring.task" in modules
    assert not modules & {"docker", "testcontainers", "anthropic"}
