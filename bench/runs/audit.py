"""Shows that a suite is sound: a perfect agent passes it, and blind or careless ones do not."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from bench.arms.definitions import ARMS, resolve_arm
from bench.arms.launch import Unavailable, choose_runtime
from bench.core.errors import BenchError
from bench.engines import ENGINES, reference_engine
from bench.runs.records import Measures
from bench.runs.trial import try_suite
from bench.scoring.task import INTENTS, Task
from bench.settings import Settings
from bench.suites.applicability import applicable, inapplicable
from bench.suites.base import Suite
from bench.suites.generated.authoring.template import FAMILIES
from bench.suites.generated.generation import WORKLOADS
from bench.suites.loading import cached_suite
from bench.suites.spec import SuiteSpec

MAX_REFUSE_PERCENT = 10
MAX_GUESS_PERCENT = 5
MIN_TRAP_PERCENT = 70

_CULPRITS_SHOWN = 5


@dataclass(frozen=True)
class Condition:
    name: str
    count: int
    total: int
    least: int = 0
    most: int = 100
    """The bounds, in percent."""
    culprits: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        """A condition on no tasks has shown nothing, so it does not hold."""
        return self.total > 0 and self.least * self.total <= 100 * self.count <= self.most * self.total

    @property
    def share(self) -> str:
        return f"{self.count / self.total:.1%}" if self.total else "no tasks"

    @property
    def required(self) -> str:
        if self.least == self.most:
            return f"{self.least}%"
        return f"{self.least}% or more" if self.least else f"{self.most}% or less"


@dataclass(frozen=True)
class Audit:
    suite: Suite
    conditions: tuple[Condition, ...]
    left_out: tuple[str, ...] = ()

    @property
    def failures(self) -> tuple[str, ...]:
        return tuple(
            "\n  ".join([f"{each.name}: {each.share}, not {each.required}.", *each.culprits[:_CULPRITS_SHOWN]])
            for each in self.conditions
            if not each.holds
        )

    def text(self) -> str:
        suite, tasks = self.suite, self.suite.tasks
        rows = sum(fingerprint.rows for fingerprint in suite.dataset.catalog.fingerprints.values())
        verdicts = [
            (each.name, f"{each.count} of {each.total}", each.share, each.required, "yes" if each.holds else "NO")
            for each in self.conditions
        ]
        intents = {number: f"{number} {name}" for number, name in INTENTS.items()}
        authored, tagged = _is_authored(suite), [task for task in tasks if task.intents]
        parts = [
            f"Suite {suite.spec.name}, seed {suite.spec.seed}: {len(tasks):,} tasks from "
            f"{len({task.template for task in tasks})} templates on {rows:,} rows. Every agent here is a script.",
            _table(verdicts, "Condition", "Tasks", "Share", "Required", "Holds"),
            "\n".join([*self.left_out, *suite.notes.remarks]),
            _counts("Family", tasks, FAMILIES if authored else (), lambda task: [task.family]),
            _counts("Workload", tasks, WORKLOADS if authored else (), lambda task: [task.workload]),
            _counts("Intent", tagged, intents.values(), lambda task: [intents[each] for each in task.intents]),
            _counts("Band", tagged, ("easy", "medium", "hard"), lambda task: [str(task.band)]),
        ]
        return "\n\n".join(filter(None, parts))


def audit(spec: SuiteSpec, settings: Settings, arms: Sequence[str] = ()) -> Audit:
    """With no `arms`, the reference runs in each of the kit's arms that can run here."""
    usable, left_out = _usable_arms(arms, settings)
    suite = cached_suite(spec, settings)
    if unsolved := sum(not task.solved for task in suite.tasks):
        left_out.append(
            f"Not audited: whether your own questions ({unsolved:,}) can be solved, and whether their answers are "
            "right. They have no reference solution, so only refusing and guessing were tried on them."
        )
    for arm in list(usable):
        skipped = inapplicable(resolve_arm(arm).engine, suite.tasks)
        left_out += [f"Not applicable to {arm}, {len(ids):,} of the tasks: {why}." for why, ids in skipped.items()]
        if not arms and sum(map(len, skipped.values())) == len(suite.tasks):
            usable.remove(arm)
    return Audit(suite, tuple(conditions(suite, settings, usable)), tuple(left_out))


def conditions(suite: Suite, settings: Settings, arms: Sequence[str]) -> Iterable[Condition]:
    solved = [task for task in suite.tasks if task.solved]
    for arm in arms if solved else ():
        own = applicable(resolve_arm(arm).engine, solved)
        measures = try_suite(suite, settings, "reference", [arm], own) if own else []
        yield _scored(f"reference in {resolve_arm(arm).name}", own, measures, least=100)

    # These agents call no tool, so any arm that takes every task will do. The reference engine's start soonest.
    soonest = ENGINES[reference_engine()].arms
    whole = [arm for arm in arms if not inapplicable(resolve_arm(arm).engine, suite.tasks)]
    one_arm = [arm for arm in whole if arm in soonest][:1] or [*whole, *soonest][:1]
    for agent, most in (("refuse", MAX_REFUSE_PERCENT), ("guess", MAX_GUESS_PERCENT)):
        yield _scored(agent, suite.tasks, try_suite(suite, settings, agent, one_arm), most=most)
    trapped = [task for task in suite.tasks if task.traps]
    if not trapped and not _is_authored(suite):
        return
    measures = try_suite(suite, settings, "naive", one_arm, trapped) if trapped else []
    yield _scored("naive where there is a trap", trapped, measures, most=0)

    if _is_authored(suite):
        answerable = [task for task in suite.tasks if not task.expected.refused]
        with_trap = sum(bool(task.traps) for task in answerable)
        yield Condition("answerable tasks with a trap", with_trap, len(answerable), least=MIN_TRAP_PERCENT)


def _is_authored(suite: Suite) -> bool:
    """Whether its templates were written for its data. Only those can be expected to have traps."""
    return any(task.workload in WORKLOADS for task in suite.tasks)


def _scored(
    name: str, tasks: Sequence[Task], measures: Sequence[Measures], least: int = 0, most: int = 100
) -> Condition:
    if (scored := sum(each.correct is not None for each in measures)) != len(tasks):
        raise BenchError(f"{name}: only {scored} of {len(tasks)} episodes could be scored, so the audit is incomplete.")
    culprits = [each for each in measures if each.correct != bool(least)] if least or not most else []
    lines = tuple(f"{each.task_id} ({each.template}): {each.reason or 'passed'}" for each in culprits)
    return Condition(name, sum(bool(each.correct) for each in measures), len(tasks), least, most, lines)


def _usable_arms(named: Sequence[str], settings: Settings) -> tuple[list[str], list[str]]:
    usable, left_out = [], []
    for name in dict.fromkeys(named or ARMS):
        try:
            choose_runtime(resolve_arm(name), settings, trusted=True)
            usable.append(name)
        except Unavailable as error:
            if named:
                raise
            left_out.append(f"Not audited in {name}: {error}")
    if not usable:
        raise BenchError("\n".join(left_out))
    return usable, left_out


def _counts(title: str, tasks: Sequence[Task], names: Iterable[str], of: Callable[[Task], list[str]]) -> str:
    """A row for each of the `names`, or with none, for each group that there is."""
    counts = Counter(name for task in tasks for name in of(task))
    templates = Counter(name for task in {task.template: task for task in tasks}.values() for name in of(task))
    if not tasks:
        return ""
    rows = [(name, templates[name], counts[name], f"{counts[name] / len(tasks):.1%}") for name in names or counts]
    return _table(rows, title, "Templates", "Tasks", "Share")


def _table(rows: Sequence[Sequence[object]], *headers: str) -> str:
    return tabulate(rows, headers, colalign=("left", *["right"] * (len(headers) - 1)), disable_numparse=True)
