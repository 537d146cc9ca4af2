"""The file in which a user declares an arm. docs/your-arm.md describes it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, JsonValue, PrivateAttr, StringConstraints, field_validator, model_validator

from bench.arms.secrets import VARIABLE
from bench.core.frozen import Frozen
from bench.core.progress import warn
from bench.core.protocol import EngineName
from bench.engines import engines_of

ARM_FORMAT = 1


def spelled(pattern: str, advice: str) -> AfterValidator:
    """A constraint on text, whose error gives advice and not the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


ArmName = Annotated[
    str, spelled(r"[a-z0-9][a-z0-9._-]{0,39}", "use up to 40 of a-z, 0-9, `.`, `_` and `-`, a letter or digit first")
]
Word = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$")]
_PLACEHOLDER = re.compile(r"\{(data|store|here|python)\}")
_CREDENTIAL = re.compile(
    r"auth|cookie|credential|jwt|key|passw|secret|token|\b(?:pass|pwd|sig|signature)\b", re.IGNORECASE
)
_SPELLED_OUT = re.compile(
    r"://[^/@:\s]*:[^/@\s$]+@|(?:passw(?:or)?d|secret|token|(?:api|access|secret).?key)[= ][^\s${-]", re.IGNORECASE
)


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
    name: ArmName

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
    command: tuple[Word, ...] = ()
    url: Word | None = None
    headers: dict[HeaderName, Word] = Field(default_factory=dict)
    env: dict[VariableName, Word] = Field(default_factory=dict)
    secrets: tuple[VariableName, ...] = ()
    instructions: str | None = None
    tools: tuple[str, ...] | None = Field(None, min_length=1)
    sql: SqlTool | None = None
    stateless: bool = False
    error_pattern: str | None = None

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @field_validator("error_pattern")
    @classmethod
    def _telling_pattern(cls, value: str | None) -> str | None:
        try:
            if value is not None and all(re.search(value, reply) for reply in ("", "1")):
                raise ValueError("it would take every reply for an error")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"it is not a regular expression: {error}") from None
        return value

    @model_validator(mode="after")
    def _no_secret_spelled_out(self) -> Self:
        url = self.url or ""
        credentials = [
            *(("the password in `url`", text) for text in re.findall(r"://(?:[^/@:]*:)?([^/@]+)@", url)),
            *((f"{k} in `url`", v) for k, v in re.findall(r"[?&]([^=&]+)=([^&]+)", url) if _CREDENTIAL.search(k)),
            *((f"the header {k}", v) for k, v in self.headers.items() if _CREDENTIAL.search(k)),
        ]
        for place, text in credentials:
            if not VARIABLE.search(text):
                raise ValueError(f"{place} would be recorded with the run. Write ${{NAME}}, and set that variable")
        return self

    @model_validator(mode="after")
    def _one_home(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give one of `command`, `url` and, for a variant of one of the kit's arms, `base`")
        if self.headers and not self.url:
            raise ValueError("`headers` need a `url`")
        if self.image and (self.url or self.secrets):
            raise ValueError("an `image` has no network, so it takes neither `url` nor `secrets`")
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

    @property
    def variables(self) -> list[str]:
        """The names of all that it takes from the user's environment."""
        return [*self.secrets, *VARIABLE.findall(" ".join([self.url or "", *self.headers.values()]))]

    def warn_of_slips(self, source: Path) -> None:
        texts = {"load": " ".join(self.load), "command": " ".join(self.command)}
        texts |= {f"env.{name}": f"{name}={value}" for name, value in self.env.items()}
        warn_of_secrets(source, texts, "" if self.image else "Name its variable in `secrets` instead.")
        for name, value in self.env.items():
            if VARIABLE.search(value):
                warn(f"{source}: env.{name} is passed as it is written. To pass a variable, name it in `secrets`.")

    def located_in(self, folder: Path) -> Self:
        located = self.model_copy()
        located._folder = folder
        return located

    def recorded(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_defaults=True)


def warn_of_secrets(source: Path, texts: Mapping[str, str], advice: str = "") -> None:
    """Of what looks like a password, by the key that holds it. It may be none, so it is not refused."""
    for key, text in texts.items():
        if _SPELLED_OUT.search(text):
            warn(f"{source}: {key} seems to spell out a secret, which a run would record. {advice}".strip())


def fill_in(words: Sequence[str], places: Mapping[str, str]) -> list[str]:
    """The words with each placeholder replaced. Other braces, as in JSON or SQL, stay."""
    return [_PLACEHOLDER.sub(lambda found: places[found[1]], word) for word in words]
