"""The one search by words, among tables, columns or series."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, product, takewhile

from bench.server.toolkit import ToolFailure

_FILLER = frozenset(("an", "and", "at", "for", "from", "in", "is", "of", "on", "the", "to"))
_POSSESSIVE = re.compile(r"(?<=\w)['\u2019]s\b")
_MOST_WORDS = 20
_SHORTEST_STEM = 3
_JOINED = "~"
"""Marks a short number that is only part of a name, as in `ai3` or `m3/h`."""

Pair = tuple[str, str]


def words_of(text: str) -> list[str]:
    """Splits `M003.outletPressure` into m, ~3, outlet and pressure."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text))
    words = []
    for name in re.findall(r"[^\W_]+", _POSSESSIVE.sub("", spaced.casefold())):
        for part in re.findall(r"\d+|\D+", name):
            word = part.lstrip("0") or "0"
            words.append(_JOINED + word if part.isdecimal() and part != name and len(word) < 3 else word)
    return words


def query_words(query: str) -> list[str]:
    words = _telling(words_of(query))[:_MOST_WORDS]
    if query.strip() and not words:
        raise ToolFailure("The query holds no word to look for; an empty one lists everything.")
    return words


def _telling(words: Sequence[str]) -> list[str]:
    """Without the filler, unless that starts a name such as `AT1`."""
    return [word for word, after in pairwise([*words, ""]) if word not in _FILLER or after.startswith(_JOINED)]


def plain(word: str) -> str:
    return word.removeprefix(_JOINED)


@dataclass(frozen=True)
class Matches:
    """The entries that match the most words, best first."""

    entries: Sequence[int]
    count: int = 0
    """How many words each of them matches."""
    words: frozenset[str] = frozenset()
    """The words that any of them matches."""
    closeness: int = 0
    """Of the best one: it grows with each word that is the entry's own, is exact, or follows the one before."""

    def notes(self, words: Collection[str]) -> list[str]:
        if self.count == len(set(words)):
            return []
        return [f"These match {self.count} of the {len(set(words))} words." if self.entries else "Nothing matches."]


class Index:
    """Entries numbered from 0, by their words. It is filled before the first search, and never changes after."""

    def __init__(self, size: int) -> None:
        self._own: defaultdict[str, list[int]] = defaultdict(list)
        self._context: defaultdict[str, list[int]] = defaultdict(list)
        self._pairs: defaultdict[Pair, list[int]] = defaultdict(list)
        self._lengths = [0] * size

    def add(self, text: str, entries: Sequence[int], *, label: Sequence[str] = (), prose: bool = False) -> None:
        """What these entries say of themselves. A `label` is read as the word before, as in "line B".

        Among equals, the entry with the least `prose` comes first: a sensor before that sensor's alarm limit.
        """
        words = words_of(text)
        for word in set(words):
            self._own[word] += entries
        bare = list(map(plain, _telling(words)))
        for pair in {*pairwise(bare), *product(label, bare[:1])}:
            self._pairs[pair] += entries
        for entry in entries if prose else ():
            self._lengths[entry] += len(words)

    def add_context(self, text: str, entries: Sequence[int]) -> None:
        """What is said around these entries. Its numbers are left out, since they would number none of them."""
        for word in filter(str.isalpha, set(words_of(text))):
            self._context[word] += entries

    @cached_property
    def vocabulary(self) -> list[str]:
        return sorted({*self._own, *self._context} - _FILLER)

    def forms(self, word: str) -> set[str]:
        """The known words that stand for this one. One may start the other, as temp does temperature."""
        if word.isalpha() and len(word) >= _SHORTEST_STEM:
            later = islice(self.vocabulary, bisect_left(self.vocabulary, word), None)
            stems = (word[:end] for end in range(_SHORTEST_STEM, len(word)))
            forms = {*takewhile(lambda known: known.startswith(word), later), *stems} - _FILLER
        else:
            forms = {plain(word), _JOINED + plain(word)}
        return {form for form in forms if form in self._own or form in self._context}

    def search(self, words: Sequence[str], among: Sequence[int] | None = None) -> Matches:
        among = range(len(self._lengths)) if among is None else among
        if not words:
            return Matches(among)
        forms = {word: self.forms(word) for word in words}
        closeness: Counter[int] = Counter()
        holders = {}
        for word, alike in forms.items():
            own = _entries(self._own, alike)
            closeness.update(chain(own, set(self._own.get(word, ()))))
            if word.startswith(_JOINED):
                holders[word] = set[int]()  # The 2 of FDR2 counts only beside the rest of its name.
            elif word.isdecimal():
                holders[word] = _entries(self._own, [word])
            else:
                holders[word] = own | _entries(self._context, alike)
        for before, word in set(pairwise(words)):
            pairs = product(map(plain, forms[before]), map(plain, forms[word]))
            in_order = set(chain.from_iterable(self._pairs.get(pair, ()) for pair in pairs))
            closeness.update(in_order)
            holders[word] |= in_order  # So "pump 3" finds pump3, while "chiller 3" does not find ai3.
            if before.startswith(_JOINED):
                holders[before] |= in_order

        counts = Counter(chain.from_iterable(holders.values()))
        count = max((counts.get(entry, 0) for entry in among), default=0)
        best = [entry for entry in among if counts.get(entry) == count]
        best.sort(key=lambda entry: (-closeness.get(entry, 0), self._lengths[entry]))
        found = frozenset(word for word, entries in holders.items() if not entries.isdisjoint(best))
        return Matches(best, count, found, closeness[best[0]] if best else 0)


def _entries(holders: Mapping[str, list[int]], words: Iterable[str]) -> set[int]:
    return set(chain.from_iterable(holders.get(word, ()) for word in words))
