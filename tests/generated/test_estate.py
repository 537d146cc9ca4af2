"""The estate's size and habits, and that its reference solutions find their own series."""

import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from statistics import median

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.arms.definitions import ARMS
from bench.core.catalog import parquet_files
from bench.core.dataset import cached_dataset
from bench.core.rng import Rng
from bench.core.units import is_readable
from bench.query.direct import DirectSolver
from bench.runs.trial import try_suite
from bench.settings import load_settings
from bench.suites.generated.authoring import World, answer
from bench.suites.generated.authoring.rules import Redraw
from bench.suites.generated.authoring.template import FAMILIES
from bench.suites.generated.estate.historian import GRID, sampling_period
from bench.suites.generated.estate.naming import description
from bench.suites.generated.estate.pumps import PUMPS
from bench.suites.generated.estate.sites import SITES
from bench.suites.generated.estate.tables import archive
from bench.suites.generated.estate.templates.asking import Ask, draft
from bench.suites.generated.estate.templates.view import View
from bench.suites.loading import cached_suite, read_spec
from tests.query.arms import runtime_of
from tests.support.engines import marks
from tests.support.paths import ROOT

FROZEN = json.loads((ROOT / "tasks" / "fingerprints.json").read_bytes())
SAMPLED_ARMS = ("files", "timelake-mcp")


@pytest.fixture(scope="module")
def small():
    return cached_suite(read_spec("estate-small"), load_settings())


@pytest.fixture(scope="module")
def tags(small):
    return pd.concat(small.dataset.read(archive(site, "tags").name).assign(site=site.name) for site in SITES)


def test_the_small_suite_is_as_frozen(small):
    """After a deliberate change, run `python scripts/fingerprints.py freeze --suite estate-small --suite estate`."""
    frozen = FROZEN["estate-small"]
    assert (small.dataset.fingerprint, small.fingerprint) == (frozen["data"], frozen["suite"])


def test_both_suites_have_the_whole_catalogue(tags):
    little, full = ({name: t["rows"] for name, t in FROZEN[s]["tables"].items()} for s in ("estate-small", "estate"))
    assert little.keys() == full.keys()
    assert len(full) >= 150
    assert sum(little.values()) <= 3_000_000
    assert sum(full.values()) >= 50_000_000
    assert len(tags) == sum(full[archive(site, "tags").name] for site in SITES) >= 20_000


def test_a_larger_scale_samples_more_often_on_the_same_grid():
    periods = [sampling_period(scale) for scale in (0.1, 0.5, 1, 2, 20)]
    assert periods == [GRID, 150, 60, 30, 3]


def test_the_tag_lists_name_exactly_what_is_stored(small, tags):
    assert not tags.duplicated(["site", "tag"]).any()
    assert all(map(is_readable, tags["unit"].dropna().unique()))
    for name, listed in tags.groupby("archive"):
        table = small.dataset.catalog.table(name)
        [key] = table.series_key
        rows = small.dataset.read(name, columns=[key, "time"])
        assert set(rows[key].unique()) == set(listed[key])
        assert rows.duplicated().any() != table.unique
        assert set(listed["field"]) <= {column.name for column in table.columns}


def test_the_questions_are_many_short_and_mixed(small):
    tasks = small.tasks
    needs = Counter(task.labels["needs"] for task in tasks)
    answerable = [task for task in tasks if not task.expected.refused]
    assert len(tasks) == FROZEN["estate"]["tasks"] >= 300
    assert len({task.template for task in tasks}) >= 30
    assert {task.family for task in tasks} == set(FAMILIES)
    assert median(len(task.question.split()) for task in tasks) <= 35
    assert 3 * min(needs["shape"], needs["search"]) >= len(tasks)
    assert len(answerable) >= 0.9 * len(tasks)
    assert sum(bool(task.traps) for task in answerable) >= 0.7 * len(answerable)


def test_neither_question_nor_solution_is_given_a_key(small, tags):
    keys = {*tags["tag"], *tags["node"].dropna(), *tags["archive"]}
    for task in small.tasks:
        assert keys.isdisjoint(re.findall(r"[\w.-]*\w", f"{task.question} {json.dumps(task.params)}"))
        assert all(task.params[name].lower() in task.question.lower() for name in ("site", "asset")), task.question


def test_a_draw_with_two_sound_readings_is_thrown_away():
    ask = Ask(site="Linz", asset="tank 1", measure="temperature")
    draft("search", ["How warm?"], Rng(1), ask, answer(20, "degC"), {}, also=[answer(20.04, "degC")])
    with pytest.raises(Redraw, match="two sound readings"):
        draft("search", ["How warm?"], Rng(1), ask, answer(20, "degC"), {}, also=[answer(20.06, "degC")])


@pytest.mark.parametrize("style", sorted({site.company.style for site in SITES}))
def test_swapping_two_descriptions_changes_the_series_that_is_read(small, tmp_path, style):
    site = next(site for site in SITES if site.company.style == style)
    task = next(task for task in small.tasks if task.template == "estate-reading-at")
    pumps = ("transfer pump 1", "condensate pump 2")
    asked = [
        task.model_copy(update={"params": task.params | {"site": site.name, "asset": pump, "measure": "motor current"}})
        for pump in pumps
    ]
    swapped, name = replace(small.dataset, root=tmp_path), archive(site, "tags").name
    shutil.copytree(small.dataset.public, swapped.public)
    one, other = (description(style, pump, "motor current") for pump in pumps)
    rows = swapped.read(name).replace({"description": {one: other, other: one}})
    [file] = parquet_files(swapped.public, name)
    pq.write_table(pa.Table.from_pandas(rows, swapped.catalog.table(name).arrow_schema()), file)

    solvers = DirectSolver(small.dataset), DirectSolver(swapped)
    before, after = ([solver.answer(small.solve, each).value for each in asked] for solver in solvers)
    assert before[0] != before[1]
    assert after == before[::-1]


@pytest.fixture(scope="module")
def one_site(small):
    """A site's tables and a task of each family, since an arm takes a while to load and check all twelve sites."""
    site, whole = SITES[3], small.dataset

    def fill(writer):
        for table in whole.catalog.tables:
            if table.name.split("_")[1] in ("sites", site.code):
                for file in parquet_files(whole.public, table.name):
                    writer.write(table, pq.read_table(file))

    tasks = {t.family: t for t in small.tasks if t.params["site"] == site.name and not t.params["other_site"]}
    dataset = cached_dataset(whole.root.parent, f"{site.code}-{whole.fingerprint[:16]}", fill)
    return replace(small, dataset=dataset, tasks=tuple(tasks.values()))


@pytest.mark.parametrize("arm", [pytest.param(arm, marks=marks(ARMS[arm].engine)) for arm in SAMPLED_ARMS])
def test_the_reference_finds_its_series_with_an_arms_own_tools(one_site, arm):
    measures = try_suite(one_site, load_settings(runtime=runtime_of(ARMS[arm].engine)), "reference", [arm])
    assert len(measures) >= 7
    assert [(each.template, each.reason) for each in measures if not each.correct or each.tool_errors] == []


@pytest.mark.parametrize("site", SITES[::3], ids=lambda site: site.company.style)
def test_an_asset_goes_by_its_initials_and_any_of_its_tags(small, tags, site):
    aliases = View(World(small.dataset, []), site).aliases(PUMPS, "flow")
    assert aliases["BFP4"] == aliases["BFP-04"] == "boiler feed pump 4"
    here = tags[tags["site"] == site.name]
    own = here[here["description"].str.contains(r"boiler feed pump #?0?4\b", case=False)]["tag"]
    assert len(own) > 10
    assert {tag for tag in here["tag"] if aliases.get(tag) == "boiler feed pump 4"} == set(own)
