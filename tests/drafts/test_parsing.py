import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copydesk.domain.post import ACCEPT_MARK, Post, Section, Span
from copydesk.domain.text import printable, sentence_ranges, slugify
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.edits.importing import with_edits

FRAGMENTS = [
    *["\n", "\n", "\n\n", "\n\n", "\n \n\n", " ", "  ", "    ", "\t", "\u3000", "\r\n", "\r", "\\\n", "\0"],
    *["# ", "## ", "### ", " ##", "\n===", "\n---", "---\na: 1\n---", "+++", "> ", "- ", "1. ", "[ ] "],
    *["```", "~~~", "`", "$$", "$", ":::note", ":::", "!!! tip", '=== "A"', "|", "| a | b |\n|-|-|\n"],
    *["<!--", "-->", "<details>", "</details>", "<p>", "<b>", "</b>", "{{< x >}}", "{{< /x >}}", "<pre>", "</pre>"],
    *["[^1]", "[^1]: ", "[a]: b", "![a](b)", "[", "](", ")", "**", "References", "<!-- copydesk: accept -->"],
    *["It is quick.", "It takes 5 ms each time.", "words", "日志很快。", "真的吗？"],
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


@settings(max_examples=400)
@given(st.sampled_from(["", "\ufeff"]), documents, st.booleans(), st.booleans())
def test_parsing_and_joining_gives_the_same_bytes(mark, document, is_windows, headings):
    markdown = mark + (document.replace("\n", "\r\n") if is_windows else document)
    post = parse_post(markdown, headings=headings)
    assert Post.model_validate_json(post.model_dump_json()).join() == markdown
    for section in post.sections:
        assert [span for block in section.blocks for span in block.spans] == section.spans
        assert all(span.text.strip() for span in section.spans)


@settings(max_examples=150)
@given(documents, documents)
def test_any_edit_to_a_post_with_no_citations_is_taken_up_as_typed(before, after):
    written, edited = (printable(f"# Title\n\n{text}").rstrip() + "\n" for text in (before, after))
    result = with_edits(parse_post(written), written, edited, []).join()
    if ACCEPT_MARK in written:  # it is removed where it was left behind on new words
        result, edited = (re.sub(rf"\s*{ACCEPT_MARK}", "", text) for text in (result, edited))
    assert result == edited


def test_an_accept_mark_that_is_left_alone_makes_no_empty_span():
    written, edited = f"# Title\n\n\\\n{ACCEPT_MARK}\n", f"# Title\n\n{ACCEPT_MARK}\n"
    assert [span.text for span in with_edits(parse_post(written), written, edited, []).spans] == [ACCEPT_MARK]


def test_real_posts_come_back_whole_and_each_sentence_knows_its_line(data):
    paths = [*data.glob("voice/*/*.md"), *data.glob("zh/*.mdx"), data / "files/blog-post.md"]
    assert len(paths) > 10
    for path in paths:
        markdown = Path(path).read_bytes().decode()
        post, lines = parse_post(markdown, pinned=True), markdown.split("\n")
        assert post.join() == markdown
        for span, line in zip(post.sentences, post.sentence_lines(), strict=True):
            assert span.pinned and span.text.split("\n")[0] in lines[line - 1]


def test_a_heading_keeps_its_style_when_its_words_change():
    post = parse_post("Title\n=====\n## One ##\nText.")
    post.title, post.sections[1].heading = "New", "Two"
    assert post.join(lambda span: "[^1]", references="[^1]: A") == "New\n=====\n## Two ##\nText.[^1]\n\n[^1]: A"


@pytest.mark.parametrize(
    ("markdown", "sentences"),
    [
        ("import jobs run daily.\n\nimport A from 'a'", ["import jobs run daily."]),
        ("![It holds 40 records.](a.png)\n\n![Chart](a.png)\n*It is flat.*", ["It holds 40 records.", "It is flat."]),
        ('{{< figure src="a.png" caption="It holds 40 records." >}}', ["It holds 40 records."]),
        ("> [!NOTE]\n> One is here.\n> Two is here.", ["One is here.", "Two is here."]),
        ('=== "Linux"\n\n    It is so.\n\n:::tip Hint\nSo is this.\n:::', ["It is so.", "So is this."]),
        ("<details>\n<summary>More</summary>\nIt is so.\n</details>", ["It is so."]),
        ("<Tabs>\n  <Tab>\n    It is so.\n  </Tab>\n</Tabs>", ["It is so."]),
        ("<Tabs>\n  <Tab>\n\n    It is so.\n\n    So is this.\n\n  </Tab>\n</Tabs>", ["It is so.", "So is this."]),
        ("<div>\n  <div>\n\n    It is so.\n\n  </div>\n</div>", ["It is so."]),
        ("<details>\n\n    it is code.\n\n</details>", []),
        ("It is so.\n{ .annotate }\n\n![x](a.png){ width=300 }\n\n--8<-- 'a.md'\n\n*[KB]: Kilobyte", ["It is so."]),
        ("/// note | It holds 40 records\nIt is so.\n///\n\n/// tip | Hint\n///", ["It holds 40 records", "It is so."]),
        ("It is so. <!-- Or not. -->\n\n<!-- Cut `this`.\n\nAnd this. -->\n\n$$\nx = 1.\n$$", ["It is so."]),
        ("Wait on a time.Timer first. Run `a. B` next.", ["Wait on a time.Timer first.", "Run a. B next."]),
        ("Call `fsync` first. The clients' writes wait.", ["Call fsync first.", "The clients' writes wait."]),
        ("See [Part 1. Logs](a.md) now. It has $a. B$ too.", ["See Part 1. Logs now.", "It has $a. B$ too."]),
        ("One.[^a] Two.\n\n[^a]: notes/a.md\n[^b]: It was 5 ms.", ["One.", "Two.", "It was 5 ms."]),
        ("## References\n\n[2] notes/a.md\n\n- Gray, Transactions\n\nThanks to Mara.", ["Thanks to Mara."]),
        ('[^a]: Gray, "Logs".\n[^b]: RFC 793, the handshake.\n\n![Prompt chaining part 1](a.png)', []),
        (
            "[^a]: It keeps records for 90 days\n[^b]: 记录默认保留 90 天",
            ["It keeps records for 90 days", "记录默认保留 90 天"],
        ),
        ("[^a]: Since then, [it](a) keeps them for 90 days.", ["Since then, it keeps them for 90 days."]),
        ("## Sources\n\n- [Manual](a)\n- The port is now 93, says [it](a)", ["The port is now 93, says it"]),
        ("[^a]: Gray, *How we cut 40 ms from it*, Proceedings of the 12th USENIX Symposium, pp. 1-9, 2020", []),
        (
            "[1] shows that it keeps them, by default,\nfor long. So it is.",
            ["[1] shows that it keeps them, by default, for long.", "So it is."],
        ),
        (
            "## References\n\nOne, as [the book](a) says, can be\nborrowed. It is so.",
            ["One, as the book says, can be borrowed.", "It is so."],
        ),
        (
            "## Sources\n\nSmith (2020) found that it keeps 90 of them.",
            ["Smith (2020) found that it keeps 90 of them."],
        ),
        ('{% include note.html content="It holds 40 records." %}', ["It holds 40 records."]),
        ('<Card title="Size" description="It holds 40 records." />', ["It holds 40 records."]),
        ("<!-- One\nTwo --> It is so.\n\n<svg width=9></svg> So is this.", ["It is so.", "So is this."]),
        ("<table>\n<tr><th>Plan</th><th>Days</th></tr>\n<tr><th>Pro</th><td>9</td></tr>\n</table>", ["Pro 9"]),
        ("## References\n\n1. Borrow it\n\n   ```rust\n   &a\n   ```", ["Borrow it"]),
        ("- [x] It is done.\n\n[![Build](a.svg)](b)", ["It is done."]),
    ],
)
def test_sentences_are_what_a_reader_sees(markdown, sentences):
    assert [span.plain for span in parse_post(markdown).sentences] == sentences


def test_a_heading_that_makes_a_claim_is_a_sentence_on_request():
    markdown = "# Notes\n\n## Step 2: set up the log\n\n## It keeps records for 90 days\n\nText."
    post = parse_post(markdown, headings=True)
    assert [span.text for span in post.sentences] == ["It keeps records for 90 days", "Text."]
    assert post.sentence_lines() == [5, 7]
    assert len(parse_post(markdown).sentences) == 1


@pytest.mark.parametrize("markdown", ['!!! note "TITLE"\n    Text.', ":::tip[TITLE]\nText.\n:::"])
def test_so_is_the_title_of_an_admonition(markdown):
    post = parse_post(markdown.replace("TITLE", "It holds 40 records"), headings=True)
    assert [span.text for span in post.sentences] == ["It holds 40 records", "Text."]


def test_marks_stay_with_the_sentence_before_them():
    spans = parse_spans("One.[^a] Two. <!-- copydesk: accept --> Three `<!-- copydesk: accept -->`.")
    assert [span.text for span in spans[:2]] == ["One.[^a]", "Two. <!-- copydesk: accept -->"]
    assert [span.is_vouched for span in spans] == [False, True, False]


def test_vouching_lasts_until_the_words_change():
    row = Span(text="| a | 5 ms |")
    row.vouch()
    assert (row.text, row.verdict) == ("| a | 5 ms <!-- copydesk: accept --> |", "vouched")
    assert row.reworded(row.text.replace("5", "6")).text == "| a | 6 ms |"


def test_spans_from_an_old_run_or_a_users_stage_have_blocks():
    spans = [
        Span(text="### Costs\n\n| a |\n|---|", literal=True),
        Span(lead="\n", text="| 1 |"),
        Span(lead="\n\n", text="One.", pinned=True),
        Span(lead=" ", text="Two."),
    ]
    blocks = Section(spans=spans).blocks
    assert [(block.kind, block.pinned) for block in blocks] == [("table", False), ("paragraph", True)]
    assert blocks[1].text == "One. Two."


def test_patch_and_insert_mend_the_blank_lines():
    section = Section(spans=parse_spans("### Head\nOne.\n\n- a\n\n- b\n\nLast."))
    head, one, listing, last = section.blocks
    section.patch(one, parse_spans("1. New.\n\nMore."))
    section.patch(head, [])
    section.insert(None, parse_spans("    code"))
    section.insert(last, parse_spans("> End."))
    section.patch(listing, [])
    assert section.text == "    code\n\n1. New.\n\nMore.\n\nLast.\n\n> End."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A.\n\n| h |\n|---|\n| Gone |\n\nB.", "A.\n\nB."),
        ("| h |\n|---|\n| Gone |\n| Kept |", "| h |\n|---|\n| Kept |"),
        ("| h |\n|---|\n| Kept |\n| Gone |\n\nB.", "| h |\n|---|\n| Kept |\n\nB."),
        ("A.\n\n1. Gone.\n2. Two.\n3. Three.", "A.\n\n1. Two.\n2. Three."),
        ("1. One.\n2. Gone.\n3. Three.", "1. One.\n2. Three."),
        ("- Gone.\n  Wrapped.\n- Two.", "- Wrapped.\n- Two."),
        ("- One.\n  - Gone.\n- Two.", "- One.\n- Two."),
        ("1. Gone:\n\n   ```sh\n   sync\n   ```\n2. Two.", "1. ```sh\n   sync\n   ```\n2. Two."),
        ("- One. Gone.\n- Two.", "- One.\n- Two."),
        ("One.\nGone. Two.", "One.\nTwo."),
        ("A.\n\n> Gone.\n>\n> Kept.", "A.\n\n> Kept."),
        ("A.\n\n:::note\nGone.\n:::\n\nB.", "A.\n\nB."),
        ("> [!NOTE]\n> Gone.\n\nB.", "B."),
    ],
)
def test_a_cut_leaves_nothing_broken(before, after):
    section = Section(spans=parse_spans(before))
    section.cut(next(span for span in section.spans if "Gone" in span.text))
    assert section.text == after


def test_a_long_line_of_chinese_is_split_as_a_short_one_is():
    sentence = "他说“日志很安全。”也很快。"
    assert len(sentence_ranges(sentence * 1000)) == 1000 * len(sentence_ranges(sentence))


def test_a_slug_ends_on_a_whole_word():
    assert slugify("How a write-ahead log works", 15) == "how-a-write"
    assert slugify("How a write-ahead log works", 17) == "how-a-write-ahead"
    assert slugify("a" * 60) == "a" * 48
    assert slugify("RAG 与提示词链的区别", 8) == "rag-与提示词"


def test_a_flag_in_the_authors_code_is_theirs():
    written = "# Title\n\nIt is so. ⚠[unsupported]\n"
    own = "\nIt prints `⚠[unsupported]` so:\n\n```\nIt is so. ⚠[unsupported]\n```\n"
    post = with_edits(parse_post("# Title\n\nIt is so.\n"), written, written + own, [])
    assert post.join() == "# Title\n\nIt is so.\n" + own
