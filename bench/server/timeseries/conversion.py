"""Converts readings to one unit inside the engine, before they are filtered or aggregated.

So a spread, a slope or an increase of degF comes out right with no rule of its own, and series may be pooled.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import anyio

from bench.core.catalog import Column
from bench.core.units import is_readable, rescaling
from bench.server.timeseries.arguments import Choice
from bench.server.timeseries.dimensions import Label, find_label
from bench.server.timeseries.mistakes import Mistake
from bench.server.timeseries.selection import Selection, Span, ref, select
from bench.server.timeseries.source import Source
from bench.server.toolkit import short

_SPELLING = "Write one such as degC, kPa, m3/h, kWh or %."


async def select_in_unit(source: Source, call: Choice, *, dedupe: bool = False) -> tuple[Selection, str]:
    """The rows that a call chooses, and a note of any conversion. Filters on a converted column wait for it."""
    if not call.unit:
        if call.from_unit:
            raise Mistake("from_unit needs unit.", "Set unit to what the readings should become.")
        return await select(source, call, dedupe=dedupe), ""
    selection = await select(source, call.model_copy(update={"where": ()}), dedupe=dedupe)
    waiting = {column.name for column in quantities(selection)}
    selection = await selection.where([test for test in call.where if test.column not in waiting])
    selection, note = await converted(selection, call.unit, call.from_unit or "")
    conditions = await selection.conditions_of([test for test in call.where if test.column in waiting])
    return replace(selection, view=replace(selection.view, conditions=conditions)), note


def quantities(selection: Selection) -> list[Column]:
    """The measures that have a size. A whole number with no unit beside floats is a flag or a code."""
    floats = any(column.type == "float" for column in selection.measures)
    return [c for c in selection.measures if c.type == "float" or (c.type == "int" and (c.unit or not floats))]


async def unit_label(selection: Selection, column: Column) -> Label | None:
    """The column that holds this one's unit, where that differs by series or by row."""
    general = column in quantities(replace(selection, asked=()))
    for name in () if column.unit else (f"{column.name}_unit", *(["unit"] if general else [])):
        label = await find_label(selection.source, selection.table, name)
        if label and label.column.type == "string":
            return label
    return None


async def converted(selection: Selection, target: str, assumed: str) -> tuple[Selection, str]:
    """The selection with its quantities in the target unit, and a note that says what was done."""
    if not (columns := quantities(selection)):
        raise Mistake("unit needs a column of numbers.", "Name one in columns.")
    await anyio.to_thread.run_sync(is_readable, target)  # Loading the units would hold up other calls.
    values, origins = {}, set()
    for column in columns:
        label = await unit_label(selection, column)
        selection = await selection.joining(label) if label else selection
        recorded = await _recorded(selection, label) if label else [column.unit]
        units = {unit: _origin(column, unit, assumed, target) for unit in recorded}
        forms = {unit: _sql(selection, column, origin, target) for unit, origin in units.items()}
        values[column.name] = _by_unit(selection, label, forms) if label else forms[column.unit]
        origins |= set(units.values()) - {target}
    note = f"Converted to {target} from {', '.join(sorted(origins))}." if origins else ""
    return replace(selection, view=replace(selection.view, values=values, unit=target)), " ".join(note.split())


async def _recorded(selection: Selection, label: Label) -> Sequence[str]:
    """Over all time, since a reading from before the range may be carried into it."""
    rows = replace(selection, dedupe=False).rows_sql(Span())
    found = await selection.source.rows(f"SELECT DISTINCT {ref(label.column)} {rows}")
    return sorted({unit or "" for (unit,) in found})


def _origin(column: Column, recorded: str, assumed: str, target: str) -> str:
    """The unit to convert from. A remark in brackets, as in `ratio (0 to 1)`, is no part of it."""
    for unit in (recorded, re.sub(r" \(.*\)$", "", recorded)):
        if unit == target or is_readable(unit):
            return unit
    if assumed:
        return assumed
    problem = f"{short(recorded)!r} is not understood" if recorded else "is not recorded for all that was chosen"
    raise Mistake(f"The unit of {column.name} {problem}.", "Give it as from_unit, or choose other series or columns.")


def _sql(selection: Selection, column: Column, origin: str, target: str) -> str:
    dialect = selection.source.dialect
    value = dialect.to_double.format(ref(column))
    if origin == target:
        return value
    for unit in (target, origin):
        if not is_readable(unit):
            raise Mistake(f"Unknown unit {short(unit)!r}.", _SPELLING)
    if not (found := rescaling(origin, target)):
        problem = f"{column.name} has readings in {origin}, which do not convert to {target}."
        raise Mistake(problem, "Choose series and columns of one quantity, and a unit of it.")
    zero, scale = map(dialect.compared, found)
    return f"({value} - {zero}) * {scale}"


def _by_unit(selection: Selection, label: Label, forms: dict[str, str]) -> str:
    dialect, unit = selection.source.dialect, f"coalesce({selection.view.ref(label)}, '')"
    cases = " ".join(f"WHEN {unit} = {dialect.literal(name)} THEN {sql}" for name, sql in forms.items())
    return f"CASE {cases} END" if cases else dialect.to_double.format("0")
