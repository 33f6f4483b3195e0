"""Markdown for dev.to, which draws Mermaid itself."""

import re

from copydesk.exports.article import Article, Meta
from copydesk.exports.assets import Assets
from copydesk.exports.body import Body
from copydesk.exports.generators import WORD_JOINER
from copydesk.exports.markdown import published
from copydesk.exports.metadata import YAML, fields_of, front_matter
from copydesk.markdown import Splice, parse_blocks, splice, walk

TITLE, TAGS, TAG_LENGTH = 128, 4, 30
# A line end that is no hard break, with the indent and the quotation marks after it. A tag keeps its own line.
SOFT_BREAK = re.compile(r"(?<![ \\])(?<!%\}) ?\n[ \t>]*+(?!\{%)")
FULL_WIDTH = re.compile(r"[\u3000-\u9fff\uff00-\uffef]{2}")
# dev.to shields whatever lies between backticks from Liquid. Elsewhere it runs Liquid after Markdown has undone
# every escape and entity, so only a character between the braces keeps them text.
SHIELDED = r"(?P<shielded>(?P<fence>~~~|```|``|`).+?(?P=fence))"
BRACE = r"(?:\{|&(?:#0*123|#x0*7b|lbrace|lcub);)"
LIQUID = re.compile(rf"{SHIELDED}|{BRACE}(?=\\?[{{%]|&(?!lt)#?\w+;)", re.S | re.I)
ENDS_THE_SHIELD = re.compile(r"\{(?!% endraw %\})(?=%-?\s*endraw)")
# dev.to re-quotes whatever follows these words, even in the middle of a value.
REQUOTED = re.compile(r"(?<=.)(title|description):")


def render(article: Article, meta: Meta, warnings: list[str], assets: Assets) -> str:
    body = Body(article, meta)
    assets.to_upload(body, "dev.to", with_pictures=True)
    text = _with_lines_joined(published(body, body.below_the_title(), warnings, _without_liquid))
    if text.count(WORD_JOINER) > body.text.count(WORD_JOINER):
        warnings.append("Liquid syntax is kept as text, with an invisible U+2060 after its opening brace.")
    if len(meta["title"]) > TITLE:
        warnings.append(f"The title has {len(meta['title'])} characters; dev.to takes {TITLE}.")
    return _head(article, meta, warnings) + text


def _head(article: Article, meta: Meta, warnings: list[str]) -> str:
    typed = article.post.front_matter
    own = fields_of(typed) or {}
    are_the_authors = bool(article.tags or own.get("tags"))
    tags = _tags(meta["tags"], warnings if are_the_authors else [])
    fields = own | {key: meta[key] or None for key in ("title", "description", "canonical_url")}
    fields["tags"] = tags if own.get("tags") == tags else ", ".join(tags) or None
    fields["published"] = meta.get("published") is True and not article.failures
    head = front_matter(fields, typed if typed.startswith(YAML) else "")
    lines = [line if line in typed else REQUOTED.sub(r"\1\\u003a", line) for line in head.split("\n")]
    return "\n".join(lines)


def _tags(given: list[str], warnings: list[str]) -> list[str]:
    names = {tag: re.sub("[^a-z0-9]", "", tag.lower().replace("++", "pp").replace("c#", "csharp")) for tag in given}
    usable = dict.fromkeys(name for name in names.values() if 0 < len(name) <= TAG_LENGTH)
    tags = list(usable)[:TAGS]
    lost = [tag for tag, name in names.items() if name not in tags]
    if lost:
        warnings.append(f"dev.to takes {TAGS} tags of 1-{TAG_LENGTH} ASCII letters or digits, not: {', '.join(lost)}")
    return tags


def _with_lines_joined(markdown: str) -> str:
    """dev.to shows each line end in a paragraph as a break. Chinese lines are joined with no space."""
    changes = []
    for block in walk(parse_blocks(markdown, front_matter=False)):
        for gap in SOFT_BREAK.finditer(markdown, block.start, block.end) if block.kind == "paragraph" else []:
            is_chinese = FULL_WIDTH.fullmatch(markdown[gap.start() - 1] + markdown[gap.end() : gap.end() + 1])
            changes.append(Splice(gap.start(), gap.end(), "" if is_chinese else " "))
    return splice(markdown, changes)


def _without_liquid(text: str) -> str:
    def as_text(found: re.Match[str]) -> str:
        if found["shielded"]:
            return ENDS_THE_SHIELD.sub("{" + WORD_JOINER, found["shielded"])
        return found[0] + WORD_JOINER

    return LIQUID.sub(as_text, text)
