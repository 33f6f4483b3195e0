"""Moved to `copydesk.drafts` and `copydesk.markdown`."""

from copydesk.drafts import parse_post, parse_spans
from copydesk.markdown.parser import EXTENDED as BLOCKS

__all__ = ["BLOCKS", "CODE_SPAN", "parse_post", "parse_spans"]

CODE_SPAN = r"(?P<code>(?P<ticks>`+).+?(?P=ticks))"
