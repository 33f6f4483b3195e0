import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copydesk.citations.footnotes import Citations
from copydesk.citations.places import places_of
from copydesk.citations.rendering import render_post
from copydesk.domain.evidence import Source, Work
from copydesk.domain.post import Example, Span
from copydesk.drafts.parsing import parse_post
from copydesk.edits.importing import with_edits
from copydesk.sources.files import read_path

PARTS = ["Boiling", "Filling", "Cleaning", "Storing", "Mending"]
LEAFLET = Source.of("".join(f"## {part}\n\nAbout {part}.\n\n" for part in PARTS), "Kettles", "/my/kettles.md")
MANUAL = Source.of(LEAFLET.text + "And so on.", "K2: The kettle manual", "/my/k2.md")
MANUAL.author, MANUAL.date = "Ada Park", "May 2024"
STUDY = Source.of(
    "Cover. Results. More.", "Noise in kitchens", "/my/study.pdf", "https://example.org/s.pdf", [0, 7, 16]
)
STUDY.author = "Li Wei, Tom Hart and Ana Ruiz"
NOTES = Source.of("Mine took a minute.", "The author's notes", "notes", kind="author")
SOURCES = [MANUAL, STUDY, NOTES]
RECEIPTS = {part.lower(): MANUAL.receipt(at := MANUAL.text.index(f"About {part}"), at + 8) for part in PARTS}
RECEIPTS |= {"results": STUDY.receipt(7, 15), "appendix": STUDY.receipt(16, 21), "mine": NOTES.receipt(0, 19)}
COMMIT = "bca6644d9aedbe287b792b756b3ae3d650cd0d3a"
CODE = """def fill(pot):
    pot.level = 2


def boil(pot):
    pot.heat(100)
    return pot


def pour(pot):
    pass
"""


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


def notes_in(text):
    return re.findall(r"^\[\^\d+\]: (.*)", text, re.M)


def final(markdown, lang="en"):
    """The body and the notes of a post's final.md."""
    text = render_post(checked(markdown), SOURCES, lang)
    return text.split("\n\n## References")[0].rstrip("\n"), notes_in(text)


def quoting(source, *quotes, sentence="It is so.", lang="en"):
    """The notes of a post that has a paragraph for each quote."""
    post = parse_post("\n\n".join([sentence] * len(quotes)))
    for span, quote in zip(post.sentences, quotes, strict=True):
        start = source.text.index(quote)
        span.verdict, span.receipts = "supported", [source.receipt(start, start + len(quote))]
    return notes_in(render_post(post, [source], lang))


def saved(path, text, url=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    [source], _ = read_path(path)
    source.url = url
    return source


@pytest.mark.parametrize(
    "expected",
    [
        "On boiling. On boiling again.[^1] A last aside.",
        "On boiling.[^1] An aside. On boiling again.[^1]",
        "On boiling.[^1] This figure is mine. On boiling again.[^1]",
        "On boiling.[^1] This is wrong. ⚠[unsupported] On boiling again.[^1]",
        "On boiling.[^1] On filling.[^2] On boiling and filling.[^1][^2]",
        "On boiling.[^1]\n\nOn boiling again.[^1]",
        "Two steps:\n\n- Do the filling.[^1]\n- Do more filling.[^1]\n- Do the boiling.[^2]",
        "On boiling.[^1] Compare:[^2][^3]\n\n| a | b |\n|---|---|\n| filling | 1 |\n| cleaning | 2 |",
        "An aside.\n\n| a | b |\n|---|---|\n| filling | 1 |\n| cleaning | 5% |\n\nSource: [^1][^2]\n\nMore.",
        "a | b\n---|---\nfilling | 5%\n\nSource: [^1]",
        "Run this:[^1]\n\n```sh\nboiling --now\n```",
        "On filling.[^1]\n\n```sh\nboiling --now\n```\n\nSource: [^2]",
        "1. Run this:[^1]\n\n   ```sh\n   boiling --now\n   ```\n2. Wait.",
    ],
)
def test_a_mark_follows_exactly_what_it_backs(expected):
    unmarked = re.sub(r"(\n\nSource: )?\[\^\d\]| ⚠\[\w+\]", "", expected)
    assert final(unmarked)[0] == expected


def test_a_sentence_that_leads_into_a_diagram_gets_no_mark_for_it():
    post = checked("It goes like this:\n\n```mermaid\nflowchart LR\n  filling --> boiling\n```")
    post.spans[-1].example = Example(language="mermaid", code="flowchart LR", status="quoted")
    assert post.spans[-1].receipts and "[^" not in render_post(post, SOURCES, "en")


def test_no_caption_parts_an_example_from_its_output():
    post = checked("```sh\nboiling --now\n```\n\n```text\ndone\n```")
    post.spans[0].example = Example(language="sh", code="boiling --now", status="quoted")
    assert "done\n```\n\nSource: [^1]\n" in render_post(post, SOURCES, "en")


def test_a_short_source_with_no_address_has_its_section_named_each_time():
    assert quoting(LEAFLET, *(f"About {part}" for part in PARTS)) == [f"Kettles, “{part}”." for part in PARTS]


def test_what_stands_before_the_first_section_is_the_opening():
    guide = Source.of("# The kettle guide\n\nIt was approved.\n\n## Boiling\n\nHot.", "The kettle guide", "/my/g.md")
    assert quoting(guide, "It was approved") == ["*The kettle guide*, opening."]
    assert quoting(guide, "It was approved", lang="zh") == ["《The kettle guide》，开头。"]


def test_a_heading_that_stands_more_than_once_is_given_with_its_parent():
    text = "## Boil\n\n### Example\n\nHot.\n\n## Pour\n\n### Limits\n\nNone.\n\n### Example\n\nWet."
    guide = Source.of(text, "Guide", "/my/g.md", "https://example.org/guide#top")
    assert quoting(guide, "Wet", "None") == [
        "[Guide](https://example.org/guide#example-1), “Pour”, “Example”.",
        "Guide, “[Limits](https://example.org/guide#limits)”.",
    ]


def test_a_first_heading_that_was_taken_for_the_title_is_a_section_once_the_work_is_named():
    page = Source.of("## Introduction\n\nReads see writes.\n\n## Advice\n\nDon't.", "Introduction", "/my/mem.html")
    page.work = Work(title="The Go Memory Model", date="June 6, 2022")
    assert quoting(page, "Reads see") == ["*The Go Memory Model* (2022), “Introduction”."]


def test_a_title_in_a_json_comment_is_the_pages_title(tmp_path):
    html = '<!--{\n"Title": "The Go Memory Model"\n}-->\n<h2 id="i">Introduction</h2><p>Reads see writes.</p>'
    assert quoting(saved(tmp_path / "mem.html", html), "Reads see") == ["*The Go Memory Model*, “Introduction”."]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CHANGELOG.rst", f"v7.0.6 (2026-04-20)\n{'=' * 19}\n\nNew.\n\nv0.5.0 (2014-09-23)\n{'=' * 19}\n\nOld.\n"),
        ("docs/changes.md", "## [7.0.6]\n\n### Fixed\n\nNew.\n\n## [0.5.0] - 2014-09-23\n\n### Fixed\n\nOld.\n"),
    ],
)
def test_a_changelog_is_named_by_its_project_and_cited_by_version(tmp_path, name, text):
    source = saved(tmp_path / "cachetools" / name, text)
    assert quoting(source, "Old.", "New.") == ["cachetools's changelog, 0.5.0.", "cachetools's changelog, 7.0.6."]


def test_a_data_file_is_cited_by_its_name_and_lines(tmp_path):
    source = saved(tmp_path / "loadtest.csv", "name,reads\nAlder,120\nBirch,450\n")
    row = next(line for line in source.text.split("\n") if "Birch" in line)
    assert quoting(source, row) == ["loadtest.csv, line 3."]


@pytest.mark.parametrize(
    ("folder", "fragment"),
    [
        (f"https://github.com/ada/kettle/blob/{COMMIT}", "L5-L7"),
        (f"https://gitlab.com/ada/tools/kettle/-/blob/{COMMIT}", "L5-7"),
        (f"https://codeberg.org/ada/kettle/src/commit/{COMMIT}", "L5-L7"),
    ],
)
@pytest.mark.parametrize("sentence", ["`boil` hands it back.", "It gets a heat of 100."])
def test_a_claim_about_one_of_several_short_functions_names_and_links_that_one(tmp_path, folder, fragment, sentence):
    source = saved(tmp_path / "pot.py", CODE, f"{folder}/src/pot.py")
    link = f"[kettle/src/pot.py]({folder}/src/pot.py#{fragment})"
    assert quoting(source, CODE.strip(), sentence=sentence) == [f"{link}, `boil`, lines 5–7."]


def test_a_document_on_a_forge_is_named_by_its_path_and_linked_by_its_lines(tmp_path):
    url = f"https://github.com/ada/kettle/blob/{COMMIT}/README.md"
    source = saved(tmp_path / "README.md", "# Kettle\n\n## Use\n\nFill it.\n\nBoil it.\n", url)
    assert quoting(source, "Fill it.", "Boil it.") == [f"[kettle/README.md]({url}?plain=1#L5-L7), “Use”."]


def test_a_work_is_given_in_full_once_and_then_briefly_with_its_link():
    assert final("On boiling. On filling. The results. The appendix.")[1] == [
        "Ada Park, *K2: The kettle manual* (2024), “Boiling”.",
        "K2, “Filling”.",
        "Li Wei et al., [Noise in kitchens](https://example.org/s.pdf#page=2), p. 2.",
        "*Noise in kitchens*, [p. 3](https://example.org/s.pdf#page=3).",
    ]


def test_a_chinese_post_gets_chinese_punctuation():
    assert final("On boiling. The results.", "zh")[1] == [
        "Ada Park，《K2: The kettle manual》（2024），“Boiling”。",
        "Li Wei 等，《[Noise in kitchens](https://example.org/s.pdf#page=2)》，第 2 页。",
    ]


def test_a_run_gets_no_note_unless_it_is_named_as_a_work():
    run = Source.of("It printed 3.", "The experiment", "r1", kind="run")
    assert quoting(run, "printed 3") == []
    run.work = Work(title=run.title)
    assert quoting(run, "printed 3") == ["The experiment."]


@pytest.mark.parametrize("writer_cited_it", [False, True])
def test_a_result_of_a_run_is_credited_to_a_document_only_if_the_writer_cited_it(writer_cited_it):
    run = Source.of("It printed 3 on version 7.", "Run", "r1", kind="run")
    code = Source.of("VERSION = 7", "version.py", "version.py")
    quotes = [run.receipt(0, len(run.text)), code.receipt(0, len(code.text))]
    span = Span(text="It printed 3 on version 7.", verdict="supported", receipts=quotes)
    span.cited = quotes if writer_cited_it else []
    places = places_of(span, {run.id: run, code.id: code})
    assert [place.source_id for place in places] == [code.id] * writer_cited_it


def test_labels_leave_the_authors_own_alone():
    body, _ = final("I say so.[^1]\n\nOn boiling.\n\n[^1]: My own note.")
    assert body == "I say so.[^1]\n\nOn boiling.[^2]\n\n[^1]: My own note."


def test_a_failed_example_is_flagged_below_its_fence():
    post = checked("Run this.\n\n```sh\nboil\n```")
    post.sections[0].spans[-1].example = Example(language="sh", code="boil", status="failed")
    assert render_post(post, SOURCES, "en").endswith("```\n⚠[example failed]\n")


def test_a_rewording_follows_its_place_through_a_revision():
    post = checked("On boiling.\n\nOn filling.")
    written = render_post(post, SOURCES, "en")
    revised = checked("On cleaning. On filling. On boiling.")
    edited = written.replace("K2, “Filling”.", "The booklet, on filling.")
    revised.references = with_edits(post, written, edited, SOURCES).references
    assert notes_in(render_post(revised, SOURCES, "en"))[1:] == ["The booklet, on filling.", "K2, “Boiling”."]


@pytest.mark.parametrize(
    ("entry", "notes"),
    [
        ("Ada Park, *K2: The kettle manual* (2024), “Boiling”, “Filling”.", ["My booklet."]),
        ("K2: The kettle manual", ["My booklet."]),
    ],
)
def test_an_edit_to_a_file_in_an_earlier_rendering_is_taken_up(entry, notes):
    post = checked("On boiling. On filling.")
    written = f"On boiling. On filling.[^1]\n\n## References\n\n[^1]: {entry}\n"
    edited = written.replace(entry, "My booklet.").replace("On boiling.", "Look. On boiling.")
    result = with_edits(post, written, edited, SOURCES)
    assert result.join() == "Look. On boiling. On filling.\n"
    assert notes_in(render_post(result, SOURCES, "en")) == notes


def test_a_number_means_the_note_that_the_author_sees():
    post = checked("On boiling. On filling. The results.")
    citations = Citations(post, SOURCES, "en")
    earlier = "[^1]: K2: The kettle manual\n[^2]: [Noise in kitchens](https://example.org/s.pdf)\n"
    assert citations.note_in(render_post(post, SOURCES, "en"), "2").sentences == [post.sentences[1]]
    assert citations.note_in(earlier, "1").sentences == post.sentences[:2]
    assert citations.note_in(earlier, "2").sources == [STUDY.id]
    assert citations.note_in(earlier, "3") is None


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_caption_is_no_part_of_the_authors_edit(gap):
    table = "| a | b |\n|---|---|\n| filling | 5% |"
    post = checked(table)
    written = render_post(post, SOURCES, "en")
    result = with_edits(post, written, written.replace("Source: [^1]", f"Source: [^1]{gap}I agree."), SOURCES)
    assert result.join() == f"{table}\n\nI agree.\n"


sentences = st.sampled_from([*RECEIPTS, "nothing"]).map("This sentence has a few plain words on {}.".format)
paragraphs = st.lists(sentences, min_size=1, max_size=4).map(" ".join)


@given(st.lists(paragraphs, min_size=1, max_size=12))
def test_every_cited_sentence_has_a_note_on_its_own_place_and_on_no_other(paragraphs):
    post = checked("\n\n".join(paragraphs))
    citations = Citations(post, SOURCES, "en")
    for span in post.sentences:
        serving = [note for note in citations.notes if any(span is served for served in note.sentences)]
        cited = [receipt for receipt in span.receipts if receipt.source != NOTES.id]
        assert [note.place.receipts[0] for note in serving] == cited


@pytest.mark.parametrize(
    ("basis", "cited", "named"),
    [
        ("computed", [], []),
        ("computed", ["filling"], ["Filling"]),
        ("inferred", [], []),
        ("inferred", ["filling"], []),
        ("stated", ["filling"], ["Filling"]),
        ("stated", [], ["Boiling", "Filling"]),
    ],
)
def test_a_note_names_the_place_that_writer_and_judge_agree_on_and_never_a_mere_premise(basis, cited, named):
    post = checked("So boiling follows filling.")
    post.sentences[0].basis, post.sentences[0].cited = basis, [RECEIPTS[name] for name in cited]
    assert [note.place.headings[0] for note in Citations(post, SOURCES, "en").notes] == named
