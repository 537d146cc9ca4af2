from datetime import UTC, datetime

import pytest

from bench.core.answer import Answer, Interval
from bench.core.errors import InputError
from bench.scoring.task import grade
from bench.suites.yours.questions.options import Own, Questions, inlined
from bench.suites.yours.questions.own import own_tasks
from tests.questions.conftest import dataset_of, table


def at(hour, minute=0):
    return datetime(2026, 3, 1, hour, minute, tzinfo=UTC)


def during(start, end=None):
    return {"interval": Interval(start=start, end=end or start)}


@pytest.fixture(scope="module")
def task_of(datasets):
    rooms = dataset_of(datasets, table("rooms", [0, 3_600, 7_200], room=["a", "b", "b"], temp=[20.5, 23.25, 19.0]))
    return lambda **keys: own_tasks([Own(**{"question": "Which?", **keys})], rooms)[0]


@pytest.mark.parametrize(
    ("keys", "right", "wrong"),
    [
        ({"value": 20, "unit": "degC", "tolerance": 0.5}, {"value": 68.8, "unit": "degF"}, {"value": 20.0}),
        ({"value": 5, "unit": "degC", "difference": True}, {"value": 9, "unit": "degF"}, {"value": 41, "unit": "degF"}),
        ({"value": -200, "tolerance": "2 %"}, {"value": -204}, {"value": -204.1}),
        ({"value": 10_000}, {"value": 10_000}, {"value": 10_001}),
        ({"value": 100.5}, {"value": 100.6}, {"value": 100.61}),
        ({"value": 45}, {"value": 45, "unit": "%"}, {"value": 0.45}),
        ({"value": 0.45}, {"value": 45, "unit": "%"}, {"value": 45}),
        ({"entities": "Süd"}, {"entities": ["süd"]}, {"entities": ["Süd", "Nord"]}),
        ({"time": "2026-03-01T09:00+01:00", "slack_seconds": 60}, during(at(8, 1)), during(at(9))),
        ({"start": at(1), "end": at(2)}, during(at(1), at(2)), during(at(1))),
        ({"refused": True}, {"refused": True}, {"value": 1}),
        ({"sql": "SELECT avg(temp) FROM rooms;"}, {"value": 20.92}, {"value": 21}),
        ({"sql": "SELECT room FROM rooms -- now()"}, {"entities": ["b", "a"]}, {"entities": ["a"]}),
        ({"sql": "SELECT min(time), max(time) FROM rooms"}, during(at(0), at(2)), during(at(0))),
        ({"sql": "SELECT CAST(max(time) AS DATE) FROM rooms"}, during(at(0)), during(at(2))),
        ({"sql": "SELECT max(time) - min(time) FROM rooms"}, {"value": 2, "unit": "h"}, {"value": 2, "unit": "s"}),
        (
            {"sql": "SELECT max(time) - min(time) FROM rooms", "unit": "min", "tolerance": 1},
            {"value": 121, "unit": "min"},
            {"value": 122, "unit": "min"},
        ),
        (
            {"sql": "FROM rooms ORDER BY temp DESC LIMIT 1"},
            {"value": 23.25, "entities": ["b"], **during(at(1))},
            {"value": 23.25, "entities": ["a"], **during(at(1))},
        ),
    ],
)
def test_an_answer_is_marked_as_its_keys_say(task_of, keys, right, wrong):
    task = task_of(**keys)
    assert [grade(task, Answer(**each)).correct for each in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("SELECT tmep FROM rooms", "tmep"),
        ("SELECT temp FROM rooms WHERE temp > 99", "no row"),
        ("SELECT max(temp) FROM rooms WHERE temp > 99", "NULL"),
        ("SELECT temp FROM rooms", r"returns 3 of \(float\)"),
        ("SELECT true", r"returns 1 of \(bool\)"),
        ("SELECT 1 / 0", "not finite"),
        ("SELECT max(time), min(time) FROM rooms", "before its first"),
        ("SELECT CAST(range AS VARCHAR) FROM range(201)", "more than 200 rows"),
        ("SELECT count(*) FROM rooms WHERE time > NOW() - INTERVAL 1 DAY", "NOW differs from run to run"),
        ("SELECT count(*) FROM rooms WHERE time < current_date", "current_date differs"),
        ("DROP VIEW rooms", "read-only"),
        ("SELECT count(*) FROM 'other.csv'", "other.csv"),
    ],
)
def test_sql_that_gives_no_answer_is_refused_with_its_question(task_of, tmp_path, sql, fault):
    (tmp_path / "other.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match=f"(?s)question 'Which\\?' gives no answer: .*{fault}"):
        task_of(sql=sql)


def test_sql_has_a_time_limit(task_of, monkeypatch):
    monkeypatch.setattr("bench.suites.yours.questions.own.SQL_SECONDS", 0.1)
    with pytest.raises(InputError, match=r"took more than 0\.1 s"):
        task_of(sql="SELECT sum(hash(range)) FROM range(10000000000)")


def test_questions_that_differ_in_numbers_and_names_are_one_kind(task_of):
    questions = ["Peak of 'a' on 2026-03-01?", 'Peak of "b" on 2026-03-12?', "Mean of 'a' on 2026-03-01?"]
    first, second, third = (task_of(question=each, value=2) for each in questions)
    assert first.template == second.template != third.template
    assert first.id != second.id
    assert task_of(value=2, kind="Daily peak").template == "own-daily-peak"


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({}, "in one way"),
        ({"value": 1, "sql": "SELECT 1"}, "in one way"),
        ({"answer": 1}, "answer: unknown key"),
        ({"value": "1,5"}, "value: "),
        ({"value": 1, "tolerance": -1}, "not negative"),
        ({"value": 1, "unit": "furlongz"}, "furlongz"),
        ({"value": 50, "unit": "%", "tolerance": "2%"}, "in points"),
        ({"time": "2026-03-01T08:00"}, "time: .*timezone"),
        ({"time": at(1), "tolerance": 5}, "slack_seconds"),
        ({"start": at(1)}, "both start and end"),
        ({"question": "first?", "value": 2}, "repeat. The first: Question 1"),
    ],
)
def test_a_faulty_question_is_named_by_its_place(tmp_path, keys, fault):
    with pytest.raises(InputError, match=f"^Question 2 of .*{fault}"):
        inlined({"own": [{"question": "First?", "value": 1}, {"question": "Second?", **keys}]}, tmp_path)


def from_sheet(folder, text, **keys):
    (folder / "q.csv").write_bytes(text.encode())
    return Questions(**inlined({"file": "q.csv", **keys}, folder)).own


@pytest.mark.parametrize(
    "text",
    [
        'question,value,tolerance,entities,time\n"Hot, where?",1234.5,2.5%,Süd|Nord,2026-03-01T08:00:00Z\n',
        "\ufeffOur questions;;\r\n;;\r\nQuestion;Value;Tolerance;Entities;Time;\r\n\r\n"
        "Hot, where?;1.234,5;2,5 %;Süd | Nord;2026-03-01 09:00+01:00;\r\n;;;;\r\n",
        'time\tentities\tquestion\ttolerance\tvalue\n2026-03-01 08:00 UTC\t"Süd\nNord"\t Hot, where? \t2.5%\t1 234.5',
    ],
)
def test_a_sheet_reads_alike_however_it_was_saved(tmp_path, text):
    keys = {"value": 1234.5, "tolerance": "2.5%", "entities": ["Süd", "Nord"], "time": at(8)}
    assert from_sheet(tmp_path, text) == (Own(question="Hot, where?", **keys),)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("question;value\nA?;1\nB?;1.234\n", "line 3: value is '1.234'.*decimal = "),
        ("question,value\nA?,21 °C\n", "line 2: .*the column unit"),
        ("question,value\nA?,1,5\n", "line 2: '5' is under no heading"),
        ("question,time\nA?,01/02/2026 08:00\n", "line 2: .*UTC offset"),
        ('question,entities\nA?,"a, b"\n', r"line 2: .*Put \| between"),
        ('question,value\n"A?,1\n', "line 2, is not valid CSV"),
        ("question,value,tolerence\nA?,1,2\n", "column 'tolerence'. Name it tolerance"),
        ("question,value,Value\nA?,1,2\n", "value more than once"),
        ("frage,value\nA?,1\n", "no header with a column named question"),
        ("question,value\n", "no question below"),
    ],
)
def test_a_sheet_that_is_wrong_or_ambiguous_says_where(tmp_path, text, fault):
    with pytest.raises(InputError, match=f"q.csv.*{fault}"):
        from_sheet(tmp_path, text)


def test_a_column_of_the_users_is_passed_over_aloud(tmp_path, capsys):
    assert from_sheet(tmp_path, "question,Asked by,value\nA?,Ann,2\n") == (Own(question="A?", value=2),)
    assert "'asked_by'" in capsys.readouterr().err


def test_the_decimal_sign_settles_a_number(tmp_path):
    values = [from_sheet(tmp_path, "question;value\nA?;1.234\n", decimal=sign)[0].value for sign in ".,"]
    assert values == [1.234, 1234]
