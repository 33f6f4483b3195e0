from copydesk.domain.evidence import Source
from copydesk.sources.formats import parse
from copydesk.sources.library import Library, library_of


def library(*texts):
    return Library(Source.of(text, "Title", "somewhere") for text in texts)


def test_a_receipt_is_the_fewest_sentences_that_cover_the_claim():
    found = library("Logs are old. The log is flushed\nat each commit. A flush takes 4 ms. Disks vary.")
    assert [r.quote for r in found.evidence("The log is flushed at commit.")] == ["The log is flushed\nat each commit."]
    assert len(found.evidence("The log is flushed at each commit, in 4 ms.")) == 2


def test_sentences_that_each_share_a_word_are_not_stitched_together():
    found = library("Subprocesses have high costs.", "Objects transition to other states.", "They come in pairs.")
    assert len(found.evidence("This transition comes with costs.")) == 1


def test_chinese_is_searched_by_words_and_characters():
    found = library("链式提示把任务分解为多个子任务。", "思维树维护着一棵树。")
    assert found.search("提示词链", 1)[0].quote == "链式提示把任务分解为多个子任务。"


def test_a_receipt_knows_its_page():
    source = Source.of("First page here.\n\nThe second is about logs.", "Title", "a.pdf", pages=[0, 18])
    assert [(r.page, r.quote) for r in Library([source]).evidence("logs")] == [(2, "The second is about logs.")]


def test_a_changed_figure_is_not_fetched_from_elsewhere():
    found = library("The council expected it to be 15% slower.", "Memory use is 20% higher.")
    assert [r.quote for r in found.evidence("The council expected it to be 20% slower.")] == [found.passages[0].quote]


def test_a_year_comes_from_the_dateline_unless_the_sentence_has_its_own():
    page = "Posted on 20 May 2019.\n\nOther news came and went.\n\nThe club hired Lind as its sixth head coach{}."
    claim = "The club hired Lind as head coach in 2019."
    assert "2019" in library(page.format("")).evidence(claim)[0].quote
    assert len(found := library(page.format("")).evidence(claim, spare=2)) == len(set(found)) == 2
    assert all("2019" not in r.quote for r in library(page.format(" in 2016")).evidence(claim))


def test_traditional_and_simplified_chinese_match():
    found = library("管理員可以從網頁刪除過期的紀錄。", "節點會將訊息暫存於記憶體。")
    assert found.search("节点将讯息暂存于记忆体", 1)[0].quote == "節點會將訊息暫存於記憶體。"
    assert found.coverage("节点将讯息暂存于记忆体", found.passages[1].quote) == 1


def test_a_source_on_one_long_line_is_cut_between_its_sentences():
    text = "".join(f"第{n}个节点会把消息暂存起来。" for n in range(4000))
    passages = library(text).passages
    assert "".join(passage.quote for passage in passages) == text
    assert all(passage.quote.endswith("。") for passage in passages)


def test_code_is_cut_at_its_definitions_and_not_at_its_comments():
    code = b"def pull():\n    return 1\n\n# A note.\n\nLIMIT = 2\ndef peek():\n    return 2\n"
    source, _ = parse(code, "queue.py", "queue.py")
    quotes = [passage.quote.strip() for passage in Library([source]).passages]
    assert quotes == ["def pull():\n    return 1", "# A note.\n\nLIMIT = 2", "def peek():\n    return 2"]


def test_the_same_text_under_another_author_or_date_has_its_own_library():
    source = Source.of("The log is flushed.", "Log", "log.md")
    copies = [source.model_copy(update=change) for change in ({}, {"author": "Ada"}, {"date": "2024"})]
    libraries = [library_of([copy]) for copy in copies]
    assert [library.sources[source.id] for library in libraries] == copies
    assert library_of([source]) is libraries[0]
