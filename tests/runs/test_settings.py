"""Nothing that a user sets is silently ignored or mixed."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from bench.agents.choice import describe_agent
from bench.core.errors import InputError
from bench.core.userfiles import read_toml
from bench.publishing.designs import Design, full_study
from bench.runs.plan import resume_differences
from bench.settings import VARIABLES, load_settings
from tests.runs.test_command import LOCAL, invoke
from tests.support.paths import ROOT
from tests.support.tiny_suite import experiment


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("BENCH_MAXUSD=20", "line 1: 'BENCH_MAXUSD' is not a setting. The nearest is BENCH_MAX_USD"),
        ("# A cap.\n\nexport bench_max_uds=20", "line 3.*nearest is BENCH_MAX_USD"),
        ("BENCH_BUDGET=20", "not a setting"),
        ("BNECH_MAX_USD=20", "nearest is BENCH_MAX_USD"),
        ("BENCH-MAX-USD=20", "nearest is BENCH_MAX_USD"),
        ("BENCH_API_KEY=secret", "nearest is ANTHROPIC_API_KEY"),
        ("ANTHROPIC_BASEURL=http://secret", "nearest is ANTHROPIC_BASE_URL"),
        ("A=1\r\n\r\nBENCH_MAX_USD: 20", "line 3 cannot be read"),
        ("BENCH_MAX_USD", "line 1 cannot be read"),
        ("set BENCH_MAX_USD=20", "line 1 cannot be read"),
        ("ANTHROPIC_API_KEY:secret==", "line 1 cannot be read"),
        ("\u200bBENCH_MAX_USD=20", "zero width space"),
        ('ANTHROPIC_API_KEY="secret\nBENCH_MAX_USD=20', "line 1 cannot be read"),
        ('OTHER="secret\nBENCH_MAX_USD=20\nMORE="x"', "line 2 is not read, since the quote on line 1"),
        ("OTHER='secret\nBENCH_MAX_USD=20\nMORE=x'", "line 2 is not read, since the quote on line 1"),
        ("OTHER=secretBENCH_MAX_USD=20", "line 1: BENCH_MAX_USD needs a line of its own"),
        ("BENCH_MAX_USD=${NO_SUCH_CAP}", "a variable that is not set"),
        ("BENCH_MAX_USD=20".encode("utf-16-le").decode(), "not UTF-8"),
    ],
)
def test_a_setting_that_would_not_be_read_stops_with_its_cause(text, cause):
    Path(".env").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        load_settings()
    assert "secret" not in str(refusal.value)


def test_other_programs_lines_are_harmless():
    Path(".env").write_text(
        'PGBENCH_JOBS=9\nJOBS=9\nANTHROPIC_API_KEY_2=x\nBENCH_TEST_REQUIRE=docker\nPEM="a\nb"\nnot a setting\n'
        '# BENCH_MAXUSD=1\nGO="BENCH_JOBS=9 bench run"\nCAP=20\nexport bench_max_usd = "${CAP}" # USD\nBENCH_SEED=\n'
    )
    settings = load_settings()
    assert (settings.max_usd, settings.jobs, settings.seed) == (20, 4, None)


def test_in_the_environment_only_a_near_miss_stops(monkeypatch, capsys):
    for name in ("BENCH_TEST_SEED", "BENCH_COLOUR", "MAX_USD"):
        monkeypatch.setenv(name, "1")
    load_settings()
    assert capsys.readouterr().err == "Warning: The variable 'BENCH_COLOUR' is not a setting, and is not used.\n"
    monkeypatch.setenv("BENCH_MAXUSD", "20")
    with pytest.raises(InputError, match="nearest is BENCH_MAX_USD"):
        load_settings()


@pytest.mark.parametrize("file", ["compose.yaml", "docs/running.md"])
def test_every_setting_is_passed_on_and_documented(file):
    assert set(re.findall(r"[A-Z]+_[A-Z_]+", (ROOT / file).read_text())) >= set(VARIABLES)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("seed =\u00a07", r"U\+00A0 \(no-break space"),
        ("a = 1\nname = \u201cmine\u201d\nb = 2", "left double quotation mark"),
        ('name = "mine\u201d', "right double quotation mark"),
        ("input = \u22121", "minus sign"),
        ('unit = "\u00b0C"\u200b', "zero width space"),
    ],
)
def test_an_odd_character_in_toml_is_named(text, name):
    Path("file.toml").write_text(text)
    with pytest.raises(InputError, match=name):
        read_toml(Path("file.toml"))


def test_another_base_url_is_another_experiment_and_is_not_stored():
    def at(url):
        return load_settings(ANTHROPIC_BASE_URL=url, runtime="local")

    first = experiment(at("http://localhost/gateway")).manifest
    assert "localhost" not in first.model_dump_json()
    for same in ("HTTP://me:password@LocalHost:80/gateway/?key=1", "http://localhost/gateway/v1/"):
        assert describe_agent(at(same)) == first.agent
    for other in ("http://localhost:81/gateway", "http://localhost/other", "http://127.0.0.1/gateway"):
        [difference] = resume_differences(first, experiment(at(other)).manifest)
        assert difference.startswith("model setting base URL digest")
    with pytest.raises(InputError, match="host or port"):
        describe_agent(at("http://localhost:port"))


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        (["--prices", "prices.toml"], "prices no model of this run.*nearest id is 'claude-sonnet-5.6'"),
        (["--data", "."], "does not use --data"),
        (["--agent", "guess", "--model", "m", "--max-usd", 1], "does not use --model, --max-usd"),
        (["--prices", "prices.toml", "--model", "other"], None),
    ],
)
def test_what_is_only_unused_gets_one_warning(flags, warning):
    Path("prices.toml").write_text(
        '[models]\n"claude-sonnet-5.6" = {input = 1, output = 2}\nother = {input = 1, output = 2}'
    )
    result = invoke("run", *LOCAL, "--dry-run", *flags)
    assert result.exit_code == 0 and result.stderr.count("Warning:") == bool(warning)
    assert re.search(warning or "", result.stderr)


def test_the_experiment_takes_the_seed_and_the_published_scripts_do_not(monkeypatch):
    monkeypatch.setattr("bench.publishing.designs.entries_for", lambda variants, settings: [])
    monkeypatch.setattr("bench.publishing.designs.load_suite", lambda settings: SimpleNamespace(tasks=()))
    monkeypatch.setattr(
        "bench.publishing.designs.Experiment.plan", lambda settings, *_: SimpleNamespace(manifest=settings.seed)
    )
    assert (full_study(load_settings()).name, full_study(load_settings()).seed) == ("full-claude-sonnet-5-6", "fresh")
    monkeypatch.setenv("BENCH_SEED", "0")
    assert (full_study(load_settings()).name, full_study(load_settings()).seed) == ("full-claude-sonnet-5-6-seed-0", 0)
    assert Design("name", "smoke", "reference", ()).plan(load_settings()).manifest is None
