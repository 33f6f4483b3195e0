"""Citations as links, each on the words that its source backs."""

import re
from typing import NamedTuple

from copydesk.citations.footnotes import Citations, Mark
from copydesk.citations.references import Place, link_target, reference
from copydesk.domain.post import Span
from copydesk.exports.body import Body
from copydesk.exports.passages import stems_in, words_in
from copydesk.markdown import Splice, find_inlines

LONGEST = 8  # words
CLAUSE = re.compile(r"(?:[^\0,;:.!?*_~|\[\]()<>{}\n，。；：！？（）]|(?<=\d)[.,](?=\d))+")


class Phrase(NamedTuple):
    shared: int  # how many of its words the source has
    start: int
    end: int


def link_changes(body: Body, citations: Citations) -> list[Splice]:
    changes = []
    taken: set[int] = set()
    for mark in citations.all_marks:
        for source_id in mark.note.sources:
            place = next(place for place in mark.note.places if place.source == source_id)
            phrases = [phrase for phrase in _phrases(body, mark, place) if taken.isdisjoint(range(*phrase[1:]))]
            if not place.link or not phrases:
                continue
            best = max(phrases, key=lambda phrase: (phrase.shared, phrase.start - phrase.end))
            taken.update(range(best.start, best.end))
            changes.append(Splice(best.start, best.start, "["))
            changes.append(Splice(best.end, best.end, f"]({link_target(place.link)})"))
    return changes


def unlinked_sources(body: Body, citations: Citations, warnings: list[str]) -> list[str]:
    """An entry for each cited source that has no address, so that it still gets its credit."""
    sources = body.article.by_id
    unlinked = [place.source for note in citations.notes for place in note.places if not place.link]
    entries = []
    for source in dict.fromkeys(unlinked):
        reworded = [note.rewordings[source] for note in citations.notes if source in note.rewordings]
        entries += reworded or [body.post.references.get(source) or reference(sources[source])]
    if entries:
        warnings.append("A source with no public address is listed at the end. Give it one under [source_urls].")
    return list(dict.fromkeys(entries))


def _phrases(body: Body, mark: Mark, place: Place) -> list[Phrase]:
    """Each run of plain words that could bear the link."""
    phrases = []
    for span in mark.spans:
        receipts = [receipt for receipt in span.receipts if receipt.source == place.source]
        if not receipts:
            continue
        stems = stems_in(" ".join(receipt.quote for receipt in receipts))
        sentence = mark.bearer if span.literal else span
        offset = body.where(sentence).end - len(sentence.text)
        for clause in CLAUSE.finditer(_only_words(sentence)):
            phrases += _windows(clause[0], offset + clause.start(), stems)
    return phrases


def _only_words(sentence: Span) -> str:
    """Its text at the same length, with code, links and other markup blanked."""
    text = sentence.text
    for inline in find_inlines(text):
        text = text[: inline.start] + "\0" * len(inline.text) + text[inline.end :]
    return text


def _windows(clause: str, offset: int, stems: set[str]) -> list[Phrase]:
    words = words_in(clause)
    phrases = []
    for first, opening in enumerate(words):
        for last in range(first, min(first + LONGEST, len(words))):
            if opening.stem and words[last].stem:
                shared = sum(word.stem in stems for word in words[first : last + 1])
                phrases.append(Phrase(shared, offset + opening.start, offset + words[last].end))
    return phrases
