"""Files that ship with the kit: at the top of a checkout, and inside the package in a wheel."""

import hashlib
from pathlib import Path
from typing import Literal

PACKAGE = Path(__file__).parents[1]
IMAGE_CODE = ("core", "server", "engines")
"""The parts of the package that may run inside an arm."""
_HOST_ONLY = ("language.py", "solutions", "__pycache__")
"""Of an engine's folder. No image holds a reference solution."""


def image_code(engine: str) -> tuple[str, ...]:
    """Those parts with no engine but this one, so that a change to another leaves its images and stores valid."""
    shared, own = ("core", "server", "engines/__init__.py"), f"engines/{engine}"
    if not (PACKAGE / own / "solutions").is_dir():
        return (*shared, own)
    return (*shared, *sorted(f"{own}/{path.name}" for path in (PACKAGE / own).iterdir() if path.name not in _HOST_ONLY))


def resource_dir(name: Literal["tasks", "images"]) -> Path:
    packaged = PACKAGE / "packaged" / name
    return packaged if packaged.is_dir() else PACKAGE.parent / name


def source_digest(*paths: Path) -> str:
    """A hash of these files and folders, for cache keys: what an edited source made is never reused."""
    state = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                state.update(file.relative_to(path.parent).as_posix().encode() + b"\0" + file.read_bytes() + b"\0")
    return state.hexdigest()
