"""Price files."""

from pathlib import Path
from typing import Literal

from bench.scoring.cost import Price
from bench.server.frozen import Frozen
from bench.userfiles import read_toml, validate

SHIPPED = Path(__file__).with_suffix(".toml")


class _PriceFile(Frozen):
    format: Literal[1] = 1
    models: dict[str, Price]


def price_of(model: str, user_file: Path | None = None) -> Price | None:
    """The price in the user's file, else the shipped one, else None."""
    prices: dict[str, Price] = {}
    for path in filter(None, (SHIPPED, user_file)):
        prices |= validate(_PriceFile, read_toml(path), path).models
    return prices.get(model)
