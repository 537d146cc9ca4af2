"""TimescaleDB."""

from bench.server.spec import EngineSpec

DSN_VARIABLE = "BENCH_TIMESCALEDB_DSN"

SPEC = EngineSpec(
    name="timescaledb",
    title="TimescaleDB",
    languages=("sql",),
    arms={"timescaledb": "generic", "timescaledb-mcp": "timeseries"},
    words=("timescale[ -]?db", "timescale", "postgres(?:ql)?", "psql", "hypertables?"),
    fences=("postgres", "timescale"),
    catalog_schemas=("pg_catalog", "timescaledb_information"),
    catalog_tables=("pg_[a-z]+",),
    local=False,
    writable_store=True,  # Its read-only role guards the files instead.
    disk=lambda size: 60 * size.rows + 2 * size.plain,  # A row has a header, and an entry in each index.
    server_variable=DSN_VARIABLE,
    server_environment=("PG",),
    system_versions={"postgresql": 1},
    fixed_settings=(
        *("role", "session_authorization", "search_path", r"\w*transaction_read_only"),
        # Each session sets these itself.
        *("TimeZone", "DateStyle", "IntervalStyle", "extra_float_digits"),
        *("statement_timeout", "client_connection_check_interval"),
    ),
)
