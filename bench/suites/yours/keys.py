"""Guessing the columns that tell a table's series apart."""

import re
from collections.abc import Sequence

from bench.suites.yours.columns import Field
from bench.suites.yours.files import are_pieces
from bench.suites.yours.stage import Stage, literal

_SAMPLE_ROWS = 200_000
_LONGEST = 4
_IDENTITY = re.compile(
    r"(^|_)(id|name|tag|key|series|sensor|device|host|hostname|station|site|machine|meter|metric|channel|logger|node"
    r"|instance|asset|vehicle|symbol|ticker|room|location|probe|serial)(_(no|nr|number))?$"
)
_DOTTED = re.compile(r"\d+\.\d+")


def guess_key(stage: Stage, fields: Sequence[Field], time: Field, labels: Sequence[str]) -> list[Field]:
    """The fewest columns with which few rows share a time, preferring those that are named like identities."""
    # In a column named sensor, 1.2 is more often a reading, so it is a key only if it tells rows of one time apart.
    dotted = [f for f in fields if f.type == "float" and _IDENTITY.search(f.name) and f.mostly(_DOTTED.fullmatch)]
    candidates = [
        field
        for field in fields
        if field is not time
        and field.sample
        and (field.type == "string" or field in dotted or (field.type == "float" and field.mostly(str.isdigit)))
    ]
    if not candidates:
        return []
    sql = {field.name: f"k{place}" for place, field in enumerate(candidates)}
    [rows] = stage.one("SELECT count(*) FROM cells")
    # All the rows of some times, so that those which share one are seen together.
    stage.db.execute(f"""
        CREATE TABLE sample AS SELECT DISTINCT {time.cell} AS t, hash({", ".join(f.cell for f in fields)}) AS content,
            {", ".join(f"{field.cell} AS {sql[field.name]}" for field in candidates)}
        FROM cells WHERE hash({time.cell}) % {rows // _SAMPLE_ROWS + 1} = 0""")

    def distinct(*groups: Sequence[Field], also: str = "1") -> tuple[int, ...]:
        keys = (", ".join([also, *(sql[field.name] for field in group)]) for group in groups)
        return stage.one(f"SELECT {', '.join(f'count(DISTINCT hash({key}))' for key in keys)} FROM sample")

    [total] = stage.one("SELECT count(*) FROM sample")
    sizes = dict(zip(sql, distinct(*([field] for field in candidates)), strict=True))
    source = next((field for field in candidates if field.options.from_file), None)
    # A series has several rows. A column of whole numbers is more often a reading than an identity.
    usable = [field for field in candidates if field is not source and 2 * sizes[field.name] <= total]
    identities = [field for field in usable if _IDENTITY.search(field.name)]
    key = sorted((field for field in identities if field not in dotted), key=lambda field: -sizes[field.name])[:1]
    if source and not are_pieces(labels) and len(set(distinct(key, [*key, source]))) > 1:
        key.insert(0, source)
    while len(key) < _LONGEST:
        series, [told] = distinct(key)[0], distinct(key, also="t")
        others = [field for field in (*identities, *usable, *filter(None, [source])) if field not in key]
        if told >= 0.98 * total or not others:
            break
        trials = [[*key, field] for field in others]
        worthy = [
            (field, gain)
            for field, gain, more in zip(others, distinct(*trials, also="t"), distinct(*trials), strict=True)
            if gain > 1.2 * told
            and (field.type == "string" or field in identities or more / series <= 1.5 * gain / told)
        ]
        if not worthy:
            break
        best = max(gain for _, gain in worthy)
        key.append(min((field for field, gain in worthy if gain >= 0.98 * best), key=lambda f: f.type != "string"))
    stage.db.execute("DROP TABLE sample")
    return [field for field in fields if field in key]


def keep_codes_apart(stage: Stage, field: Field) -> None:
    """Makes a key text if two of its values, such as 1.1 and 1.10, would be one number."""
    if field.type == "float" and field.options.type is None:
        texts, numbers = stage.one(f"""
            SELECT count(DISTINCT {field.cell}), count(DISTINCT TRY_CAST({field.cell} AS DOUBLE)) FROM cells
            WHERE regexp_full_match({field.cell}, {literal(_DOTTED.pattern)})""")
        if texts > numbers:
            field.type = "string"
            stage.found.append(f"Guessed that {field.name} is text, since some values differ only in zeros (type).")
