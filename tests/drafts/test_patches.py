import pytest

from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline, SectionPlan, render_outline
from copydesk.drafts.parsing import parse_post
from copydesk.drafts.patches import patched
from copydesk.edits.outline_file import parse_outline

POST = "It opens.\n\n## A\n\nOne is here.\n\n- Two is here.\n- So is this.\n\nThree is here.\n\n## B\n\nFour is here."


def section_a(answer, post=None):
    return patched(post or parse_post(POST), answer, "", scope=[1], settled=[]).sections[1].text


def test_labels_mean_the_blocks_that_the_model_saw():
    answer = (
        '<patch block="1.1"></patch><patch after="1.1">New is here [p2].</patch><patch after="1.1">Newer too.</patch>'
        '<patch block="1.3">Three has changed.\n\nIt is two now.</patch><patch block="2.1">Not allowed.</patch>'
    )
    assert section_a(answer) == (
        "New is here.\n\nNewer too.\n\n- Two is here.\n- So is this.\n\nThree has changed.\n\nIt is two now."
    )


def test_a_sentence_that_stays_keeps_its_verdict_and_the_authors_cannot_be_cut():
    post = parse_post(POST)
    one, *_, three = post.sections[1].sentences
    one.verdict, three.pinned = "not_a_claim", True
    result = patched(post, '<patch block="1.1">Zero is new. One is here.</patch><patch block="1.3"/>', "", [1], [])
    sentences = result.sections[1].sentences
    assert [span.verdict for span in sentences[:2]] == [None, "not_a_claim"] and sentences[-1].text == three.text


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("I'm sorry, but I can't help with that.", "no <patch>"),
        ('<patch block="1.9">Text.</patch>', "no block 1.9"),
        ('<patch block="1.1">Cut off', "not closed"),
        ('<patch section="1"></patch>', "empty"),
    ],
)
def test_an_answer_that_cannot_be_applied_is_sent_back(answer, reason):
    with pytest.raises(ValueError, match=reason):
        section_a(answer)


def test_a_plan_is_read_back_as_it_was_written():
    plan = SectionPlan(
        heading="Why", point="So: it is.", makes=["One", "Two"], exhibit="A table", facts=["F1"], length=90
    )
    whole = {
        "reader": "You",
        "example": "Tea: hot",
        "cautions": ["Old", "Older"],
        "opening": "Go",
        "opening_length": 40,
    }
    outline = Outline(title="T", sections=[plan, SectionPlan(heading="How", facts=["F1"], length=70)], **whole)
    facts = [Fact(id="F1", text="A fact.")]
    assert parse_outline(render_outline(outline, facts), facts) == outline
