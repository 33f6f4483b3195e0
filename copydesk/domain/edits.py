"""Moved to `copydesk.drafts`."""

from copydesk.drafts import carry_over, take_up

__all__ = ["carry_over", "take_up"]
