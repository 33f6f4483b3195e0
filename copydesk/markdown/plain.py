"""The words that a reader sees in a piece of inline Markdown."""

import html
import re
from functools import lru_cache

from markdown_it.common.html_blocks import block_names

from copydesk.markdown.inline import Inline, find_inlines
from copydesk.markdown.splice import Splice, splice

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


@lru_cache(4096)
def plain_text(text: str) -> str:
    """On one line. An image or a figure gives its caption; comments and footnote marks give nothing."""
    changes = []
    for inline in find_inlines(text):
        changes += _as_seen(inline, text)
    words = QUOTE_MARKS.sub(" ", splice(text, changes))
    words = EMPHASIS.sub(lambda found: found["starred"] or found["underlined"] or "", words)
    words = ENTITY.sub(lambda entity: html.unescape(entity[0]), words)
    return " ".join(words.split())


def is_markup(tag: Inline, text: str) -> bool:
    """False for what only looks like a tag: the `<T>` of `Vec<T>`, or a `<placeholder>`."""
    if tag.name in BLOCK_TAGS or tag.name in INLINE_TAGS or tag.text != f"<{tag.name}>":
        return True
    is_component = tag.name[0].isupper() and not tag.name.isupper()
    return is_component and not text[tag.start - 1 : tag.start].isalnum()


def _as_seen(inline: Inline, text: str) -> list[Splice]:
    if inline.kind in ("link", "image"):
        label_start = inline.start + inline.text.index("[") + 1
        return [Splice(inline.start, label_start), Splice(label_start + len(inline.label), inline.end)]
    if inline.kind == "html" and not is_markup(inline, text):
        return []
    return [Splice(inline.start, inline.end, _shielded(_words_of(inline)))]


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


def _shielded(words: str) -> str:
    """Written as entities, the signs in code and maths are not taken for emphasis."""
    return re.sub(r"[&*_~`]", lambda sign: f"&#{ord(sign[0])};", words)
