"""What only TimescaleDB must do."""

from tests.support.engines import only
from tests.support.tiny import tiny_dataset

pytestmark = only("timescaledb")


def test_postgresql_is_set_up_as_its_docs_say(served):
    assert served.sql("SELECT hypertable_name AS n FROM timescaledb_information.hypertables ORDER BY 1").split() == [
        *("n", "fleet_readings", "plant_history", "plant_readings")
    ]
    assert '(tag, ""time"" DESC)' in served.sql("SELECT indexdef FROM pg_indexes WHERE tablename = 'plant_readings'")
    assert served.sql("SELECT approximate_row_count('plant_readings') AS n") == "n\n1266"
    assert served.sql("SELECT usesuper FROM pg_user WHERE usename = session_user") == "usesuper\nfalse"
    assert served.sql("SHOW listen_addresses") == 'listen_addresses\n""'


def test_a_read_only_cluster_runs_from_a_copy_and_does_not_change(place, engine):
    store = place.load(engine, tiny_dataset(), "read-only")
    place.run("chmod", "-R", "a-w", store.path)
    place.run("touch", "/tmp/loaded-at")
    for _ in range(2):
        place.server("check", "--engine", engine, "--store", store.path, "--scratch", "/tmp/scratch")
    assert place.run("find", store.path, "-cnewer", "/tmp/loaded-at").stdout == ""


def test_copy_to_stdout_gives_its_lines_and_stops_at_the_cap(served):
    assert (
        served.sql("COPY plant_tags (tag) TO STDOUT").split()[1:]
        == served.sql("SELECT tag FROM plant_tags").split()[1:]
    )
    endless = served.sql("COPY (SELECT generate_series(1, 1e12)) TO STDOUT").splitlines()
    assert (endless[:3], endless[-1][:4]) == (["copy", "1", "2"], "[cut")
    assert served.sql("SELECT 3 AS n") == "n\n3"
