"""What a study shows: the report on its pooled suites, and the tables that only a study has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from bench.core.arm import Variant
from bench.core.errors import BenchError
from bench.publishing.study.causes import Causes
from bench.publishing.study.checks import deviations
from bench.publishing.study.folder import Part, Study
from bench.publishing.study.protocol import MAIN_FIGURES
from bench.report import tables, wording
from bench.report.opening import verdict_table
from bench.report.pool import Entry, Pool, pool_runs
from bench.report.records import ComparisonTable, Report
from bench.report.summary import summarize_pool
from bench.report.tables import Table
from bench.runs.folder import RunFolder

_OUTSIDE = (
    "The agent is an outside one, not the kit's loop, and one model. Its tokens and dollars are unknown: bytes read "
    "stand in for them. It was blind by instruction, not by enforcement."
)


class Findings:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.deviations = list(deviations(study))
        runs = self._runs([part for part in study.parts if not part.variant.without])
        if not runs:
            raise BenchError(f"{study.path} holds no episode yet. `bench study stage` copies those that have ended.")
        self.pool = pool_suites(runs)
        self.report = self._summarize(self.pool)
        """On the whole arms. The ablations may have fewer tasks, and would narrow every arm to those."""

    @cached_property
    def ablation_pools(self) -> list[Pool]:
        """One for each set of suites that some run on, with the arms that they are taken from."""
        groups: dict[tuple[str, ...], set[Variant]] = defaultdict(set)
        for variant in (each.variant for each in self.study.protocol.ablation):
            if self._runs([part for part in self.study.parts if part.variant == variant]):
                suites = tuple(drawn.spec.name for drawn in self.study.registration.suites_of(variant))
                groups[suites] |= {variant, Variant(arm=variant.arm)}
        chosen = (
            [part for part in self.study.parts if part.variant in variants and part.drawn.spec.name in suites]
            for suites, variants in groups.items()
        )
        return [pool_suites(self._runs(parts)) for parts in chosen]

    @cached_property
    def ablations(self) -> list[Report]:
        return [self._summarize(pool) for pool in self.ablation_pools]

    def tables(self) -> Iterator[Table]:
        """They follow the report's opening."""
        yield from self.registered_comparisons()
        for report in self.ablations:
            yield replace(verdict_table(report, report.verdicts[0]), title=f"Ablations, on {report.suite}", arms=())
        yield Table("Deviations", ["From the protocol"], [[each] for each in self.deviations or ["None."]])
        yield from Causes(self.study).tables()
        yield design_table(self.study)

    def registered_comparisons(self) -> Iterator[Table]:
        """In the main figure. Every other comparison in the report is exploratory."""
        protocol = self.study.protocol
        for report in (self.report, *self.ablations):
            kinds = [kind for kind in protocol.comparisons if (kind == "ablation") != (report is self.report)]
            for table in tables.shown_comparisons(report):
                if table.kind in kinds:
                    yield _main_figure(table, protocol.main_figure)

    def _runs(self, parts: Sequence[Part]) -> list[RunFolder]:
        return [self.study.runs[part.label] for part in parts if part.label in self.study.runs]

    def _summarize(self, pool: Pool) -> Report:
        subject = self.study.protocol.subject
        report = summarize_pool(pool, subject if any(each.variant.arm == subject for each in pool.entries) else None)
        suites = {run.manifest.suite.name: run.manifest.notes for run in pool.runs}
        remarks = tuple(dict.fromkeys(remark for notes in suites.values() for remark in notes.remarks))
        notes = report.notes.model_copy(update={"remarks": remarks})
        caveats = (*self._caveats(), *report.caveats)
        return report.model_copy(update={"suite": " + ".join(suites), "notes": notes, "caveats": caveats})

    def _caveats(self) -> Iterator[str]:
        if not self.study.has_answer:
            yield "The study is withdrawn or unfinished, so these figures are not its result."
        if self.study.protocol.agent:
            yield _OUTSIDE
        if self.deviations:
            yield f"It has {wording.count(len(self.deviations), 'deviation')} from its protocol."


def pool_suites(runs: Sequence[RunFolder]) -> Pool:
    """One agent's runs on suites that share no task id, as if the suites were one."""
    by_suite = defaultdict(list)
    for run in runs:
        by_suite[run.manifest.suite_fingerprint].append(run)
    pools = [pool_runs(same) for same in by_suite.values()]
    entries: dict[Variant, Entry] = {}
    for entry in (entry for pool in pools for entry in pool.entries):
        first = entries.get(entry.variant)
        joined = ("planned", "episodes", "sources", "activities", "calls")
        entries[entry.variant] = (
            replace(first, runs=first.runs + entry.runs, **{n: getattr(first, n) | getattr(entry, n) for n in joined})
            if first
            else replace(entry, position=len(entries))
        )
    tasks = {task_id: task for pool in pools for task_id, task in pool.tasks.items()}
    return Pool(tuple(runs), pools[0].agents[:1] * len(runs), tasks, tuple(entries.values()), repeated=0)


def _main_figure(table: ComparisonTable, figure: str) -> Table:
    accuracy = figure == "accuracy"
    headers = ["Comparison", "Tasks", f"{'Gap, points' if accuracy else 'Ratio'} (95% interval)", "p, corrected"]
    rows = []
    for row in table.rows:
        contrast = row.telling(getattr(row, figure))
        found = wording.with_bounds(contrast, wording.points if accuracy else wording.times)
        tested = [wording.p_value(contrast.p_holm), wording.detectable(contrast)] if contrast else ["", ""]
        rows.append([row.label, f"{row.tasks:,}", found or wording.NOT_EXERCISED, *tested[: 1 + accuracy]])
    title, caption = tables.COMPARISONS[table.kind]
    caption += " Detectable is the smallest true gap that the study would find 80% of the time." * accuracy
    headers += ["Detectable, points"] * accuracy
    return Table(f"{title}: {MAIN_FIGURES[figure]}, as registered", headers, rows, caption)


def design_table(study: Study) -> Table:
    registration, protocol = study.registration, study.protocol
    seeds = {"fresh": f"{registration.seed}, drawn at registration", "secret": "secret until a run was staged"}
    suites = {each.variant.label: registration.suites_of(each.variant) for each in protocol.ablation}
    ablations = (f"{label}, on {wording.listing([each.spec.name for each in on])}" for label, on in suites.items())
    facts = {
        "Question": protocol.question,
        "Registered": f"{registration.registered:%Y-%m-%d %H:%M} UTC, with the hash {registration.hash[:16]}",
        "Seed": seeds.get(str(protocol.seed), f"{registration.seed}, chosen by hand"),
        "Tasks": wording.listing([f"{len(drawn.tasks):,} from {drawn.spec.name}" for drawn in registration.suites]),
        "Arms": ", ".join(protocol.arms),
        "Ablations": "; ".join(ablations),
        "Episodes": f"{sum(part.planned for part in study.parts):,}",
        "Agent": f"{registration.agent.label}, {protocol.at_once} at once"
        + (f", each with at most {wording.count(protocol.agent.tasks_per_sitting, 'task')}" if protocol.agent else ""),
        "Main figure": f"{MAIN_FIGURES[protocol.main_figure]}, of {protocol.subject}",
        "Comparisons": f"{', '.join(protocol.comparisons)}. Any other comparison or figure is exploratory.",
        "Exclusions": " ".join(protocol.exclusions.split()),
        "Stopping": " ".join(protocol.stopping.split()),
    }
    return Table("The protocol", ["What", "As registered"], [fact for fact in facts.items() if fact[1]], text_columns=2)
