"""An engine loads any dataset, and gives back its fingerprint, descriptions and units."""

from datetime import UTC, datetime

import pyarrow as pa

from bench.core.catalog import Column, Table
from bench.core.dataset import cached_dataset
from bench.core.protocol import Limits
from bench.engines import ENGINES, engines_of, reference_engine
from tests.support.engines import every_engine, only
from tests.support.tiny import tiny_dataset

TEXTS = ["", None, "NULL", "\\.", "\\N", 'a,"b"\r\nc', "it's 20 °C; --", " padded "]
TIMES = [datetime(year, 1, 1, 23, 59, 59, 999_999, tzinfo=UTC) for year in (1969, 1970, *range(2021, 2027))]
FLOATS = [None, 0.1, -0.0, 1e-310, 1.7976931348623157e308, 1 / 3, 5.0, -1e22]
ORDER = Table(
    name="order",
    description="It's a 'reserved' word; 100% {sure} %s \\",
    columns=(
        Column(name="time", type="timestamp"),
        Column(name="select", type="string", description='Say "°C"\non two lines', unit="%"),
        Column(name="value", type="float"),
        Column(name="big", type="int"),
        Column(name="flag", type="bool"),
    ),
    time_column="time",
)


def awkward(writer):
    integers, flags = [2**63 - 1, -(2**63), None, 0] * 2, [True, False, None, True] * 2
    rows = pa.table([TIMES, TEXTS, FLOATS, integers, flags], schema=ORDER.arrow_schema())
    writer.write(ORDER, rows)
    writer.write(ORDER, rows)
    writer.write(ORDER.model_copy(update={"name": "nothing"}), rows.slice(0, 0))
    writer.write(Table(name="words", columns=(ORDER.column("select"),)), rows)


def assert_holds(store, dataset):
    report = store.check()
    held = filter(ENGINES[store.engine].holds, dataset.catalog.tables)
    assert report["fingerprints"] == {table.name: vars(dataset.catalog.fingerprints[table.name]) for table in held}
    return report


@every_engine
def test_rows_read_back_with_the_engines_versions(store, cases):
    versions = assert_holds(store, tiny_dataset())["versions"]
    assert {*cases.versions, *cases.other_versions} <= set(versions)


@every_engine
def test_awkward_names_and_values_survive(place, engine, tmp_path):
    dataset = cached_dataset(tmp_path, "awkward", awkward)
    store = place.load(engine, dataset, f"José's [{engine}] 100%")
    assert_holds(store, dataset)
    if engine in engines_of("sql"):  # A worker is confined to the store, and must find it under such a path too.
        with store.serve() as served:
            assert served.sql('SELECT sum(value) AS n FROM "order" WHERE value = 5') == "n\n10"
    store.run("unload")
    assert place.run("ls", "-A", store.path).stdout == ""


@only(reference_engine())
def test_check_notices_a_lost_description(place, engine):
    store = place.load(engine, tiny_dataset(), "relabelled")
    catalog = store.path / "catalog.json"
    catalog.write_text(catalog.read_text().replace("km/h", "mph"))
    assert "fleet_readings" in store.run("check", code=1).stderr


@only("files")
def test_an_unfinished_load_is_refused_and_then_replaced(place, engine):
    store = place.load(engine, tiny_dataset(), "unfinished")
    (store.path / "loaded.json").rename(store.path / "loading.json")
    assert "not a loaded files store" in store.run("serve", code=1).stderr
    assert_holds(place.load(engine, tiny_dataset(), "unfinished"), tiny_dataset())


def test_a_folder_of_something_else_is_left_alone(here):
    (here.folder / "thesis").mkdir()
    (here.folder / "thesis" / "draft.txt").write_text("mine")
    here.load(reference_engine(), tiny_dataset(), "thesis", code=1)
    assert [file.name for file in (here.folder / "thesis").iterdir()] == ["draft.txt"]


@every_engine
def test_without_metadata_the_store_holds_none(place, engine):
    store = place.load(engine, tiny_dataset().without_metadata(), f"bare-{engine}")
    place.run("grep", "-rlE", "km/h|Speed over ground|Outlet pressure|Truck telemetry", store.path, code=1)
    with store.serve("--without", "metadata") as served:
        promised = served.instructions + "".join(tool.description for tool in served.tools.values())
        assert "unit" not in promised
        assert "descriptions" not in promised
        if engine in engines_of("sql"):
            assert served.ok("describe_table", table="plant_tags").splitlines()[0] == "column,type"
            assert served.sql("SELECT * FROM plant_tags ORDER BY tag LIMIT 1") == "tag,machine\nM1.energy,M1"


@only(reference_engine())
def test_tables_that_do_not_fit_are_left_out_whole_and_named(store):
    names = ["plant_tags", "plant_readings", "fleet_readings", "plant_history"]
    with store.serve(limits=Limits(reply_bytes=700)) as served:
        reply, fitting = (served.ok("describe_table", tables=asked) for asked in (names, names[:2]))
    assert reply == f"{fitting}\n\n[cut: no room for fleet_readings, plant_history; ask again for those]"
    assert len(reply.encode()) <= 700


@only(reference_engine())
def test_without_caps_many_rows_come_back_up_to_the_ceiling(store):
    with store.serve("--without", "result-caps") as served:
        assert "200" not in served.tools["run_sql"].description
        assert len(served.sql("SELECT * FROM plant_readings").splitlines()) == 1267
        endless = served.sql("SELECT *, 'some padding' FROM range(1000000000)")
        assert 900_000 < len(endless) <= 1_000_000
        assert endless.splitlines()[-1].startswith("[cut")
