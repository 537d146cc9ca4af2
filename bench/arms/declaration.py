"""The file in which a user declares an arm. docs/your-arm.md describes it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, JsonValue, PrivateAttr, StringConstraints, field_validator, model_validator

from bench.core.frozen import Frozen
from bench.core.protocol import EngineName
from bench.engines import engines_of

ARM_FORMAT = 1

Word = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
_PLACEHOLDER = re.compile(r"\{(data|store|here|python)\}")


class SqlTool(Frozen):
    tool: str
    argument: str
    dialect: EngineName | None = None

    @field_validator("dialect")
    @classmethod
    def _known_dialect(cls, value: str | None) -> str | None:
        if value not in (None, *engines_of("sql")):
            raise ValueError(f"choose from {', '.join(engines_of('sql'))}")
        return value


class ArmFile(Frozen):
    format: int
    name: Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9._-]{0,39}$")]

    @field_validator("format")
    @classmethod
    def _known_format(cls, value: int) -> int:
        if value != ARM_FORMAT:
            raise ValueError(f"this version of the kit reads format {ARM_FORMAT}")
        return value


class Declaration(ArmFile):
    image: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._/:@-]*$")] | None = None
    requirements: Word | None = None
    load: tuple[Word, ...] = ()
    command: tuple[Word, ...] = Field(min_length=1)
    env: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Word] = Field(
        default_factory=dict
    )
    instructions: str | None = None
    tools: tuple[str, ...] | None = Field(None, min_length=1)
    sql: SqlTool | None = None
    stateless: bool = False

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @model_validator(mode="after")
    def _one_home(self) -> Self:
        if self.image and self.requirements:
            raise ValueError("give `image` or `requirements`, not both: an image brings its own packages")
        words = " ".join([*self.load, *self.command, *self.env.values()])
        if self.image and ("{here}" in words or "{python}" in words):
            raise ValueError("{here} and {python} are paths on this machine, which an image cannot see")
        return self

    @property
    def folder(self) -> Path:
        """Where the file is, which `{here}` stands for."""
        return self._folder

    def located_in(self, folder: Path) -> Self:
        located = self.model_copy()
        located._folder = folder
        return located

    def recorded(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_defaults=True)


def fill_in(words: Sequence[str], places: Mapping[str, str]) -> list[str]:
    """The words with each placeholder replaced. Other braces, as in JSON or SQL, stay."""
    return [_PLACEHOLDER.sub(lambda found: places[found[1]], word) for word in words]
