"""HTML for a WeChat official account, which keeps only inline styles and refuses outside links."""

import re

from bs4 import BeautifulSoup
from bs4.formatter import HTMLFormatter
from markupsafe import escape
from pygments.formatters import HtmlFormatter

from copydesk.citations.footnotes import Citations, Note
from copydesk.citations.rendering import references_heading
from copydesk.exports.article import Article, Meta
from copydesk.exports.assets import Assets
from copydesk.exports.body import Body
from copydesk.exports.diagrams import picture_of
from copydesk.exports.html import BELOW, CLOSES, SLOT, TAG, TEMPLATES, coloured, html_of, inline_html_of
from copydesk.exports.links import Credits

TITLE, DIGEST, BODY = 32, 128, 19_999  # characters
OUTSIDE_LINK = r'<a href="(?!https://mp\.weixin\.qq\.com/)(?P<address>[^"]*)"(?:"[^"]*"|[^">])*>(?P<words>.*?)</a>'
LINK = re.compile(OUTSIDE_LINK, re.S)
LINK_OR_SLOT = re.compile(f"{OUTSIDE_LINK}|{SLOT.pattern}", re.S)
PICTURE_DATA = re.compile(r'src="data:[^"]*"')
WORD_JOINER = "\u2060"  # keeps a mark on the line of the word before it
SEE = {"en": "See [{}].", "zh": "见 [{}]。"}  # the entry that has the address
CODE_SPACES = str.maketrans({" ": "&nbsp;", "\t": "&nbsp;" * 4, "\n": "<br>"})

Style = dict[str, str]


def render(article: Article, meta: Meta, warnings: list[str], assets: Assets) -> str:
    def show_code(code: str, language: str) -> str:
        picture = picture_of(code, article.lang, warnings, as_png=True) if language == "mermaid" else None
        if picture:
            return f'<p><img src="{picture.address}" alt="{escape(picture.alt)}"></p>'
        return _code(code, language)

    if article.citations == "links":
        warnings.append("WeChat refuses outside links, so the citations are numbered notes.")
    body = Body(article, meta)
    credits = Credits(body, body.marks(), as_links=False)
    notes = _Notes(body, credits.footnotes)
    html = assets.embedded(notes.numbered(html_of(body, credits, show_code)), body, as_png=True)
    assets.to_upload(body, "WeChat", with_pictures=False)
    heading = references_heading(article.post, article.lang)
    html = TEMPLATES.get_template("wechat.html").render(body=html, entries=notes.entries, heading=heading)
    html = with_styles_inline(html, TEMPLATES.get_template("wechat.css").render())
    html = re.sub(r'(<\w+) class="[^"]*"', r"\1", html)
    html = re.sub(r"\n(?=</?(?:li|ul|ol)\b)", "", html)  # the editor may take a line end for an empty item
    _warn_of_limits(html, meta, warnings)
    return TEMPLATES.get_template("base.html").render(meta=meta, lang=article.lang, body=html)


class _Notes:
    """Citations and outside links, numbered in one sequence."""

    def __init__(self, body: Body, citations: Citations) -> None:
        self.body = body
        self.citations = citations
        self.entries: list[str] = []
        self._numbers: dict[str, int] = {}  # by a note's label or a link's address
        self._given_in: dict[str, int] = {}  # the number of the entry that spells out each page's address

    def numbered(self, html: str) -> str:
        return LINK_OR_SLOT.sub(self._replaced, html)

    def _replaced(self, found: re.Match[str]) -> str:
        if found["kind"] in (CLOSES, BELOW):
            span = self.body.located[int(found["number"])].span
            notes = self.citations.notes_after(span) if found["kind"] == CLOSES else self.citations.notes_below(span)
            return "".join(map(self._note_mark, notes))
        if found["kind"]:
            return ""
        words = self.numbered(found["words"])
        if not found["address"].startswith("http"):
            return words
        if found["address"] not in self._numbers:
            self._add(found["address"], _spelled(found))
        return words + self._mark(found["address"])

    def _note_mark(self, note: Note) -> str:
        """A note on a whole page shares its number with the post's own links to that page."""
        place = note.marks[0].place
        key = place.link if place.link and "#" not in place.link and not place.headings else note.label
        if key not in self._numbers:
            self._add(key, self._entry(note.text))
        return self._mark(key)

    def _entry(self, markdown: str) -> str:
        """A note's words and then its address, which a reader can only copy. A later note points to the first."""
        html = inline_html_of(markdown)
        parts = [LINK.sub(r"\g<words>", html)]
        for page in dict.fromkeys(link["address"].partition("#")[0] for link in LINK.finditer(html)):
            earlier = self._given_in.get(page)
            parts.append(SEE[self.body.article.lang].format(earlier) if earlier else page)
            self._given_in.setdefault(page, len(self.entries) + 1)
        return " ".join(parts)

    def _add(self, key: str, entry: str) -> None:
        self.entries.append(entry)
        self._numbers[key] = len(self.entries)

    def _mark(self, key: str) -> str:
        return f"<sup>{WORD_JOINER}[{self._numbers[key]}]</sup>"


def _spelled(link: re.Match[str]) -> str:
    words = SLOT.sub("", TAG.sub("", link["words"]))
    address = link["address"].replace("<", "&lt;")
    return address if words in ("", address) else f"{words}: {address}"


def _code(code: str, language: str) -> str:
    """Coloured code with explicit breaks and spaces, since the editor drops the others."""
    html = coloured(code, language, HtmlFormatter(nowrap=True, noclasses=True, style="xcode"))
    pieces = TAG.split(html.strip().replace("\n</code>", "</code>"))
    return "".join(piece if piece.startswith("<") else piece.translate(CODE_SPACES) for piece in pieces)


def _warn_of_limits(html: str, meta: Meta, warnings: list[str]) -> None:
    without_data = PICTURE_DATA.sub("", html)
    sizes = [
        ("title", meta["title"], TITLE),
        ("description", meta["description"], DIGEST),
        ("HTML", without_data, BODY),
    ]
    for name, text, limit in sizes:
        if len(str(text)) > limit:
            warnings.append(f"The {name} has {len(str(text)):,} characters; WeChat takes {limit:,}.")
    if "<img " in html:
        warnings.append("WeChat drops images from other hosts: check them, and upload any that are lost in its editor.")


def with_styles_inline(html: str, sheet: str) -> str:
    """Copies a sheet, which has a rule on each line, onto the elements. Later rules win, and an element's own last."""
    rules = [_rule(line) for line in sheet.splitlines() if line.endswith("}")]
    page = BeautifulSoup(html, "html.parser")
    for element in page.find_all(True):
        style: Style = {}
        for selector, declared in rules:
            if element.css.match(selector):
                style |= declared
        style |= _style(str(element.get("style", "")))
        if style:
            element["style"] = "".join(f"{name}: {value};" for name, value in style.items())
    return page.decode(formatter=HTMLFormatter(_escaped, void_element_close_prefix=""))


def _rule(line: str) -> tuple[str, Style]:
    selector, _, declarations = line.removesuffix("}").partition("{")
    return selector, _style(declarations.replace('"', "'"))


def _style(declarations: str) -> Style:
    parts = [declaration.partition(":") for declaration in declarations.split(";")]
    return {name.strip(): value.strip() for name, _, value in parts if value}


def _escaped(text: str) -> str:
    return HTMLFormatter.substitute_xml(text).replace("\xa0", "&nbsp;")
