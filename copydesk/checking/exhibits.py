"""Evidence as a judge sees it: whole sentences, numbered, under their source and heading."""

from typing import NamedTuple

from copydesk.checking.selection import Selection
from copydesk.domain.evidence import Receipt
from copydesk.domain.text import one_line
from copydesk.sources.library import Library
from copydesk.sources.sentences import table_header


class Exhibit(NamedTuple):
    sentence: Receipt
    source: str  # its title, with its author and date if it has them
    heading: str
    opens_passage: bool  # it is the first under its heading, or something was left out before it

    @property
    def text(self) -> str:
        if self.sentence.quote.startswith("#"):
            return one_line(self.sentence.quote)
        return self.sentence.prose


def sentences_in(selection: Selection) -> list[Receipt]:
    """Each selected passage's sentences, with its neighbours where they were asked for, and its table's header."""
    library = selection.library
    sentences = []
    for passage, with_neighbours in selection.passages.items():
        source = library.sources[passage.source]
        sentences += library.whole_sentences(passage)
        if with_neighbours:
            heading = source.heading_at(passage.start)
            around = library.whole_sentences(passage, reach=1)
            sentences += [sentence for sentence in around if source.heading_at(sentence.start) == heading]
        header = table_header(passage, source)
        if header:
            sentences.append(header)
    return sentences


def exhibits_of(sentences: list[Receipt], library: Library) -> list[Exhibit]:
    """In reading order, and each once."""
    order = {source: at for at, source in enumerate(library.sources)}
    exhibits: list[Exhibit] = []
    last = None
    for sentence in sorted(sentences, key=lambda receipt: (order[receipt.source], receipt.start, -receipt.end)):
        if last and last.source == sentence.source and sentence.end <= last.end:
            continue
        source = library.sources[sentence.source]
        follows = last is not None and last.source == source.id and _is_next(last, sentence, source.text)
        heading = source.heading_at(sentence.start)
        opens_passage = not follows or heading != exhibits[-1].heading
        exhibits.append(Exhibit(sentence, _label(source.id, library), heading, opens_passage))
        last = sentence
    return exhibits


def with_setting(sentences: list[Receipt], library: Library) -> str:
    """What the sentences say, and what a reader would see above them: title, author, date, heading and table header."""
    lines = []
    for sentence in sentences:
        source = library.sources[sentence.source]
        lines += [source.title, source.author, source.date, source.heading_at(sentence.start), sentence.prose]
        header = table_header(sentence, source)
        if header:
            lines.append(header.prose)
    return "\n".join(lines)


def _label(source_id: str, library: Library) -> str:
    source = library.sources[source_id]
    if source.location == "notes":
        return "the author's own notes"
    byline = "; ".join(filter(None, [source.author, source.date]))
    return f"“{source.title}” ({byline})" if byline else f"“{source.title}”"


def _is_next(last: Receipt, sentence: Receipt, text: str) -> bool:
    left_out = text[last.end : sentence.start]
    return not any(map(str.isalnum, left_out))
