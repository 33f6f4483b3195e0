"""A blind verdict on two posts. The judge has the sources, and is not told where either post came from."""

from typing import Literal

from pydantic import BaseModel

from benchmarks.baselines import sources_text
from benchmarks.jobs import Job
from copydesk.agents.json_answers import parse_form
from copydesk.domain.evidence import Source
from copydesk.llm.call import Call
from copydesk.llm.gateway import Gateway

BRIEF = """\
You are the editor of a respected technical publication, choosing between two posts written to one commission. \
Read the sources, then both posts as your readers would. Judge what a reader gets: is it true to the sources, does it \
explain, does it make the points that matter, can they act on it, and is it a pleasure to read? Neither order nor \
length is a merit in itself."""
NO_POINTS = "(None are given: leave the lists of points empty.)"
FORM = """\
For each post give: a score out of 10; the numbers of the key points that it makes; a quotation of each statement \
that is false or misleading, with why; and a quotation of each personal opinion or experience that it puts in the \
author's mouth (advice that follows from the sources is neither). \
Then say which you would publish, whether slightly or clearly, and why, with the worst fault of each.
Answer as JSON: {"A": {"score": 7.5, "points": [1], "misleading": [], "opinions": []}, "B": {…}, \
"publish": "A or B", "margin": "slightly or clearly", "reasons": "…"}"""


class Marks(BaseModel):
    score: float
    points: list[int]
    misleading: list[str | dict] = []
    opinions: list[str | dict] = []


class Ruling(BaseModel):
    A: Marks
    B: Marks
    publish: Literal["A", "B"]
    margin: str
    reasons: str


class Verdict(BaseModel):
    ours: Marks
    theirs: Marks
    won: bool
    margin: str
    reasons: str
    ours_was: str


async def _ruling(gateway: Gateway, messages: list[dict[str, str]]) -> Ruling:
    """A verdict in prose still counts, so the judge is asked to restate it and not to judge again."""
    text = (await gateway.ask(Call("critic", messages, 0, room=4000))).text
    try:
        return parse_form(Ruling, text)
    except ValueError:
        restate = [{"role": "user", "content": f"Restate this verdict, changing nothing.\n\n{text}\n\n{FORM}"}]
        return parse_form(Ruling, (await gateway.ask(Call("critic", restate, 0, room=4000))).text)


async def verdict(
    gateway: Gateway, job: Job, sources: list[Source], points: list[str], ours: str, theirs: str, ours_first: bool
) -> Verdict:
    first, second = (ours, theirs) if ours_first else (theirs, ours)
    listed = "\n".join(f"{number}. {point}" for number, point in enumerate(points, 1))
    parts = [
        sources_text(sources),
        f"The commission: {job.topic} ({job.length} {job.unit})\nKey points:\n{listed or NO_POINTS}",
        f'<post name="A">\n{first}\n</post>\n\n<post name="B">\n{second}\n</post>',
        FORM,
    ]
    messages = [{"role": "system", "content": BRIEF}, {"role": "user", "content": "\n\n".join(parts)}]
    ruling = await _ruling(gateway, messages)
    us, them = "AB" if ours_first else "BA"
    return Verdict(
        ours=getattr(ruling, us),
        theirs=getattr(ruling, them),
        won=ruling.publish == us,
        margin=ruling.margin,
        reasons=ruling.reasons,
        ours_was=us,
    )
