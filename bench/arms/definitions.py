"""The arms: those of the kit's engines, their variants, and those that users declare in a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from bench.arms.declaration import ArmFile, Declaration, warn_of_secrets
from bench.arms.variants import Recipe, VariantFile, check_settings
from bench.arms.wheels import wanted_wheel
from bench.core.arm import ArmInfo, Variant
from bench.core.changes import Changes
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
    recipe: Recipe | None = None
    """For a variant, which has its base's engine and toolset."""

    @property
    def switches(self) -> tuple[Feature, ...]:
        """The features that this arm has, and so can run without."""
        if self.declaration and self.declaration.url and not self.declaration.load:
            return ()  # It is handed no data either.
        engines = ENGINES[self.engine].switches if self.toolset and self.engine in ENGINES else ()
        return (*_SWITCHES[self.toolset], *engines)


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
    content = read_toml(path)
    if "base" in content:
        return _variant_in(validate(VariantFile, content, path), path)
    arm = _arm_of(content, path)
    assert arm.declaration
    arm.declaration.warn_of_slips(path)
    return Arm(arm.name, arm.engine, None, arm.declaration.located_in(path.resolve().parent))


def declared_arm(declaration: Mapping[str, JsonValue]) -> Arm:
    """The arm that a manifest recorded. Its `{here}` is the working folder, since a manifest holds no paths."""
    return _arm_of(declaration, "The recorded arm")


def recorded_arm(name: str, info: ArmInfo, files: Iterable[str]) -> Arm:
    """The arm that a run started. No command, wheel or setting is taken from a run folder: the user names its file."""
    changes = info.changes
    if info.declaration is None and changes is None:
        if name not in ARMS:
            raise InputError(f"The run names an arm {name!r}, which this version of the kit does not have.")
        return ARMS[name]
    for arm in map(resolve_arm, files):
        if arm.name == name and info.declaration == (arm.declaration and arm.declaration.recorded()):
            return arm
    if changes and changes.base in ARMS and not (changes.wheel or changes.settings):
        return replace(ARMS[changes.base], name=name, recipe=Recipe(changes))
    kind = changes.summary if changes else "someone's own arm"
    raise InputError(f"{name} is {kind}. To replay it, pass the same arm file as --arm FILE.")


def variant_of(arm: Arm, without: Iterable[Feature]) -> Variant:
    features = tuple(sorted(set(without)))
    for feature in features:
        if feature not in arm.switches:
            raise InputError(
                f"--without {feature} means nothing for the arm {arm.name}, which has no such feature. "
                f"It can run without: {', '.join(arm.switches) or 'nothing'}."
            )
    return Variant(arm=arm.name, without=features)


def _variant_in(file: VariantFile, path: Path) -> Arm:
    _require_own_name(file, path)
    if file.base not in ARMS:
        raise InputError(f"{path}: base: there is no arm {file.base!r}. Choose from {', '.join(ARMS)}.")
    base = ARMS[file.base]
    spec = ENGINES[str(base.engine)]
    check_settings(file.settings, spec, path)
    warn_of_secrets(path, {f"settings.{name}": f"{name}={value}" for name, value in file.settings.items()})
    wheel = wanted_wheel(file.wheel, path.resolve().parent, spec, path) if file.wheel else None
    changes = Changes(**file.model_dump(exclude={"format", "name", "wheel"}))
    return replace(base, name=file.name, recipe=Recipe(changes, wheel))


def _require_own_name(file: ArmFile, source: object) -> None:
    if file.name in ARMS:
        raise InputError(f"{source}: name: {file.name} is one of the kit's own arms. Choose another name.")


def _arm_of(content: object, source: object) -> Arm:
    declaration = validate(Declaration, content, source)
    _require_own_name(declaration, source)
    return Arm(declaration.name, declaration.sql.dialect if declaration.sql else None, None, declaration)
