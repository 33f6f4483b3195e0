"""Citations as links, each on the words that its place backs. A source with no public address keeps its footnotes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from copydesk.citations.footnotes import Citations, Rewordings
from copydesk.citations.marks import Mark
from copydesk.citations.references import Wording, link_target
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Span
from copydesk.domain.text import HAN
from copydesk.exports.body import Body
from copydesk.exports.passages import stems_in, words_in
from copydesk.markdown import Splice, find_inlines

SHORTEST, LONGEST = 3, 8  # the words in a link that code picks
LONGEST_IN_CHINESE = 16  # where words are short, and no space shows that a link stops in mid-phrase
CLAUSE = re.compile(r"(?:[^\0,;:.!?*_~|\[\]()<>{}\\\n，。；：！？（）]|\.(?=\w)|(?<=\w)_(?=\w)|(?<=\d),(?=\d))+")
NOT_BEFORE_A_LINK = set("!.-/$@#")  # the first would make it an image, and the others are part of a word
CODE = "C"  # stands for each character of a code span, which counts as one word


class Phrase(NamedTuple):
    """Some words of a sentence that could bear a link."""

    start: int
    end: int
    merit: tuple[int, ...] = ()


class Credits:
    """How an export credits its sources: links, footnotes, and a list of the works that it links to."""

    def __init__(self, body: Body, marks: list[Mark], as_links: bool) -> None:
        self.links: list[Splice] = []
        self._body = body
        self._wording = Wording([mark.place.source for mark in marks], body.article.lang)
        self._rewordings = Rewordings(body.post, marks)
        self._taken: dict[int, list[Phrase]] = defaultdict(list)  # by the identity of a sentence
        self._shown: set[tuple[int, str | None]] = set()  # the identity of a block, and an address linked in it
        self._credited: set[tuple[int, str]] = set()  # the identity of a sentence, and a source linked in it
        self._captions: dict[int, list[str]] = defaultdict(list)  # by the identity of the span that they follow

        linkable = [mark for mark in marks if as_links and mark.place.link]
        without_words = [mark for mark in linkable if not self._link_writers_words(mark)]
        unlinked = {mark for mark in without_words if not self._link_otherwise(mark)}
        self._linked = [mark for mark in linkable if mark not in unlinked]
        as_notes = set(marks).difference(self._linked)
        sources, lang = body.article.public_sources, body.article.lang
        self.footnotes = Citations(body.post, sources, lang, [mark for mark in marks if mark in as_notes])

    @property
    def works(self) -> list[str]:
        """An entry for each work that is linked to. One that the author reworded stands in their words."""
        reworded: dict[str, list[str]] = {mark.place.source_id: [] for mark in self._linked}
        for mark in self._linked:
            own_words = self._rewordings.of_place(mark.place)
            reworded[mark.place.source_id] += [own_words] if own_words else []
        own_entries = dict.fromkeys(entry for own in reworded.values() for entry in own)
        ours = {mark.place.source_id: mark.place.source for mark in self._linked if not reworded[mark.place.source_id]}
        return [*own_entries, *self._wording.listed(ours.values())]

    def links_below(self, span: Span, escape: Callable[[str], str] = str) -> str:
        """The linked references, as Markdown, for the caption of the table or code that ends with `span`."""
        return " ".join(map(escape, self._captions.get(id(span), [])))

    def _link_writers_words(self, mark: Mark) -> bool:
        """Links the words that the Writer picked, if they are still there and the receipts lie where it pointed."""
        has_linked = False
        for span in mark.spans:
            for link in span.links:
                is_backed = any(quote.overlaps(cited) for quote in _quotes_for(span, mark) for cited in link.cited)
                phrase = self._first_free(span, _occurrences(link.words, span.text)) if is_backed else None
                if phrase:
                    self._link(span, phrase, mark, mark.place.link_to(_linked_quotes(span, link.cited, mark)))
                    has_linked = True
        return has_linked

    def _link_otherwise(self, mark: Mark) -> bool:
        """Links the words most like the source's, or a caption. Returns False if no words can bear the link."""
        if (id(mark.block), mark.place.link) in self._shown:
            return True
        if not mark.is_for_prose:
            if not self._is_linked_from_lead_in(mark):
                self._captions[id(mark.block.spans[-1])].append(self._wording.briefly(mark.place))
            return True
        sentences = [span for span in mark.spans if (id(span), mark.place.source_id) not in self._credited]
        stems = stems_in(" ".join(receipt.quote for receipt in mark.place.receipts))
        stems |= stems_in(" ".join(mark.place.headings))
        choices = []
        for span in sentences:
            best_first = sorted(_phrases(span.text, stems), key=lambda phrase: phrase.merit, reverse=True)
            if phrase := self._first_free(span, iter(best_first)):
                choices.append((phrase, span))
        if choices:
            phrase, span = max(choices, key=lambda choice: choice[0].merit)
            self._link(span, phrase, mark, mark.place.link_to(_quotes_for(span, mark) or mark.place.receipts))
        return bool(choices) or all(self._taken[id(span)] for span in sentences)

    def _is_linked_from_lead_in(self, mark: Mark) -> bool:
        """Whether the sentence that leads into a table or code already links to the text that it quotes."""
        if not mark.after or (id(mark.after), mark.place.source_id) not in self._credited:
            return False
        return any(quote.overlaps(linked) for quote in mark.place.receipts for linked in mark.after.receipts)

    def _first_free(self, span: Span, phrases: Iterator[Phrase]) -> Phrase | None:
        taken = self._taken[id(span)]
        free = (new for new in phrases if not any(new.start < old.end and old.start < new.end for old in taken))
        return next(free, None)

    def _link(self, span: Span, phrase: Phrase, mark: Mark, address: str | None) -> None:
        """Puts a link on the phrase, unless the same paragraph, list or table already has one to that address."""
        self._credited.add((id(span), mark.place.source_id))
        if (id(mark.block), address) in self._shown:
            return
        self._shown.add((id(mark.block), address))
        self._taken[id(span)].append(phrase)
        offset = self._body.where(span).end - len(span.text)
        start, end = offset + phrase.start, offset + phrase.end
        self.links += [Splice(start, start, "["), Splice(end, end, f"]({link_target(address or '')})")]


def _quotes_for(span: Span, mark: Mark) -> tuple[Receipt, ...]:
    """Those of the mark's quotes that back this one sentence."""
    return tuple(receipt for receipt in mark.place.receipts if any(map(receipt.overlaps, span.receipts)))


def _linked_quotes(span: Span, cited: list[Receipt], mark: Mark) -> tuple[Receipt, ...]:
    """What a link of the Writer's leads to. In code that is all that the judge quoted of the Writer's passage.

    If the sentence leads into a listing, it is the whole passage, which the listing shows.
    """
    if not mark.place.source.is_code:
        return tuple(quote for quote in _quotes_for(span, mark) if any(map(quote.overlaps, cited)))
    passages = [passage for passage in cited if any(map(passage.overlaps, mark.place.receipts))]
    if span.plain.endswith((":", "：")):
        return tuple(passages)
    return tuple(quote for quote in span.receipts if any(map(quote.overlaps, passages)))


def _occurrences(words: str, sentence: str) -> Iterator[Phrase]:
    """Each place where `words` stand whole in the sentence, and a link around them would break no other markup."""
    inlines = find_inlines(sentence)
    for found in re.finditer(rf"(?<![A-Za-z\d!\\]){re.escape(words)}(?![A-Za-z\d])", sentence):
        start, end = found.span()
        touched = [inline for inline in inlines if inline.start < end and start < inline.end]
        if all(inline.kind == "code" and start <= inline.start and inline.end <= end for inline in touched):
            yield Phrase(start, end)


def _phrases(sentence: str, stems: set[str]) -> Iterator[Phrase]:
    """Each run of words within a clause. The best has most of `stems`, and then is a whole clause, or else is short.

    A sentence in another language than its source shares few words or none, so there a whole clause wins.
    """
    for clause in CLAUSE.finditer(_only_words(sentence)):
        words = [(clause.start() + word.start, clause.start() + word.end) for word in words_in(clause[0])]
        longest = LONGEST_IN_CHINESE if HAN.search(clause[0]) else LONGEST
        own_stems = [stems_in(sentence[start:end]) for start, end in words]
        for first, (start, _) in enumerate(words):
            if sentence[start - 1 : start] in NOT_BEFORE_A_LINK:
                continue
            for last in range(first, min(first + longest, len(words))):
                size = last - first + 1
                is_whole = size == len(words)
                if is_whole or (own_stems[first] and own_stems[last]):
                    shared = len(stems & set().union(*own_stems[first : last + 1]))
                    brevity = -size if shared > 1 else size
                    yield Phrase(start, words[last][1], (size >= SHORTEST, shared, is_whole, brevity))


def _only_words(sentence: str) -> str:
    """The sentence at the same length, with each code span made one word, and links and other markup blanked."""
    for inline in reversed(find_inlines(sentence)):
        filler = CODE if inline.kind == "code" else "\0"
        sentence = sentence[: inline.start] + filler * len(inline.text) + sentence[inline.end :]
    return sentence
