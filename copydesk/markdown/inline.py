"""Where code, links, HTML, shortcodes and maths are in a paragraph. markdown-it gives no offsets for these."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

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
    """All that is not plain words in one paragraph, in order. What lies in a link's label follows that link."""
    return sorted(_Scanner(text).scan(), key=lambda inline: (inline.start, -inline.end))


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
