"""What code makes of a strong judge's answers."""

import pytest

from copydesk.domain.errors import Stopped
from copydesk.domain.evidence import Source
from copydesk.drafts.parsing import parse_post

RETENTION = "Tern keeps an unread message for 14 days."
RATES = "Single mode handles 200 messages a second. Batched mode handles 800."


@pytest.mark.parametrize(
    ("claim", "source", "answer", "basis"),
    [
        ("Tern began in the 1990s.", "Tern began in 1994.", "e1 | stated", "stated"),
        ("Batches came in v3.0.", "Batches came in v3.0.0.", "e1 | stated", "stated"),
        ("It stored 1,234.5 GB.", "Es speicherte 1.234,5 GB.", "e1 | stated", "stated"),
        ("It appends to the Write-Ahead Log.", "It appends to the WAL.", "e1 | stated", "stated"),
        ("What was confirmed survives.", "No acknowledged message is lost.", "e1 | inferred", "inferred"),
        ("Batching is 4 times as fast.", RATES, "e1 e2 | computed | 4 = 800 / 200", "computed"),
        ("Single mode does 75% less.", RATES, "e1-e2 | computed | (800 − 200) ÷ 800 = 75%", "computed"),
        ("It is about 10% slower.", "It is 9.7% slower.", "e1 | stated | 10 = 9.7", "computed"),
        ("It keeps them for 2 weeks.", RETENTION, "e1 | computed | 2 = 14 / 7", "computed"),
        ("It waits 14 days.", "It waits a fortnight.", 'e1 | stated | 14 days = "a fortnight"', "stated"),
        ("Revenue fell by 3.2%.", "Growth was −3.2%.", 'e1 | stated | 3.2% = "−3.2%"', "stated"),
        ("It ended on 13 September.", "Ended: 13 SEP.", 'e1 | stated | 13 September = "13 SEP"', "stated"),
        ("It has three modes.", "Its modes are off, lax and strict.", "e1 | inferred | 3 = 1+1+1", "computed"),
        ("It ended in 2019.", "It ran in 2018–19.", 'e1 | stated | 2019 = "2018–19"', "stated"),
        ("If you push 5 jobs, they stay in order.", "Jobs stay in order.", "e1 | inferred | 5 = example", "inferred"),
        ("You push 5 jobs, and they stay in order.", "Jobs stay in order.", "e1 | inferred | 5 = example", "inferred"),
        ("It keeps unread ones for 14 days.", RETENTION, "e1 | stated", "stated"),
        ("A story has thousands of words.", "A story has 3.1K words.", "e1 | inferred", "inferred"),
        ("Reading `items[0]` takes no lock.", "Indexing a list takes no lock.", "e1 | inferred", "inferred"),
        ("It scored 0.8, where 1 is perfect.", "Its correlation was 0.8.", "e1 | stated | 1 = scale", "stated"),
    ],
)
def test_the_judge_decides_in_one_call(check, model, claim, source, answer, basis):
    (span,) = check(claim, source, answers=[f"s1 | {answer}"]).sentences
    assert (span.verdict, span.basis, len(model.requests)) == ("supported", basis, 1)


@pytest.mark.parametrize(
    "answer",
    [
        "e1 | stated",
        "e1 | inferred",
        "| stated",
        "e1 | computed | 90 = 90",
        "e1 | computed | 90 = 14 + 76",
        "e1 | computed | 90 = 14 * 7",
        "e1 | computed | 90 = __import__('os').getpid() + 14",
        'e1 | stated | 90 days = "14 days"',
        'e1 | stated | 90 days = "unread"',
        'e1 | stated | 90 days = "three months"',
        "e1 | stated | 90 = example",
        "e1 | stated | 90 = scale",
        "| no claim",
        "| no claim | opinion",
    ],
)
def test_no_answer_gets_a_changed_figure_through(check, model, answer):
    (span,) = check(RETENTION.replace("14", "90"), RETENTION, answers=[f"s1 | {answer}"]).sentences
    assert span.fails and [receipt.quote for receipt in span.nearest] == [RETENTION]
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("claim", "source", "reason"),
    [
        ("Growth was 3.2%.", "Growth was −3.2%.", "the source has −3.2%, not 3.2%"),
        ("Growth was -3.2%.", "Growth was 3.2%.", "the source has +3.2%, not 3.2%"),
        ("A full flush takes 10 ms.", "A full flush takes 10 seconds.", "its evidence does not give 10 ms"),
        ("Tern first shipped in 1990.", "Tern first shipped in 1994.", "the source has 1994, not 1990"),
    ],
)
def test_a_sign_or_unit_is_part_of_a_figure(check, claim, source, reason):
    assert check(claim, source, answers=["s1 | e1 | stated"]).sentences[0].reason == reason


def test_what_code_cannot_find_is_put_to_the_judge(check, model):
    answers = ["s1 | e1 e2 | inferred", "s1 | e1 e2 | computed | 4 = 800 / 200"]
    (span,) = check("With Turbo batching it is 4 times as fast.", RATES, answers=answers).sentences
    first, second = (request.prompt for request in model.requests)
    assert "s1: Not in the evidence in this spelling: 4x, Turbo." in first and "Code cannot find 4x" in second
    assert span.basis == "computed"


@pytest.mark.parametrize(
    ("sentence", "note", "calls"),
    [
        ("Now for the hard part.", "", 1),
        ("Now we turn to Tern.", "transition", 1),
        ("Now we turn to Tern.", "", 2),
        ("Keep a backup, because disks lie.", "advice", 2),
        ("Suppose that a queue holds 50 jobs.", "example", 2),
    ],
)
def test_no_claim_with_a_figure_name_or_cause_is_examined(check, model, sentence, note, calls):
    (span,) = check(sentence, RETENTION, answers=[f"s1 | | no claim | {note}"]).sentences
    assert (span.verdict, len(model.requests)) == ("not_a_claim", calls)


def test_a_made_up_example_may_be_carried_on(check):
    draft = "Suppose that 4 threads each need 10 seconds. They take turns, so you wait 40 seconds."
    answer = "s1 | | no claim | example\ns2 | e1 | computed | 40 = 4 * 10"
    assert check(draft, "One thread runs at a time.", answers=[answer]).sentences[1].basis == "computed"


@pytest.mark.parametrize(("label", "verdict"), [("Here is a made-up trace.", "supported"), ("Look.", "unsupported")])
def test_a_label_reaches_the_last_row_of_a_long_trace(check, label, verdict):
    rows = "".join(f"| push | {count} |\n" for count in range(3, 9))
    lines = [f"s{count - 1} | e1 | inferred | {count} = example" for count in range(3, 9)]
    again = [f"s{number} | e1 | inferred | 8 = example" for number in range(1, 7)]
    answers = ["\n".join(["s1 | | no claim", *lines]), "\n".join(again)]
    post = check(f"{label}\n\n| Step | Jobs |\n|---|---|\n{rows}", "A push adds a job.", answers=answers)
    assert post.sentences[-1].verdict == verdict


def test_a_failure_says_what_the_source_says(check, model):
    answer = "s1 | e1 | contradicted | The handbook says that unread messages are kept."
    (span,) = check("Tern drops unread messages.", RETENTION, answers=[answer]).sentences
    assert (span.verdict, span.reason) == ("contradicted", "The handbook says that unread messages are kept.")
    assert (span.receipts, span.nearest[0].quote, len(model.requests)) == ([], RETENTION, 1)


@pytest.mark.parametrize(("note", "verdict"), [("", "unsupported"), ("mention", "supported")])
def test_a_sentence_answers_to_the_source_that_it_cites(check, note, verdict):
    prices = Source.of("Starter costs nothing.", "Prices", "prices.md")
    post = parse_post(RETENTION)
    post.sentences[0].keys = [prices.id]
    (span,) = check(post, RETENTION, prices, answers=[f"s1 | e1 | stated | {note}"]).sentences
    assert span.verdict == verdict
    assert span.reason in ("", "it cites “Prices”, but it is “Handbook” that says this")


def test_an_answer_may_be_dressed_up(check):
    answer = "Here you go:\n```\n| S1 | [e1] | **Supported** |\n- 2 | not_a_claim\n```"
    post = check(f"{RETENTION} So much for that.", RETENTION, answers=[answer])
    assert [span.verdict for span in post.sentences] == ["supported", "not_a_claim"]


def test_a_missing_ruling_is_asked_for_and_never_guessed(check, model):
    with pytest.raises(Stopped, match="no line of the form .* for s2"):
        check(f"{RETENTION} It is fast.", RETENTION, answers=["s1 | e1 | stated"])
    assert len(model.requests) == 3
