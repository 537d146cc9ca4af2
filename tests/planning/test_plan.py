"""`bench plan`, and the commands that it prints."""

import os
import random
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bench.cli import main
from bench.runs.folder import RunFolder
from bench.suites import applicability
from scripts.simulate_planning import Pilot, Study, rates
from tests.support.messages_server import MessagesServer, call, message, question_of, turn_of

SMOKE = ("--suite", "smoke", "--runtime", "local")
TWO_ARMS = ("--arm", "duckdb", "--arm", "timelake-sql")


def invoke(*args, server=None, code=0):
    result = CliRunner().invoke(main, [str(arg) for arg in args], env=server and server.env, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def commands(plan):
    return [shlex.split(line)[1:] for line in plan.splitlines() if line.startswith("  bench ")]


def cost(plan):
    return float(re.search(r"Cost: +about \$([\d,.]+)", plan)[1].replace(",", ""))


def episodes(plan):
    return re.search(r"Episodes: .*", plan)[0]


def varying(seed):
    """A model whose episodes take 1 to 10 turns, by question and arm, with a prompt that grows."""

    def script(request):
        turns, turn = random.Random(f"{seed}{question_of(request)}{request['system']}").randint(1, 10), turn_of(request)
        usage = {"input_tokens": 10, "output_tokens": 600, "cache_creation_input_tokens": 1600}
        reply = call("list_tables") if turn + 1 < turns else call("submit_answer", refused=True)
        return message(reply, usage=usage | {"cache_read_input_tokens": 3000 + 1600 * turn})

    return script


@pytest.mark.parametrize("seed", range(int(os.environ.get("BENCH_TEST_SEEDS", 1))))
def test_a_pilot_of_30_episodes_foretells_the_spend_of_the_printed_command(seed):
    with MessagesServer(varying(seed)) as server:
        invoke("run", *SMOKE, *TWO_ARMS, "--limit", 15, "--out", "pilot", server=server)
        plan = invoke("plan", "--max-usd", 12, "--from", "pilot", "--runtime", "local", server=server).stdout
        [command] = commands(plan)
        invoke(*command, "--jobs", 32, server=server)
    pilot, run = RunFolder(Path("pilot")), RunFolder(Path(command[-1]))
    turns, totals = [each.turns for each in run.measures()], run.totals()
    assert len(pilot.measures()) == 30 and max(turns) == 10 * min(turns)
    assert f"Episodes: {totals.finished} " in plan and totals.finished > 90
    assert cost(plan) == pytest.approx(totals.usd, rel=0.2)


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    """Six episodes of $0.03 each."""
    folder, usage = tmp_path_factory.mktemp("pilots") / "a pilot", {"input_tokens": 10_000, "output_tokens": 1_000}
    with MessagesServer(lambda request: message(call("submit_answer", refused=True), usage=usage)) as server:
        flags = ("--arm", "duckdb", "--limit", 6, "--seed", 1, "--effort", "low", "--max-turns", 7)
        invoke("run", *SMOKE, *flags, "--out", folder, server=server)
    return folder


def test_the_pilots_settings_are_the_defaults(pilot):
    plan = invoke("plan", "--max-usd", 0.31, "--from", pilot, "--runtime", "local").stdout
    assert (episodes(plan), cost(plan)) == ("Episodes: 10 (tasks 10 x arms 1 x repeats 1)", 0.3)
    assert "templates 10, with 1 each" in plan and "one arm has no other" in plan and "fewer than 15 tasks" in plan
    assert re.search("--suite smoke --arm duckdb .* --effort low --max-turns 7", plan)


def test_a_pilot_is_priced_anew_for_another_model_and_arm(pilot):
    Path("my $prices.toml").write_text("[models.'mine; true']\ninput = 1\noutput = 5\n")
    flags = ("--model", "mine; true", "--prices", "my $prices.toml", *TWO_ARMS, "--runtime", "local")
    plan = invoke("plan", "--max-usd", 0.31, "--from", pilot, *flags).stdout
    assert (episodes(plan), cost(plan)) == ("Episodes: 20 (tasks 10 x arms 2 x repeats 1)", 0.3)
    assert "another model" in plan and "timelake-sql not run" in plan
    assert episodes(invoke(*commands(plan)[0], "--dry-run").stdout) == episodes(plan)


@pytest.mark.parametrize("budget", [0.5, 3, 15, 10_000])
def test_with_no_pilot_it_says_what_it_assumes_and_agrees_with_the_dry_run(budget):
    plan = invoke("plan", "--max-usd", budget, *SMOKE, *TWO_ARMS).stdout
    run, pilot, again = commands(plan)
    dry = invoke(*run, "--dry-run").stdout
    assert (episodes(dry), cost(dry)) == (episodes(plan), cost(plan)) and cost(plan) <= budget
    assert "assumptions, not measurements" in plan and again[-2:] == ["--from", pilot[-1]]
    assert int(episodes(invoke(*pilot, "--dry-run").stdout).split()[1]) >= 30
    assert ("too few templates" in plan, "would add little" in plan) == (budget == 0.5, budget == 10_000)
    assert list(Path().iterdir()) == []


def test_tasks_that_do_not_apply_to_an_arm_cost_and_detect_nothing_there(monkeypatch):
    def plan():
        return invoke("plan", "--max-usd", 12, *SMOKE, *TWO_ARMS).stdout

    def ratio(plan):
        return float(re.search(r"([\d.]+) times the tokens", plan)[1])

    whole = plan()
    rules = SimpleNamespace(obstacle=lambda problem: None if len(problem.template) % 2 else "they are odd")
    monkeypatch.setattr(applicability, "own_language", {"duckdb": rules}.get)
    part = plan()
    run, pilot = (invoke(*command, "--dry-run").stdout for command in commands(part)[:2])
    assert (episodes(run), cost(run)) == (episodes(part), cost(part)) and "do not apply" in episodes(part)
    assert f"A pilot of {episodes(pilot).split()[1]} episodes" in part
    assert "apply to every arm" in part and ratio(part) > ratio(whole)


def test_the_printed_pilot_leads_to_a_measured_plan():
    with MessagesServer(lambda request: message(call("submit_answer", refused=True))) as server:
        _, pilot, again = commands(invoke("plan", "--max-usd", 1, *SMOKE, *TWO_ARMS, server=server).stdout)
        invoke(*pilot, "--jobs", 15, server=server)
        assert "rests on 30 episodes of 15 tasks" in invoke(*again, server=server).stdout


def test_a_dry_run_of_a_begun_folder_goes_by_its_episodes():
    flags = ("run", *SMOKE, "--arm", "duckdb", "--limit", 10, "--jobs", 1, "--out", "run")
    usage = {"input_tokens": 10_000, "output_tokens": 1_000}
    with MessagesServer(lambda request: message(call("submit_answer", refused=True), usage=usage)) as server:
        invoke(*flags, "--max-usd", 0.11, server=server, code=1)
        dry = invoke(*flags, "--dry-run", server=server).stdout
    assert "which leaves 6" in dry and cost(dry) == 0.18


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--max-usd", 0.01], "does not buy one task in each arm"),
        *((["--max-usd", amount], "max_usd") for amount in ("nan", "inf", 0, -1)),
        (["--model", "unheard-of"], "--prices"),
        (["--arm", "duckbd"], "duckbd"),
        (["--from", "."], "not a run folder"),
        (["--mode", "query"], "--suite composed"),
    ],
)
def test_a_bad_plan_names_its_cause(flags, cause):
    result = invoke("plan", "--max-usd", 5, *SMOKE, *TWO_ARMS, *flags, code=2)
    assert cause in result.stderr and not result.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--agent", "guess"], "no tokens to count"), (["--limit", 2], "3 tasks or more"), ([], "Give --suite")],
)
def test_a_run_that_is_no_pilot_is_refused(flags, cause):
    Path("smoke.toml").write_text('workloads = ["plant"]\nscale = 0.1\nfamilies = ["lookup"]')
    suite = () if flags else ("--suite", "smoke.toml")
    with MessagesServer(lambda request: message(call("submit_answer", refused=True))) as server:
        invoke("run", *SMOKE, *suite, "--arm", "duckdb", "--limit", 3, *flags, "--out", "run", server=server)
    assert cause in invoke("plan", "--max-usd", 5, "--from", "run", "--runtime", "local", code=2).stderr


def test_over_many_seeds_the_estimate_is_close_and_the_budget_is_enough():
    close, enough = rates(Pilot(tasks=15, arms=2, by_template=0.5), trials=200, seed=1)
    assert close > 0.87 and enough > 0.87


@pytest.mark.parametrize("study", [Study(70, 3), Study(70, 3, clustering=0.1, pilot_tasks=140)])
def test_the_report_finds_what_the_plan_calls_detectable(study):
    assert rates(study, trials=200, seed=1) == pytest.approx([0.8, 0.8], abs=0.09)
