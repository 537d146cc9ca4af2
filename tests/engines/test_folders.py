"""An engine is its folder: it has all its parts there, and the rest of the kit knows it only by its spec."""

import re
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import pytest

from bench.arms import launch
from bench.arms.building import PINNED_BASE
from bench.arms.definitions import ARMS
from bench.arms.images import arm_layer
from bench.core.resources import PACKAGE, resource_dir
from bench.engines import ENGINES, reference_engine
from bench.server import store
from bench.server.backend import StoreError
from bench.settings import VARIABLES, load_settings
from tests.support.engines import only
from tests.support.paths import ROOT
from tests.support.tiny import tiny_dataset

registered = pytest.mark.parametrize("engine", list(ENGINES))

ORDINARY_WORDS = {"files"}
"""Such a name counts only where it stands alone in quotes, or as a module."""
ALLOWED = re.compile(r"(MAIN_ARMS|DEFAULT_SUBJECTS|_LIBRARIES)\b[^=]* = ")
"""The list of main arms, the report's default subject, and the libraries whose versions key the cache."""
EXEMPT = dict.fromkeys(("duckdb", "files"), PACKAGE / "suites" / "yours")
"""Beside bench/compat. There they are the library that reads a user's tables, and a key of the suite file."""


def mentions(engine, text):
    pattern = rf"""(["'`]){engine}\1|engines[./]{engine}\b""" if engine in ORDINARY_WORDS else engine
    return [line for line in text.splitlines() if re.search(pattern, line, re.I) and not ALLOWED.match(line)]


@registered
def test_nothing_outside_its_folder_names_it(engine):
    outside = [
        file
        for file in PACKAGE.rglob("*")
        if file.is_file()
        and "__pycache__" not in file.parts
        and not {PACKAGE / "compat", PACKAGE / "engines" / engine, EXEMPT.get(engine)} & set(file.parents)
    ]
    assert PACKAGE / "arms" / "launch.py" in outside
    found = {str(file.relative_to(PACKAGE)): mentions(engine, file.read_text(errors="replace")) for file in outside}
    assert {file: lines for file, lines in found.items() if lines} == {}


def test_the_search_finds_a_name_and_not_an_ordinary_word():
    assert mentions("duckdb", "# As DuckDB does.") and mentions("files", 'if engine != "files":')
    assert not mentions("files", "# Reads the files.") and not mentions("files", 'MAIN_ARMS = ("files",)')


@registered
def test_it_has_every_part(engine):
    spec = ENGINES[engine]
    assert spec.name == engine and spec.arms and bool(spec.extra) == bool(spec.modules)
    assert all(ARMS[name].engine == engine for name in spec.arms), "another engine has an arm of that name"
    assert spec.server_variable in (None, *VARIABLES)
    modules = [f"bench.engines.{engine}.{name}" for name in ("backend", "instructions")]
    modules.append(f"tests.engines.cases.{engine}")
    if "sql" in spec.languages:
        modules += [f"bench.engines.{engine}.{name}" for name in ("dialect", "hints")]
        modules.append(f"scripts.differential.bare.{engine}")
    if spec.own_language:
        modules.append(f"bench.engines.{engine}.language")
    assert [module for module in modules if not find_spec(module)] == []
    files = {file.name for file in (resource_dir("images") / engine).iterdir()}
    assert files >= {"Dockerfile", "requirements.in", "requirements.txt"}
    assert all(f"\n  {arm}:\n" in (ROOT / "compose.yaml").read_text() for arm in spec.arms)


IMPORT_ALL = """
import importlib, pkgutil, sys
sys.path.insert(0, ".")
import bench
for module in pkgutil.walk_packages(bench.__path__, "bench."):
    importlib.import_module(module.name)
files = [module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "bench"]
assert all(file.startswith(sys.argv[1]) for file in files), files
print(*sys.modules["bench.engines"].ENGINES)
"""


@only(*(name for name, spec in ENGINES.items() if spec.local))
def test_its_image_gets_only_its_own_folder_and_needs_no_other_code(engine, tmp_path):
    context = arm_layer(engine, tiny_dataset(), PINNED_BASE).context
    code = {name.removeprefix("opt/bench/"): source for name, source in context.items() if name.startswith("opt/")}
    assert set(context) - {f"opt/bench/{name}" for name in code} == {"Dockerfile", "source"}
    parts = {"__init__.py", "core", "server", "engines/__init__.py", f"engines/{engine}"}
    assert set(code) == {f"bench/{part}" for part in parts}
    (tmp_path / "bench" / "engines").mkdir(parents=True)
    for name, source in code.items():
        (tmp_path / name).write_text(source) if isinstance(source, str) else (tmp_path / name).symlink_to(source)
    assert subprocess.check_output([sys.executable, "-c", IMPORT_ALL, str(tmp_path)], text=True) == f"{engine}\n"


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    engine = reference_engine()
    spec = replace(ENGINES[engine], extra="more", modules=("a_module_that_is_not_installed",))
    monkeypatch.setitem(ENGINES, engine, spec)
    monkeypatch.setattr(store, "spec_of", lambda name: spec)
    command = re.escape("`pip install 'ts-agent-bench[more]'`")
    with pytest.raises(launch.Unavailable, match=f"needs Docker or {command}, but the runtime is local"):
        launch.choose_runtime(ARMS[next(iter(spec.arms))], load_settings(runtime="local"), trusted=True)
    with pytest.raises(StoreError, match=command):
        store.engine_class(engine)
