"""Tells a list of references from prose that happens to stand under "Sources"."""

import re
from collections.abc import Iterator

from copydesk.domain.text import LATIN_WORD, language_of, length_of
from copydesk.markdown import Block, Splice, find_inlines, plain_text, splice, walk

TITLES = {"references", "bibliography", "works cited", "citations", "参考资料", "参考文献", "参考", "引用"}
AMBIGUOUS_TITLES = {"sources", "source", "来源", "资料来源"}  # of noise, of error
NUMBERED = re.compile(r"\[\^?[Fp]?\d+\]:? ")
CITATION = re.compile(r"[(（](?:19|20)\d\d[)）]|[,，.] ?(?:19|20)\d\d[.。]?$|\bet al\.|\bdoi:|\barXiv:|^《")
NAMES_A_WORK = re.compile(r"(?i)\b(?:documentation|docs|manual|wikipedia|paper|RFC|PEP)\b|\.(?:md|pdf|rst)\b|文档|《")
OPENS_ON_A_WORK = re.compile(r'[^.。\n]{0,80}[,，] ?["“《*\[]|[A-Z]{2,} \d+,|\[[^\]]+\]\([^)]+\)[,，]')  # Gray, "Logs"
TITLE_MARKS = re.compile(r"“[^“”]*+”|《[^《》]*+》|(?<!\*)\*[^*]++\*(?!\*)|(?<!\w)_[^_]++_(?!\w)")
CLAUSE_END = re.compile(r"[,.:;] |[，。：；()（）]")
YEAR = re.compile(r"(?:19|20)\d\d")
SHORTEST_CLAIM = {"en": 5, "zh": 7}  # words, or 字
STOPS = tuple(".!?。！？")


def bibliographies(blocks: list[Block]) -> Iterator[list[Block]]:
    """Each list of references among `blocks`: its title, and then its entries."""
    for at, block in enumerate(blocks):
        if block.kind not in ("heading", "paragraph"):
            continue
        first_line, _, rest = block.content.partition("\n")
        title = plain_text(first_line).strip(":： ").lower()
        if title not in TITLES | AMBIGUOUS_TITLES:
            continue
        if rest and not is_citation(rest.partition("\n")[0]):
            continue
        end = at + 1
        while end < len(blocks) and _holds_entries(blocks[end], is_sure=title in TITLES):
            end += 1
        if rest or end > at + 1:
            yield blocks[at:end]


def is_citation(text: str) -> bool:
    """Whether `text` names a work, and says nothing of its own."""
    plain = plain_text(text)
    if NUMBERED.match(text) or CITATION.search(plain):
        return True
    links = [Splice(link.start, link.end) for link in find_inlines(text) if link.kind in ("link", "url")]
    if ends_as_sentence(plain):
        return bool(links) and length_of(splice(text, links)) <= 3
    return bool(links or NAMES_A_WORK.search(plain)) and not plain.endswith((":", "："))


def is_entry(text: str) -> bool:
    """Whether `text` is a reference, in a place where one is expected. There, whatever is no sentence is one."""
    return is_citation(text) or bool(OPENS_ON_A_WORK.match(text)) or not ends_as_sentence(plain_text(text))


def is_list_of_works(paragraph: str) -> bool:
    """Whether a paragraph is one reference or a line for each, and not wrapped prose that opens on a work's name."""
    lines = paragraph.split("\n")
    if NUMBERED.match(paragraph):
        return True
    if states_a_figure(paragraph) or not is_citation(lines[0]):
        return False
    return is_citation(paragraph) or all(map(is_entry, lines))


def states_a_figure(entry: str) -> bool:
    """Whether `entry` has a clause of running prose with a figure in it, beside any work that it names."""
    links = [Splice(link.start, link.end, ", ") for link in find_inlines(entry) if link.kind in ("link", "url")]
    own_words = plain_text(TITLE_MARKS.sub(", ", splice(entry, links)))
    return any(map(_is_prose_with_a_figure, CLAUSE_END.split(own_words)))


def _is_prose_with_a_figure(clause: str) -> bool:
    words = LATIN_WORD.findall(clause)
    has_figure = any(word[0].isdigit() and not YEAR.fullmatch(word) for word in words)
    capitals = sum(word[0].isupper() for word in words)
    length = length_of(clause)
    return has_figure and length >= SHORTEST_CLAIM[language_of(clause)] and 3 * capitals <= length


def ends_as_sentence(plain: str) -> bool:
    return plain.rstrip("\"'”’)）」").endswith(STOPS)


def _holds_entries(block: Block, is_sure: bool) -> bool:
    if block.kind == "paragraph":
        return is_list_of_works(block.content)
    if block.kind != "list":
        return block.kind in ("footnote", "definition")
    if any(inner.is_listing for inner in walk(block.children)):
        return False
    test = is_entry if is_sure else is_citation
    entries = [item for item in block.children if item.children and test(item.children[0].content)]
    return 2 * len(entries) > len(block.children)
