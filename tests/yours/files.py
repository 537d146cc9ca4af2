"""Writing a user's files, and reading them as the commands do."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from click.testing import CliRunner

from bench.cli import main
from bench.suites.base import Sources
from bench.suites.loading import read_spec
from bench.suites.yours.suite import Data

START = datetime(2026, 3, 13, 22, tzinfo=UTC)
ROWS = [
    (START + timedelta(minutes=30 * step), sensor, None if step == 3 else 1203.25 * (step - 1) + offset)
    for sensor, offset in (("a", 0.5), ("b", 7.0))
    for step in range(7)
]
"""Across a midnight, on days that cannot be months."""


def text(rows=ROWS, time="%Y-%m-%dT%H:%M:%SZ", number=str, delimiter=",", header="time,sensor,level", nothing=""):
    spell = time if callable(time) else lambda instant: instant.strftime(time)
    lines = [(spell(at), sensor, nothing if value is None else number(value)) for at, sensor, value in rows]
    return "".join(delimiter.join(cells) + "\n" for cells in [header.split(","), *lines])


def write(files):
    for name, content in (files if isinstance(files, dict) else {"log.csv": files}).items():
        path = Path("data") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def cli(*words, code=0):
    done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return " ".join(done.output.split())


def init(files, *flags, code=0):
    write(files)
    return cli("init", "data", "--out", "mine.toml", *flags, code=code)


def edit(old, new):
    content = Path("mine.toml").read_text()
    assert old in content
    Path("mine.toml").write_text(content.replace(old, new, 1))


def load():
    """The dataset of mine.toml, and the remarks on it."""
    return Data(read_spec("mine.toml"), Sources(Path("cache/datasets"))).load()


def read(files, keys=""):
    """The same for a suite file that names only its files."""
    write(files)
    Path("mine.toml").write_text(f'kind = "yours"\nfolder = "data"\n[tables.log]\nfiles = ["**/*.*"]\n{keys}')
    return load()


def rows_of(dataset, table="log"):
    frame = dataset.read(table).astype(object)
    return list(frame.where(frame.notna(), None).itertuples(index=False, name=None))
