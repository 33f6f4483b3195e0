"""What a reference is made of: author, date, address, heading and line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copydesk.domain.evidence import Source
from copydesk.markdown import Splice, splice
from copydesk.sources.files import read_path
from copydesk.sources.formats.document import spliced
from tests.sources.made import WORD_SPACES, pdf, quoting, run, source_of, typeset, word

PEP = """PEP: 42
Title: Larks
Author: Ada Park <ada@lark.test>,
        Li Wei <li at lark.test>
Status: Final
Created: 09-Jan-2023

Why ``sing``?
=============

Because::

    # a comment
    x
    ---

2. After :pep:`8`
-----------------

They fly.
"""
CORE = '<p xmlns:d="d"><d:creator>{}</d:creator><d:modified>2024-05-31T10:00:00Z</d:modified></p>'
ARTICLE = '{"@graph": [{"headline": "A", "author": [{"name": "Ada Park"}], "datePublished": "2024-05-31T08:00"}]}'
BODY = typeset("Larks sing while they fly over the open fields,", "and owls hunt at night.", y=500)


def paper(byline, *more):
    top = typeset("On Larks", size=18) + typeset(byline, y=670, font="B")
    return pdf(top + typeset("{ada,wei}@lark.test", "Abstract", *more, y=640) + BODY)


def described(properties):
    return pdf(BODY, trailer="/Info 5 0 R", more=[f"<<{properties}/CreationDate(D:20240531)>>"])


DESCRIBED = {
    "pep.rst": (PEP, "Ada Park, Li Wei", "09-Jan-2023", "https://peps.python.org/pep-0042/"),
    "draft.rst": (PEP.replace("42", "9999"), "Ada Park, Li Wei", "09-Jan-2023", None),
    "fields.rst": ("Larks\n=====\n\n:Author: Ada Park\n:Date: May 2024\n", "Ada Park", "May 2024", None),
    "yaml.md": ("---\nauthors: [Ada, {name: Li}]\ndate: 2024-05-31T08:00Z\n---\nA.", "Ada, Li", "2024-05-31", None),
    "toml.md": ('+++\nauthor = "Ada"\ndate = 2024-05-31\n+++\nA.', "Ada", "2024-05-31", None),
    "prose.md": ("By Ada Park, 2024. See arXiv:2401.00001 and PEP 8.", "", "", None),
    "a.adoc": ("= Larks\nAda Park <ada@lark.test>\nv1.0, 2024-05-31\n\nA.", "Ada Park", "2024-05-31", None),
    "journal.html": (
        '<meta name="citation_author" content="Park, Ada"><meta name="citation_author" content="Li Wei">'
        '<meta name="citation_date" content="2024/05/31"><meta name="citation_doi" content="10.1234/lark"><p>A.',
        "Ada Park, Li Wei", "2024/05/31", "https://doi.org/10.1234/lark",
    ),
    "blog.html": (f'<script type="application/ld+json">{ARTICLE}</script><p>A.', "Ada Park", "2024-05-31", None),
    "profile.html": ('<meta property="article:author" content="https://a.test/ada"><time>2020</time>', "", "", None),
    "a.docx": (word(f"<w:p>{run('A.')}</w:p>", {"docProps/core.xml": CORE.format("A Li")}), "A Li", "2024-05-31", None),
    "login.docx": (word(f"<w:p>{run('A.')}</w:p>", {"docProps/core.xml": CORE.format("ali")}), "", "2024-05-31", None),
    "b.docx": (word(f"<w:p>{run('A.')}</w:p>", {"docProps/core.xml": CORE.format("python-docx")}), "", "", None),
    "filled.pdf": (described("/Title(Larks)/Author(Ada Park)"), "Ada Park", "2024-05-31", None),
    "printed.pdf": (described("/Title(Larks)/Author(anonymous)"), "", "", None),
    "arxiv.pdf": (
        paper("Ada Park and Li Wei", "arXiv:2401.00001v2 [cs.CL] 3 Jan 2024"),
        "Ada Park, Li Wei", "3 Jan 2024", "https://arxiv.org/abs/2401.00001v2",
    ),
    "doi.pdf": (paper("Ada Park", "DOI: 10.1234/lark"), "Ada Park", "", "https://doi.org/10.1234/lark"),
    "subtitle.pdf": (paper("Field Notes", "See https://doi.org/10.1234/owl"), "", "", None),
}  # fmt: skip


@pytest.mark.parametrize("name", DESCRIBED)
def test_author_date_and_address_are_given_only_where_they_are_sure(name):
    content, *expected = DESCRIBED[name]
    source = source_of(name, content)
    assert [source.author, source.date, source.url] == expected


def test_a_peps_sections():
    source = source_of("a.rst", PEP)
    assert [heading.title for heading in source.headings] == ["Why sing?", "2. After PEP 8"]
    assert source.heading_at(0) == ""
    assert source.link_to(quoting(source, "They fly.")) == "https://peps.python.org/pep-0042/#after-pep-8"


def test_a_comment_in_code_is_no_heading():
    text = "## The `lark` tool\n\n```sh\n# install it\n```\n\n    # indented\n\nRun it."
    for source in (source_of("a.md", text), Source.of(text, "Notes", "notes", kind="author")):
        assert source.heading_at(text.index("Run it.")) == "The lark tool"
    for name in ("a.sh", "Makefile"):
        assert source_of(name, "# install it\n############\nrun").headings == []


def test_markdown_anchors():
    source = source_of("a.md", "# Set up, fast!\n\n## Notes\n\n## Notes\n\n## Ports {#net}\n\n## 简介")
    assert [heading.anchor for heading in source.headings] == ["set-up-fast", "notes", "notes-1", "net", "简介"]


@pytest.mark.parametrize("filler", ["", "<p>Larks sing while they fly over the open fields in spring.</p>" * 20])
def test_a_page_links_to_its_own_ids(filler):
    page = (
        f'<link rel="canonical" href="https://a.test/p"><h1>Larks</h1>{filler}<h2><a name="s2">Song</a></h2>'
        "<p>It lasts two minutes.</p><pre># comment</pre><h2>Nests</h2><p>They lie on the ground.</p>"
    )
    source = source_of("a.html", page)
    assert [heading.title for heading in source.headings] == ["Larks", "Song", "Nests"]
    assert source.link_to(quoting(source, "It lasts")) == "https://a.test/p#s2"
    assert source.link_to(quoting(source, "They lie")) == "https://a.test/p"


def test_a_house_style_in_word_is_a_heading():
    style = '<w:style w:type="paragraph" w:styleId="Part"><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
    body = f'<w:p><w:pPr><w:pStyle w:val="Part"/></w:pPr>{run("Song")}</w:p><w:p>{run("It is long.")}</w:p>'
    source = source_of("a.docx", word(body, {"word/styles.xml": f"<w:styles {WORD_SPACES}>{style}</w:styles>"}))
    assert source.heading_at(source.text.index("It is")) == "Song"


@pytest.mark.parametrize(
    ("url", "pages", "link"),
    [
        (None, [], None),
        ("https://a.test/a.pdf", [0, 2], "https://a.test/a.pdf#page=2"),
        ("https://arxiv.org/abs/2401.00001", [0, 2], "https://arxiv.org/pdf/2401.00001#page=2"),
        ("https://doi.org/10.1234/lark", [0, 2], "https://doi.org/10.1234/lark"),
        ("https://github.com/a/b/blob/c/d.py", [], "https://github.com/a/b/blob/c/d.py#L2"),
        ("https://github.com/a/b/blob/c/d.md", [], "https://github.com/a/b/blob/c/d.md?plain=1#L2"),
        ("https://a.test/d.py", [], "https://a.test/d.py"),
    ],
)
def test_the_address_of_a_spot(url, pages, link):
    source = source_of("a.txt", "a\nb").model_copy(update={"url": url, "pages": pages})
    assert source.link_to(quoting(source, "b")) == link


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_line_is_that_of_the_original_file(end):
    lines = ["---", "title: A", "---", "", "One <!-- a", "b --> two.", "", "<!--", "c", "-->", "Three", "four."]
    source = source_of("a.md", end.join(lines))
    assert [quoting(source, words).line for words in ("One", "two", "Three", "four")] == [5, 6, 11, 12]


@settings(max_examples=200, derandomize=True, database=None)
@given(st.lists(st.booleans(), max_size=30), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8)), max_size=5))
def test_every_character_that_is_left_keeps_its_line(line_ends, cuts):
    text = "".join("\n" if is_end else chr(0x4E00 + at) for at, is_end in enumerate(line_ends))
    changes = [Splice(start, start + length) for start, length in cuts if start + length <= len(text)]
    document = spliced(text, changes)
    source = Source(id="a", title="A", location="a", text=document.text, lines=document.lines)
    assert source.text == splice(text, changes).strip("\n")
    for character in source.text.replace("\n", ""):
        assert quoting(source, character).line == 1 + text.count("\n", 0, text.index(character))


def test_headings_and_lines_are_stored():
    source = source_of("a.rst", PEP)
    loaded = Source.model_validate_json(source.model_dump_json())
    loaded.text = source.text
    assert loaded == source
    assert loaded.heading_at(len(PEP)) == "2. After PEP 8"


def test_a_real_paper(data):
    [paper], _ = read_path(data / "files/two-column-paper.pdf")
    assert (paper.author.split(", ")[::6], paper.date) == (["Kalpesh Krishna", "Kyle Lo"], "2023")
    across_pages = quoting(paper, "human evaluation results on PubMed released their raw human annotations")
    assert (across_pages.page, quoting(paper, "released their raw").page) == (4, 5)
    assert paper.heading_at(across_pages.start).startswith("3.1 RQ1: Does inter-annotator agreement improve using")
    assert "evaluating model-generated summaries (Kryscinski" in paper.text
    assert "\n1655\n" not in paper.text
