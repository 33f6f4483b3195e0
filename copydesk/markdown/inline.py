"""Inline Markdown: where its code, links, HTML, shortcodes and maths are, and which words a reader sees.

markdown-it gives no offsets for inline syntax, so it is scanned here.
"""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from markdown_it.common.html_blocks import block_names

from copydesk.markdown.splice import Splice, splice

InlineKind = Literal["code", "maths", "comment", "html", "shortcode", "link", "image", "url", "footnote", "escape"]

# Every repeat below is possessive or stops at the next opener, so that a scan is linear.
OPENER = re.compile(r"`+|\\.|!?\[|\]|<|\$\$?|\{[{%]|\{/\*|https?://")
ATTRIBUTE_VALUE = r"""(?:"[^"]*+"|'[^']*+'|\{(?:[^{}]|\{[^{}]*+\})*+\}|[^\s"'=<>`]++)"""
TAG = re.compile(rf"</?(?P<name>[A-Za-z][\w.-]*+)(?:\s++[A-Za-z_:@][\w.:-]*+(?:\s*+=\s*+{ATTRIBUTE_VALUE})?)*+\s*+/?>")
AUTOLINK = re.compile(r"<(?P<target>[A-Za-z][A-Za-z\d+.-]{1,31}:[^\s<>]*+)>")
BARE_URL = re.compile(r"https?://(?:[!#-&*-;=?-Z^_a-z~]|\([!#-&*-;=?-Z^_a-z~]*+\))+(?<![.,;:!?*_])")
FOOTNOTE_MARK = re.compile(r"\[\^(?P<name>[^\s\[\]`]++)\]")
DOLLAR_MATHS = re.compile(r"\$(?!\s)[^$`\n]++(?<![\s\\])\$(?!\d)")  # Pandoc's rule: "$5 or $6" is no maths
DESTINATION = re.compile(
    r"\(\s*+(?P<target><[^<>\n]*+>|(?:\{[{%][^{}]*+\}\}?|[^\s()]|\([^\s()]*+\))*+)"
    r"""(?:\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\)))?\s*+\)"""
)
LINK_NAME = re.compile(r"\[(?!\^)(?P<name>[^\[\]`]*+)\]")
SHORTCODE_NAME = re.compile(r"\{[{%][<%-]?\s*+(?P<name>/?\s*+[\w./-]*+)")
PATTERNS: dict[str, list[tuple[InlineKind, re.Pattern[str]]]] = {
    "<": [("url", AUTOLINK), ("html", TAG)],
    "h": [("url", BARE_URL)],
    "[": [("footnote", FOOTNOTE_MARK)],
    "$": [("maths", DOLLAR_MATHS)],
}
PAIRS: dict[str, tuple[InlineKind, str]] = {
    "<!--": ("comment", "-->"),
    "{/*": ("comment", "*/}"),
    "{{": ("shortcode", "}}"),
    "{%": ("shortcode", "%}"),
    "$$": ("maths", "$$"),
    "\\(": ("maths", "\\)"),
}

BLOCK_TAGS = frozenset(block_names)
INLINE_TAGS = frozenset(
    {"a", "abbr", "b", "br", "cite", "code", "del", "em", "i", "img", "ins", "kbd", "mark", "q", "s", "samp"}
    | {"small", "span", "strong", "sub", "sup", "tt", "u", "var"}
)
CAPTION = re.compile(r"""\b(?:caption|alt|title|text|content|description)=(?:"([^"]*)"|'([^']*)')""")
ENTITY = re.compile(r"&#?\w{1,32};")
QUOTE_MARKS = re.compile(r"\n[ \t]*+>[> \t]*+")
EMPHASIS = re.compile(
    r"\*{2,3}|~~|`|(?<![A-Za-z\d*])\*(?=[^\s*])(?P<starred>[^*]++)(?<!\s)\*(?![A-Za-z\d])"
    r"|(?<!\w)_(?=[^\s_])(?P<underlined>[^_]++)(?<!\s)_(?!\w)"
)


@dataclass(frozen=True)
class Inline:
    kind: InlineKind
    start: int
    end: int
    text: str  # exactly as typed
    label: str = ""  # the words of a link, an image or a code span
    target: str = ""  # the address of a link, an image or a url
    name: str = ""  # of a tag, a shortcode, a footnote, or the definition that a link refers to


def find_inlines(text: str) -> list[Inline]:
    """The code, links, tags and other syntax in one paragraph, in order. A link comes before what its label holds."""
    return sorted(_Scanner(text).scan(), key=lambda inline: (inline.start, -inline.end))


@lru_cache(65_536)  # room for every sentence of the longest post, and of its translation
def plain_text(text: str) -> str:
    """The words that a reader sees, on one line. An image gives its caption; comments and footnote marks go."""
    changes = []
    for inline in find_inlines(text):
        changes += _to_visible_words(inline, text)
    words = QUOTE_MARKS.sub(" ", splice(text, changes))
    words = EMPHASIS.sub(lambda found: found["starred"] or found["underlined"] or "", words)
    words = ENTITY.sub(lambda entity: html.unescape(entity[0]), words)
    return " ".join(words.split())


def is_markup(tag: Inline, text: str) -> bool:
    """Whether `tag` is really HTML, unlike the `<T>` of `Vec<T>` or a `<placeholder>`."""
    if tag.name in BLOCK_TAGS or tag.name in INLINE_TAGS or tag.text != f"<{tag.name}>":
        return True
    is_component = tag.name[0].isupper() and not tag.name.isupper()
    return is_component and not text[tag.start - 1 : tag.start].isalnum()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.brackets: list[int] = []  # where each `[` or `![` that is still open stands
        self.never_closed: set[str] = set()
        self.backticks: dict[int, list[int]] = defaultdict(list)  # where the runs of each length stand
        for run in re.finditer("`+", text):
            self.backticks[len(run[0])].append(run.start())

    def scan(self) -> list[Inline]:
        found = []
        opener = OPENER.search(self.text)
        while opener:
            inline = self.read(opener[0], opener.start())
            if inline:
                found.append(inline)
            opener = OPENER.search(self.text, inline.end if inline else opener.end())
        return found

    def read(self, opener: str, start: int) -> Inline | None:
        if opener.startswith("`"):
            return self.code(start, len(opener))
        if opener == "]":
            return self.link(start)
        if opener == "![" and self.text.startswith("^", start + 2):  # "Wow![^1]"
            return self.by_pattern(start + 1)
        inline = self.by_pair(start) or self.by_pattern(start)
        if inline:
            return inline
        if opener.endswith("[") and not opener.startswith("\\"):
            self.brackets.append(start)
        elif opener.startswith("\\") and opener.isascii() and not opener[1].isalnum():
            return Inline("escape", start, start + 2, opener, label=opener[1])
        return None

    def code(self, start: int, ticks: int) -> Inline | None:
        runs = self.backticks[ticks]
        closer = bisect_left(runs, start + ticks)
        if closer == len(runs):
            return None
        end = runs[closer] + ticks
        return Inline("code", start, end, self.text[start:end], label=self.text[start + ticks : end - ticks])

    def by_pair(self, start: int) -> Inline | None:
        for opener, (kind, closer) in PAIRS.items():
            if closer in self.never_closed or not self.text.startswith(opener, start):
                continue
            closed_at = self.text.find(closer, start + len(opener))
            if closed_at < 0:
                self.never_closed.add(closer)
                return None
            text = self.text[start : closed_at + len(closer)]
            named = SHORTCODE_NAME.match(text)
            return Inline(kind, start, start + len(text), text, name=named["name"].replace(" ", "") if named else "")
        return None

    def by_pattern(self, start: int) -> Inline | None:
        for kind, pattern in PATTERNS.get(self.text[start], []):
            found = pattern.match(self.text, start)
            if found:
                groups = found.groupdict()
                target = groups.get("target", found[0]) if kind == "url" else ""
                return Inline(kind, start, found.end(), found[0], target=target, name=groups.get("name", ""))
        return None

    def link(self, close: int) -> Inline | None:
        if not self.brackets:
            return None
        start = self.brackets.pop()
        tail = DESTINATION.match(self.text, close + 1) or LINK_NAME.match(self.text, close + 1)
        if not tail:
            return None
        kind: InlineKind = "image" if self.text[start] == "!" else "link"
        label = self.text[self.text.index("[", start) + 1 : close]
        text = self.text[start : tail.end()]
        if tail.re is DESTINATION:
            return Inline(kind, start, tail.end(), text, label, target=tail["target"].strip("<>"))
        before = self.text[start - 1 : start]
        if label.isdigit() or before == "]" or (before.isascii() and before.isalnum()):  # [1][2], or grid[x][y]
            return None
        return Inline(kind, start, tail.end(), text, label, name=tail["name"] or label)


def _to_visible_words(inline: Inline, text: str) -> list[Splice]:
    if inline.kind in ("link", "image"):
        label_start = inline.start + inline.text.index("[") + 1
        return [Splice(inline.start, label_start), Splice(label_start + len(inline.label), inline.end)]
    if inline.kind == "html" and not is_markup(inline, text):
        return []
    return [Splice(inline.start, inline.end, _with_signs_as_entities(_words_of(inline)))]


def _words_of(inline: Inline) -> str:
    if inline.kind == "maths":
        return inline.text
    if inline.kind not in ("html", "shortcode"):
        return inline.label or inline.target
    if inline.kind == "html" and (inline.name in BLOCK_TAGS or inline.name == "br"):
        return " "
    if inline.name in INLINE_TAGS - {"img"}:
        return ""
    captions = [double or single for double, single in CAPTION.findall(inline.text)]
    return max(captions, key=len, default="")


def _with_signs_as_entities(words: str) -> str:
    """Written as entities, the signs in code and maths are not taken for emphasis."""
    return re.sub(r"[&*_~`]", lambda sign: f"&#{ord(sign[0])};", words)
