"""Load a dataset, with its descriptions and units, into a DuckDB file: `python load.py DATA_FOLDER DATABASE`."""

import json
import sys
from pathlib import Path

import duckdb


def comment(described: dict[str, str]) -> str:
    """The description and unit as a SQL literal, in the words that the kit's own arms use."""
    unit = f" [unit: {described['unit']}]" if described.get("unit") else ""
    return "'" + (described["description"] + unit).strip().replace("'", "''") + "'"


def load(data: Path, database: str) -> None:
    catalog = json.loads((data / "catalog.json").read_bytes())
    with duckdb.connect(database, config={"autoinstall_known_extensions": False}) as connection:
        for table in catalog["tables"]:
            name = table["name"]
            files = sorted(str(file) for file in (data / name).glob("*.parquet"))
            connection.execute(f'CREATE TABLE "{name}" AS FROM read_parquet(?)', [files])
            connection.execute(f'COMMENT ON TABLE "{name}" IS {comment(table)}')
            for column in table["columns"]:
                connection.execute(f'COMMENT ON COLUMN "{name}"."{column["name"]}" IS {comment(column)}')


if __name__ == "__main__":
    load(Path(sys.argv[1]), sys.argv[2])
