"""TimescaleDB: hypertables with an index by series and time, comments, fresh statistics and a read-only role.

The server is a cluster in the store, or the user's own if `BENCH_TIMESCALEDB_DSN` is set when the data is loaded.
"""

import io
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeAlias

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import SQL, Identifier
from pyarrow import csv

from bench.core.catalog import Catalog, Table, parquet_files
from bench.core.frozen import Frozen
from bench.server.backend import Execute, SqlEngine, StoreError

from . import DSN_VARIABLE, SPEC
from . import cluster as postgres_cluster
from .session import Session

_BATCH_ROWS = 65_536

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
            self._create(owner, table)
            for file in parquet_files(source, table.name):
                _copy(owner, name, file)
            if table.time_column and table.series_key:
                key = SQL(", ").join(map(Identifier, table.series_key))
                unique = SQL("UNIQUE" if table.unique else "")
                index = SQL("CREATE {} INDEX ON {} ({}, {} DESC)")
                owner.execute(index.format(unique, name, key, Identifier(table.time_column)))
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
        if table.time_column:
            chunks = self._tenancy.schema_name if self._is_guest else None
            create = SQL("SELECT {}.create_hypertable({}::regclass, {}::name, associated_schema_name => {}::name)")
            owner.execute(create.format(_extension_schema(owner), name.as_string(), table.time_column, chunks))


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
