"""A section as a model wrote it, cleared of all that is code's to set: headings, citations, references, links."""

import math
import re

from copydesk.domain.parse import CODE_SPAN, parse_spans
from copydesk.domain.post import Span
from copydesk.domain.render import FLAG
from copydesk.domain.text import language_of

FACT_KEYS = r"[\[【(（]\s*\^?F\d+(?:\s*[,，、;\-–]\s*F?\d+)*\s*[\]】)）]"
OWN_NUMBERS = r"(?<![A-Za-z_])\[\^?[1-9]\d?\](?![(:])"  # but not a[3] or [3, 1, 2]
MARKS = f"{FACT_KEYS}|{OWN_NUMBERS}|{FLAG}"
FENCED = re.compile(r"(?ms)^ *(`{3,}|~{3,}).*?(?:^ *\1[`~]*[ \t]*$|(?P<unclosed>\Z))")
WRAPPER = re.compile(r"(?s)\A```(?:markdown|md)\n(.*)\n```\Z|\A<draft>(.*)</draft>\Z")
PREAMBLE = re.compile(
    r"\A\s*(#+ .*\n+|\*\*[^*\n]+\*\*:?\n+|Title: .*\n+|(Sure|Here is|Here's|以下是).*(section|节).*[:：]\n+)+"
)
OWN_REFERENCES = re.compile(r"(?ims)^\W*(references|sources|参考资料|参考文献)\W*$.*|^\[\^?\w+\]: [^\n]*")
NUMBERING = r" *\d\d?(?:[.)] +|、|\.(?=[^\d\s]))(?=\S)"
LINK = re.compile(
    rf"{CODE_SPAN}|(?P<image>!)?\[(?P<label>[^\[\]]*)\]\((?P<url>[^()\s]*)[^()]*\)"
    r"|[ (<]*(?P<bare>https?://[!#-'*-;=?-~]*[\w/])[)>]?"
)


def read_draft(text: str, known: str) -> list[Span]:
    """A link stays only if its address is in `known`: what the sources and the author have said."""

    def if_known(link: re.Match[str]) -> str:
        address = link["url"] or link["bare"]
        return (
            link[0] if link["code"] or (address and address in known) else "" if link["image"] else link["label"] or ""
        )

    def cleaned(prose: str) -> str:
        prose = re.sub(r"(?m)^#{1,2} ", "### ", OWN_REFERENCES.sub("", prose))
        # Keys that follow no sentence: alone on a line, in a subheading, or in a table's header.
        stray = rf"(?m)^(?:\W*{FACT_KEYS})+\W*$|^#.*|^.*(?=\n[-|: ]*-\|[-|: ]*$)|^.*(?=\n\|[-|: ]+$)"
        return LINK.sub(if_known, re.sub(stray, lambda line: re.sub(rf" ?{FACT_KEYS}", "", line[0]), prose))

    text = PREAMBLE.sub("", WRAPPER.sub(lambda inner: inner[1] or inner[2], text.strip()))
    markdown, done = "", 0
    for code in FENCED.finditer(text):
        markdown += cleaned(text[done : code.start()]) + code[0] + f"\n{code[1]}" * (code["unclosed"] is not None)
        done = code.end()
    return parse_spans((markdown + cleaned(text[done:])).strip(), MARKS)


def as_paragraphs(text: str) -> str:
    """Numbered lines as prose, with any question or advice around them. A small model strays less in a list."""
    text = re.sub(r"</?(?:question|response|answer|voice)>|(?m:^<topic>.*)", "", text)
    if not re.search(rf"(?m)^{NUMBERING}", text):
        return text
    kept = re.findall(rf"(?m)^(?:{NUMBERING}|(?=You should|建议|.*[?？]\s*$))(.+)", text)
    lines = [re.sub(r"^(?:Question|Advice|问题)[:：] *", "", line.replace("**", "").strip()) for line in kept]
    size, gap = math.ceil(len(lines) / math.ceil(len(lines) / 5)), " " * (language_of(text) == "en")
    return "\n\n".join(gap.join(lines[at : at + size]) for at in range(0, len(lines), size))
