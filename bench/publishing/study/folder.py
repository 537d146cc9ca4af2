"""A study's folder: its registration, its operator's notes, and a staged run for each suite in each arm."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.core.arm import Variant
from bench.core.errors import BenchError, InputError
from bench.core.frozen import Frozen, digest
from bench.core.userfiles import read_text, read_toml, validate
from bench.publishing.staging import RESULTS, WORK
from bench.publishing.study.protocol import Text
from bench.publishing.study.registration import Drawn, Registration
from bench.runs.folder import MANIFEST, RunFolder
from bench.runs.writer import write_record

REGISTRATION = "registration.json"
DEVIATIONS = "deviations.txt"
STOPPED = "stopped.toml"


class _Sealed(Frozen):
    hash: str
    registration: Registration


class Stop(Frozen):
    reason: Text
    withdrawn: bool = False
    """A fault made its figures void, so none is shown."""


@dataclass(frozen=True)
class Part:
    """One suite's tasks in one arm: one run."""

    drawn: Drawn
    variant: Variant
    planned: int
    staged: Path
    work: Path

    @property
    def label(self) -> str:
        return f"{self.drawn.spec.name} in {self.variant.label}"

    def beside(self, suffix: str) -> Path:
        return self.work.with_name(self.work.name + suffix)


def is_study(path: Path) -> bool:
    return (path / REGISTRATION).is_file()


def finished_in(path: Path) -> list[str]:
    """The task of each scored episode, in the order they ended. The folder need not exist."""
    measures = RunFolder(path).attempt_measures() if (path / MANIFEST).exists() else ()
    return [each.task_id for each in measures if each.correct is not None]


class Study:
    def __init__(self, path: Path, registration: Registration) -> None:
        self.path, self.registration, self.protocol = path, registration, registration.protocol
        self.work = WORK / f"{self.protocol.name}-{registration.hash[:8]}"

    @classmethod
    def open(cls, path: Path) -> "Study":
        file = path / REGISTRATION
        if not file.is_file():
            raise InputError(f"{path} is not a study: it has no {REGISTRATION}. `bench study register FILE` makes one.")
        try:
            sealed = _Sealed.model_validate_json(file.read_bytes())
        except ValueError:
            raise BenchError(f"{file} is damaged, or comes from a later version of the kit.") from None
        if sealed.hash != sealed.registration.hash:
            raise BenchError(f"{file} has been edited: it no longer has its hash. Restore it, or register again.")
        return cls(path, sealed.registration)

    def save(self, seed: int) -> None:
        if self.registration.seed is None:
            self.work.mkdir(parents=True, exist_ok=True)
            self.seed_file.touch(0o600)
            self.seed_file.write_text(f"{seed}\n")
        self.path.mkdir(parents=True, exist_ok=True)
        write_record(self.path / REGISTRATION, _Sealed(hash=self.registration.hash, registration=self.registration))

    @property
    def seed_file(self) -> Path:
        return self.work / "seed"

    def seed(self, given: int | None = None) -> int:
        """A secret one is in the file that registering wrote, in any staged run, or else `given`."""
        kept = self.seed_file.read_text().strip() if self.seed_file.exists() else ""
        revealed = (run.manifest.suite.seed for run in self.runs.values())
        for seed in (self.registration.seed, int(kept) if kept.isdecimal() else None, *revealed, given):
            if seed is not None and digest(seed) == self.registration.commitment:
                return seed
        raise InputError(
            f"The study's seed is secret. Set BENCH_SEED to the number in {self.seed_file} where it was registered."
        )

    @cached_property
    def parts(self) -> list[Part]:
        """In the order in which they are run."""
        variants = (
            *(Variant(arm=arm) for arm in self.protocol.arms),
            *(each.variant for each in self.protocol.ablation),
        )
        parts = []
        for variant in variants:
            for drawn in self.registration.suites_of(variant):
                name = re.sub(r"[^\w-]+", "-", f"{drawn.spec.name}-{variant.label}")
                planned = len(drawn.tasks) * self.registration.conditions.repeats
                parts.append(Part(drawn, variant, planned, self.path / name, self.work / name))
        return parts

    @cached_property
    def runs(self) -> dict[str, RunFolder]:
        """The staged ones, by their part's label."""
        return {part.label: RunFolder(part.staged) for part in self.parts if (part.staged / MANIFEST).exists()}

    @cached_property
    def missing(self) -> dict[str, int]:
        """For each part whose staged run is not whole, the episodes that it lacks."""
        return {part.label: left for part in self.parts if (left := part.planned - len(finished_in(part.staged))) > 0}

    @cached_property
    def stop(self) -> Stop | None:
        file = self.path / STOPPED
        return validate(Stop, read_toml(file), file) if file.exists() else None

    @property
    def ended(self) -> bool:
        return bool(self.stop) or not self.missing

    @property
    def has_answer(self) -> bool:
        """Whether its main figure is final: the ablations have no part in that."""
        main = [part.label for part in self.parts if not part.variant.without]
        if self.stop:
            return not self.stop.withdrawn and any(label in self.runs for label in main)
        return not any(label in self.missing for label in main)

    def declared(self) -> list[str]:
        """The deviations that the runs themselves do not show."""
        file = self.path / DEVIATIONS
        return list(filter(None, map(str.strip, read_text(file).splitlines()))) if file.exists() else []

    def declare(self, deviation: str) -> None:
        if deviation not in (earlier := self.declared()):
            (self.path / DEVIATIONS).write_text("\n".join([*earlier, deviation, ""]), encoding="utf-8")


def published_studies() -> list[Study]:
    """The latest first."""
    studies = [Study.open(file.parent) for file in sorted(RESULTS.glob(f"*/{REGISTRATION}"))]
    return sorted(studies, key=lambda study: study.registration.registered, reverse=True)
