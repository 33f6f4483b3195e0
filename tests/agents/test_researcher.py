from copydesk.agents.small.researcher import Finding, grounded
from copydesk.domain.evidence import Source
from copydesk.sources.library import Library


def test_a_misnumbered_fact_finds_its_passage_and_an_invented_figure_is_dropped():
    texts = ("It keeps snapshots for 45 days.", "It listens on a port.")
    library = Library(Source.of(text, "Title", "somewhere") for text in texts)
    findings = [Finding(fact=f"Snapshots are kept for {days} days.", passages=[2]) for days in (45, 90)]
    (fact,) = grounded(findings, library.passages, library)
    assert [receipt.quote for receipt in fact.receipts] == [texts[0]]
