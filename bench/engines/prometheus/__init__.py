"""Prometheus."""

from bench.engines.prometheus.layout import holds
from bench.server.spec import EngineSpec

SPEC = EngineSpec(
    name="prometheus",
    title="Prometheus",
    languages=("PromQL",),
    arms={"prometheus": "generic"},
    words=("prometheus", "promql", r"\w+_over_time"),
    fences=("promql",),
    holds=holds,
    local=False,  # Its releases differ in which ends of a range count, so only the pinned one will do.
    disk=lambda size: 150 * size.rows,  # The text that promtool reads is far larger than the blocks that it writes.
)
