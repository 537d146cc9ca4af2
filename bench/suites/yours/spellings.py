"""The spellings of a number, and of no value. The patterns suit both Python and the reader."""

import re

NO_VALUE = (
    *("", "-", "--", "---", "----", "\u2013", "\u2014", "?", "."),
    *("na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "\\n"),
    *("inf", "+inf", "-inf", "infinity", "-infinity"),
    *("#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
)
"""In lower case. In a column of text only the first counts, since NA is also Namibia."""
TRUE, FALSE = ("true", "t", "yes", "y", "on", "1"), ("false", "f", "no", "n", "off", "0")

GROUPING = " '\u2019\u00a0\u202f\u2009"
"""What may separate thousands, beside the mark that is not the decimal one."""
EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
"""1.234 may be a thousand and more."""


def number_pattern(decimal: str) -> str:
    other = "," if decimal == "." else "."
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{GROUPING}]\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}", re.ASCII)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.replace("\u2212", "-")))


def is_nothing(cell: str) -> bool:
    return cell.lower() in NO_VALUE
