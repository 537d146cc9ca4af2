"""Every form that the instructions give runs on its engine, over three weeks of rows, and every stated fact holds."""

import functools
import re

import pandas as pd
import pyarrow as pa
import pytest

from bench.core.dataset import cached_dataset
from bench.core.protocol import FETCH, QueryResult
from bench.engines import ENGINES, reference_engine
from bench.server.instructions import SQL_TOOLS, engine_instructions
from tests.engines.cases.weeks import (
    FAILS,
    SECONDS,
    TABLE,
    TIMES,
    A,
    S,
    epoch,
    start_of,
)
from tests.support.engines import every_engine, every_query_engine, only

EVERYWHERE = {
    f"SELECT count(DISTINCT time_bucket(INTERVAL '1 hour', time)) {A}": [len(S.resample("1h"))],
    start_of("time_bucket(INTERVAL '1 day', time, TIMESTAMPTZ '2000-01-01 06:00:00+00')"): epoch("2026-01-05 06:00Z"),
    start_of("date_trunc('week', time)"): epoch("2026-01-05"),
    "SELECT count(*) FROM generate_series(TIMESTAMP '2026-01-01', TIMESTAMP '2026-01-22', INTERVAL '1 day')": [22],
    f"SELECT DISTINCT ON (tag) value {A} ORDER BY tag, time DESC": [S.iloc[-1]],
}

PYTHON = """\
import glob, os, pandas as pd
def fails(call, *arguments):
    try:
        call(*arguments)
    except (TypeError, ValueError):
        return True
files = glob.glob(os.environ["DATA_DIR"] + "/r/????-??-??.csv")
r = pd.concat(pd.read_csv(file, parse_dates=["time"]) for file in files)
s = r[r.tag == "a"].set_index("time").value.sort_index()
earlier, later = s.index[[0, -1]]
"""
PYTHON_CHECKS = {
    'len(s.resample("1h").mean())': len(S.resample("1h")),
    's.tz_convert("Europe/Paris").resample("D").mean().index[0]': "2026-01-06 00:00:00+01:00",
    "f'{s.quantile(0.95):.9f} {s.median():.9f}'": f"{S.quantile(0.95):.9f} {S.median():.9f}",
    's.ffill().count(), s.diff().count(), s.rolling("1h").max().count()': f"{len(S)} {len(S) - 1} {len(S)}",
    "len(pd.merge_asof(s, s, left_index=True, right_index=True))": len(S),
    "(later - earlier).total_seconds()": float(SECONDS[-1]),
    's.resample("W").mean().index[0].strftime("%a %d")': "Sun 11",
    's.resample("W-MON", closed="left", label="left").mean().index[0].strftime("%a %d")': "Mon 05",
    '[f for f in ("h", "min", "MS", "H", "T", "M") if fails(s.resample, f)]': ["H", "T", "M"],
    'later > pd.Timestamp("2000-01-01", tz="UTC"), fails(lambda: later > pd.Timestamp("2000-01-01"))': "True True",
    'len(r.groupby(r.tag.where(r.tag == "a")).size()), s[:0].sum()': "1 0.0",
    '"..." in str(r), r.to_csv().count("\\n")': f"True {2 * len(S) + 1}",
}


@pytest.fixture(scope="module")
def weeks_store(tmp_path_factory):
    def fill(writer):
        rows = pd.concat(pd.DataFrame({"time": TIMES, "tag": tag, "value": s}) for tag, s in (("a", S), ("b", -S)))
        writer.write(TABLE, pa.Table.from_pandas(rows, TABLE.arrow_schema(), preserve_index=False))

    dataset = cached_dataset(tmp_path_factory.mktemp("datasets"), "weeks", fill)
    return functools.cache(lambda place, engine: place.load(engine, dataset, f"weeks-{engine}"))


@pytest.fixture
def store(weeks_store, place, engine):
    return weeks_store(place, engine)


def untried(instructions, checks):
    return [form for form in re.findall("`(.+?)`", instructions) if not any(form in check for check in checks)]


@every_query_engine
def test_what_is_said_of_queries_is_true(served, engine, cases):
    common = {} if ENGINES[engine].own_language else EVERYWHERE
    checks = {cases.spell(sql): row for sql, row in common.items()} | cases.claims
    assert untried(served.instructions, checks) == []
    untrue = {}
    for sql, row in checks.items():
        result = QueryResult.model_validate_json(served.ok(FETCH, sql=sql))
        # Timelake interpolates percentiles to about six digits.
        if not (result.error if row is FAILS else list(map(list, result.rows)) == [pytest.approx(row, abs=1e-6)]):
            untrue[sql] = result.error or result.rows[:3]
    assert untrue == {}


@only("files")
def test_what_is_said_of_pandas_is_true(served):
    assert untried(served.instructions, [PYTHON, *PYTHON_CHECKS]) == []
    served.python(PYTHON)
    for code, shown in PYTHON_CHECKS.items():
        assert served.python(f"print({code})") == str(shown), code
    assert "end with the task" in served.tools["run_python"].description


@every_engine
def test_every_engine_has_one_outline_and_a_like_length(served):
    headings = [paragraph.partition(":")[0] for paragraph in served.instructions.split("\n\n")]
    assert headings == ["Data", "Time series", "Take care", "Tools"]
    assert 1_350 < len(served.instructions) < 1_480


@pytest.mark.parametrize("engine", list(ENGINES))
def test_a_patch_release_changes_no_word(engine, cases):
    def words(patch):
        versions = dict.fromkeys(cases.versions, f"3.14.{patch}")
        others = {name: value.format(patch=patch) for name, value in cases.other_versions.items()}
        return engine_instructions(engine, versions | others)

    assert "3.14" in words(1) == words(2)


@only(reference_engine())
@pytest.mark.parametrize("toolset", SQL_TOOLS)
def test_the_tools_named_are_the_tools_offered(store, toolset):
    with store.serve("--toolset", toolset) as served:
        paragraph = served.instructions.rpartition("\n\n")[2]
        assert set(re.findall(r"\w+_\w+", paragraph)) == set(served.tools)
