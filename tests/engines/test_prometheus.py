"""What only Prometheus must do: its names and labels, its tools, its solutions, and the tasks that it is spared."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.arms.definitions import ARMS
from bench.arms.launch import open_arm
from bench.core.answer import Answer
from bench.core.catalog import Column, Table, parquet_files
from bench.core.dataset import cached_dataset
from bench.core.errors import InputError
from bench.core.resources import image_code
from bench.engines.prometheus import language
from bench.runs.experiment import Experiment, choose_entries
from bench.runs.folder import MANIFEST, RunFolder
from bench.runs.trial import try_suite
from bench.runs.verify import find_problems
from bench.settings import load_settings
from bench.suites.applicability import applicable
from bench.suites.composed import truth
from bench.suites.composed.features import features
from bench.suites.composed.gold import result_check
from bench.suites.composed.plan import Aggregate, Grouping, Period, Plan, Scope
from bench.suites.composed.suite import Recipe
from bench.suites.generated.authoring.library import templates_of
from bench.suites.generated.generation import read_events
from bench.suites.loading import cached_suite, load_suite
from bench.suites.spec import SuiteSpec
from tests.generated.test_investigations import INVESTIGATIONS, ways_of
from tests.support.engines import only

NAME = "prometheus"
prometheus = only(NAME)


@prometheus
def test_names_types_and_units_follow_its_conventions(served):
    listed = [line.split(",")[:3] for line in served.ok("list_metrics").splitlines()[1:]]
    assert listed == [
        ["fleet_readings_fuel_liters", "gauge", "L"],
        ["fleet_readings_moving", "gauge", "NULL"],
        ["fleet_readings_velocity_kilometers_per_hour", "gauge", "km/h"],
        ["plant_readings_bar", "gauge", "bar"],
        ["plant_readings_cubic_meters_per_hour", "gauge", "m3/h"],
        ["plant_readings_kilowatt_hours_total", "counter", "kWh"],
        ["plant_tags_info", "info", "NULL"],
    ]
    assert served.ok("list_metrics", query="tank").splitlines()[1].startswith("fleet_readings_fuel_liters,")
    described = served.ok("describe_metric", metric="plant_readings_bar")
    assert "Label quality: 192 is good, 64 is doubtful\nSamples: from 2026-01-01T00:00:00Z to " in described
    assert "Did you mean plant_readings_bar or" in served.error("describe_metric", metric="plant_readings")


@prometheus
def test_label_values_queries_and_a_join(served):
    assert served.ok("list_label_values", label="quality", match='{tag="M2.flow"}') == "quality\n192\n64"
    join = "max by(machine)(plant_readings_bar * on(tag) group_left(machine) last_over_time(plant_tags_info[100y]))"
    assert served.ok("execute_query", query=join, time="2026-01-02T09:20:00Z") == "machine,value\nM1,9.5"
    hourly = {"query": 'fleet_readings_fuel_liters{truck="truck_1"} * 2', "start": 1767225600, "step": "1h"}
    assert served.ok("execute_range_query", end="2026-01-01T01:00:00Z", **hourly) == (
        "time,value\n2026-01-01T00:00:00Z,600\n2026-01-01T01:00:00Z,597\n\nEvery row: truck=truck_1"
    )
    assert served.ok("execute_query", query="fleet_readings_moving").endswith("end of the data, 2026-01-03T23:50:00Z.")
    assert served.ok("execute_query", query="time()", time="") == "value\n1767484200"
    odd = {"0 / 0": "NULL", "1 / 0": "Infinity", '"a,b"': '"a,b"'}
    assert {query: served.ok("execute_query", query=query).split()[1] for query in odd} == odd


@prometheus
def test_mistakes_come_back_in_its_words_and_no_other_endpoint_is_reached(served):
    assert "parse error" in served.error("execute_query", query="sum(")
    assert 'invalid parameter "time"' in served.error("execute_query", query="1", time="yesterday")
    assert "11,000 points" in served.error("execute_range_query", query="1", start=0, end=1e9, step="1s")
    assert "parse error" in served.error("list_label_values", label="tag", match="{")
    assert "Invalid arguments" in served.error("list_label_values", label="../status/flags?")


@prometheus
def test_a_result_of_many_megabytes_is_cut_like_any_other(served):
    lines = served.ok("execute_query", query="vector(time())[6d:1s]").splitlines()
    assert (len(lines), lines[-1]) == (203, "[cut: only the first 200 rows are shown; the result has more]")


@prometheus
def test_a_cut_result_does_not_give_its_labels_as_those_of_the_rest(served):
    both = " or ".join(f'label_replace(vector(1), "a", "{value}", "", "")' for value in "xy")
    assert "\nEvery row shown: a=x\n" in served.ok("execute_range_query", query=both, start=0, end=300, step=1)


def samples(microseconds):
    kinds = {"time": "timestamp", "metric": "string", "labels": "string", "value": "float", "n": "int"}
    columns = tuple(Column(name=name, type=kind) for name, kind in kinds.items())
    table = Table(name="t", columns=columns, time_column="time", series_key=("metric", "labels"), unique=True)
    texts = ["job=app,code=2xx", 'a="b\\"\n°', "no pairs", "value=taken", "", None, "b=1,a=2"]
    times = [datetime(2026, 1, 1, microsecond=microseconds * row, tzinfo=UTC) for row in range(len(texts))]
    values = [0.1, -0.0, 1e-310, 1.7976931348623157e308, 1 / 3, None, -1e22]
    rows = pa.table([times, ["cpu.b"] * 6 + [None], texts, values, [None, *range(6)]], schema=table.arrow_schema())
    return lambda writer: writer.write(table, rows)


@prometheus
def test_odd_labels_and_values_read_back_and_finer_times_are_refused(place, engine, tmp_path):
    dataset = cached_dataset(tmp_path, "odd", samples(1000))
    assert place.load(engine, dataset, "odd").check()["fingerprints"] == dataset.catalog.model_dump()["fingerprints"]
    source = place.bring(cached_dataset(tmp_path, "fine", samples(1)).public, "fine")
    done = place.server("load", "--engine", engine, "--source", source, "--store", place.folder / "fine", code=1)
    assert "whole milliseconds" in done.stderr


def test_its_image_holds_no_solution():
    parts = image_code(NAME)
    assert f"engines/{NAME}/backend.py" in parts
    assert not any(f"engines/{NAME}/solutions/hosts.py".startswith(part) for part in parts)


def test_every_template_of_its_workloads_is_solved_or_has_a_stated_reason():
    names = {template.name for workload in ("hosts", "estate") for template in templates_of(workload)}
    assert sorted([*language.SOLVERS, *language.UNSTORED]) == sorted(names)


@pytest.mark.docker
def test_the_investigations_solutions_find_each_way():
    """They repeat the generator's cycles and delays, which an engine cannot import."""
    options = {"workloads": ["plant", "fleet", "hosts"], "scale": 0.1, "per_template": 0}
    counts = {"hosts-stowaways": 6, "hosts-noisy-neighbours": 6, "hosts-patterned-timeouts": 7}
    spec = SuiteSpec(name="ways", options=options | {"counts": counts})
    suite = cached_suite(spec, load_settings())
    events, tasks = read_events(suite.dataset, "hosts"), []
    for name in counts:
        ways = [(task, ways_of(task, events)) for task in suite.tasks if task.template == name]
        unseen = set(INVESTIGATIONS[name].WAYS) - {"strain"}  # This data, whose image other tests share, has none.
        while unseen:
            task, own = max(ways, key=lambda each: len(each[1] & unseen))
            assert own & unseen
            tasks.append(task)
            unseen -= own
    measures = try_suite(suite, load_settings(), "reference", [NAME], tasks)
    assert {each.task_id: each.correct for each in measures} == {task.id: True for task in tasks}


@pytest.mark.docker
def test_the_reference_solves_the_estates_templates():
    """At two sites, since loading all twelve takes minutes."""
    suite = load_suite(load_settings(suite="estate-small"))
    whole, site = suite.dataset, {"Akron": "p14", "Geelong": "vic"}
    asked = [task for task in suite.tasks if task.params["site"] in site and not task.params["other_site"]]
    tasks = list({task.template: task for task in applicable(NAME, asked)}.values())

    def fill(writer):
        for table in whole.catalog.tables:
            if table.name.split("_")[1] in ("sites", *site.values()):
                for file in parquet_files(whole.public, table.name):
                    writer.write(table, pq.read_table(file))

    dataset = cached_dataset(whole.root.parent, f"p14-vic-{whole.fingerprint[:16]}", fill)
    measures = try_suite(replace(suite, dataset=dataset), load_settings(), "reference", [NAME], tasks)
    assert len(measures) >= 15
    assert [(each.template, each.reason) for each in measures if not each.correct or each.tool_errors] == []


@pytest.fixture(scope="module")
def composed():
    return load_suite(load_settings(suite="composed"))


@pytest.mark.docker
def test_gold_queries_run_in_one_shot_and_the_run_verifies(composed, tmp_path):
    seen, tasks = set(), []
    for task in applicable(NAME, composed.tasks):
        if not (own := set(features(Plan.model_validate(task.params)))) <= seen:
            seen |= own
            tasks.append(task)
    others = [task for task in composed.tasks if task.workload != "hosts"][:2]
    settings = load_settings(agent="reference")
    entries = choose_entries([NAME], [()], settings, sql_only=True)
    Experiment.plan(settings, composed, [*others, *tasks], entries, "query").run(tmp_path / "run")

    run = RunFolder(tmp_path / "run")
    assert {each.task_id: each.correct for each in run.measures()} == {task.id: True for task in tasks}
    assert run.manifest.inapplicable == {NAME: {language.ELSEWHERE: tuple(task.id for task in others)}}
    prompt = run.manifest.arms[0].system_prompt
    assert "into one PromQL query" in prompt and "SQL" not in prompt
    assert list(find_problems(run, composed)) == []

    manifest = json.loads((run.path / MANIFEST).read_text())
    manifest["inapplicable"][NAME][language.ELSEWHERE].append(tasks[0].id)
    (run.path / MANIFEST).write_text(json.dumps(manifest))
    assert "not those that its engine's rules give" in next(find_problems(RunFolder(run.path), composed))
    with pytest.raises(
        InputError, match="None of these tasks applies to prometheus: they are outside hosts and estate"
    ):
        Experiment.plan(settings, composed, others, entries)


@pytest.mark.docker
@pytest.mark.anyio
async def test_an_idiomatic_query_is_right_and_wrong_ones_get_the_classes_of_sql(composed):
    recipe = Recipe.of(composed.spec, composed.dataset.root.parent)
    [disk] = (each for each in recipe.store.quantities["hosts"] if each.signal.noun == "data volume usage")
    plan = Plan(
        workload="hosts",
        signal=disk.signal,
        kind="gauge",
        unit="GiB",
        scope=Scope(keys=("fra1-n01",), directory=disk.directory),
        period=Period(kind="hours", start="2026-05-05T00:00:00Z", end="2026-05-05T06:00:00Z"),
        good_only=True,
        grouping=Grouping(kind="tumbling", seconds=3600),
        aggregates=(Aggregate(kind="max"),),
    )
    rows = truth.summarise(truth.read(plan, recipe.store), plan, plan.grouping, recipe.store)
    check = result_check(plan, rows, recipe.store)
    right = """# start=2026-05-05T00:00:00Z end=2026-05-05T05:00:00Z step=1h
    max_over_time(hosts_metrics_fs_u_gibibytes{host="fra1-n01", mount="/data", q="0"}[59m59s] offset -59m59s)"""
    slips = {
        ("", ""): None,
        ("max_over_time(", "max_over_time"): "validity",
        ("n01", "n02"): "schema",
        ("/data", "/"): "schema",
        ("fs_u_gibibytes", "disk"): "schema",
        ("05-05", "05-07"): "temporal",
        (" offset -59m59s", ""): "temporal",
        ("max_over", "min_over"): "expression",
    }
    async with open_arm(ARMS[NAME], (), composed.dataset, load_settings(), "docker") as arm, arm.episode() as session:
        queries = {slip: right.replace(*slip) for slip in slips}
        described = (await session.call("describe_metric", {"metric": "hosts_metrics_fs_u_gibibytes"})).text
        fault = "count_over_time(count(hosts_deps_info @ 0)[10m:5m] offset -{}m)"
        faulty = [await session.call("execute_query", {"query": fault.format(m), "time": 1777939200}) for m in (10, 15)]
        found = {slip: check.grade(Answer(query=q), await session.fetch(q)).diagnosis for slip, q in queries.items()}
    assert found == slips
    assert "{job=node,mount=/data} Space used on the data volume. {job=node,mount=/} Space used on the sys" in described
    assert [reply.text for reply in faulty] == ["value", "value\n3"]
