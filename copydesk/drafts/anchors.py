"""Keeps a post's links to its own headings working when the headings are reworded."""

import re
from urllib.parse import unquote

from copydesk.domain.evidence import Heading, heading_blocks, markdown_headings
from copydesk.domain.post import Post, text_of
from copydesk.markdown import Splice, inlines_in, parse_blocks, plain_text, splice, walk

LINK_TO_ANCHOR = re.compile(r"""(\]\(\s*+<?|\]:\s*+<?|href=["'])#([^\s)"'>]+)""")


def keep_links_to_headings(old: Post, new: Post) -> None:
    """`new` has the same headings as `old`, in other words. Its links get the anchors of the new words.

    Zola spells a Chinese anchor in pinyin. So in a post with TOML front matter, which only it and Hugo read,
    the links stay, and each heading that they name gets its old anchor as an id.
    """
    pairs = zip(_headings_of(old), _headings_of(new), strict=False)
    moved = {_key(before.anchor): after for before, after in pairs if before.anchor != after.anchor}
    if not moved:
        return
    if old.front_matter.startswith("+++"):
        typed = [anchor for link in _links_in(old.join()) for _, anchor in LINK_TO_ANCHOR.findall(link.text)]
        _give_ids(new, {moved[_key(anchor)].title: anchor for anchor in typed if _key(anchor) in moved})
    else:
        _move_links(new, {key: heading.anchor for key, heading in moved.items()})


def _move_links(post: Post, anchors: dict[str, str]) -> None:
    def moved(link: re.Match[str]) -> str:
        return f"{link[1]}#{anchors.get(_key(link[2]), link[2])}"

    afterword = post.afterword_section
    for span in post.spans:
        links = _links_in(span.text) if "#" in span.text else []
        span.text = splice(span.text, [link._replace(text=LINK_TO_ANCHOR.sub(moved, link.text)) for link in links])
    post.afterword = text_of(afterword.spans)


def _give_ids(post: Post, anchors: dict[str, str]) -> None:
    """`anchors` are by the words of their headings."""

    def id_for(words: str) -> str:
        anchor = anchors.pop(plain_text(words), None)
        return f" {{#{anchor}}}" if anchor else ""

    for section in post.sections:
        section.heading += id_for(section.heading)
        for span in section.spans:
            changes = []
            for heading in heading_blocks(span.text) if span.literal else []:
                end = (heading.content_start or 0) + len(heading.content)
                changes.append(Splice(end, end, id_for(heading.content)))
            span.text = splice(span.text, changes)


def _headings_of(post: Post) -> list[Heading]:
    return markdown_headings(heading_blocks(post.model_copy(update={"front_matter": ""}).join()))


def _key(anchor: str) -> str:
    """Generators make an anchor of a heading's letters and digits, and differ on the rest."""
    return "".join(filter(str.isalnum, unquote(anchor).lower()))


def _links_in(markdown: str) -> list[Splice]:
    blocks = parse_blocks(markdown)
    links = [inline for inline in inlines_in(blocks) if inline.kind in ("link", "html")]
    definitions = [block for block in walk(blocks) if block.kind == "definition"]
    return [Splice(part.start, part.end, part.text) for parts in (links, definitions) for part in parts]
