"""An arm returns what its engine returns, and the listed faults are the engines' own."""

import re
from types import SimpleNamespace

import pytest

from bench.arms.definitions import ARMS
from bench.arms.launch import deploy
from bench.arms.lease import take_lease
from bench.core.arm import ToolReply
from bench.core.protocol import Limits
from bench.server.formatting import cut_text, format_value
from bench.server.toolkit import ToolOptions
from bench.settings import Settings
from bench.suites.loading import cached_suite, read_spec
from scripts.differential.bare import SHOWN, open_bare
from scripts.differential.compare import COUNTED, as_text, compare, match
from scripts.differential.statements import generated, gold, reference
from tests.support.engines import every_sql_engine, only
from tests.support.paths import ROOT

STACKED = """
    WITH a AS (SELECT n AS t, CAST(n AS DOUBLE PRECISION) AS x FROM generate_series(0, {}) AS g(n)),
    b AS (SELECT t, x, x - lag(x) OVER (ORDER BY t) AS step FROM a)
    SELECT t, step, avg(x) OVER () AS mean FROM b ORDER BY t"""
TRIES = {"Error: runs that overlap in time": 500}
"""For a fault that depends on which thread reads which file, and so shows on some runs only."""


@pytest.fixture(scope="module")
def suite():
    return cached_suite(read_spec("smoke"), Settings(_env_file=None))


@pytest.fixture(scope="module")
def timelake(suite):
    with open_bare("timelake", suite.dataset, SimpleNamespace(limits=Limits())) as run:
        yield run


@pytest.mark.anyio
@every_sql_engine
async def test_a_sample_gives_the_bare_engines_rows_and_errors(suite, engine):
    statements = [*reference(suite, engine)[:5], *gold(suite, engine, 5, seed=1), *generated(suite, 30, seed=1)]
    statements += [STACKED.format(999), STACKED.format(19_999), "SELECT nope FROM plant_tags", "SELECT nope(1)"]
    found = await compare(engine, statements, suite.dataset, Settings())
    assert found.differences == []
    assert [matches.total() for matches in found.matches.values()] == [len(statements)] * 2
    assert found.over(0) >= 0.9 * len(statements)
    assert found.over(SHOWN) > found.over(COUNTED + 1) > 0


def test_the_generated_statements_catch_an_added_limit(suite, timelake):
    def changed(sql):
        limited = timelake(f"({sql.partition(';')[0]}\n) LIMIT {SHOWN + 1}")
        reply = ToolReply(as_text(limited))
        return not isinstance(limited, str) and match(timelake(sql), reply, sql, "timelake") == "different"

    assert any(map(changed, (sql for sql in generated(suite, 300, seed=1) if "AS step" in sql)))


@pytest.mark.parametrize("files", [1, 2_000])
def test_an_error_is_compared_apart_from_its_files_and_its_cut(files):
    def error(folder, end):
        return f"Plan: [{', '.join(f'{folder}/{n}.parquet' for n in range(files))}] {end}"

    reply = ToolReply(cut_text(error("store", "is unordered"), ToolOptions(Limits())), is_error=True)
    assert match(error("tmp/copy", "is unordered"), reply, "", "timelake") == "same"
    assert match(error("tmp/copy", "is empty"), reply, "", "timelake") == "different"


def check_listed_faults(heading, run):
    sections = (ROOT / "docs" / "engine-faults.md").read_text().split("\n## ")
    page = "".join(section for section in sections if section.startswith(heading))
    listed = re.findall(r"^(SELECT .*?)\n-- ([^\n]*)", page, re.M | re.S)
    assert len(listed) == page.count("\n-- ") > 0
    for sql, stated in listed:
        if stated.startswith("Error: "):
            assert any(stated.removeprefix("Error: ") in run(sql) for _ in range(TRIES.get(stated, 1))), sql
        else:
            outcome = run(sql)
            assert not isinstance(outcome, str), outcome
            assert format_value(outcome[1][0][0]) == stated, sql


def test_timelakes_listed_faults_and_their_fixes_hold_on_the_bare_engine(timelake):
    check_listed_faults("Timelake", timelake)


@only("clickhouse")
def test_clickhouses_listed_faults_and_their_fixes_hold_on_the_bare_engine(suite, engine):
    with open_bare(engine, suite.dataset, None) as run:
        check_listed_faults("ClickHouse", run)


@pytest.mark.docker
def test_timescaledbs_listed_faults_and_their_fixes_hold_on_the_bare_engine(suite):
    with take_lease(Settings().cache_dir) as lease:
        image = deploy(ARMS["timescaledb"], (), suite.dataset, Settings(), "docker", lease).image
        with open_bare("timescaledb", suite.dataset, SimpleNamespace(image_id=image.id)) as run:
            check_listed_faults("TimescaleDB", run)
