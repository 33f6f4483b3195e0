"""How a reference is worded: in full the first time that a work is named, and briefly after that."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote

from copydesk.citations.places import Place, has_sections
from copydesk.citations.works import is_changelog, work_of
from copydesk.domain.evidence import Source, forge_file
from copydesk.domain.text import Lang, length_of, one_line

SUBTITLE = re.compile(r"：|: | [–—|-] |｜")
BETWEEN_AUTHORS = re.compile(r", and |, | and | & |; |，|、")
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")
COMMIT = re.compile(r"[0-9a-f]{40,64}")
MARKUP = re.compile(r"[\\`*\[\]<>{}&]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])")


@dataclass(frozen=True)
class Style:
    """The signs and words of a reference. The defaults are those of English."""

    comma: str = ", "
    colon: str = ": "
    stop: str = "."
    title: str = "{}"
    long_title: str = "*{}*"  # where no link sets it apart
    year: str = " ({})"
    page: str = "p. {}"
    line: str = "line {}"
    lines: str = "lines {}–{}"
    commit: str = "at commit `{}`"
    many_authors: str = "{} et al."
    opening: str = "opening"  # what comes before a work's first section


CHINESE = Style(
    comma="，",
    colon="：",
    stop="。",
    title="《{}》",
    long_title="《{}》",
    year="（{}）",
    page="第 {} 页",
    line="第 {} 行",
    lines="第 {}–{} 行",
    commit="提交 `{}`",
    many_authors="{} 等",
    opening="开头",
)
STYLES = {"en": Style(), "zh": CHINESE}


class Wording:
    """Words the references to some sources, as Markdown."""

    def __init__(self, sources: Iterable[Source], lang: Lang) -> None:
        self._style = STYLES[lang]
        self._works = {source.id: work_of(source, lang) for source in sources}
        self._short_titles = _short_titles({source_id: work.title for source_id, work in self._works.items()})

    def in_full(self, place: Place) -> str:
        """The work with its author and year, and then the place. The title links to the place."""
        return self._sentence(self._work(place.source, place.link), self._spot(place, None))

    def briefly(self, place: Place) -> str:
        """The work's short title and then the place, which bears the link."""
        spot = self._spot(place, place.link)
        title = self._short_titles[place.source_id]
        return self._sentence(self._title(place.source, title, None if spot else place.link), spot)

    def listed(self, sources: Iterable[Source]) -> list[str]:
        """The entries in a list of works. The files of a repository share one, which names each."""
        entries: dict[str, list[str]] = {}
        for source in sources:
            file = forge_file(source.url)
            if not file or self._works[source.id].author or not source.lines:
                entries[self._work(source, public(source.url))] = []
                continue
            commit = [self._style.commit.format(file.revision[:7])] if COMMIT.fullmatch(file.revision) else []
            repository = self._style.comma.join([linked_to(escape(file.project), file.home), *commit])
            entries.setdefault(repository, []).append(linked_to(_as_code(file.path), source.url))
        return [self._with_files(work, files) for work, files in entries.items()]

    def _with_files(self, work: str, files: list[str]) -> str:
        return self._sentence(work + self._style.colon + self._style.comma.join(files) if files else work)

    def _sentence(self, *parts: str) -> str:
        text = self._style.comma.join(part for part in parts if part)
        return text if text.endswith((".", "。")) else text + self._style.stop

    def _work(self, source: Source, link: str | None) -> str:
        work = self._works[source.id]
        year = YEAR.search(work.date)  # works print their dates in many ways, and a reference needs only the year
        title = self._title(source, work.title, link) + (self._style.year.format(year[0]) if year else "")
        return self._style.comma.join(part for part in (self._authors(work.author), title) if part)

    def _title(self, source: Source, title: str, link: str | None) -> str:
        words = linked_to(escape(title), link)
        is_file = source.is_code or is_changelog(source) or ("/" in title and " " not in title)
        if is_file:
            return words
        is_long = not link and len(title.split()) > 2
        return (self._style.long_title if is_long else self._style.title).format(words)

    def _authors(self, authors: str) -> str:
        names = [escape(name) for name in BETWEEN_AUTHORS.split(one_line(authors)) if name]
        if len(names) > 2:
            return self._style.many_authors.format(names[0])
        return escape(one_line(authors))

    def _spot(self, place: Place, link: str | None) -> str:
        """The page, the section, or the definition and its lines. It is empty for a work that has no parts."""
        style, source = self._style, place.source
        if place.page:
            return linked_to(style.page.format(place.page), link)
        if place.lines or source.is_code:
            parts = [_as_code(name) for name in place.headings]
            if place.lines:
                first, last = place.lines
                parts.append(style.line.format(first) if first == last else style.lines.format(first, last))
            return linked_to(style.comma.join(parts), link) if parts else ""
        if not place.headings:
            return linked_to(style.opening, link) if has_sections(source) else ""
        *parents, own = map(escape, place.headings)
        if is_changelog(source) and own[0].isdigit():
            return linked_to(own, link)
        return style.comma.join(f"“{words}”" for words in [*parents, linked_to(own, link)])


def main_title(title: str) -> str:
    """The title without its subtitle, or the name of its site."""
    return SUBTITLE.split(title)[0].strip() or title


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


def _as_code(name: str) -> str:
    return f"`{name.replace('`', '')}`"


def _short_titles(titles: dict[str, str]) -> dict[str, str]:
    """Each title without its subtitle, if the rest still tells the work: "PEP 703" does, and "Tutorial" does not."""
    uses = Counter(map(main_title, titles.values()))
    short_titles = {}
    for source_id, title in titles.items():
        main = main_title(title)
        is_name = main.isupper() or (main[:1].isalpha() and any(map(str.isdigit, main)))
        is_telling = length_of(main) > 2 or is_name
        short_titles[source_id] = main if is_telling and uses[main] == 1 else title
    return short_titles
