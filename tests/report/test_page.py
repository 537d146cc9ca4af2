"""The HTML report in a real browser."""

import shutil
from datetime import timedelta
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright

from bench.core.agent import AgentInfo
from bench.core.answer import Answer, Interval
from bench.core.arm import Variant
from bench.report.page.html import render_html
from bench.report.page.series import Plots, read_series
from bench.report.pool import pool_runs
from bench.report.summary import summarize_pool
from bench.scoring.task import Focus
from bench.suites.spec import SuiteNotes
from tests.report.runs import GRID, HOSTILE, SCRIPT, by_chance, failed, make_run, make_tasks, number_of
from tests.report.test_models import several_models
from tests.support.cli import bench
from tests.support.tiny import START, tiny_dataset

pytestmark = pytest.mark.browser


def hours(start, end):
    return Interval(start=START + timedelta(hours=start), end=START + timedelta(hours=end))


def write_page(runs, plots=None):
    pool = pool_runs(runs)
    file = runs[0].path / "report.html"
    file.write_text(render_html(summarize_pool(pool), pool, plots or Plots()), encoding="utf-8")
    return file.as_uri()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)  # The default of 5 s is too short for a busy machine.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Offline, and failing its test on any script error, blocked content or request."""
    context = browser.new_context(offline=True, viewport={"width": 1300, "height": 900})
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    focus = Focus(table="plant_readings", column="value", where={"tag": "M1.pressure"}, **dict(hours(0, 72)))
    tasks = make_tasks(expected=Answer(interval=hours(24, 36)), focus=focus)

    def play(variant, task, repeat):
        if variant.arm == "duckdb" and task.family == "anomaly":
            before = [[failed(f"SELECT max(x{task.id[-1]}\n  + 1) FROM readings", "No column 'x'. Did you mean y?")]]
            return {
                "correct": False,
                "diagnosis": "late-start",
                "answer": Answer(interval=hours(30, 36)),
                "before": before,
            }
        return {"correct": None} if (variant.arm, task.id) == ("files", "t00-0") else {"answer": task.expected}

    run = make_run(tmp_path_factory.mktemp("small") / "run", ("files", "duckdb", "timelake-mcp"), play, tasks)
    return write_page([run], Plots(dict.fromkeys(run.tasks, read_series(tiny_dataset(), focus))))


def test_the_overview(page, small):
    page.goto(small)
    expect(page.locator(".answer > p")).to_contain_text("With made-up (model), timelake-mcp got 100.0%")
    titles = " ".join(page.locator("#overview-view h2").all_inner_texts())
    for title in ("between arms", "against cost", "by family", "by band", "by intent", "by trap", "infrastructure"):
        assert title in titles
    expect(page.locator(".cost-chart circle")).to_have_count(3)
    expect(page.locator(".cost-chart")).to_contain_text("US dollars per episode")
    page.get_by_role("link", name="Provenance").click()
    expect(page.get_by_text("5" * 64)).to_be_visible()


def test_the_curves_end_at_each_arms_accuracy_and_one_can_be_picked_out(page, small):
    page.goto(small)
    expect(page.locator(".curves svg")).to_contain_text(["Budget of calls", "Budget of tokens", "Budget of seconds"])
    curves = page.locator(".curves svg").first.locator(".curve")
    files, duckdb, timelake = curves.evaluate_all("curves => curves.map((curve) => curve.getBBox().height)")
    assert (files, duckdb) == pytest.approx((timelake, timelake * 35 / 39), abs=0.01)
    page.locator(".legend").get_by_role("link", name="duckdb").focus()
    expect(page.locator(".curves .curve:not(.faint)")).to_have_count(3)


def test_a_cell_leads_to_transcripts_and_a_plot_of_both_intervals(page, small):
    page.goto(small)
    page.locator("a[title^='anomaly in duckdb']").click()
    expect(page.get_by_role("status")).to_contain_text("4 episodes of 4 tasks")
    page.get_by_role("link", name="t03-1").click()
    expect(page.locator(".answers .expected")).to_contain_text("2026-01-02 00:00:00 to 2026-01-02 12:00:00")
    expect(page.locator(".answers tr", has_text="duckdb")).to_contain_text("2026-01-02 06:00:00 to")
    expect(page.locator(".answers tr", has_text="duckdb")).to_contain_text("late-start")
    boxes = [article.bounding_box() for article in page.locator("article").all()]
    assert len({box["x"] for box in boxes}) == 3
    assert len({box["y"] for box in boxes}) == 1
    expect(page.locator("article").first).to_contain_text("SELECT avg(value)")
    true, wrong = (page.locator(f".series rect.{kind}").bounding_box() for kind in ("truth", "wrong"))
    assert wrong["x"] - true["x"] == pytest.approx(true["width"] / 2, abs=2)
    assert wrong["x"] + wrong["width"] == pytest.approx(true["x"] + true["width"], abs=1)


def test_every_link_of_the_overview_leads_to_episodes(page, small):
    page.goto(small)
    expect(page.locator(".cost-chart circle")).to_have_count(3)
    tallies = page.evaluate("""async () => {
        const links = [...document.querySelectorAll("#overview-view a")].map((link) => link.getAttribute("href"));
        const tallies = {};
        for (const link of new Set(links)) {
            location.hash = link;
            await new Promise((done) => addEventListener("hashchange", done, { once: true }));
            tallies[link] = parseInt(document.querySelector(".tally").textContent);
        }
        return tallies;
    }""")
    assert len(tallies) > 50
    assert min(tallies.values()) > 0
    assert tallies["#episodes?arm=0&result=infra"] == 1
    assert tallies["#episodes?arm=1&result=failure%3A+late-start"] == 4
    assert [count for link, count in tallies.items() if "result=error" in link] == [4]


def test_transcripts_are_searched(page, small):
    page.goto(small + "#episodes")
    search = page.get_by_label("Text in the transcript")
    search.fill("max(.*")
    expect(page.get_by_role("status")).to_contain_text("0 episodes")
    search.fill("MAX(x1 + 1)")
    expect(page.get_by_role("status")).to_contain_text("2 episodes of 2 tasks")
    expect(page.locator(".matrix .hit")).to_have_count(2)
    page.get_by_role("link", name="t03-1").click()
    page.reload()
    expect(page.locator("article mark")).to_have_text("max(x1 + 1)")
    expect(page.locator("article mark")).to_be_in_viewport()
    page.get_by_role("link", name="Next task").click()
    expect(page.locator("#task-view h1")).to_contain_text("t13-1")


def test_the_keyboard_alone_goes_there_and_back(page, small):
    def press_until(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(small)
    press_until(".arms a[href$='arm=1']")
    expect(page.locator("#episodes-view h1")).to_be_focused()
    press_until(".matrix a")
    expect(page.locator("#task-view h1")).to_be_focused()
    press_until("summary")
    expect(page.locator(".step.prompt pre").first).to_be_visible()
    page.go_back()
    expect(page.locator(".matrix a").first).to_be_focused()


@pytest.mark.parametrize("view", ["", "#episodes", "#provenance", "#task?id=t03-0"])
def test_a_narrow_screen_never_scrolls_sideways(page, small, view):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(small + view)
    expect(page.locator("h1:focus")).to_be_visible()
    if view in ("", "#task?id=t03-0"):
        expect(page.locator("svg:visible:not(.legend *)")).to_have_count(1 if view else 4)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    spills = page.locator(".scroll").evaluate_all("all => all.map((each) => each.scrollWidth - each.clientWidth)")
    assert set(spills) == {0}


SWITCHED = [
    Variant(arm=arm, without=without)
    for arm in GRID
    for without in ((), ("metadata",), ("downsampling",), ("helpful-errors", "result-caps"))
]


def test_a_model_s_widest_tables_fit_a_laptop_screen(page, tmp_path):
    def play(variant, task, repeat):
        size = 90_000 * (1 + number_of(task) % 5) + len(variant.label)
        correct = None if (task.id, repeat) == ("t00-0", 1) else number_of(task) % 3 > 0
        figures = {"tool_calls": 12 + size % 7, "discovery_calls": size % 7, "tool_errors": size % 3}
        return {"correct": correct, "score": 0.5, "bytes_returned": size, "seconds": size / 3000, **figures}

    page.set_viewport_size({"width": 1360, "height": 900})
    page.goto(write_page([make_run(tmp_path / "run", SWITCHED[-8:], play, make_tasks(20, 1), repeats=2)]))
    for heading in ("Mean score", "pass^2", "USD per correct", "Infra errors"):
        expect(page.locator(".arms thead")).to_contain_text(heading)
    spills = page.locator(":is(.arms, .comparison) .scroll").evaluate_all(
        "tables => tables.map((table) => table.scrollWidth - table.clientWidth)"
    )
    assert spills == [0] * 4


@pytest.mark.parametrize(("arms", "spread"), [(SWITCHED, 0), (SWITCHED, 0.02), (SWITCHED[-4:], 0.02)])
def test_labels_stay_inside_the_chart_and_apart(page, tmp_path, arms, spread):
    play = by_chance({variant.label: 1 - spread * (place % 5) for place, variant in enumerate(arms)})
    page.goto(write_page([make_run(tmp_path / "run", arms, play, make_tasks(20, 1), SCRIPT)]))
    labels = page.locator(".cost-chart .label")
    expect(labels).to_have_count(len(arms))
    boxes = "elements => elements.map((element) => element.getBoundingClientRect().toJSON())"
    [chart], placed = page.locator(".cost-chart svg").evaluate_all(boxes), labels.evaluate_all(boxes)
    for box in placed:
        assert chart["left"] < box["left"] < box["right"] < chart["right"]
        assert chart["top"] - 5 < box["top"] < box["bottom"] < chart["bottom"] - 35  # Above the axis and its title.
    for a, b in combinations(placed, 2):
        assert abs(a["top"] - b["top"]) >= 12 or a["right"] <= b["left"] or b["right"] <= a["left"]


def test_hostile_text_stays_text(page, tmp_path):
    answer = Answer(value=1.0, unit=HOSTILE, entities=(HOSTILE,), explanation=HOSTILE)
    given = {"answer": answer, "before": [[failed(HOSTILE, HOSTILE)]]}
    run = make_run(
        tmp_path / "run",
        [HOSTILE + "'", "duckdb"],
        lambda *_: {"correct": False, "diagnosis": HOSTILE, "reason": HOSTILE, "text": HOSTILE, **given},
        make_tasks(1, 1, id=HOSTILE, family=HOSTILE, question=HOSTILE),
        AgentInfo(name=HOSTILE, kind="outside"),
        notes=SuiteNotes(remarks=(HOSTILE,)),
    )
    page.goto(write_page([run]))
    expect(page.locator(".cost-chart circle")).to_have_count(2)
    page.locator(".errors a").first.click()
    page.get_by_label("Text in the transcript").fill("</script><img")
    expect(page.locator(".matrix mark")).to_have_text("</script><img")
    page.locator(".matrix a").first.click()
    expect(page.locator(".step.result pre").first).to_contain_text('</script><img src=x onerror="window.hit=1">')
    assert page.locator("img").count() == 0
    assert page.evaluate("window.hit") is None
    assert "\u202e" not in page.locator("main").text_content()


def test_five_thousand_episodes_put_few_elements_on_the_page(page, tmp_path):
    play = by_chance(dict.fromkeys(GRID, 0.7))
    run = make_run(tmp_path / "run", GRID, play, make_tasks(60, 4), SCRIPT, repeats=3)
    bench("report", run.path, "--format", "html", "--out", tmp_path / "page")
    page.goto((tmp_path / "page").rename(tmp_path / "page.html").as_uri())
    expect(page.locator(".cost-chart")).to_contain_text("Bytes read per episode")
    assert page.locator("*").count() < 3000
    page.get_by_role("link", name="Episodes", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("5,040 episodes of 240 tasks")
    expect(page.locator(".matrix tbody tr")).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".matrix tbody tr")).to_have_count(200)
    page.get_by_label("Words in the task").fill("T59-3")
    page.locator(".matrix a").first.click()
    page.get_by_role("link", name="Repeat 3").click()
    expect(page.locator("#task-view [aria-current]")).to_have_text("Repeat 3")
    expect(page.locator("article")).to_have_count(7)


def test_agents_with_nothing_scored_stand_beside_the_others(page, tmp_path):
    runs = [make_run(tmp_path / "empty", play=lambda *_: None), make_run(tmp_path / "script", agent=SCRIPT)]
    page.goto(write_page(runs, Plots(left_out="Series plots are left out.")))
    expect(page.locator(".arms")).to_have_count(2)
    expect(page.locator(".cost-chart svg")).to_have_count(1)
    expect(page.locator(".chart-card")).to_contain_text("do not rank the arms")
    expect(page.locator(".comparison, .budgets")).to_have_count(0)
    expect(page.locator(".caveats")).to_contain_text("Series plots are left out.")


def test_the_table_of_models_leads_to_each_ones_episodes(page, tmp_path):
    page.goto(write_page(several_models(tmp_path)))
    expect(page.locator(".answer > p")).to_have_count(3)
    cells = page.locator(".models td")
    expect(cells.locator(".value")).to_have_text(["75.0%", "100.0%", "50.0%", "75.0%", "25.0%"])
    expect(cells.nth(4)).to_contain_text("3,500 tokens · no price")
    cells.nth(4).get_by_role("link").click()
    expect(page.locator("select[name=arm] option:checked")).to_contain_text("local (model)")
