"""Markdown's syntax, as Hugo, Jekyll, Docusaurus, MkDocs and GitHub write it. Nothing here knows of posts."""

from copydesk.markdown.block import Block
from copydesk.markdown.inline import Inline, find_inlines
from copydesk.markdown.plain import plain_text
from copydesk.markdown.splice import Splice, splice
from copydesk.markdown.tree import inlines_in, parse_blocks, walk

__all__ = ["Block", "Inline", "Splice", "find_inlines", "inlines_in", "parse_blocks", "plain_text", "splice", "walk"]
