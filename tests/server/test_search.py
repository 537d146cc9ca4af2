"""The search by words, and the pages of a listing."""

import re

import pytest

from bench.core.protocol import Limits
from bench.server.paging import paged_rows
from bench.server.search import Index, query_words
from bench.server.toolkit import Rows, ToolFailure, ToolOptions

TEXTS = [
    "Discharge pressure high alarm limit, pump 3",
    "PUMP 3 DISCH PRESS",
    "Pump #13 - Discharge Pressure",
    "Chiller 1 oil temperature on ai3",
    "Chiller #03 - Oil Temperature",
    "M003.outletPressure",
    "Feeder FDR1 of hall 2",
    "Feeder FDR2 of hall 1",
    "Analyser AT1",
    "Fan speed in m/s",
]


def found(query):
    index = Index(len(TEXTS))
    for entry, text in enumerate(TEXTS):
        index.add(text, [entry], prose=True)
    return [TEXTS[entry] for entry in index.search(query_words(query)).entries]


@pytest.mark.parametrize(
    ("query", "entries"),
    [
        ("pumps 3", [1, 0]),
        ("chiller 3", [4]),
        ("outlet pressure", [5]),
        ("m3 outlet", [5]),
        ("FDR2", [7]),
        ("AT1", [8]),
        ("the chiller's oil", [4, 3]),
        ("the analyser\u2019s", [8]),
        ("humidity", []),
        ("", range(len(TEXTS))),
    ],
)
def test_the_entries_with_the_most_words_are_found(query, entries):
    assert found(query) == [TEXTS[entry] for entry in entries]


def test_an_abbreviation_and_its_word_find_one_another():
    assert set(found("pump 3 discharge pressure")) == set(found("pump 3 disch press")) == set(TEXTS[:2])


def test_a_query_of_no_words_is_not_taken_for_an_empty_one():
    with pytest.raises(ToolFailure, match="no word to look for"):
        found("* of the %")


@pytest.mark.parametrize("limits", [Limits(rows=7), Limits(reply_bytes=300)])
def test_the_pages_hold_every_row_once_and_fit(limits):
    names = [f"table_{number}_{'é' * (number % 9)}" for number in range(60)]
    rows, options = Rows(("table",), [(name,) for name in names]), ToolOptions(limits)
    read, offset = [], 0
    while True:
        text = paged_rows(rows, [], options, offset)
        assert len(text.encode()) <= limits.reply_bytes
        read += text.partition("\n\n")[0].splitlines()[1:]
        if not (onward := re.search(r"offset (\d+) gives the next", text)):
            break
        offset = int(onward[1])
    assert (read, offset > 0) == (names, True)
    with pytest.raises(ToolFailure, match="the whole result has 60 rows"):
        paged_rows(rows, [], options, 60)
