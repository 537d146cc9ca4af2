"""DuckDB."""

from bench.server.spec import Distribution, EngineSpec

SPEC = EngineSpec(
    name="duckdb",
    title="DuckDB",
    languages=("sql",),
    arms={"duckdb": "generic", "duckdb-mcp": "timeseries"},
    words=("duck[ -]?db", "mother[ -]?duck", "arg_m(?:ax|in)", "quantile_cont"),
    catalog_tables=("duckdb_[a-z]+", "pragma_table_info"),
    wheel=Distribution("duckdb", "duckdb"),
    fixed_settings=(
        *("access_mode", "enable_external_access", "lock_configuration", "python_enable_replacements"),
        *(r"allow(?:ed)?_\w+", r"\w+_known_extensions", r"\w+_director(?:y|ies)"),
        r"\w*(?<![a-z])(?:log|logging|profile|profiling)(?:_\w+)?",  # These would show other episodes' queries.
    ),
    reference=True,
)
