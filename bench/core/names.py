"""Names as they look to a reader."""

import unicodedata

_MINUS_SIGNS = "\u02d7\u2043\u2212"
# Letters and marks by category, but nothing is drawn for them.
_BLANKS = {"\u034f", "\u115f", "\u1160", "\u17b4", "\u17b5", *map(chr, range(0xFE00, 0xFE10))}


def as_seen(text: str) -> str:
    """With one kind of hyphen, single spaces, and no invisible characters. Letter case is kept."""
    return " ".join("".join(map(_plain, unicodedata.normalize("NFKC", text))).split())


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or character in _BLANKS:
        return ""
    return "-" if category == "Pd" or character in _MINUS_SIGNS else character
