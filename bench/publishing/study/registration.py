"""A protocol frozen by hash, with its seed, its tasks and the kit's words and code as they were."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from pydantic import AwareDatetime

from bench import __version__
from bench.agents.choice import describe_agent
from bench.arms.definitions import ARMS, variant_of
from bench.core.agent import AgentInfo
from bench.core.arm import Variant
from bench.core.errors import InputError
from bench.core.frozen import Frozen, digest
from bench.core.resources import PACKAGE, resource_dir, source_digest
from bench.core.rng import Rng
from bench.publishing.study.protocol import Draw, Protocol
from bench.runs.words import engine_words, word_hashes
from bench.scoring.task import Task
from bench.settings import Settings
from bench.suites.applicability import inapplicable
from bench.suites.base import Suite, in_turns
from bench.suites.loading import cached_suite, read_spec, shipped_suites
from bench.suites.spec import SuiteSpec


class Drawn(Frozen):
    spec: SuiteSpec
    """With the seed 0, since the study's may be secret."""
    fingerprint: str
    """Of the whole suite's data and tasks."""
    tasks: dict[str, str]
    """Each id with the hash of its task: the question, the answer and how it is marked."""


class Conditions(Frozen):
    """The settings that every episode has, whatever the machine's say."""

    repeats: int
    max_turns: int
    episode_seconds: float
    call_seconds: float
    call_memory_mb: int


class Registration(Frozen):
    format: int = 1
    registered: AwareDatetime
    kit_version: str
    protocol: Protocol
    seed: int | None
    """None if it is secret."""
    commitment: str
    """The hash of the seed."""
    agent: AgentInfo
    conditions: Conditions
    suites: tuple[Drawn, ...]
    words: dict[str, str]
    engine_words: dict[str, str]
    code: dict[str, str]
    """A hash for each folder that decides a tool's reply or a mark."""

    @cached_property
    def hash(self) -> str:
        return digest(self)

    def suites_of(self, variant: Variant) -> list[Drawn]:
        names = next((each.suites for each in self.protocol.ablation if each.variant == variant), ())
        return [drawn for drawn in self.suites if not names or drawn.spec.name in names]


def register(protocol: Protocol, settings: Settings, folder: Path = Path()) -> tuple[Registration, int]:
    """The registration and its seed. Suite files are looked for in `folder`."""
    specs = [
        read_spec(each.suite if each.suite in shipped_suites() else str(folder / each.suite)) for each in protocol.draw
    ]
    _check_names(protocol, [spec.name for spec in specs])
    outside = protocol.agent
    agent = AgentInfo(name=outside.name, kind="outside") if outside else describe_agent(settings)
    seed = (
        protocol.seed if isinstance(protocol.seed, int) else secrets.randbits(63 if protocol.seed == "secret" else 30)
    )
    suites: list[Drawn] = []
    for spec, wanted in zip(specs, protocol.draw, strict=True):
        suite = cached_suite(spec.model_copy(update={"seed": seed}), settings)
        chosen = draw(suite, wanted)
        if partial := [arm for arm in protocol.arms if inapplicable(engine_of(arm), chosen)]:
            raise InputError(
                f"A study gives every arm every task, and some of {spec.name} do not apply to {partial[0]}."
            )
        tasks = {task.id: digest(task) for task in chosen}
        if shared := [task_id for earlier in suites for task_id in earlier.tasks if task_id in tasks]:
            raise InputError(f"Two of the suites have a task {shared[0]}, so they cannot be pooled.")
        suites.append(Drawn(spec=spec.model_copy(update={"seed": 0}), fingerprint=suite.fingerprint, tasks=tasks))
    conditions = settings.model_dump(include=set(Conditions.model_fields)) | ({"repeats": 1} if outside else {})
    registration = Registration(
        registered=datetime.now(UTC).replace(microsecond=0),
        kit_version=__version__,
        protocol=protocol,
        seed=None if protocol.seed == "secret" else seed,
        commitment=digest(seed),
        agent=agent,
        conditions=Conditions(**conditions),
        suites=tuple(suites),
        words=word_hashes(outside=bool(outside)),
        engine_words={engine: engine_words(engine) for engine in map(engine_of, protocol.arms)},
        code=code_hashes(protocol.arms),
    )
    return registration, seed


def engine_of(arm: str) -> str:
    return str(ARMS[arm].engine)


def code_hashes(arms: Iterable[str]) -> dict[str, str]:
    """An engine's covers its image, which pins its release."""
    engines = {
        f"engines/{engine}": source_digest(PACKAGE / "engines" / engine, resource_dir("images") / engine)
        for engine in map(engine_of, arms)
    }
    return {folder: source_digest(PACKAGE / folder) for folder in ("server", "scoring", "runs/serve")} | engines


def draw(suite: Suite, wanted: Draw) -> Sequence[Task]:
    """By the seed alone: one from each family in turn, and within a family from each template in turn."""
    if wanted.tasks == "all":
        return suite.tasks
    shuffled = Rng(suite.spec.seed, "study").shuffled(suite.tasks)
    rng = Rng(suite.spec.seed, "study", "order")

    def groups(tasks: Sequence[Task], key: Callable[[Task], str]) -> list[list[Task]]:
        found = defaultdict(list)
        for task in tasks:
            found[key(task)].append(task)
        return rng.shuffled(list(found.values()))

    if wanted.tasks == "one per template":
        return [tasks[0] for tasks in groups(shuffled, lambda task: task.template)]
    if wanted.tasks > len(shuffled):
        raise InputError(
            f"The suite {suite.spec.name} has {len(shuffled):,} tasks, so {wanted.tasks:,} cannot be drawn."
        )
    families = groups(shuffled, lambda task: task.family)
    return in_turns([in_turns(groups(family, lambda task: task.template)) for family in families])[: wanted.tasks]


def _check_names(protocol: Protocol, suites: Sequence[str]) -> None:
    if strangers := [arm for arm in protocol.arms if arm not in ARMS]:
        raise InputError(f"arms: there is no arm {strangers[0]!r}. Choose from {', '.join(ARMS)}.")
    if len(set(suites)) < len(suites):
        raise InputError("draw: two suites have the same name.")
    for ablation in protocol.ablation:
        variant_of(ARMS[ablation.arm], ablation.without)
        if strangers := [name for name in ablation.suites if name not in suites]:
            raise InputError(f"ablation: {strangers[0]!r} is not one of the suites, which are {', '.join(suites)}.")
