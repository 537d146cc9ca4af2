"""The `find_series` tool: looks for words in the directory, and shows the best matches of each listing in turn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from bench.server.formatting import cut_text, format_rows
from bench.server.paging import paged
from bench.server.search import plain, query_words
from bench.server.timeseries.arguments import FindSeries
from bench.server.timeseries.directory import Listing, Row, directory_of
from bench.server.timeseries.mistakes import nearest
from bench.server.timeseries.reply import Reply, some
from bench.server.timeseries.source import Source
from bench.server.toolkit import Rows, ToolOptions, short


@dataclass(frozen=True)
class Hits:
    """The rows of a listing that match the most words, best first."""

    listing: Listing
    rows: list[Row]
    count: int
    """How many words each of them matches."""
    words: frozenset[str]
    """The words that any of them matches."""
    closeness: int = 0


async def find_series(source: Source, call: FindSeries) -> str:
    words, directory = query_words(call.query), await directory_of(source)
    listings, unread = directory.listings, directory.unread
    if call.table is not None:
        name = source.table(call.table).name
        listings, unread = [each for each in listings if name in each.tables], [each for each in unread if each == name]
    shown = _best([_search(listing, words, call.table) for listing in listings])
    covered = {word for hits in shown for word in hits.words}
    notes = [f"Not searched, being too large to read in one call: {some(unread)}."] if unread else []
    if missing := [word for word in dict.fromkeys(words) if word not in covered]:
        notes.append(_missing_note(source, missing, listings))
    if not shown:
        return cut_text("\n".join(notes) or "There is nothing to list.", source.options)

    # Taking turns keeps one site's many matches from hiding another's.
    turns = zip_longest(*([place] * len(hits.rows) for place, hits in enumerate(shown)))
    order = [place for turn in turns for place in turn if place is not None]

    def render(part: slice, more: list[str], uncut: ToolOptions) -> str:
        skipped, taken = Counter(order[: part.start]), Counter(order[part])
        replies = {place: _reply(shown[place], skipped[place], taken[place], words) for place in sorted(taken)}
        if len(shown) > 1:
            for place, reply in replies.items():
                total = len(shown[place].rows)
                reply.notes += [f"{taken[place]} of {total} shown."] if taken[place] < total else []
        replies[max(replies)].notes += [*notes, *more]
        return "\n\n".join(
            f"{shown[place].listing.title}:\n{format_rows(Rows(tuple(each.columns), each.rows), uncut, each.notes)}"
            for place, each in replies.items()
        )

    return paged(render, len(order), source.options, call.offset, call.limit)


def _search(listing: Listing, words: Sequence[str], table: str | None) -> Hits:
    found = listing.index.search(words, None if table is None else listing.tables[table])
    return Hits(listing, [listing.rows[entry] for entry in found.entries], found.count, found.words, found.closeness)


def _best(found: Sequence[Hits]) -> list[Hits]:
    """A weaker listing is shown only for a word that the others lack, as when one names a truck and one a column."""
    ranked = sorted((hits for hits in found if hits.rows), key=lambda hits: (-hits.count, -hits.closeness))
    best: list[Hits] = []
    for hits in ranked:
        if hits.count == ranked[0].count or hits.words.difference(*(each.words for each in best)):
            best.append(hits)
    return best


def _reply(hits: Hits, skipped: int, taken: int, words: Sequence[str]) -> Reply:
    listing = hits.listing
    reply = Reply(list(listing.columns), hits.rows[skipped : skipped + taken])
    if taken > 1:
        reply.state_once(
            [
                place
                for place, name in enumerate(listing.columns)
                if name not in listing.key and all(row[place] == hits.rows[0][place] for row in hits.rows)
            ]
        )
    if hits.count < len(set(words)):
        reply.notes.append(f"These match {hits.count} of the {len(set(words))} words.")
    return reply


def _missing_note(source: Source, missing: Sequence[str], listings: Sequence[Listing]) -> str:
    absent = [word for word in missing if not any(listing.index.forms(word) for listing in listings)]
    sentences = []
    if elsewhere := [plain(word) for word in missing if word not in absent]:
        sentences.append(f"Only weaker matches mention: {short(some(elsewhere))}.")
    if absent:
        sentences.append(f"Nothing mentions: {short(some([*map(plain, absent)]))}.")
    if absent and "helpful-errors" not in source.options.without:
        known = {word for listing in listings for word in listing.index.vocabulary if word.isalpha()}
        close = [near for word in absent if word.isalpha() for near in nearest(word, known, count=1, least=0.8)]
        sentences += [f"Nearest words: {some(close)}."] if close else []
    return " ".join(sentences)
