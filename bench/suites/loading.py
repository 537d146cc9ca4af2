"""From a suite's name or file to the suite."""

import importlib
from pathlib import Path

from bench.core.errors import InputError
from bench.core.progress import warn
from bench.core.resources import resource_dir
from bench.core.userfiles import read_toml, validate
from bench.settings import Settings
from bench.suites import KINDS
from bench.suites.base import Kind, Sources, Suite
from bench.suites.cache import recall_or_build
from bench.suites.spec import SuiteSpec

SUITE_FORMAT = 1


def shipped_suites() -> dict[str, Path]:
    return {file.stem: file for file in sorted(resource_dir("tasks").glob("*.toml"))}


def read_spec(name_or_file: str, seed: int | None = None) -> SuiteSpec:
    shipped = shipped_suites()
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.exists():
        raise InputError(f"There is no suite or file named {name_or_file!r}. The suites are {', '.join(shipped)}.")
    content = read_toml(path)
    version = content.pop("format", SUITE_FORMAT)
    if version != SUITE_FORMAT:
        raise InputError(f"{path} has format {version!r}, and this version of the kit reads format {SUITE_FORMAT}.")
    common: dict[str, object] = {key: content.pop(key) for key in ("name", "kind", "seed") if key in content}
    spec = validate(SuiteSpec, {"name": path.stem, **common, "options": content}, path)
    if anchor := kind_of(spec).anchor:
        spec = spec.model_copy(update={"options": anchor(content, path)})
    return spec if seed is None else spec.model_copy(update={"seed": seed})


def kind_of(spec: SuiteSpec) -> Kind:
    kind: Kind = importlib.import_module(f"{KINDS[spec.kind]}.suite").KIND
    return kind


def build_suite(spec: SuiteSpec, settings: Settings) -> Suite:
    """With its tasks drawn anew, as verification needs: a run must not be held to the cache that it came from."""
    return kind_of(spec).build(spec, _sources(spec, settings))


def cached_suite(spec: SuiteSpec, settings: Settings) -> Suite:
    """The same suite, with the tasks that an earlier command drew, if nothing that decides them has changed."""
    kind = kind_of(spec)
    return build_suite(spec, settings) if kind.imported else recall_or_build(kind, spec, _sources(spec, settings))


def load_suite(settings: Settings) -> Suite:
    """The suite that the settings name."""
    return cached_suite(read_spec(settings.suite, settings.seed), settings)


def _sources(spec: SuiteSpec, settings: Settings) -> Sources:
    kind = kind_of(spec)
    if settings.data and not (kind.imported or kind.files):
        warn(f"The suite {spec.name} makes its own data, so it does not use --data (or BENCH_DATA).")
    return Sources(datasets=settings.cache_dir / "datasets", download=settings.data)
