"""ClickHouse, in its maker's embedded build, chDB."""

from bench.server.spec import Distribution, EngineSpec

SPEC = EngineSpec(
    name="clickhouse",
    title="ClickHouse",
    languages=("sql",),
    arms={"clickhouse": "generic", "clickhouse-mcp": "timeseries"},
    words=(
        "click[ -]?house",
        "chdb",
        "MergeTree",
        r"toStartOf\w+",
        r"toDateTime\w*",
        r"quantileExact\w*",
        "(?:lag|lead)InFrame",
        "join_use_nulls",
    ),
    catalog_schemas=("system",),
    time_casts=("todatetime", "todatetime64", "todate", "parsedatetimebesteffort", "parsedatetime64besteffort"),
    extra="clickhouse",
    modules=("chdb",),
    disk=lambda size: 3 * size.parquet,  # Its parts are there twice until the merged ones are removed.
    wheel=Distribution("chdb-core", "chdb"),
    fixed_settings=("readonly", "profile", "constraints", "allow_ddl", "allow_introspection_functions"),
)
