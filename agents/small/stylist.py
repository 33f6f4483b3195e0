"""Reads a few excerpts, and gives a few rules."""

from itertools import chain, zip_longest

from pydantic import BaseModel, Field

from copydesk.agents.small.role import SmallRole
from copydesk.agents.stylist import Stylist

EXCERPTS = 4
SENTENCES_EACH = 4


class Rules(BaseModel):
    rules: list[str] = Field(min_length=1, max_length=6)


class SmallStylist(SmallRole, Stylist):
    form = Rules
    size = 300

    async def to_show(self, samples: list[str], posts: list[list[str]]) -> list[str]:
        by_post = []
        for post in posts:
            starts = range(0, len(post), SENTENCES_EACH)
            by_post.append([" ".join(post[at : at + SENTENCES_EACH]) for at in starts])
        in_turn = chain(*zip_longest(*by_post))
        return [excerpt for excerpt in in_turn if excerpt][:EXCERPTS]
