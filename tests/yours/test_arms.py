"""Logger files with awkward names go from `bench init` to a verified report."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import bench
from tests.yours.files import cli, edit, init

HEADER = 'Zeit;Group;"Température ""amont"" (°C)";select;1st stage [kPa];count;Bucket;流量;"x\'; DROP TABLE t --"'


def logger_files():
    """A file a day across a clock change. One series has no name, and pandas would take another's for none."""
    noise, files = random.Random(1), {}
    for step in range(5 * 144):
        at = (datetime(2025, 10, 23, tzinfo=UTC) + timedelta(minutes=10 * step)).astimezone(ZoneInfo("Europe/Berlin"))
        name = f"Order {at:%Y-%m-%d}.csv"
        for group in ("L'Isle Süd", "NA", ""):
            readings = [f"{noise.gauss(50, 1):.2f}".replace(".", ",") for _ in range(6)]
            cells = [f"{at:%d.%m.%Y %H:%M}", group, "-9999" if step == 7 else f"{noise.gauss(20, 1):.0f}", *readings]
            files[name] = files.get(name, f"Pump log\r\n{HEADER}\r\n") + ";".join(cells) + "\r\n"
    return files | {"user.csv": "Group;Where\nL'Isle Süd;north\nNA;\n"}


@pytest.mark.parametrize(
    ("runtime", "arms"),
    [
        ("local", ["files", "duckdb", "timelake-sql", "timelake-mcp"]),
        pytest.param("docker", ["timescaledb"], marks=pytest.mark.docker),
    ],
)
def test_the_reference_answers_in_the_main_arms_and_the_run_verifies(runtime, arms):
    said = init(logger_files(), "--time-zone", "Europe/Berlin")
    assert "order_: 6 files, 2,160 rows of 3 series" in said
    edit("composed = 60", "composed = 4")
    edit("injected = 48", "injected = 2")
    flags = [f"--runtime={runtime}", *(f"--arm={arm}" for arm in arms)]
    cli("run", "--suite", "mine.toml", "--agent", "reference", "--out", "run", *flags)
    episodes = bench.load("run").episodes
    assert episodes.arm.value_counts().to_dict() == dict.fromkeys(arms, 6)
    assert episodes.correct.all()
    cli("report", "run", "--out", "report.md")
    assert "that hold -9999, and are NULL: 3." in Path("report.md").read_text()
    Path("data").rename("moved")
    cli("verify", "run", "--data", "moved")
    Path("moved/user.csv").write_text("Group;Where\nNA;south\n")
    cli("verify", "run", "--data", "moved", code=1)
