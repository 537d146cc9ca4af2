"""An arm file with a `base`: one of the kit's arms, with changes. docs/testing-a-build.md describes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from bench.arms.declaration import ArmFile, Word, spelled
from bench.core.arm import ArmInfo
from bench.core.changes import Changes
from bench.core.errors import InputError
from bench.core.progress import warn
from bench.server.spec import EngineSpec


def _flat(table: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, str(value).lower() if isinstance(value, int | float) else value


def _as_engines_take_them(settings: object) -> object:
    """TOML reads `a.b = true` as a table in a table. An engine wants the name whole, and the value as text."""
    if not isinstance(settings, dict):
        return settings
    pairs = list(_flat(settings))
    if len(dict(pairs)) < len(pairs):
        raise ValueError("one is given twice, with and without quotes around its name")
    return dict(pairs)


def _standing_for(placeholder: str) -> AfterValidator:
    """A misspelt placeholder would drop the base's words, and the run would seem to test an addition to them."""

    def check(text: str) -> str:
        for found in re.findall(r"\{\s*(?:instruction|description)s?\s*\}", text, re.IGNORECASE):
            if found != placeholder:
                raise ValueError(f"write {placeholder} for the base's words, and not {found!r}")
        return text

    return AfterValidator(check)


SettingName = Annotated[str, spelled(r"[A-Za-z_][A-Za-z0-9_.-]*", "it is not the name of a setting")]


class VariantFile(ArmFile):
    base: str
    wheel: Annotated[str, spelled(r"[^\x00]+", "give a release or a .whl file, or leave the key out")] | None = None
    instructions: Annotated[str, _standing_for("{instructions}")] | None = None
    descriptions: dict[str, Annotated[str, _standing_for("{description}")]] = Field(default_factory=dict)
    settings: Annotated[dict[SettingName, Word], BeforeValidator(_as_engines_take_them)] = Field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """A variant as its file asks for it. Which release's wheel it gets depends on where it runs."""

    changes: Changes
    wheel: Path | str | None = None
    """A local build, or the version of a release."""


def check_settings(settings: dict[str, str], spec: EngineSpec, source: object) -> None:
    if settings and spec.fixed_settings is None:
        raise InputError(f"{source}: settings: the {spec.name} engine has none.")
    for name in settings:
        if any(re.fullmatch(fixed, name.replace("-", "_"), re.IGNORECASE) for fixed in spec.fixed_settings or ()):
            raise InputError(
                f"{source}: settings: {name} cannot be changed, since the arm's isolation or replies rest on it."
            )


def as_changed(name: str, changes: Changes, base: ArmInfo, *, switched: bool) -> ArmInfo:
    """What the base's server says of itself, in the variant's words. `switched` says that a feature is off."""
    names = [tool.name for tool in base.tools]
    for tool in changes.descriptions:
        if tool not in names:
            problem = f"The arm {name} describes {tool!r}, which is not among its tools: {', '.join(names)}."
            if not switched:
                raise InputError(problem)
            warn(problem)  # The switch may have taken the tool away.
    tools = tuple(
        tool.model_copy(
            update={"description": _reworded(changes.descriptions.get(tool.name), "description", tool.description)}
        )
        for tool in base.tools
    )
    instructions = _reworded(changes.instructions, "instructions", base.instructions)
    return base.model_copy(update={"instructions": instructions, "tools": tools, "changes": changes})


def _reworded(new: str | None, placeholder: str, old: str) -> str:
    return old if new is None else new.replace(f"{{{placeholder}}}", old).strip()
