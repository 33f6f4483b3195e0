import asyncio

import pytest

from copydesk import State, decide_next_agent, fanoutpipeline, sequentialpipeline, whilelooppipeline
from copydesk.domain.evidence import Findings
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post, Section, Span
from copydesk.pipelines.supervisor import status_of
from copydesk.state.agenda import Agenda
from copydesk.state.state import Review


def draft(verdict):
    return Post(title="t", sections=[Section(spans=[Span(text="A claim.", verdict=verdict)])])


# Each step's change, and where the Supervisor routes after it.
STEPS = [
    ({}, "source_finder", "researching"),
    ({"sources": []}, "researcher", "researching"),
    ({"research": Findings(facts=[])}, "user", "researching"),
    ({"approvals": {"research": "auto"}}, "outliner", "outlining"),
    ({"outline": Outline(title="t", sections=[])}, "user", "outlining"),
    ({"approvals": {"research": "auto", "outline": "auto"}}, "writer", "writing"),
    ({"draft": draft(None), "agenda": Agenda(redo=["editor"])}, "fact_checker", "reviewing"),
    ({"draft": draft("supported")}, "editor", "reviewing"),
    ({"agenda": Agenda()}, "critic", "reviewing"),
    ({"review": Review(score=3, passed=False)}, "writer", "writing"),
    ({"revision_count": 2}, "user", "reviewing"),
    ({"approvals": {"research": "auto", "outline": "auto", "post": "auto"}}, None, "needs_human_review"),
    ({"review": Review(score=8, passed=True)}, None, "done"),
    ({"draft": draft("unsupported")}, None, "needs_human_review"),
    ({"approvals": {"research": "auto", "outline": "auto", "post": "author"}}, None, "done"),
]


@pytest.mark.parametrize("step", range(len(STEPS)))
def test_every_row_of_the_table(step):
    state = State(topic="t", **{name: value for change, *_ in STEPS[: step + 1] for name, value in change.items()})
    before = state.model_copy(deep=True)
    assert (decide_next_agent(state), status_of(state)) == STEPS[step][1:]
    assert state == before


def adding(letter, delay=0):
    async def operator(x):
        await asyncio.sleep(delay)
        return x + letter

    return operator


def test_the_three_pipelines():
    assert asyncio.run(sequentialpipeline([adding("a"), adding("b")], "")) == "ab"
    assert asyncio.run(whilelooppipeline(adding("a"), lambda rounds, x: rounds < 3, "")) == "aaa"
    assert asyncio.run(fanoutpipeline([adding("slow", 0.01), adding("quick")], "")) == ["slow", "quick"]
    with pytest.raises(ValueError, match="at least one"):
        asyncio.run(sequentialpipeline([], ""))
