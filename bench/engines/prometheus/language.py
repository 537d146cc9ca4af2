"""Which tasks apply to Prometheus, and how they are solved. docs/prometheus.md gives each rule's reason."""

from bench.engines.prometheus.solutions import composed, estate, hosts, investigations
from bench.engines.prometheus.words import Words
from bench.server.language import OwnLanguage, OwnScript, Problem

TEXT = "they need a log of text values, which Prometheus cannot store"
VERSIONS = "they need several versions of a reading, which Prometheus cannot store"
COUNTED = "they need a window of so many readings, and PromQL's windows are lengths of time"
ELSEWHERE = "they are outside hosts and estate, the only workloads that this arm covers"

UNSTORED = {
    "hosts-running-version": TEXT,
    "hosts-release-latency": TEXT,
    "hosts-release-that-never-was": TEXT,
    "hosts-unplanned-restarts": TEXT,
    "hosts-known-egress": VERSIONS,
    "hosts-restated-egress": VERSIONS,
    "estate-result-as-shown": VERSIONS,
    "estate-corrected-mean": VERSIONS,
    "estate-biggest-correction": VERSIONS,
}
SOLVERS = {**hosts.SOLVERS, **investigations.SOLVERS, **estate.SOLVERS}


def obstacle(problem: Problem) -> str | None:
    if problem.form == "query" and problem.workload == "hosts":
        return COUNTED if composed.counts_readings(problem.params) else None
    return None if problem.template in SOLVERS else UNSTORED.get(problem.template, ELSEWHERE)


def solve(problem: Problem) -> OwnScript:
    return (composed.solve if problem.form == "query" else SOLVERS[problem.template])(problem.params)


LANGUAGE = OwnLanguage(obstacle=obstacle, solve=solve, read=Words)
