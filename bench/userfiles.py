"""Reading the small files that users write: suites, prices and arms."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bench.errors import InputError

MAX_BYTES = 256 * 1024

Model = TypeVar("Model", bound=BaseModel)


def check_size(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {MAX_BYTES // 1024} KiB.")


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    try:
        check_size(path)
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if not content:
        raise InputError(f"{path} is empty: it sets nothing.")
    return content


def validate(model: type[Model], content: object, source: object) -> Model:
    """`content` as a `model`, or an error that names the source and each wrong key."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error)}") from None


def explain(error: ValidationError) -> str:
    """One line that names each wrong key. Values are left out, since one may be a secret."""
    problems = []
    for problem in error.errors()[:5]:
        key = ".".join(str(part) for part in problem["loc"])
        unknown = problem["type"] == "extra_forbidden"
        message = "unknown key" if unknown else problem["msg"].removeprefix("Value error, ")
        problems.append(f"{key}: {message}" if key else message)
    return "; ".join(problems)
