"""A variant's build of its engine: finding the wheel, checking that it fits, and installing it over the kit's."""

import glob
import hashlib
import os
import re
import site
import sys
import sysconfig
import zipfile
from dataclasses import dataclass
from pathlib import Path

from packaging import tags
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from bench.arms.lease import Lease, kit_environment, take_lease
from bench.arms.stores import built_in_place, stores_folder
from bench.core.arm import Runtime
from bench.core.changes import PinnedWheel
from bench.core.errors import BenchError, InputError
from bench.core.frozen import digest
from bench.core.resources import PACKAGE
from bench.server.spec import EngineSpec

_RELEASE = re.compile(r"(?:(?P<package>[\w.-]+)\s*==\s*)?(?P<version>\d[\w.!+]*)(?<!\.whl)")


@dataclass(frozen=True)
class Wheel:
    path: Path
    pin: PinnedWheel
    module: str

    def install_arguments(self, path: Path) -> list[str]:
        """For pip, which checks the hash: a build that was replaced since it was pinned is not installed."""
        return ["install", "--quiet", "--no-index", "--no-deps", f"{path.as_uri()}#sha256={self.pin.sha256}"]

    @property
    def import_arguments(self) -> list[str]:
        """For Python, which is made to name a signal that kills it."""
        return ["-X", "faulthandler", "-c", f"import {self.module}"]


def wanted_wheel(text: str, folder: Path, spec: EngineSpec, source: object) -> Path | str:
    """The local build, or the version of the release, that an arm file in `folder` names."""
    where = f"{source}: wheel"
    if not spec.wheel:
        raise InputError(f"{where}: the {spec.name} engine does not come as a wheel.")
    if release := _RELEASE.fullmatch(text.strip()):
        _require_package(release["package"] or spec.wheel.package, spec, where)
        return release["version"]
    text = os.path.expanduser(text)  # noqa: PTH111 (pathlib raises for an unknown user)
    found = [text] if os.path.lexists(folder / text) else sorted(glob.glob(text, root_dir=folder))  # noqa: PTH207
    if not found and re.search(r"[<>=!~]=|[<>]|://", text):
        raise InputError(f"{where}: give a .whl file on this machine, or one release as {spec.wheel.package}==VERSION.")
    if not found:
        raise InputError(f"{where}: {folder / text} does not exist. A path starts from the arm file's folder.")
    if len(found) > 1:
        raise InputError(f"{where}: {text} matches {len(found)} files, and must match one: {', '.join(found[:5])}.")
    _check_file(folder / found[0], spec, where)
    return folder / found[0]


def _require_package(package: str, spec: EngineSpec, where: str) -> None:
    assert spec.wheel
    if canonicalize_name(package) != spec.wheel.package:
        raise InputError(f"{where}: it is of the package {package}, and the base runs on {spec.wheel.package}.")


def _check_file(path: Path, spec: EngineSpec, where: str) -> None:
    assert spec.wheel
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        _require_package(parse_wheel_filename(path.name)[0], spec, where)
    except OSError as error:
        raise InputError(f"{where}: cannot read {path}: {error.strerror}.") from None
    except zipfile.BadZipFile:
        raise InputError(f"{where}: {path} is not a wheel, or is cut short: it is no zip archive.") from None
    except InvalidWheelFilename:
        raise InputError(
            f"{where}: {path.name} is not named as a wheel is, NAME-VERSION-PYTHON-ABI-PLATFORM.whl. "
            "Keep the name that the build gave it."
        ) from None
    if f"{spec.wheel.module}/__init__.py" not in members:  # Python would quietly import the kit's own copy instead.
        raise InputError(f"{where}: {path.name} does not hold the module {spec.wheel.module}.")


def obtain(arm: str, wanted: Path | str, spec: EngineSpec, runtime: Runtime, cache_dir: Path) -> Wheel:
    """The wheel that suits this runtime, downloaded if it is a release's."""
    assert spec.wheel
    place, supported, pip_options = _target(runtime)
    path = wanted if isinstance(wanted, Path) else _download(f"{spec.wheel.package}=={wanted}", pip_options, cache_dir)
    package, version, _, built_for = parse_wheel_filename(path.name)
    if built_for.isdisjoint(supported):
        raise InputError(
            f"The wheel of {arm}, {path.name}, is built for another platform or Python: "
            f"{', '.join(sorted(map(str, built_for)))}. {place} takes wheels such as {supported[0]}."
        )
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    pin = PinnedWheel(file=path.name, package=package, version=str(version), sha256=sha256)
    return Wheel(path, pin, spec.wheel.module)


def _target(runtime: Runtime) -> tuple[str, list[tags.Tag], list[str]]:
    """What to call the place, the tags that it can install, and the options that have pip choose among them."""
    if runtime == "local":
        return "This machine", list(tags.sys_tags()), []
    # Imported here, so that the local runtime does not pay for Docker's libraries.
    from bench.arms.building import PYTHON, pip_target, platforms_of
    from bench.arms.daemon import connect

    with connect() as client:
        machine = client.info()["Architecture"]
    python, platforms = tuple(map(int, PYTHON.split("."))), [*platforms_of(machine), f"linux_{machine}"]
    name = f"cp{PYTHON.replace('.', '')}"
    supported = [*tags.cpython_tags(python, [name], platforms), *tags.compatible_tags(python, name, platforms)]
    return "The arm's Docker image", supported, pip_target(machine)


def _download(release: str, pip_options: list[str], cache_dir: Path) -> Path:
    title = f"Downloading the wheel of {release}"

    def download(folder: Path) -> None:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        with take_lease(cache_dir) as lease:
            lease.run_tool(title, [*pip, "--only-binary=:all:", *pip_options, f"--dest={folder}", release])

    key = digest(release, pip_options or [sys.version, sysconfig.get_platform()])
    [path] = built_in_place(stores_folder(cache_dir) / f"wheel-{key[:16]}", title, download).glob("*.whl")
    return path


def python_with(wheel: Wheel, lease: Lease, cache_dir: Path) -> tuple[str, dict[str, str]]:
    """An interpreter and its variables: it has this wheel, and finds every other package among the kit's."""
    title = f"Installing {wheel.pin.file}"
    kits = [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages()]

    def packages(folder: Path) -> Path:
        return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))

    def start(folder: Path) -> tuple[str, dict[str, str]]:
        return str(folder / "bin" / "python"), kit_environment() | {"PYTHONPATH": str(packages(folder))}

    def install(folder: Path) -> None:
        lease.run_tool(title, [sys.executable, "-m", "venv", "--without-pip", str(folder)])
        lease.run_tool(title, [sys.executable, "-m", "pip", f"--python={folder}", *wheel.install_arguments(wheel.path)])
        (packages(folder) / "kit.pth").write_text("".join(f"import site; site.addsitedir({at!a})\n" for at in kits))
        # Workers search the kit's folder first. Where pip installed the kit, that also holds the kit's own engine.
        (packages(folder) / PACKAGE.name).symlink_to(PACKAGE)
        python, env = start(folder)
        try:
            with lease.launcher(env) as launcher:
                launcher.run(f"`import {wheel.module}`", [python, *wheel.import_arguments])
        except BenchError as error:
            raise BenchError(f"The wheel {wheel.pin.file} is broken: {error}") from None

    key = digest(wheel.pin.sha256, kits, str(PACKAGE), sys.version)
    return start(built_in_place(stores_folder(cache_dir) / f"venv-{key[:16]}", title, install))
