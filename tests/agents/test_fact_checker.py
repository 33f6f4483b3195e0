import pytest

from copydesk.agents.small.fact_checker import ADDRESSES_THE_READER, failed_by_code
from copydesk.domain.evidence import Source
from copydesk.sources.library import Library


@pytest.mark.parametrize(
    ("sentence", "is_signpost"),
    [
        ("本文介绍提示词链。", True),
        ("它可以从大型文本文档中回答问题。", False),
        ("This post explains why.", True),
        ("You should keep a backup.", True),
        ("You should be aware that the design puts speed before ordering.", False),
        ("You may want to keep in mind that the log is never compacted.", False),
    ],
)
def test_a_claim_is_not_taken_for_a_signpost(sentence, is_signpost):
    assert bool(ADDRESSES_THE_READER.search(sentence)) == is_signpost


@pytest.mark.parametrize(
    ("claim", "objection"),
    [
        ("The average delay was 12 ms.", ("contradicted", "the source gives the median, not the average")),
        ("平均延迟是 12 毫秒。", ("contradicted", "the source gives the median, not the average")),
        ("The delay was 12 ms, by the median.", None),
        ("The median delay was 12 ms in 2019.", ("unsupported", "the passage does not give 2019")),
    ],
)
def test_what_code_holds_against_a_claim(claim, objection):
    library = Library([Source.of("In test 4, the median delay was 12 ms.", "Title", "somewhere")])
    failure = failed_by_code(claim, library.passages, library)
    assert (failure and (failure.verdict, failure.reason)) == objection
