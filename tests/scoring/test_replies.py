import pytest

from bench.core.protocol import QueryResult
from bench.scoring.replies import compare_replies, compare_results, same_error

OLD = "tag,v\na,1.5\nb,2.000000001\nc,2.000000001"


@pytest.mark.parametrize(
    ("new", "sql", "match"),
    [
        ("tag,v\na,1.5\nb,2\nc,2.000000002", None, "same"),
        ("tag,v\na,1.5\nb,2.000001\nc,2", None, "different"),
        ("tag,v\nb,2\na,1.5\nc,2", None, "different"),
        ("tag,v\nb,2\na,1.5\nc,2", "SELECT tag, v FROM t", "same"),
        ("tag,v\nb,2\na,1.5\nc,2", "SELECT tag, v FROM t ORDER BY tag", "different"),
        ("tag,v\nb,2\na,1.5\nc,2", "SELECT tag, v FROM t ORDER BY hidden", "different"),
        ("tag,v\na,1.5\nc,2\nb,2", "SELECT tag, avg(x) AS v FROM t GROUP BY 1 ORDER BY avg(x)", "same"),
        ("tag,v\na,1.5\nb,2", "SELECT tag, v FROM t", "different"),
        ("tag,w\na,1.5\nb,2\nc,2", "SELECT * FROM t", "different"),
        ("tag,v\na,1.5\nb,2\nd,7", "SELECT tag, v FROM t", "different"),
        ("tag,v\na,1.5\nb,2\nd,7", "SELECT tag, v FROM t LIMIT 10", "different"),
        ("tag,v\na,1.5\nb,2\nd,7", "SELECT tag, v FROM t LIMIT 3", "undecided"),
        ("tag,v\na,1.5\nb,2\nd,2", "SELECT tag, v FROM t ORDER BY 2 LIMIT 3", "undecided"),
        ("tag,v\nz,1.5\nb,2\nc,2", "SELECT tag, v FROM t ORDER BY 2 LIMIT 3", "different"),
    ],
)
def test_only_open_row_order_and_last_digits_may_differ(new, sql, match):
    assert compare_replies(OLD, new, sql, "duckdb") == match


def test_whole_numbers_must_be_equal():
    assert compare_replies("n\n10000000000", "n\n10000000001", "SELECT count(*) AS n FROM t", "duckdb") == "different"


GUESS = "Invalid function 'build_name'.\nDid you mean 'bool_and'?"


@pytest.mark.parametrize(
    ("new", "same"),
    [
        (GUESS.replace("bool_and", "bit_and"), True),
        (GUESS.replace("build_name", "other_name"), False),
        ("Invalid function 'build_name'.", False),
        (f"{GUESS}\nHint: there is none.", False),
    ],
)
def test_of_an_error_only_the_engines_guess_may_differ(new, same):
    assert same_error(GUESS, new, "timelake") == same
    submitted = compare_results(QueryResult(error=GUESS), QueryResult(error=new), "SELECT build_name()", "timelake")
    assert submitted == ("same" if same else "different")


def test_an_error_may_quote_the_files_of_another_load():
    plan = "files=[store/readings/day=2026-02-02/01a2cb70-7b20-754c-a4a2-0236946536b9.parquet]"
    assert same_error(plan, plan.replace("cb70-7b20", "cc0c-735b"), "timelake")
    assert not same_error(plan, plan.replace("02-02", "02-03"), "timelake")


def test_a_guess_in_a_row_is_data():
    assert compare_replies("v\nDid you mean a", "v\nDid you mean b", "SELECT v FROM t", "timelake") == "different"
