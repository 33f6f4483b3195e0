"""Markdown's syntax, as Hugo, Jekyll, Docusaurus, MkDocs and GitHub write it. Nothing here knows of posts."""

from copydesk.markdown.blocks import Block, inlines_in, parse_blocks, walk
from copydesk.markdown.inline import Inline, find_inlines, plain_text
from copydesk.markdown.splice import Splice, splice

__all__ = ["Block", "Inline", "Splice", "find_inlines", "inlines_in", "parse_blocks", "plain_text", "splice", "walk"]
