"""Which columns a table has, under which names and of which types, and which of them holds its time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product, zip_longest

from bench.core.catalog import ColumnType
from bench.core.errors import InputError
from bench.core.units import is_readable
from bench.suites.yours.dates import PERIOD, is_time, is_time_of_day
from bench.suites.yours.files import shown
from bench.suites.yours.layout import Layout, folded
from bench.suites.yours.names import TIME_NAME, free_name, plain, split_unit
from bench.suites.yours.options import ColumnOptions
from bench.suites.yours.spellings import is_nothing, is_number
from bench.suites.yours.stage import Stage, listed, literal

_SAMPLE = 60
_EPOCHS = [(1e8 * 1000**power, 5e9 * 1000**power) for power in range(4)]
_NARROW = "\u00a0\u202f"
_WITH_UNIT = re.compile(rf"(.*\d)([ {_NARROW}]\D\S{{0,11}}|[%°]\D?|[^\W\d]\D{{0,5}})")
SPREADSHEET_DAYS = (20_000, 80_000)


@dataclass(eq=False)
class Field:
    """A column while it is being worked out."""

    name: str
    options: ColumnOptions
    cell: str = ""
    """The SQL for its text."""
    sample: Sequence[str] = ()
    type: ColumnType = "string"

    def mostly(self, test: Callable[[str], object]) -> bool:
        cells = [cell for cell in self.sample if not is_nothing(cell)]
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    @property
    def counts_time(self) -> bool:
        """Whether its numbers could be seconds, or a smaller unit, since 1970."""
        return self.mostly(lambda cell: any(low <= _size(cell) < high for low, high in _EPOCHS))


def _size(cell: str) -> float:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d*)?([eE]\+?\d+)?", cell) else 0


def headers_of(layouts: Sequence[Layout]) -> dict[str, str]:
    """Each header of any file, with its unit."""
    found: dict[str, tuple[str, str]] = {}
    for layout in layouts:
        for header, unit in zip_longest(layout.headers, layout.units[: len(layout.headers)], fillvalue=""):
            first, known = found.get(folded(header), (header, ""))
            found[folded(header)] = (first, known or unit)
    return dict(found.values())


def named(layouts: Sequence[Layout]) -> list[Field]:
    """A column for each header. Where the name loses something, the header is its description."""
    fields: dict[str, Field] = {}
    headers = headers_of(layouts)
    for header, unit in headers.items():
        words, own_unit = split_unit(header, headers)
        name = free_name(words, "column", fields)
        description = "" if folded(words) in (name, name.replace("_", " ")) else words[:2_000]
        given = None if folded(header) == name else header
        fields[name] = Field(
            name, ColumnOptions(header=given, unit=(own_unit or unit)[:2_000], description=description)
        )
    return list(fields.values())


def check_headers(stage: Stage, fields: Sequence[Field], layouts: Sequence[Layout]) -> None:
    wanted = {folded(header): (header, field) for field in fields for header in field.options.headers(field.name)}
    for header, field in wanted.values():
        lacking = [layout for layout in layouts if layout.place_of(header) is None]
        if len(lacking) == len(layouts) or (lacking and field.name == stage.options.time_column):
            place = shown(lacking[0].path) + f", line {lacking[0].header_line}" * bool(lacking[0].header_line)
            raise InputError(
                f"{place}: no header is {header!r}. They are {repr(list(lacking[0].headers))[1:-1][:300]}. "
                f"Set header in tables.{stage.name}.columns.{field.name}, or the table's header_line or delimiter."
            )
        stage.remark(len(lacking), f"Files that lack {field.name}, which is NULL in their rows")
    if unread := [header for header in headers_of(layouts) if folded(header) not in wanted]:
        stage.found.append(f"Left out the columns that the suite file does not list: {', '.join(map(repr, unread))}.")
    for header, unit in headers_of(layouts).items():
        for layout in (each for each in layouts if unit and each.units and folded(header) in wanted):
            at = layout.place_of(header)
            if at is not None and (other := "".join(layout.units[at : at + 1])) not in ("", unit):
                raise InputError(
                    f"{shown(layout.path)}, line {layout.units_line}: {header!r} is in {other!r} here, and in {unit!r} "
                    f"in an earlier file. Put them in two tables, by tables.{stage.name}.files."
                )


def by_file(values: Sequence[str]) -> str:
    """The SQL for a text that depends on the row's file."""
    return f"[{', '.join(map(literal, values))}][file + 1]"


def take_samples(stage: Stage, fields: Sequence[Field], labels: Sequence[str]) -> None:
    """Gives each its SQL, in which the texts in `missing` are NULL, and some cells from all over the table."""
    texts = [each for each in stage.options.missing if isinstance(each, str)]
    for field in fields:
        cells = [stage.cell(header) for header in field.options.headers(field.name)]
        field.cell = by_file(labels) if not cells else cells[0] if len(cells) == 1 else _joined(cells)
        if texts:
            field.cell = f"CASE WHEN {field.cell} NOT IN {listed(texts)} THEN {field.cell} END"
    picks = (f"min_by({f.cell}, hash(n), {_SAMPLE}) FILTER ({f.cell} IS NOT NULL)" for f in fields)
    for field, sample in zip(fields, stage.one(f"SELECT {', '.join(picks)} FROM cells"), strict=True):
        field.sample = sample or ()


def _joined(cells: Sequence[str]) -> str:
    return f"nullif(concat_ws(' ', {', '.join(cells)}), '')"


def join_date_and_clock(stage: Stage, fields: list[Field]) -> bool:
    """Makes one column of a date, its time of day and any AM or PM after that, if there are such."""
    days = [each for each in fields if each.mostly(lambda cell: is_time(cell) and not re.search(r":(?!00)", cell))]
    clocks = [each for each in fields if each.mostly(is_time_of_day)]
    apart = {(day, clock): abs(fields.index(day) - fields.index(clock)) for day, clock in product(days, clocks)}
    for day, clock in sorted(apart, key=apart.__getitem__):
        if TIME_NAME.match(clock.name) or (apart[day, clock] == 1 and _divides_days(stage, day, clock)):
            after = fields[fields.index(clock) + 1 :][:1]
            parts = [day, clock, *(each for each in after if each.mostly(re.compile("[ap]m", re.I).fullmatch))]
            headers = tuple(header for each in parts for header in each.options.headers(each.name))
            place = min(map(fields.index, parts))
            fields[:] = [each for each in fields if each not in parts]
            name = free_name("time", "", [each.name for each in fields])
            fields.insert(place, Field(name, ColumnOptions(header=headers, unit=clock.options.unit)))
            stage.found.append(f"Guessed that {' and '.join(each.name for each in parts)} make one time (header).")
            return True
    return False


def _divides_days(stage: Stage, day: Field, clock: Field) -> bool:
    """A sunrise or a duration beside a date is not its time of day."""
    dates, times = stage.one(
        f"SELECT count(DISTINCT {day.cell}), count(DISTINCT ({day.cell}, {clock.cell})) FROM cells"
    )
    return bool(times > 1.5 * dates)


def take_unit(field: Field) -> None:
    """Moves a unit that follows each number, as in `45%` or `21.5 °C`, from the cells to the column."""
    found = [_WITH_UNIT.fullmatch(cell) for cell in field.sample if not is_nothing(cell)]
    units = {match[2].strip() if match and is_number(match[1]) else "" for match in found}
    unit = units.pop() if len(units) == 1 else ""
    is_code = field.options.type is None and field.mostly(re.compile(r"\d+[^\W\d]\D*").fullmatch)  # As is 2A.
    if unit and field.options.type in (None, "float", "int") and is_readable(unit) and not is_code:
        field.cell = f"regexp_replace({field.cell}, {literal(f'[ {_NARROW}]*{re.escape(unit)}$')}, '')"
        field.sample = [match[1] for match in found if match]
        field.options = field.options.model_copy(update={"unit": field.options.unit or unit})


def take_start(stage: Stage, field: Field) -> None:
    """Keeps the start of periods such as 04:00-05:00. Unlike an offset, their end moves on with their start."""
    if field.options.time_format or field.options.type not in (None, "timestamp"):
        return
    found = (re.search(rf"(?<![\d:]){PERIOD}", cell) for cell in field.sample)
    periods = {(60 * int(at[1]) + int(at[2]), 60 * int(at[3]) + int(at[4])) for at in found if at}
    starts, ends = {start for start, _ in periods}, {end for _, end in periods}
    one_instant = len({(start + end) % 1440 for start, end in periods}) < 2  # As is 19:00-05:00 and 20:00-04:00.
    sample = [re.sub(PERIOD, r"\1:\2", cell) for cell in field.sample]
    if len(starts) == len(ends) == len(periods) and not one_instant and is_time(sample[0]):
        field.cell, field.sample = rf"regexp_replace({field.cell}, {literal(PERIOD)}, '\1:\2')", sample
        stage.found.append(f"Guessed that {field.name} holds periods, and took each one's start (time_format).")


def rename_time(time: Field, fields: Sequence[Field]) -> None:
    """For a time column that has no name, or one that names a clock which it no longer follows."""
    if re.search(r"^column_\d+$|local|(gmt|utc)_?\d", time.name):
        time.options = time.options.model_copy(update={"header": time.options.header or time.name, "description": ""})
        time.name = free_name("time", "", [field.name for field in fields])


def guess_type(field: Field, layouts: Sequence[Layout]) -> ColumnType:
    """Whether numbers are whole is seen later, from all of them."""
    timely = TIME_NAME.search(field.name)
    if field.options.from_file:
        return "string"
    if field.options.time_format or field.mostly(lambda cell: is_time(cell) and (timely or not is_number(cell))):
        versions = not timely and field.mostly(re.compile(r"\d\d?[.-]\d\d?[.-]\d\d?").fullmatch)
        return "string" if versions else "timestamp"
    if TIME_NAME.match(field.name) and field.counts_time:  # cpu_time is more often a reading.
        return "timestamp"
    if any(header in layout.texts for layout in layouts for header in field.options.headers(field.name)):
        return "string"
    if field.mostly(lambda cell: cell.lower() in ("true", "false")):
        return "bool"
    if field.mostly(re.compile(r"0\d+").fullmatch):
        return "string"
    words = {cell for cell in field.sample if not is_number(cell) and not is_nothing(cell)}
    readings = set(filter(is_number, field.sample))  # A sensor that is mostly down still has numbers.
    return "float" if field.mostly(is_number) or not words or len(readings) > 2 * len(words) else "string"


def time_field(stage: Stage, fields: Sequence[Field]) -> Field | None:
    if (name := stage.options.time_column) is not None:
        field = field_named(stage, fields, name, "time_column") if name else None
        if field and field.options.type not in (None, "timestamp"):
            raise InputError(f'tables.{stage.name}.columns.{name} is the time column, so its type must be "timestamp".')
        return field
    open_ = [field for field in fields if field.options.type in (None, "timestamp") and field.sample]
    timely = [field for field in open_ if TIME_NAME.search(plain(field.name))]
    low, high = SPREADSHEET_DAYS
    choices = (
        *(field for field in (*timely, *open_[:1]) if field.type == "timestamp"),
        *(field for field in open_[:1] if field.counts_time and not stage.layouts[0].header_line),
        *(field for field in open_ if field.type == "timestamp"),
        *(field for field in timely if field.counts_time),
        *(field for field in (*timely, *open_[:1]) if all(stage.days) and field.mostly(is_time_of_day)),
        *(field for field in timely if field.mostly(lambda cell: low <= _size(cell) < high)),
        *(field for field in timely if field.name in ("time", "timestamp", "datetime", "date", "date_time")),
    )
    return next(iter(choices), None)


def field_named(stage: Stage, fields: Sequence[Field], name: str, key: str) -> Field:
    for field in fields:
        if field.name == name:
            return field
    names = ", ".join(field.name for field in fields)
    raise InputError(f"tables.{stage.name}.{key}: there is no column {name!r}. The columns are {names}.")
