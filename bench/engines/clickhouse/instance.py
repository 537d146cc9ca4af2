"""One process's ClickHouse, over a store that other processes read too.

ClickHouse locks its folder and writes in it, even to read. So each process gets a folder of its own, in which the
store's files are links, and a user who may only read.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias
from xml.sax.saxutils import escape

import psutil

from bench.core.protocol import Limits
from bench.server.processes import MEGABYTE

Session: TypeAlias = Any
"""A connection of `chdb._chdb`, which has no type hints. Its wrapper gives no column names for an empty result."""

DATABASE = "data"
"""Not `default`, where the embedded build takes any unknown table for a file, and so answers a typo with a refusal."""
_MEMORY_SHARE = 0.9
"""ClickHouse's own default share of the memory there is."""
SYSTEM_TABLES = (
    *("databases", "tables", "columns", "parts", "parts_columns", "data_skipping_indices"),
    *("functions", "table_functions", "aggregate_function_combinators", "data_type_families", "documentation"),
    *("keywords", "collations", "time_zones", "settings"),
    *("one", "numbers", "numbers_mt", "zeros", "zeros_mt", "primes"),
)
"""Those that tell of the data or the language. Others tell of the host, or of other episodes' queries."""
_GRANTS = (
    *(f"SELECT ON {database}.*" for database in (DATABASE, "information_schema", "INFORMATION_SCHEMA")),
    *(f"SELECT ON system.{table}" for table in SYSTEM_TABLES),
    "CREATE TEMPORARY TABLE ON *.*",  # Table functions ask for it. Files and other hosts need grants of their own.
)


def own_folder(scratch: Path) -> Path:
    """An empty folder for this process. Those that killed workers left are removed."""
    for folder in scratch.glob("process-*"):
        owner = int(folder.name.removeprefix("process-"))
        if owner == os.getpid() or not psutil.pid_exists(owner):
            shutil.rmtree(folder, ignore_errors=True)
    folder = scratch / f"process-{os.getpid()}"
    folder.mkdir()
    return folder


def reader_address(data: Path, folder: Path, limits: Limits, changed: Mapping[str, str]) -> str:
    """Fills the folder, and gives what to connect to."""
    shutil.copytree(data, folder / "data", symlinks=True, copy_function=os.symlink)
    for directory, _, _ in os.walk(folder):
        Path(directory).chmod(0o700)  # The store may be read-only, and its modes were copied.
    settings = {
        "readonly": 2,  # At 1, a query could have no SETTINGS clause.
        "max_threads": limits.cpus,
        "max_memory_usage": int(limits.call_memory_mb * MEGABYTE * _MEMORY_SHARE),
        # A container's only disk is memory.
        **{f"max_bytes_ratio_before_external_{step}": 0 for step in ("group_by", "sort", "distinct", "set", "join")},
        "output_format_binary_encode_types_in_binary_format": 1,
        **{name: escape(value) for name, value in changed.items()},
    }
    profile = "".join(f"<{name}>{value}</{name}>" for name, value in settings.items())
    grants = "".join(f"<query>GRANT {grant}</query>" for grant in _GRANTS)
    users = folder / "users.xml"
    users.write_text(
        f"<clickhouse><profiles><default>{profile}</default></profiles>"
        f"<users><default><password/><profile>default</profile><grants>{grants}</grants></default></users></clickhouse>"
    )
    (folder / "config.xml").write_text(f"<clickhouse><users_config>{escape(str(users))}</users_config></clickhouse>")
    return f"{folder}/data?config-file={folder}/config.xml&database={DATABASE}"


def connect(address: str) -> Session:
    """The engine runs for as long as one session is open."""
    from chdb import _chdb  # The import starts threads, which a worker must confine first. The server needs none of it.

    return _chdb.connect(address)


def ask(session: Session, sql: str, form: str = "RawBLOB", /, **parameters: str) -> bytes:
    """A whole result, in one of ClickHouse's formats."""
    result: bytes = session.query(sql, form, params=parameters).bytes()
    return result
