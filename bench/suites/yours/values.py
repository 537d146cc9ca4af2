"""From cells to numbers and truth values."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bench.core.errors import InputError
from bench.suites.yours.columns import Field
from bench.suites.yours.files import is_parquet, missing_key
from bench.suites.yours.spellings import EITHER, FALSE, GROUPING, NO_VALUE, TRUE, is_number, number_pattern
from bench.suites.yours.stage import Stage, listed, literal

_NINES = (999, 9_999, 99_999, 999_999, 9_999_999, 999.9, 9_999.9, 99_999.9, 999.99, 9_999.99, 6_999, 7_999)
_SENTINELS = (*_NINES, *(-code for code in _NINES), -99, -99.9, -99.99, -999.25, -32_768, -32_767, 32_767, 65_535)
_HUGE = 1e30
"""Beyond this are the fill values of NetCDF and of instruments, and the largest floats."""


@dataclass(frozen=True)
class _Spelling:
    """How many of a column's cells in one file are spelled in some way."""

    point: int
    comma: int
    either: int
    dots: int
    commas: int
    exponents: int
    padded: int
    longest: int


def is_empty(cell: str) -> str:
    return f"({cell} IS NULL OR lower({cell}) IN {listed(NO_VALUE)})"


def truth(field: Field) -> str:
    cell = f"lower({field.cell})"
    return f"CASE WHEN {cell} IN {listed(TRUE)} THEN true WHEN {cell} IN {listed(FALSE)} THEN false END"


def numbers(stage: Stage, fields: Sequence[Field]) -> dict[str, str]:
    """The SQL for each column's number, which is NULL where a cell is none. It settles which columns are whole."""
    spellings = {field.name: _spellings(stage, field) for field in fields}
    in_file: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for by_file in spellings.values():
        for file, seen in by_file.items():
            in_file[file].update(_votes(seen))
    in_table = sum((votes for file, votes in in_file.items() if stage.layouts[file].delimiter), Counter[str]())
    sql, with_commas = {}, set()
    for field in fields:
        by_file = spellings[field.name]
        marks = {file: _mark(stage, field, file, seen, in_file[file], in_table) for file, seen in by_file.items()}
        if field.options.type is None:
            parts = any(
                seen.exponents or (seen.dots if marks[f] == "." else seen.commas) for f, seen in by_file.items()
            )
            codes = any(seen.padded or seen.longest > 19 for seen in by_file.values())
            field.type = "float" if parts or not field.mostly(bool) else "string" if codes else "int"
        if not stage.options.decimal and any(
            not _votes(seen) and (seen.commas if marks[f] == "." else seen.dots) for f, seen in by_file.items()
        ):
            stage.found.append(f"Guessed from other numbers that marks in {field.name} separate thousands (decimal).")
        commas = [file for file, mark in marks.items() if mark == ","]
        with_commas.update(commas)
        if field.type != "string":
            sql[field.name] = _number(field, commas)
    if with_commas and not stage.options.decimal:
        stage.found.append("Numbers have decimal commas" + " in some files" * (len(with_commas) < len(in_file)) + ".")
    return sql


def _signed(field: Field) -> str:
    return f"replace({field.cell}, '\u2212', '-')"


def _matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def _spellings(stage: Stage, field: Field) -> dict[int, _Spelling]:
    rows = stage.all(f"""
        SELECT file, count_if(point AND NOT comma), count_if(comma AND NOT point), count_if({_matches("s", EITHER)}),
            count_if(contains(s, '.')), count_if(contains(s, ',')), count_if(contains(s, 'e') OR contains(s, 'E')),
            count_if(s LIKE '0_%'), max(strlen(s))
        FROM (
            SELECT file, s, {_matches("s", number_pattern("."))} AS point, {_matches("s", number_pattern(","))} AS comma
            FROM (SELECT file, {_signed(field)} AS s FROM cells)
        ) WHERE point OR comma GROUP BY file ORDER BY file""")
    return {file: _Spelling(*counts) for file, *counts in rows}


def _votes(seen: _Spelling) -> Counter[str]:
    return +Counter({".": seen.point, ",": seen.comma})


def _mark(stage: Stage, field: Field, file: int, seen: _Spelling, in_file: Counter[str], in_table: Counter[str]) -> str:
    """The decimal mark of a column in a file: the one that it shows, or else that the file or the table does."""
    layout = stage.layouts[file]
    if is_parquet(layout.path):
        return "."
    if stage.options.decimal:
        return stage.options.decimal
    if votes := _votes(seen):
        return votes.most_common(1)[0][0]
    if len(marks := +in_file or in_table) == 1:
        return next(iter(marks))
    if not seen.either or (not seen.commas and layout.delimiter == ","):
        return "."
    place, cell = stage.first(f"file = {file} AND {_matches(_signed(field), EITHER)}", field.cell) or ("", "")
    problem = f"{field.name} is {cell}, whose mark may be a decimal one or may separate thousands"
    mark, other = ("," if "," in cell else "."), ("." if "," in cell else ",")
    raise stage.unsettled(place, problem, f'decimal = "{mark}"', f'or "{other}"')


def _number(field: Field, commas: Collection[int]) -> str:
    cell = _signed(field)

    def spelled(mark: str) -> str:
        other = "," if mark == "." else "."
        bare = f"replace(regexp_replace({cell}, {literal(f'[{other}{GROUPING}]')}, '', 'g'), ',', '.')"
        plain = _matches(field.cell, r"-?\d+(\.\d+)?" if mark == "." else r"-?\d+")
        return f"CASE WHEN {plain} THEN {field.cell} WHEN {_matches(cell, number_pattern(mark))} THEN {bare} END"

    text = f"CASE WHEN file IN {listed(commas)} THEN {spelled(',')} ELSE {spelled('.')} END" if commas else spelled(".")
    value = f"TRY_CAST({text} AS DOUBLE)"
    if field.type == "int":
        return f"CASE WHEN {value} % 1 = 0 THEN TRY_CAST({text} AS BIGINT) END"
    return f"nullif(nullif({value} + 0.0, 'inf'::DOUBLE), '-inf'::DOUBLE)"  # Adding zero turns -0.0 into 0.0.


def unreadable(stage: Stage, field: Field, place: str, cell: str) -> InputError:
    wanted = {"float": "a number like the others", "int": "a whole number", "bool": "true or false"}[field.type]
    wider = "float" if field.type == "int" and is_number(cell[1:-1]) else "string"
    key = missing_key(cell)
    other = f'if it stands for no value, or else type = "{wider}" for the column'
    return stage.unsettled(place, f"{field.name} is {cell}, which is not {wanted}", key, other)


def without_sentinels(stage: Stage, field: Field, column: str, *, guess: bool) -> str:
    """The SQL for a column of `typed`, with NULL for the numbers that stand for no reading.

    One is guessed if it is a usual code, and over three times as far from zero as any other reading on its side.
    """
    declared = [each for each in stage.options.missing if not isinstance(each, str)]
    usual = f"({column} IN {listed(map(float, _SENTINELS))} OR abs({column}::DOUBLE) >= {_HUGE})"
    if field.options.sentinels is None and guess:
        codes, low, high = stage.one(f"""
            SELECT list(DISTINCT {column}) FILTER ({usual}), min({column}) FILTER (NOT {usual}),
                max({column}) FILTER (NOT {usual}) FROM typed WHERE {column} NOT IN {listed([*declared, 0.0])}""")
        codes = sorted(codes or ()) if len(codes or ()) < len(_SENTINELS) else []
        far = [code for code in codes if code < 3 * min(low or 0, 0) or (high and code > 3 * max(high, 0))]
        if far:
            field.options = field.options.model_copy(update={"sentinels": tuple(map(float, far))})
            stage.found.append(f"Guessed that {_spell(far)} in {field.name} means no reading (sentinels).")
        if near := [code for code in codes if code not in far and code <= -999]:
            stage.found.append(f"Kept {_spell(near)} in {field.name} as a reading, since others are near (sentinels).")
    if not (codes := [*declared, *(field.options.sentinels or ())]):
        return column
    among = f"{column} IN {listed(map(float, codes))}"
    [count] = stage.one(f"SELECT count(*) FROM typed WHERE {among}")
    stage.remark(count, f"Cells of {field.name} that hold {_spell(codes)}, and are NULL")
    return f"CASE WHEN NOT {among} THEN {column} END"


def _spell(codes: Sequence[float]) -> str:
    return " or ".join(f"{code:.10g}" for code in codes)
