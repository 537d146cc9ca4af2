"""The arms: those of the kit's engines, and those that users declare in a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from bench.arms.declaration import Declaration
from bench.core.arm import Variant
from bench.core.errors import InputError
from bench.core.protocol import EngineName, Feature, Toolset
from bench.core.userfiles import read_toml, validate
from bench.engines import ENGINES

_SWITCHES: dict[Toolset | None, tuple[Feature, ...]] = {
    "generic": ("metadata", "result-caps"),
    "timeseries": ("metadata", "downsampling", "helpful-errors", "result-caps", "sql"),
    None: ("metadata",),  # The kit cannot change another server's tools, only the data that it hands over.
}


@dataclass(frozen=True)
class Arm:
    name: str
    engine: EngineName | None
    """For a user's own arm, the SQL dialect that its file names, if any."""
    toolset: Toolset | None
    """None for a user's own arm."""
    declaration: Declaration | None = None

    @property
    def switches(self) -> tuple[Feature, ...]:
        """The features that this arm has, and so can run without."""
        return _SWITCHES[self.toolset]


MAIN_ARMS = ("files", "duckdb", "timescaledb", "timelake-sql", "timelake-mcp")

_FOUND = {name: Arm(name, spec.name, toolset) for spec in ENGINES.values() for name, toolset in spec.arms.items()}
MAIN_ENGINES = tuple(dict.fromkeys(str(_FOUND[name].engine) for name in MAIN_ARMS))
GRID_ARMS = tuple(dict.fromkeys([*MAIN_ARMS, *(name for engine in MAIN_ENGINES for name in ENGINES[engine].arms)]))
"""The main engines with each of their toolsets. Adding an engine leaves these as they are."""
ARMS: dict[str, Arm] = {name: _FOUND[name] for name in (*GRID_ARMS, *_FOUND)}


def resolve_arm(name_or_file: str) -> Arm:
    if name_or_file in ARMS:
        return ARMS[name_or_file]
    path = Path(name_or_file)
    if path.suffix.lower() != ".toml" and not path.exists():
        raise InputError(f"There is no arm {name_or_file!r}. Choose from {', '.join(ARMS)}, or give a .toml file.")
    arm = _arm_of(read_toml(path), path)
    assert arm.declaration
    return Arm(arm.name, arm.engine, None, arm.declaration.located_in(path.resolve().parent))


def declared_arm(declaration: Mapping[str, JsonValue]) -> Arm:
    """The arm that a manifest recorded. Its `{here}` is the working folder, since a manifest holds no paths."""
    return _arm_of(declaration, "The recorded arm")


def variant_of(arm: Arm, without: Iterable[Feature]) -> Variant:
    features = tuple(sorted(set(without)))
    for feature in features:
        if feature not in arm.switches:
            raise InputError(
                f"--without {feature} means nothing for the arm {arm.name}, which has no such feature. "
                f"It can run without: {', '.join(arm.switches)}."
            )
    return Variant(arm=arm.name, without=features)


def _arm_of(content: object, source: object) -> Arm:
    declaration = validate(Declaration, content, source)
    if declaration.name in ARMS:
        raise InputError(f"{source}: name: {declaration.name} is one of the kit's own arms. Choose another name.")
    return Arm(declaration.name, declaration.sql.dialect if declaration.sql else None, None, declaration)
