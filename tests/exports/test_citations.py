import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copydesk.citations.footnotes import Citations
from copydesk.citations.rendering import render_post
from copydesk.domain.evidence import Source
from copydesk.domain.post import Example
from copydesk.drafts.parsing import parse_post

PARTS = ["Boiling", "Filling", "Cleaning", "Storing", "Mending"]
LEAFLET = Source.of("".join(f"## {part}\n\nAbout {part}.\n\n" for part in PARTS), "Kettles", "/my/kettles.md")
MANUAL = Source.of(LEAFLET.text + "And so on. " * 8000, "K2: The kettle manual", "/my/k2.md")
MANUAL.author, MANUAL.date = "Ada Park", "May 2024"
STUDY = Source.of(
    "Cover. Results. More.", "Noise in kitchens", "/my/study.pdf", "https://example.org/s.pdf", [0, 7, 16]
)
STUDY.author = "Li Wei, Tom Hart and Ana Ruiz"
NOTES = Source.of("Mine took a minute.", "The author's notes", "notes", kind="author")
SOURCES = [MANUAL, STUDY, NOTES]
RECEIPTS = {part.lower(): MANUAL.receipt(at := MANUAL.text.index(f"About {part}"), at + 8) for part in PARTS}
RECEIPTS |= {"results": STUDY.receipt(7, 15), "appendix": STUDY.receipt(16, 21), "mine": NOTES.receipt(0, 19)}
FILLER = "\n\n## Filler\n\n" + "Some more words go here. " * 200


def checked(markdown):
    """A span rests on each place that it names, and fails if it says "wrong"."""
    post = parse_post(markdown.rstrip() + "\n")
    for section in post.sections:
        for span in section.spans:
            span.receipts = [receipt for word, receipt in RECEIPTS.items() if word in span.text]
            if not span.literal:
                span.verdict = "supported" if span.receipts else "not_a_claim"
            if "wrong" in span.text:
                span.verdict, span.receipts = "unsupported", []
    return post


def final(markdown, lang="en"):
    """The body and the notes of a post that is long enough to leave every mark its room."""
    text = render_post(checked(markdown + FILLER), SOURCES, lang)
    return text.split("\n\n## Filler")[0], re.findall(r"^\[\^\d+\]: (.*)", text, re.M)


@pytest.mark.parametrize(
    "expected",
    [
        "On boiling. An aside. On boiling again.[^1] A last aside.",
        "On boiling.[^1] This is wrong. ⚠[unsupported] On boiling again.[^1]",
        "On boiling. On filling. On cleaning. On storing.[^1] On mending.[^2]",
        "On boiling.[^1]\n\nOn filling.[^2]\n\nOn boiling again.[^1]",
        "Two steps:[^1]\n\n- Do the filling.\n- Do the boiling.",
        "- Do the filling.\n- Do the boiling.[^1]",
        "Steps:\n\n- Do the filling.[^1]\n- Do it wrong. ⚠[unsupported]\n- Do the boiling.[^2]",
        "On boiling. Compare:[^1]\n\n| a | b |\n|---|---|\n| filling | 1 |\n| cleaning | 2 |",
        "| a | b |\n|---|---|\n| filling | 1 |\n| cleaning | 2[^1] |",
        "Run this.[^1]\n\n```sh\nboiling --now\n```",
        "This figure is mine.",
    ],
)
def test_where_marks_go(expected):
    unmarked = re.sub(r"\[\^\d\]| ⚠\[\w+\]", "", expected)
    assert final(unmarked)[0] == expected


def test_no_mark_is_shared_across_an_uncited_table():
    markdown = "On boiling.\n\n| a | b |\n|---|---|\n| x | y |\n\nOn filling."
    text = render_post(checked(markdown), SOURCES, "en")
    assert "On boiling.[^1]" in text and "On filling.[^2]" in text


def test_a_sources_opening_is_named_beside_its_sections():
    guide = Source.of("It was approved.\n\n## Boiling\n\nAbout boiling.", "The kettle guide", "/my/guide.md")
    post = parse_post("On boiling. It was approved.\n")
    for span, (start, end) in zip(post.sentences, [(30, 44), (0, 16)], strict=True):
        span.verdict, span.receipts = "supported", [guide.receipt(start, end)]
    assert Citations(post, [guide], "en").note("1").text == "*The kettle guide*, opening and “Boiling”."
    assert Citations(post, [guide], "zh").note("1").text == "《The kettle guide》，开头及“Boiling”。"


@pytest.mark.parametrize(("parts", "note"), [(2, "Kettles, “Boiling”, “Filling”."), (5, "Kettles.")])
def test_a_short_source_with_no_link_has_one_note_and_a_posts_only_note_one_mark(parts, note):
    prose = "\n\n```\nx\n```\n\n".join(f"On {part.lower()}." for part in PARTS[:parts])
    post = checked(f"{prose}\n\n## Next\n\n{prose}" + FILLER)
    for span in post.sentences:
        span.receipts = [LEAFLET.receipt(receipt.start, receipt.end) for receipt in span.receipts]
    citations = Citations(post, [LEAFLET], "en")
    assert [one.text for one in citations.notes] == [note]
    assert [len(mark.spans) for mark in citations.all_marks] == [2 * parts]
    post.sentences[-1].verdict = "vouched"  # which the one mark would seem to cover
    assert [len(mark.spans) for mark in Citations(post, [LEAFLET], "en").all_marks] == [parts, parts]


def test_a_source_is_given_in_full_once_and_then_briefly():
    _, notes = final("On boiling.\n\nOn filling. On cleaning.\n\nThe results.\n\nThe appendix. On storing.")
    assert notes == [
        "Ada Park, *K2: The kettle manual* (2024), “Boiling”.",
        "K2, “Filling”, “Cleaning”.",
        "Li Wei et al., [Noise in kitchens](https://example.org/s.pdf#page=2), p. 2.",
        "*Noise in kitchens*, [p. 3](https://example.org/s.pdf#page=3); K2, “Storing”.",
    ]


def test_a_chinese_post_gets_chinese_punctuation():
    assert final("On boiling. On filling. The results.", "zh")[1] == [
        "Ada Park，《K2: The kettle manual》（2024），“Boiling”“Filling”；"
        "Li Wei 等，《[Noise in kitchens](https://example.org/s.pdf#page=2)》，第 2 页。"
    ]


def test_labels_leave_the_authors_own_alone():
    body, _ = final("I say so.[^1]\n\nOn boiling.\n\n[^1]: My own note.")
    assert body == "I say so.[^1]\n\nOn boiling.[^2]\n\n[^1]: My own note."


def test_a_failed_example_is_flagged_below_its_fence():
    post = checked("Run this.\n\n```sh\nboil\n```")
    post.sections[0].spans[-1].example = Example(language="sh", code="boil", status="failed")
    assert render_post(post, SOURCES, "en").endswith("```\n⚠[example failed]\n")


def test_a_rewording_follows_its_note_through_a_revision():
    post = checked("On boiling.\n\nOn filling." + FILLER)
    citations = Citations(post, SOURCES, "en")
    references = {citations.key_of(citations.note("2").text): "The booklet, on filling."}
    revised = checked("On boiling.\n\nOn filling. On cleaning. The results." + FILLER)
    revised.references = references
    note = Citations(revised, SOURCES, "en").note("2")
    assert note.text.startswith("The booklet, on filling. Li Wei et al.")
    assert note.sources == [MANUAL.id, STUDY.id] and len(note.sentences) == 3


def test_a_stored_post_keeps_its_mark_on_each_sentence():
    post = checked("On boiling. On filling and the results.")
    post.citation_style = "sources"
    assert render_post(post, SOURCES, "en") == (
        "On boiling.[^1] On filling and the results.[^1][^2]\n\n## References\n\n"
        "[^1]: K2: The kettle manual\n[^2]: [Noise in kitchens](https://example.org/s.pdf)\n"
    )


sentences = st.sampled_from(list(RECEIPTS)).map("This sentence has a few plain words on {}.".format)
paragraphs = st.lists(sentences, min_size=1, max_size=4).map(" ".join)


@given(st.lists(paragraphs, min_size=12, max_size=40))
def test_marks_are_few_and_serve_every_cited_sentence(paragraphs):
    post = checked("\n\n".join(paragraphs))
    citations = Citations(post, SOURCES, "en")
    marks = sum(len(citations.notes_after(span)) for span in post.sentences)
    assert marks <= post.length / 50
    for span in post.sentences:
        serving = [note for note in citations.notes if any(span is served for served in note.sentences)]
        assert "mine" in span.text or span.receipts[0].source in serving[0].sources


@pytest.mark.parametrize(
    ("basis", "cited", "note"),
    [
        ("computed", [], None),
        ("computed", ["filling"], "Filling"),
        ("inferred", [], None),
        ("inferred", ["filling"], None),
        ("stated", ["filling"], "Filling"),
        ("stated", [], "Boiling"),
    ],
)
def test_a_note_names_the_place_that_writer_and_judge_agree_on_and_never_a_mere_premise(basis, cited, note):
    post = checked("So boiling follows filling." + FILLER)
    post.sentences[0].basis, post.sentences[0].cited = basis, [RECEIPTS[name] for name in cited]
    assert [place.heading for one in Citations(post, SOURCES, "en").notes for place in one.places] == [note] * bool(
        note
    )
