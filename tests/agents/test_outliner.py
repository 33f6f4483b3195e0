from copydesk.agents.small.outliner import grouped
from copydesk.domain.evidence import Fact
from copydesk.sources.files import read_path
from copydesk.sources.library import Library
from tests import SOURCES


def test_facts_are_grouped_by_source_with_the_costs_last():
    library = Library(read_path(SOURCES)[0])
    facts = [Fact(text=passage.prose, receipts=[passage]) for passage in library.passages]
    parts = grouped(facts, 3, library)
    titles = [{library.titles[fact.receipts[0].source] for fact in part} for part in parts]
    assert list(map(len, titles)) == [1, 1, 1] and titles[-1] == {"What a write-ahead log costs"}
    assert sum(map(len, parts)) == len(facts) and grouped([], 3, library) == []
