import csv
import io
import json
from pathlib import Path

import pyarrow.parquet as pq

from tests.report.runs import SCRIPT, make_run, make_tasks
from tests.versus.support import bench


def test_several_runs_are_told_apart_and_one_named_twice_counts_once():
    tasks = make_tasks(1)
    runs = [make_run(Path(name), ["duckdb"], tasks=tasks) for name in ("old/run", "new/run")]
    runs += [make_run(Path("x/script"), ["duckdb"], tasks=tasks, agent=SCRIPT), "x/../x/script"]
    expected = [name for name in ("old/run", "new/run", "script") for _ in tasks]
    assert [json.loads(line)["run"] for line in bench("export", *runs).stdout.splitlines()] == expected
    assert [
        row["run"] for row in csv.DictReader(io.StringIO(bench("export", *runs, "--format=csv").stdout))
    ] == expected
    bench("export", *runs, "--out=all.parquet")
    assert pq.read_table("all.parquet")["run"].to_pylist() == expected
    bench("export", *runs, "--format=atif", "--out=atif")
    assert [len(list(folder.glob("*.json"))) for folder in Path("atif").iterdir()] == [2, 2, 2]
