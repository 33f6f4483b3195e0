"""From Markdown to a post: anyone's draft, a model's answer, and the author's edits."""

from copydesk.drafts.answers import read_draft, read_post
from copydesk.drafts.carrying import carry_over
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.drafts.taking_up import take_up

__all__ = ["carry_over", "parse_post", "parse_spans", "read_draft", "read_post", "take_up"]
