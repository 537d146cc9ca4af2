"""Timelake."""

from bench.server.spec import Distribution, EngineSpec

SPEC = EngineSpec(
    name="timelake",
    title="Timelake",
    languages=("sql",),
    arms={"timelake-sql": "generic", "timelake-mcp": "timeseries"},
    words=("time[ -]?lake", "data[ -]?fusion", r"time_weighted_\w+"),
    wheel=Distribution("timelake", "timelake"),
    fixed_settings=(),
    switches={"rollups": {"rollup_routing": "false"}},
    disk=lambda size: 2.5 * size.parquet,
)
