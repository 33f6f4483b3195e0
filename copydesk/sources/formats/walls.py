"""Tells a bot challenge or a login wall from a short page that only speaks of such things."""

import re
from copy import deepcopy
from typing import Any

from copydesk.domain.text import length_of
from copydesk.sources.formats.document import Unreadable

FEW_WORDS = 30
CHALLENGE_TITLE = re.compile(r"(just a moment|attention required|access denied|安全验证|人机验证)\W*($|[|–-] )", re.I)
# A wall speaks to its reader, so its words open a sentence.
CHALLENGE = re.compile(
    r"(please )?(checking (if the site|your browser)|complete the captcha|enable javascript and cookies|are you a robot"
    r"|(verify(ing)?|confirm|prove) (that )?you( a|['’])re (a |not a )?(human|r?o?bot)"
    r"|(we|our systems) have detected unusual traffic)|请.{0,8}(安全|人机)验证|(当前)?环境异常",
    re.I,
)
ASKS_TO_LOG_IN = r"(please |you (must|need to|have to) )?((log|sign) ?in|subscribe) to "
LOGIN = re.compile(rf"{ASKS_TO_LOG_IN}(continue|keep reading|read (on|more|the (rest|full)))|登录后(继续|阅读)", re.I)
LOGIN_IF_ALONE = re.compile(rf"{ASKS_TO_LOG_IN}(read|view|see)|请先?登录|登录后查看", re.I)


def refuse_walls(tree: Any, title: str) -> None:
    """For a short page. A long one is never a wall."""
    runs = [" ".join(run.split()) for run in [title, *_runs(tree, "code")]]
    sentences = [sentence for run in runs for sentence in re.split(r"[.!?] |[。！？，]", run)]
    if CHALLENGE_TITLE.match(title) or any(map(CHALLENGE.match, sentences)):
        raise Unreadable("a bot challenge, not the page; save the page from your browser and give the file")
    prose = " ".join(_runs(tree, "form", "a", "footer"))
    asks = tree.xpath("//input[@type='password']") or any(map(LOGIN_IF_ALONE.match, sentences))
    if any(map(LOGIN.match, sentences)) or (asks and length_of(prose) < FEW_WORDS):
        raise Unreadable("behind a login; save the page from your browser and give the file")


def _runs(tree: Any, *left_out: str) -> list[str]:
    """The page's runs of text, but for those in these tags."""
    body = deepcopy(tree.body)
    for element in list(body.iter(*left_out)):
        element.clear(keep_tail=True)
    return list(body.itertext())
