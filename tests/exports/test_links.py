import re
import sys

import pytest

from copydesk.domain.evidence import Source
from copydesk.drafts.answers import read_draft
from copydesk.exports import FORMATS, export
from tests.exports.articles import NOTES, RECEIPTS, article, soup

GUIDE = Source.of(
    "## Filling\n\nIt holds two litres of water.\n\n## Noise\n\nThe motor is loud.",
    "Kettle guide",
    "https://example.org/guide",
    "https://example.org/guide",
)
FILLING, NOISE = GUIDE.receipt(12, 41), GUIDE.receipt(53, 71)


def drafted(answer, **fields):
    """An article from a Writer's answer, where p1 is the passage on filling and p2 that on noise."""
    made = article("# Kettles\n\nText.\n", sources=[GUIDE], **fields)
    made.post.sections[0].spans = read_draft(answer, "")
    passages = {"p1": FILLING, "p2": NOISE}
    for span in made.post.spans:
        for cites in [span, *span.links]:
            cites.cited = [passages[key] for key in cites.keys]
        span.verdict, span.receipts = "supported", span.cited
    return made


def links_in(made):
    body = export(made, "markdown").text.partition("## References")[0]
    return re.findall(r"\[([^\]]+)\]\(https://example.org/guide#(\w+)\)", body)


@pytest.mark.parametrize(
    ("answer", "text", "links"),
    [
        ("It [holds two litres](p1) at most.", "It holds two litres at most.", [("holds two litres", ["p1"])]),
        ("Call [`a[0]` first](p1, p2). [p3]", "Call `a[0]` first.", [("`a[0]` first", ["p1", "p2"])]),
        ("它[能装两升](p1)水。", "它能装两升水。", [("能装两升", ["p1"])]),
        ("Write `[words](p1)` there.", "Write `[words](p1)` there.", []),
    ],
)
def test_the_writers_link_leaves_the_text_and_is_kept_on_the_sentence(answer, text, links):
    first, span = read_draft(f"First. {answer}", "")
    assert (span.text, [(link.words, link.keys) for link in span.links]) == (text, links)
    assert not first.keys and set(span.keys) >= {key for _, keys in links for key in keys}


@pytest.mark.parametrize("to", ["markdown", "hugo", "devto"])
def test_by_default_an_export_links_the_writers_words_and_ends_on_the_works(to):
    text = export(drafted("It [holds two litres](p1), and [is loud](p2)."), to).text
    assert text.endswith(
        "It [holds two litres](https://example.org/guide#filling), and [is loud](https://example.org/guide#noise).\n\n"
        "## References\n\n- [Kettle guide](https://example.org/guide).\n"
    )


def test_a_paragraph_links_to_one_address_once():
    made = drafted("It [holds two litres](p1). That is [plenty of water](p1).\n\nSo [fill it](p1).")
    assert links_in(made) == [("holds two litres", "filling"), ("fill it", "filling")]


def test_a_reworded_reference_stands_in_the_list_of_works():
    made = drafted("It [holds two litres](p1).")
    made.post.references = {f"{GUIDE.id} Filling": "The maker's guide."}
    assert export(made, "markdown").text.endswith("#filling).\n\n## References\n\n- The maker's guide.\n")


def test_footnotes_are_there_for_the_asking():
    text = export(drafted("It [holds two litres](p1).", citations="footnotes"), "markdown").text
    assert "It holds two litres.[^1]" in text and "[^1]: [Kettle guide](https://example.org/guide#filling)" in text


def test_a_source_with_no_address_keeps_its_notes_beside_the_links():
    text = export(article("# T\n\nIt holds two litres. It boils in 90 seconds.\n"), "markdown").text
    assert text.endswith(
        "[It holds two litres](https://example.org/review). It boils in 90 seconds.[^1]\n\n## References\n\n"
        "- [A review](https://example.org/review).\n\n[^1]: Kettle manual, p. 2.\n"
    )


def test_the_writers_words_are_not_linked_to_a_place_that_the_judge_did_not_find():
    made = drafted("It [holds a lot](p1), but the motor is loud.")
    made.post.sentences[0].receipts = [NOISE]
    assert links_in(made) == [("but the motor is loud", "noise")]


@pytest.mark.parametrize(
    ("reworded", "words"),
    [
        ("Sadly, two litres of water is all that you can ever get into this small pot.", "two litres of water"),
        ("不过，这个水壶只能装两升水。", "这个水壶只能装两升水"),
        ("See [holds two litres](https://example.org/shop), or pour water into it.", "or pour water into it"),
    ],
)
def test_words_that_were_edited_away_or_translated_give_way_to_the_closest(reworded, words):
    made = drafted("It [holds two litres](p1).")
    made.post.sentences[0].text = reworded
    assert links_in(made) == [(words, "filling")]


@pytest.mark.parametrize("to", FORMATS)
def test_a_table_is_credited_outside_its_cells(to):
    text = export(drafted("| Part | Share |\n|---|---|\n| Motor | 5% [p2] |"), to).text
    if to in ("html", "wechat"):
        table = soup(text).table
        assert not table.select("a, sup") and table.find_next("p").text.startswith("Source: ")
    else:
        assert "| Motor | 5% |\n\nSource: Kettle guide, “[Noise](https://example.org/guide#noise)”.\n" in text


def test_a_repository_is_listed_once():
    home, commit = "https://github.com/ada/kettle", "bca6644d9aedbe287b792b756b3ae3d650cd0d3a"
    files = [Source.of(f"{name} = 1", name, f"/my/{name}.py", f"{home}/blob/{commit}/{name}.py") for name in "ab"]
    made = article("# T\n\nOne is set. The other is set.\n", sources=files)
    for span, file in zip(made.post.sentences, files, strict=True):
        file.is_code, file.lines = True, [(0, 1)]
        span.receipts = [file.receipt(0, 5)]
    names = ", ".join(f"[`{name}.py`]({home}/blob/{commit}/{name}.py)" for name in "ab")
    assert export(made, "markdown").text.endswith(f"\n\n- [kettle]({home}), at commit `bca6644`: {names}.\n")


def test_a_table_needs_no_caption_when_its_lead_in_links_the_same_place():
    text = export(
        drafted("The [motor is loud](p2):\n\n| Part | Share |\n|---|---|\n| Motor | 5% [p2] |"), "markdown"
    ).text
    assert "[motor is loud](https://example.org/guide#noise)" in text and "Source:" not in text


def test_in_wechat_a_later_note_on_a_work_points_to_its_address():
    page = soup(export(drafted("It holds two litres. [p1] It is loud. [p2]"), "wechat").text)
    assert [entry.text for entry in page.h2.find_next_siblings("p")] == [
        "[1] Kettle guide, “Filling”. https://example.org/guide",
        "[2] Kettle guide, “Noise”. See [1].",
    ]


def test_in_print_every_link_shows_its_address():
    page = soup(export(drafted("It holds two litres. [p1] It is loud. [p2]", citations="footnotes"), "html").text)
    assert all(entry.a["href"].startswith("https://example.org/guide#") for entry in page.select("footer li"))
    assert "attr(href)" in page.style.text.partition("@media print")[2]


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("is_nearest", [True, False])
def test_the_authors_notes_are_quoted_only_where_they_back_a_sentence(to, is_nearest):
    notes = Source.of(
        "## Secret plans\n\nMine leaks\nNot for print: Acme pays us 40k.", NOTES.title, "notes", kind="author"
    )
    made = article("# T\n\nMine leaks. It is silent.\n")
    made.sources = [*made.sources[:2], notes]
    backed, failing = made.post.sentences
    backed.receipts = [notes.receipt(17, 27)]
    failing.nearest = [RECEIPTS["loud"], *[notes.receipt(28, 60)] * is_nearest]
    failing.reason = "The notes only speak of Acme." if is_nearest else "All I find is that Acme pays us 40k."
    text = export(made, to).text
    assert "Acme" not in text and "Secret" not in text
    if to == "html":
        assert [quote.text.strip() for quote in soup(text).select("blockquote")] == ["Mine leaks", "It is loud."]


def calls_in(work):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(("to", "citations"), [("markdown", None), ("markdown", "footnotes"), ("html", None)])
def test_ten_times_the_post_takes_ten_times_the_work(to, citations):
    def work_for(paragraphs):
        made = article("# T\n\n" + "It holds two litres. It boils in 90 seconds.\n\n" * paragraphs, citations=citations)
        return calls_in(lambda: export(made, to))

    work_for(1)  # what is loaded on first use
    assert work_for(200) <= 11 * work_for(20)


def test_a_link_into_code_takes_in_all_that_backs_it_in_the_writers_passage():
    url = "https://github.com/ada/kettle/blob/main/a.js"
    file = Source.of("function make() {\n" + "  // …\n" * 12 + "  const queue = [];\n}", "a", "/my/a.js", url)
    file.is_code, file.lines = True, [(0, 1)]
    made = article("# T\n\nText.\n", sources=[file])
    (span,) = made.post.sections[0].spans = read_draft("It holds [a queue](p1).", "")
    span.cited = span.links[0].cited = [file.receipt(0, len(file.text))]
    span.verdict, span.receipts = (
        "supported",
        [file.receipt(0, 17), file.receipt(len(file.text) - 19, len(file.text) - 2)],
    )
    assert f"It holds [a queue]({url}#L1-L14)." in export(made, "markdown").text


def test_a_table_of_the_teams_own_results_is_credited_to_no_document():
    run = Source.of("motor 5%", "Run", "work/writer", kind="run")
    made = drafted("| Part | Share |\n|---|---|\n| Motor | 5% [p2] |")
    made.sources.append(run)
    made.post.sentences[0].receipts = [NOISE, run.receipt(0, 8)]
    assert "Source:" not in export(made, "markdown").text
