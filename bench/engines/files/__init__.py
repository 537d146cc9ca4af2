"""CSV files and Python."""

from bench.server.spec import EngineSpec

SPEC = EngineSpec(
    name="files",
    title="CSV files",
    languages=("python",),
    arms={"files": "generic"},
    words=("csvs?", "data_dir", "files?", r"(?:dictionary|tables)\.md", "read_csv"),
    disk=lambda size: 1.5 * size.plain,
    system_versions={"python": 2},
)
