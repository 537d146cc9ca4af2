"""From the user's tables to a suite, with questions from all three sources."""

from bench.core.dataset import Dataset
from bench.core.errors import InputError
from bench.core.progress import progress
from bench.query.script import Assignment, Script
from bench.suites.base import Suite, in_turns
from bench.suites.composed.plan import Plan
from bench.suites.spec import SuiteNotes, SuiteSpec
from bench.suites.yours.questions.composing import composed_tasks
from bench.suites.yours.questions.events import EVENTS
from bench.suites.yours.questions.injection import find_event, inject
from bench.suites.yours.questions.options import Questions
from bench.suites.yours.questions.own import own_tasks
from bench.suites.yours.questions.sampling import FEWEST_READINGS, sample
from bench.suites.yours.questions.typed import solve_plan

_NO_SERIES = f"no table has a time column and a column with {FEWEST_READINGS} or more numbers in one series"


def ask(spec: SuiteSpec, questions: Questions, dataset: Dataset) -> Suite:
    """The suite's dataset has the user's tables as they are, and one more if any event was injected."""
    with progress("Drawing questions"):
        own = own_tasks(questions.own, dataset)
        stretches = sample(dataset, spec.seed) if questions.composed or questions.injected else []
        composed = list(composed_tasks(stretches, spec.seed, questions.composed))
        injection = inject(dataset, stretches, spec.seed, questions.injected)
    counts = {"composed": (composed, questions.composed), "injected": (injection.tasks, questions.injected)}
    why = "the series allow no more" if stretches else _NO_SERIES
    remarks = [
        f"There are {len(tasks):,} {source} questions, not {wanted:,}: {why}."
        for source, (tasks, wanted) in counts.items()
        if len(tasks) < wanted
    ]
    remarks += injection.remarks
    if not (tasks := in_turns([own, composed, injection.tasks])):
        advice = "Add questions of your own under [questions]."
        raise InputError(" ".join([f"The suite {spec.name} has no questions.", *remarks, advice]))
    return Suite(spec, injection.dataset, tasks, solve, SuiteNotes(remarks=tuple(remarks)))


def solve(assignment: Assignment) -> Script:
    if assignment.template in EVENTS:
        return find_event(assignment)
    if "plan" not in assignment.params:
        raise InputError("Your own questions have no reference solution.")
    return solve_plan(Plan.model_validate(assignment.params["plan"]))
