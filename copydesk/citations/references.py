"""How a reference is worded: in full the first time that a source is named, and briefly after that."""

import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import quote

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import Lang, length_of, one_line

SHORT_TITLE = {"en": 6, "zh": 14}  # words, or 字
SUBTITLE = re.compile(r"：|: | [–—|-] |｜")
BETWEEN_AUTHORS = re.compile(r", and |, | and | & |; |，|、")
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")
MARKUP = re.compile(r"[\\`*_\[\]<>{}&]")


@dataclass(frozen=True)
class Punctuation:
    """English, unless a sign is given."""

    comma: str = ", "
    between_headings: str = ", "
    between_pages: str = ", "
    between_sources: str = "; "
    stop: str = "."
    title: str = "{}"
    long_title: str = "*{}*"  # with no link to set it apart
    year: str = " ({})"
    page: str = "p. {}"
    pages: str = "pp. {}"
    many_authors: str = "{} et al."
    opening: str = "opening"  # what comes before a source's first heading
    after_opening: str = " and "


CHINESE = Punctuation(
    comma="，",
    between_headings="",
    between_pages="、",
    between_sources="；",
    stop="。",
    title="《{}》",
    long_title="《{}》",
    year="（{}）",
    page="第 {} 页",
    pages="第 {} 页",
    many_authors="{} 等",
    opening="开头",
    after_opening="及",
)
PUNCTUATION = {"en": Punctuation(), "zh": CHINESE}


@dataclass(frozen=True)
class Place:
    """A page of a source or, where it has no pages, a section."""

    source: str
    page: int | None = None
    heading: str = ""
    link: str | None = field(default=None, compare=False)

    @classmethod
    def of(cls, receipt: Receipt, source: Source) -> "Place":
        link = public(source.link_to(receipt))
        if receipt.page and len(source.pages) > 1:
            return cls(source.id, page=receipt.page, link=link)
        heading = one_line(source.heading_at(receipt.start))
        if heading.casefold() in source.title.casefold() and 2 * len(heading) > len(source.title):
            heading = ""  # the document's own title
        return cls(source.id, heading=heading, link=link)

    @property
    def is_whole_source(self) -> bool:
        return not self.page and not self.heading


class Wording:
    """Words the references of one post, in order."""

    def __init__(self, sources: list[Source], lang: Lang, renamed: dict[str, str]) -> None:
        self.sources = {source.id: source for source in sources}
        self.signs = PUNCTUATION[lang]
        self.renamed = renamed  # the author's own entry for a source, by id
        self.short_titles = _short_titles(sources, lang)
        self.named: set[str] = set()

    def of(self, places: list[Place]) -> str:
        source_ids = dict.fromkeys(place.source for place in places)
        entries = []
        for source_id in source_ids:
            own = [place for place in places if place.source == source_id]
            entries.append(self._entry(self.sources[source_id], own))
        text = self.signs.between_sources.join(entries)
        return text if text.endswith((".", "。")) else text + self.signs.stop

    def _entry(self, source: Source, places: list[Place]) -> str:
        spots = [] if all(place.is_whole_source for place in places) else places
        link = (spots or places)[0].link
        is_first = source.id not in self.named
        self.named.add(source.id)
        if source.id in self.renamed:
            parts = [self.renamed[source.id], self._spots(spots, link)]
        elif is_first:
            title = self._title(source.title, link) + self._year(source.date)
            parts = [self._authors(source.author), title, self._spots(spots, None)]
        elif spots:
            parts = [self._title(self.short_titles[source.id], None), self._spots(spots, link)]
        else:
            parts = [self._title(self.short_titles[source.id], link)]
        return self.signs.comma.join(part for part in parts if part)

    def _title(self, title: str, link: str | None) -> str:
        is_long = not link and len(title.split()) > 2
        form = self.signs.long_title if is_long else self.signs.title
        return form.format(linked_to(escape(title), link))

    def _year(self, date: str) -> str:
        """Sources print their dates in many ways, and a reference needs only the year."""
        year = YEAR.search(date)
        return self.signs.year.format(year[0]) if year else ""

    def _authors(self, authors: str) -> str:
        names = [escape(name) for name in BETWEEN_AUTHORS.split(one_line(authors)) if name]
        if len(names) > 2:
            return self.signs.many_authors.format(names[0])
        return escape(one_line(authors))

    def _spots(self, spots: list[Place], link: str | None) -> str:
        """The pages or sections, with `link` on the first."""
        if not spots:
            return ""
        if all(spot.page for spot in spots):
            form = self.signs.pages if len(spots) > 1 else self.signs.page
            ranges = _page_ranges(sorted(spot.page or 0 for spot in spots))
            return linked_to(form.format(self.signs.between_pages.join(ranges)), link)
        names = {spot: self._section(spot, link if spot is spots[0] else None) for spot in spots}
        opening = [name for spot, name in names.items() if spot.is_whole_source]
        sections = [name for spot, name in names.items() if not spot.is_whole_source]
        return self.signs.after_opening.join([*opening, self.signs.between_headings.join(sections)])

    def _section(self, spot: Place, link: str | None) -> str:
        if spot.is_whole_source:
            return linked_to(self.signs.opening, link)
        return f"“{linked_to(escape(spot.heading), link)}”"


def _page_ranges(pages: list[int]) -> list[str]:
    """4, 5, 6 and 9 are 4–6 and 9."""
    firsts = [page for page in pages if page - 1 not in pages]
    lasts = [page for page in pages if page + 1 not in pages]
    return [str(first) if first == last else f"{first}–{last}" for first, last in zip(firsts, lasts, strict=True)]


def _short_titles(sources: list[Source], lang: Lang) -> dict[str, str]:
    """By id. Sources that would share a short title keep their whole ones."""
    short = {source.id: _short_title(source.title, SHORT_TITLE[lang]) for source in sources}
    uses = Counter(short.values())
    return {source.id: short[source.id] if uses[short[source.id]] == 1 else source.title for source in sources}


def _short_title(title: str, limit: int) -> str:
    main = SUBTITLE.split(title)[0].strip() or title
    words = main.split()
    if length_of(main) <= limit + 2 or len(words) <= limit:
        return main
    return " ".join(words[:limit]).rstrip(",;") + "…"


def reference(source: Source) -> str:
    """A whole source as readers may see it: its title and public address, never its path."""
    return linked_to(escape(source.title), source.url)


def linked_to(words: str, url: str | None) -> str:
    return f"[{words}]({link_target(url)})" if url else words


def link_target(url: str) -> str:
    """An address that cannot end a Markdown link or a table cell early."""
    return quote(url, safe=":/?#@!$&*+,;=%~")


def public(url: object) -> str | None:
    """The address, if a reader can open it."""
    is_web = isinstance(url, str) and url.lower().startswith(("http://", "https://"))
    return str(url) if is_web else None


def escape(text: str) -> str:
    """Text that Markdown will show as it is."""
    return MARKUP.sub(r"\\\g<0>", text)
