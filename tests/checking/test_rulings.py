"""What code makes of a strong judge's answers."""

import pytest

from copydesk.domain.errors import Stopped
from copydesk.domain.evidence import Source
from copydesk.drafts.parsing import parse_post
from tests.answers.fact_checker import claims_in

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
        ("Batching is 4 times as fast.", RATES, 'e1 e2 | computed | {"sums": ["800 / 200"]}', "computed"),
        ("Single mode does 75% less.", RATES, 'e1-e2 | computed | {"sums": ["(800 − 200) ÷ 800 = 75%"]}', "computed"),
        ("It is about 10% slower.", "It is 9.7% slower.", 'e1 | stated | {"sums": ["9.7"]}', "computed"),
        ("It keeps them for 2 weeks.", RETENTION, 'e1 | computed | {"sums": ["14 / 7"]}', "computed"),
        (
            "It waits 14 days.",
            "It waits a fortnight.",
            'e1 | stated | {"spelled": {"14 days": "a fortnight"}}',
            "stated",
        ),
        ("Revenue fell by 3.2%.", "Growth was −3.2%.", 'e1 | stated | {"spelled": {"3.2%": "−3.2%"}}', "stated"),
        (
            "It ended on 13 September.",
            "Ended: 13 SEP.",
            'e1 | stated | {"spelled": {"13 September": "13 SEP"}}',
            "stated",
        ),
        (
            "It has three modes.",
            "Its modes are off, lax and strict.",
            'e1 | inferred | {"sums": ["1+1+1"]}',
            "computed",
        ),
        ("It ended in 2019.", "It ran in 2018–19.", 'e1 | stated | {"spelled": {"2019": "2018–19"}}', "stated"),
        (
            "If you push 5 jobs, they stay in order.",
            "Jobs stay in order.",
            'e1 | inferred | {"made_up": ["5"], "set_up_by": "you push"}',
            "inferred",
        ),
        (
            "You push 5 jobs, and they stay in order.",
            "Jobs stay in order.",
            'e1 | inferred | {"made_up": ["5"], "set_up_by": "you push"}',
            "inferred",
        ),
        ("The buffer holds 1,048,576 bytes.", "SIZE = 1 << 20", 'e1 | computed | {"sums": ["1 << 20"]}', "computed"),
        ("It keeps unread ones for 14 days.", RETENTION, "e1 | stated", "stated"),
        ("A story has thousands of words.", "A story has 3.1K words.", "e1 | inferred", "inferred"),
        ("Reading `items[0]` takes no lock.", "Indexing a list takes no lock.", "e1 | inferred", "inferred"),
        (
            "It scored 0.8, where 1 is perfect.",
            "Its correlation was 0.8.",
            'e1 | stated | {"scale_ends": ["1"]}',
            "stated",
        ),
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
        'e1 | computed | {"sums": ["90"]}',
        'e1 | computed | {"sums": ["14 + 76"]}',
        'e1 | computed | {"sums": ["14 * 7"]}',
        'e1 | computed | {"sums": ["__import__(\'os\').getpid() + 14"]}',
        'e1 | stated | {"spelled": {"90 days": "14 days"}}',
        'e1 | stated | {"spelled": {"90 days": "unread"}}',
        'e1 | stated | {"spelled": {"90 days": "three months"}}',
        'e1 | stated | {"made_up": ["90"]}',
        'e1 | stated | {"scale_ends": ["90"]}',
        'e1 | stated | {"made_up": ["90"], "set_up_by": "Suppose that"}',
        'e1 | stated | {"made_up": ["90"], "set_up_by": "Tern keeps"}',
        'e1 | computed | {"sums": ["14 ** 14 ** 14", "14 ** 1000"]}',
        "e1 | stated | 90 = example",
        "| opinion",
        '| example | {"set_up_by": "Tern keeps"}',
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
    answers = ["s1 | e1 e2 | inferred", 's1 | e1 e2 | computed | {"sums": ["800 / 200"]}']
    (span,) = check("With Turbo batching it is 4 times as fast.", RATES, answers=answers).sentences
    first, second = (request.prompt for request in model.requests)
    assert "s1: Not in the evidence in this spelling: 4x, Turbo." in first and "Code cannot find 4x" in second
    assert span.basis == "computed"


@pytest.mark.parametrize(
    ("sentence", "answer", "calls"),
    [
        ("Now we turn to Tern.", "transition", 1),
        ("Keep a backup, because disks lie.", 'advice | {"gives_cause": true}', 2),
        ("Suppose that a queue holds 50 jobs.", "example", 2),
        ("Say Tern keeps an unread message for 3 days.", 'example | {"set_up_by": "Say"}', 2),
    ],
)
def test_no_claim_with_a_figure_or_cause_is_read_twice(check, model, sentence, answer, calls):
    (span,) = check(sentence, RETENTION, answers=[f"s1 | | {answer}"]).sentences
    assert (span.verdict, len(model.requests)) == ("not_a_claim", calls)


def test_a_made_up_example_may_be_carried_on(check):
    draft = "Suppose that 4 threads each need 10 seconds. They take turns, so you wait 40 seconds."
    answer = 's1 | | example\ns2 | e1 | computed | {"sums": ["4 * 10"]}'
    assert check(draft, "One thread runs at a time.", answers=[answer]).sentences[1].basis == "computed"


@pytest.mark.parametrize(("label", "verdict"), [("Here is a toy trace.", "supported"), ("Look.", "unsupported")])
def test_the_words_that_set_up_an_example_must_be_in_the_draft(check, label, verdict):
    rows = "".join(f"| push | {count} |\n" for count in range(3, 9))
    fields = '{"made_up": [3, 4, 5, 6, 7, 8], "set_up_by": "a toy trace"}'

    def answer(prompt):
        claims = claims_in(prompt).items()
        return "\n".join(
            f"s{n} | | transition" if text == label else f"s{n} | e1 | inferred | {fields}" for n, text in claims
        )

    post = check(f"{label}\n\n| Step | Jobs |\n|---|---|\n{rows}", "A push adds a job.", answers=[answer])
    assert post.sentences[-1].verdict == verdict


def test_a_failure_says_what_the_source_says(check, model):
    answer = "s1 | e1 | contradicted | The handbook says that unread messages are kept."
    (span,) = check("Tern drops unread messages.", RETENTION, answers=[answer]).sentences
    assert (span.verdict, span.reason) == ("contradicted", "The handbook says that unread messages are kept.")
    assert (span.receipts, span.nearest[0].quote, len(model.requests)) == ([], RETENTION, 1)


@pytest.mark.parametrize(
    ("note", "verdict"),
    [("", "unsupported"), ("not a mere mention", "unsupported"), ('{"link_only_names": true}', "supported")],
)
def test_a_sentence_answers_to_the_source_that_it_cites(check, note, verdict):
    prices = Source.of("Starter costs nothing.", "Prices", "prices.md")
    post = parse_post(RETENTION)
    post.sentences[0].keys = [prices.id]
    (span,) = check(post, RETENTION, prices, answers=[f"s1 | e1 | stated | {note}"]).sentences
    assert span.verdict == verdict
    assert span.reason in ("", "it cites “Prices”, but it is “Handbook” that says this")


def test_an_answer_may_be_dressed_up(check):
    answer = "Here you go:\n```\n| S1 | [e1] | **Stated** |\n- 2 | transition\n```"
    post = check(f"{RETENTION} So much for that.", RETENTION, answers=[answer])
    assert [span.verdict for span in post.sentences] == ["supported", "not_a_claim"]


def test_a_missing_ruling_is_asked_for_and_never_guessed(check, model):
    with pytest.raises(Stopped, match="no line like .* for s2"):
        check(f"{RETENTION} It is fast.", RETENTION, answers=["s1 | e1 | stated"])
    assert len(model.requests) == 3


def test_a_field_of_the_wrong_type_is_sent_back(check, model):
    answers = ['s1 | e1 | stated | {"spelled": ["14"]}', "s1 | e1 | stated"]
    assert check(RETENTION, RETENTION, answers=answers).sentences[0].verdict == "supported"
    assert "s1, field spelled" in model.requests[1].prompt
