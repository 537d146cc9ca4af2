"""`BENCH_TIMESCALEDB_DSN`, against a server that these tests start inside their own container."""

import pytest
from mcp.shared.exceptions import ConnectionClosedError

from bench.core.protocol import Limits
from tests.engines.harness import SECRET
from tests.support.tiny import tiny_dataset

pytestmark = pytest.mark.docker

ADMIN = "host=/tmp port=6000 user=admin password=hunter2 dbname=postgres"
INVENTORY = """
    SELECT nspname || coalesce(nspacl::text, '') FROM pg_namespace UNION ALL SELECT rolname FROM pg_roles UNION ALL
    SELECT relname || coalesce(relacl::text, '') FROM pg_class UNION ALL
    SELECT table_name FROM _timescaledb_catalog.hypertable UNION ALL SELECT setconfig::text FROM pg_db_role_setting
    ORDER BY 1"""


def dsn(text=ADMIN):
    return {"BENCH_TIMESCALEDB_DSN": text}


@pytest.fixture(scope="module")
def container(containers):
    return containers("timescaledb")


@pytest.fixture(scope="module")
def psql(container):
    data = "/tmp/users-server"
    container.run("sh", "-c", "echo hunter2 > /tmp/password")
    container.run("initdb", "-D", data, "-U", "admin", "--pwfile=/tmp/password", "--auth=scram-sha-256", "--no-sync")
    settings = (
        "-p 6000 -k /tmp -c listen_addresses= -c fsync=off -c TimeZone=Asia/Tokyo"
        " -c shared_preload_libraries=timescaledb"
        " -c timescaledb.telemetry_level=off -c timescaledb.max_background_workers=0"
    )
    container.run("pg_ctl", "start", "-D", data, "-l", f"{data}/log", "-o", settings)

    def psql(sql):
        return container.run("psql", ADMIN, "-Atc", sql).stdout

    psql("CREATE DATABASE plain")
    psql(f"""
        CREATE EXTENSION timescaledb;
        CREATE TABLE plant_tags AS SELECT '{SECRET}' AS tag;
        CREATE TABLE open_to_all AS SELECT '{SECRET}' AS note; GRANT ALL ON open_to_all TO PUBLIC;
        CREATE SCHEMA hr; CREATE TABLE hr.salaries AS SELECT '{SECRET}' AS note;
        CREATE ROLE modest LOGIN PASSWORD 'x';
        CREATE ROLE manager LOGIN CREATEROLE PASSWORD 'x'; GRANT CREATE ON DATABASE postgres TO manager""")
    yield psql
    container.run("pg_ctl", "stop", "-D", data, "-m", "immediate")


@pytest.mark.parametrize("login", ["", " user=manager password=x"], ids=["superuser", "createrole"])
def test_the_agent_reads_its_own_schema_only_and_unloading_leaves_no_trace(container, psql, login):
    env, before = dsn(ADMIN + login), psql(INVENTORY)
    store = container.load("timescaledb", tiny_dataset(), "guest", env=env)
    assert store.check(env=env)["fingerprints"] == tiny_dataset().catalog.model_dump()["fingerprints"]
    container.run("grep", "-r", "hunter2", store.path, code=1)
    with store.serve(env=env) as served:
        assert served.sql("SELECT count(*) AS n FROM plant_tags") == "n\n3"
        assert served.sql("WITH pg_stats AS (SELECT 1 AS n) TABLE pg_stats -- set_config()") == "n\n1"
        own = psql("SELECT rolname FROM pg_roles WHERE rolname LIKE 'ts_agent_bench%'").strip()
        psql(f"CREATE TABLE {own}.crosstab AS SELECT 3 AS setseed; GRANT SELECT ON {own}.crosstab TO {own}")
        assert served.sql("SELECT crosstab.setseed AS n FROM crosstab") == "n\n3"
        day = "SELECT min(date_trunc('day', time)) AS a, min(time_bucket('1 day', time)) AS b FROM plant_readings"
        assert served.sql(day) == "a,b\n2026-01-01T00:00:00Z,2026-01-01T00:00:00Z"
        assert served.sql_error("SELECT nope").startswith('column "nope" does not exist')
        for sql in (
            "SELECT * FROM public.plant_tags",
            "SELECT * FROM hr.salaries",
            "SELECT * FROM open_to_all",
            "SELECT note::int FROM open_to_all",
            "COPY open_to_all (note) TO STDOUT",
            "COPY (TABLE open_to_all) TO STDOUT",
            "EXPLAIN SELECT * FROM open_to_all",
            "EXPLAIN (ANALYZE) SELECT note AS pg_stats FROM open_to_all",
            "EXPLAIN ANALYZE SELECT 1 INTO TEMP kept",
            "WITH pg_stats AS (SELECT * FROM pg_stats) SELECT * FROM pg_stats",
            "SELECT table_to_xml('open_to_all', true, true, '')",
            "WITH gone AS (DELETE FROM open_to_all) SELECT 1",
            "SELECT set_config('role', 'admin', true), pg_read_file('/tmp/secret.csv')",
            "SELECT pg_read_file('/tmp/secret.csv')",
            "SELECT rolpassword FROM pg_authid",
        ):
            assert SECRET not in served.sql_error(sql)
    store.run("unload", env=env)
    assert psql(INVENTORY) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{ADMIN} dbname=plain", "CREATE EXTENSION timescaledb"),
        (f"{ADMIN} user=modest password=x", "CREATEROLE"),
        (f"{ADMIN} user=modest", "password authentication failed"),
        ("hunter2", "not a connection string"),
    ],
)
def test_an_unfit_server_is_named_and_left_alone(container, psql, text, cause):
    before = psql(INVENTORY)
    source = container.bring(tiny_dataset().public, "source")
    words = ("load", "--engine", "timescaledb", "--source", source, "--store", "/tmp/unfit")
    message = container.server(*words, env=dsn(text), code=1).stderr
    assert cause in message
    assert "hunter2" not in message
    assert psql(INVENTORY) == before


def test_a_dropped_connection_is_mended_but_a_lost_server_is_not_the_agents_error(container, psql):
    store = container.load("timescaledb", tiny_dataset(), "lost", env=dsn())
    role = psql("SELECT rolname FROM pg_roles WHERE rolname LIKE 'ts_agent_bench%'").strip()
    drop = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{role}'"
    with store.serve(env=dsn(), limits=Limits(workers=1)) as served:
        served.sql("SELECT 1")
        psql(drop)
        assert served.sql("SELECT 1 AS n") == "n\n1"
        psql(f"ALTER ROLE {role} NOLOGIN; COMMIT; {drop}")
        with pytest.raises(ConnectionClosedError):
            served.sql("SELECT 1")
    store.run("unload", env=dsn())
