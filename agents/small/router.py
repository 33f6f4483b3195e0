"""Routes feedback by its words, with no model call: the model cannot name places."""

import re

from copydesk.agents.router import Destination, Router, everywhere
from copydesk.agents.small.role import SmallRole
from copydesk.domain.post import Post
from copydesk.domain.text import words_of
from copydesk.state.agenda import Request

HAN_DIGITS = "一二三四五六七八九"
NUMBER = rf"(?:\d+|[{HAN_DIGITS}])"
SECTIONS = re.compile(
    r"\bsections? \d+(?:(?:, and |, | and | ?[-–] ?| to )\d+\b(?! words))*"
    rf"|第 ?{NUMBER} ?(?:[和、与到至]第? ?{NUMBER} ?)*(?:节|部分|小节)",
    re.I,
)
RANGE = re.compile(r"[-–到至]| to ")
ABOUT_STRUCTURE = re.compile(
    r"\b(remove|drop|delete|rename|merge|swap|reorder|move) (the (\w+ )?)?(sections?|headings?)\b"
    r"|\badd (an?|another|one) (\w+ )?section|(?<!keep )\b(the|new|better|shorter) (title|headings?)\b"
    r"|(删除|删掉|去掉|合并)第.节$|(增加|添加|加)一[节章]|(?<!保留)标题",
    re.I,
)


class SmallRouter(SmallRole, Router):
    prompt_folder = ""  # it has no prompt of its own

    async def route(self, feedback: str, post: Post) -> Destination:
        if ABOUT_STRUCTURE.search(feedback):  # the Writer cannot change a heading, or add a section
            return Destination(True, [])
        requests = [Request(section=number, change=feedback, by="author") for number in sections_named(feedback, post)]
        return Destination(False, requests or everywhere(feedback, post))


def sections_named(feedback: str, post: Post) -> list[int]:
    """By number, or by a heading of three words or more."""
    last = len(post.sections) - 1
    named = set()
    for number, section in enumerate(post.sections):
        if len(words_of(section.heading)) > 2 and section.heading.lower() in feedback.lower():
            named.add(number)
    for mention in SECTIONS.findall(feedback):
        numbers = [int(n) if n.isdigit() else HAN_DIGITS.index(n) + 1 for n in re.findall(NUMBER, mention)]
        named.update(range(numbers[0], min(numbers[-1], last) + 1) if RANGE.search(mention) else numbers)
    return sorted(number for number in named if 1 <= number <= last)
