from copydesk.agents.small.researcher import extracts
from copydesk.domain.evidence import Source
from copydesk.sources.library import Library

TEXT = """The queue stores messages for devices. It was built for bad networks. Brokers come in many kinds and sizes.
See the table below for more. A broker keeps a message for 72 hours."""


def facts(length, text=TEXT):
    library = Library([Source.of(text, "Queue", "somewhere")])
    return [fact.text for fact in extracts(library.passages[0], library, "queues", length)]


def test_the_opening_and_the_figures_come_first_and_a_pronoun_keeps_its_subject():
    assert facts(20) == [
        "The queue stores messages for devices. It was built for bad networks.",
        "A broker keeps a message for 72 hours.",
    ]


def test_a_pointer_to_the_page_is_no_fact():
    assert len(facts(500)) == 3 and "table" not in "".join(facts(500))


def test_a_sentence_that_points_back_from_its_middle_stays_with_its_subject():
    text = "A commit changes several pages. Writing all of those pages takes 9 ms."
    assert facts(5, text) == [text]
