"""TimescaleDB: hypertables with an index by series and time, comments, fresh statistics and a read-only role.

The server is a cluster in the store, or the user's own if `BENCH_TIMESCALEDB_DSN` is set when the data is loaded.
"""

import io
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeAlias

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import SQL, Identifier
from pyarrow import csv

from bench.core.catalog import Catalog, Table
from bench.core.frozen import Frozen
from bench.server.backend import Execute, Setup, SqlEngine, StoreError, rows_per_day

from . import DSN_VARIABLE, SPEC
from . import cluster as postgres_cluster
from .session import Session

_BATCH_ROWS = 65_536
_CHUNK_ROWS = (100_000, 5_000_000)
"""Many small chunks slow the planner. The indexes of a larger one outgrow a quarter of the memory, the docs' bound."""

Connection: TypeAlias = psycopg.Connection[Any]


class Tenancy(Frozen):
    """Where the tables are, and who may read them. On a user's server this is all that `load` makes."""

    database: str
    schema_name: str
    role: str
    password: str | None = None


_OWN_CLUSTER = Tenancy(database="postgres", schema_name="public", role="reader")


class TimescaleDB(SqlEngine):
    type_names = MappingProxyType(
        {"timestamp": "timestamptz", "float": "double precision", "int": "bigint", "string": "text", "bool": "boolean"}
    )
    environment = (DSN_VARIABLE, *SPEC.server_environment, "HOME")

    def load(self, source: Path, catalog: Catalog) -> None:
        if os.environ.get(DSN_VARIABLE):
            self._load_as_guest(source, catalog)
            return
        postgres_cluster.create(self._cluster)
        with self.started(), _connected(postgres_cluster.address(self.scratch, postgres_cluster.OWNER)) as owner:
            owner.execute("CREATE EXTENSION timescaledb")
            owner.execute("REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC")
            _create_reader(owner, _OWN_CLUSTER)
            self._fill(owner, source, catalog)
            for template in ("template0", "template1"):  # Two thirds of the files that each container starts with.
                owner.execute(f"ALTER DATABASE {template} IS_TEMPLATE false")
                owner.execute(f"DROP DATABASE {template}")
        postgres_cluster.admit_only(self._cluster, _OWN_CLUSTER.role)

    def unload(self) -> None:
        if not self._is_guest:
            return
        tenancy = self._tenancy
        with _connected(_users_dsn()) as owner:
            owner.execute(SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(Identifier(tenancy.schema_name)))
            if owner.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [tenancy.role]).fetchone():
                owner.execute(SQL("DROP ROLE {}").format(Identifier(tenancy.role)))

    def started(self) -> AbstractContextManager[None]:
        return nullcontext() if self._is_guest else postgres_cluster.running(self._cluster, self.scratch, self.limits)

    def read_back(self, table: Table) -> Iterator[pa.RecordBatch]:
        # Times travel as microseconds: making a Python datetime of each would take most of the time.
        micros = SQL("(extract(epoch FROM {}) * 1000000)::bigint")
        columns = [(micros if c.type == "timestamp" else SQL("{}")).format(Identifier(c.name)) for c in table.columns]
        schema = table.arrow_schema()
        with _connected(self._reader) as reader, reader.transaction(), reader.cursor("rows", binary=True) as cursor:
            cursor.execute(SQL("SELECT {} FROM {}").format(SQL(", ").join(columns), self._name(table)))
            while rows := cursor.fetchmany(_BATCH_ROWS):
                yield pa.record_batch([[row[index] for row in rows] for index in range(len(schema))], schema=schema)

    def comments(self, table: Table) -> list[str]:
        query = "SELECT col_description(%s::regclass, place) FROM generate_series(0, %s::int) place ORDER BY place"
        with _connected(self._reader) as reader:  # Place zero is the table itself.
            return [
                text or "" for (text,) in reader.execute(query, [self._name(table).as_string(), len(table.columns)])
            ]

    def versions(self) -> dict[str, str]:
        query = """
            SELECT split_part(current_setting('server_version'), ' ', 1), extversion,
                   current_setting('timescaledb.license')
            FROM pg_extension WHERE extname = 'timescaledb'"""
        with _connected(self._reader) as reader:
            [(postgresql, timescaledb, licence)] = reader.execute(query)
        edition = "apache" if licence == "apache" else "community"
        return {
            "postgresql": postgresql,
            "timescaledb": timescaledb,
            "edition": edition,
            "psycopg": psycopg.__version__,
        }

    def setup(self) -> Setup:
        apache = self.versions()["edition"] == "apache"
        lacking = "the Apache edition has no" if apache else "the kit makes no"
        return Setup(
            storage=f"hypertables in chunks sized by their rows a day, vacuumed and analysed ({lacking} columnstore)",
            indexes="B-trees on series and time, and on time",
            rollups=f"none: {lacking} continuous aggregates",
        )

    def connect(self) -> Execute:
        return Session(self._reader, self._tenancy.schema_name, self.limits, shared_server=self._is_guest).execute

    @property
    def _cluster(self) -> Path:
        return self.store / "cluster"

    @property
    def _guest_file(self) -> Path:
        return self.store / "guest.json"

    @property
    def _is_guest(self) -> bool:
        return self._guest_file.exists()

    @property
    def _tenancy(self) -> Tenancy:
        return Tenancy.model_validate_json(self._guest_file.read_bytes()) if self._is_guest else _OWN_CLUSTER

    @property
    def _reader(self) -> str:
        tenancy = self._tenancy
        if self._is_guest:
            reader = make_conninfo(_users_dsn(), user=tenancy.role, password=tenancy.password, dbname=tenancy.database)
        else:
            reader = postgres_cluster.address(self.scratch, tenancy.role)
        # As options of the session, so the server refuses any that this role may not set.
        options = (re.sub(r"[\s\\]", r"\\\g<0>", f"--{name}={value}") for name, value in self.settings.items())
        return make_conninfo(reader, options=" ".join(options) or None)

    def _name(self, table: Table) -> Identifier:
        return Identifier(self._tenancy.schema_name, table.name)

    def _load_as_guest(self, source: Path, catalog: Catalog) -> None:
        name = f"ts_agent_bench_{secrets.token_hex(6)}"
        with _connected(_users_dsn()) as owner:
            _check_users_server(owner)
            tenancy = Tenancy(database=owner.info.dbname, schema_name=name, role=name, password=secrets.token_hex(24))
            self._guest_file.touch(mode=0o600)
            self._guest_file.write_text(tenancy.model_dump_json())  # First, so that a killed load can be undone.
        try:
            with _connected(_users_dsn()) as owner:
                owner.execute(SQL("CREATE SCHEMA {}").format(Identifier(name)))
                _create_reader(owner, tenancy)
                with _connected(self._reader):  # The server's login rules may shut the new role out.
                    self._fill(owner, source, catalog)
        except BaseException:
            self.unload()
            raise

    def _fill(self, owner: Connection, source: Path, catalog: Catalog) -> None:
        for table in catalog.tables:
            name = self._name(table)
            with owner.transaction():  # A table that is filled where it is made can skip the write-ahead log.
                self._create(owner, table)
                if table.time_column:
                    self._make_hypertable(owner, table, _chunk_interval(rows_per_day(source, table)))
                for file in self.pieces(source, table):
                    _copy(owner, name, file)
                _index(owner, name, table)
            owner.execute(SQL("VACUUM (FREEZE, ANALYZE) {}").format(name))
            owner.execute(SQL("GRANT SELECT ON {} TO {}").format(name, Identifier(self._tenancy.role)))

    def _create(self, owner: Connection, table: Table) -> None:
        name = self._name(table)
        # Text sorts by code point in every arm, whatever the language of a user's server.
        types = {**self.type_names, "string": 'text COLLATE "C"'} if self._is_guest else self.type_names
        columns = SQL(", ").join(SQL("{} {}").format(Identifier(c.name), SQL(types[c.type])) for c in table.columns)
        owner.execute(SQL("CREATE TABLE {} ({})").format(name, columns))
        owner.execute(SQL("COMMENT ON TABLE {} IS {}").format(name, table.description))
        for column in table.columns:
            owner.execute(SQL("COMMENT ON COLUMN {}.{} IS {}").format(name, Identifier(column.name), column.comment))

    def _make_hypertable(self, owner: Connection, table: Table, interval: timedelta) -> None:
        chunks = self._tenancy.schema_name if self._is_guest else None
        create = SQL("""
            SELECT {}.create_hypertable({}::regclass, {}::name, associated_schema_name => {}::name,
                                        chunk_time_interval => {}::interval, create_default_indexes => false)""")
        name = self._name(table).as_string()
        owner.execute(create.format(_extension_schema(owner), name, table.time_column, chunks, interval))


def _chunk_interval(daily_rows: float) -> timedelta:
    """The default of a week, unless that makes chunks too small or too large."""
    fewest, most = (rows / max(daily_rows, 1) for rows in _CHUNK_ROWS)
    return timedelta(days=max(1, round(min(max(7, fewest), most, 3650))))


def _index(owner: Connection, name: Identifier, table: Table) -> None:
    """TimescaleDB's default index and the one that its docs advise, which are quickest to build after the rows."""
    if not table.time_column:
        return
    time = Identifier(table.time_column)
    owner.execute(SQL("CREATE INDEX ON {} ({} DESC)").format(name, time))
    if table.series_key:
        key, unique = SQL(", ").join(map(Identifier, table.series_key)), SQL("UNIQUE" if table.unique else "")
        owner.execute(SQL("CREATE {} INDEX ON {} ({}, {} DESC)").format(unique, name, key, time))


@contextmanager
def _connected(conninfo: str) -> Iterator[Connection]:
    try:
        with psycopg.connect(conninfo, autocommit=True, connect_timeout=20, client_encoding="UTF8") as connection:
            yield connection
    except psycopg.Error as error:
        raise StoreError(f"TimescaleDB: {error}") from None


def _users_dsn() -> str:
    dsn = os.environ.get(DSN_VARIABLE)
    if not dsn:
        raise StoreError(f"This store's tables are on another server. Set {DSN_VARIABLE} as when it was loaded.")
    try:
        conninfo_to_dict(dsn)
    except psycopg.Error:  # Its message would quote the text, password and all.
        raise StoreError(f"{DSN_VARIABLE} is not a connection string, such as postgresql://user@host/db") from None
    return dsn


def _check_users_server(owner: Connection) -> None:
    _extension_schema(owner)
    if not owner.execute("SELECT 1 FROM pg_roles WHERE rolname = user AND (rolsuper OR rolcreaterole)").fetchone():
        raise StoreError(f"The user in {DSN_VARIABLE} needs CREATEROLE, to make a read-only role for the agent.")


def _extension_schema(owner: Connection) -> Identifier:
    query = "SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'timescaledb'"
    if found := owner.execute(query).fetchone():
        return Identifier(found[0])
    raise StoreError(f"The database in {DSN_VARIABLE} lacks TimescaleDB. Run CREATE EXTENSION timescaledb there.")


def _create_reader(owner: Connection, tenancy: Tenancy) -> None:
    role, schema = Identifier(tenancy.role), Identifier(tenancy.schema_name)
    owner.execute(SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(role, tenancy.password))
    owner.execute(SQL("ALTER ROLE {} SET search_path = {}, {}").format(role, schema, _extension_schema(owner)))
    owner.execute(SQL("ALTER ROLE {} SET default_transaction_read_only = on").format(role))
    owner.execute(SQL("GRANT USAGE ON SCHEMA {} TO {}").format(schema, role))


def _copy(owner: Connection, name: Identifier, file: Path) -> None:
    with owner.cursor().copy(SQL("COPY {} FROM STDIN (FORMAT csv)").format(name)) as copy:
        for rows in pq.ParquetFile(file).iter_batches(_BATCH_ROWS):
            text = io.BytesIO()
            csv.write_csv(rows, text, csv.WriteOptions(include_header=False))
            copy.write(text.getvalue())


ENGINE = TimescaleDB
