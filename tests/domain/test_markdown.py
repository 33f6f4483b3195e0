import pytest
from hypothesis import given
from hypothesis import strategies as st

from copydesk.agents.small.writer import as_paragraphs
from copydesk.citations.rendering import render_post
from copydesk.domain.encoding import decode
from copydesk.domain.evidence import Source
from copydesk.domain.post import Section, Span
from copydesk.domain.text import chinese_punctuation
from copydesk.drafts.alignment import align_rewrite
from copydesk.drafts.answers import read_draft
from copydesk.drafts.edit_limits import objection, repeats, without_stock_phrases
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.edits.importing import with_edits

SOURCES = [Source.of(f"text {n}", f"A [title] <{n}>", "somewhere") for n in range(3)]
sentences = st.sampled_from(
    [
        "Plain words end here.",
        "It reads `a[1]` and `x[^1]` first.",
        "See [the docs](https://example.com/a_b) for more.",
        "**Bold ends it.**",
        "Brackets [like these] and (those) stay!",
        "Python 3.13 costs 40% more, e.g. on macOS.",
        "链式提示把任务拆开。",
        "它真的更快吗？",
        "A line that is\nwrapped by hand.",
    ]
)
paragraphs = st.lists(sentences, min_size=1, max_size=4).map(" ".join)
items = st.lists(sentences.map(lambda s: s.replace("\n", " ")), min_size=1, max_size=3)
blocks = st.one_of(
    paragraphs,
    items.map(lambda rows: "\n".join(f"- {row}" for row in rows)),
    items.map(lambda rows: "\n".join(f"{n}. {row}" for n, row in enumerate(rows, 1))),
    items.map(lambda rows: "\n".join(f"> {row}" for row in rows)),
    items.map(lambda rows: "| a | b |\n|---|---|\n" + "\n".join(f"| 1 | {row} |" for row in rows)),
    st.sampled_from(["```py\n## not a heading\n\nx = a[^1]  # Done. Really.\n```", "### Deeper", "![a](b.png)", "***"]),
)
bodies = st.lists(blocks, min_size=1, max_size=4).map("\n\n".join)
posts = st.lists(bodies, min_size=1, max_size=3).map(
    lambda sections: "# A title\n\n" + "\n\n".join(f"## Part {n}\n\n{body}" for n, body in enumerate(sections)) + "\n"
)


@given(posts, st.randoms(use_true_random=False), st.sampled_from(["en", "zh"]))
def test_rendering_and_reading_back_loses_nothing(markdown, random, lang):
    post = parse_post(markdown)
    assert render_post(post, SOURCES, lang) == markdown
    verdicts = {}
    for span in post.sentences:
        span.verdict, source = verdicts.setdefault(
            " ".join(span.text.split()),
            (random.choice(["supported", "unsupported", "not_a_claim"]), random.choice(SOURCES)),
        )
        span.receipts = [source.receipt(0, 4)] if span.verdict == "supported" else []
    written = render_post(post, SOURCES, lang)
    # An edit to every section makes the reader parse each one again.
    edited = with_edits(post, written, written.replace("## Part", "## Piece"), SOURCES)
    assert [section.spans for section in edited.sections] == [section.spans for section in post.sections]


def test_keys_go_to_their_sentence_on_either_side_of_the_stop():
    spans = parse_spans("First one [F1]. Second one. [F2] Third `a[F3]` one.", r"\[F\d\]")
    assert [(s.text, s.keys) for s in spans] == [
        ("First one.", ["F1"]),
        ("Second one.", ["F2"]),
        ("Third `a[F3]` one.", []),
    ]


def test_cutting_a_sentence_keeps_the_blocks_around_it():
    section = parse_post("Goes now. Stays here.\n\n- Item goes.\n- Item stays.").sections[0]
    for span in [span for span in section.spans if "oes" in span.text]:
        section.cut(span)
    assert section.text == "Stays here.\n\n- Item stays."


def test_the_editors_limits():
    post = parse_post("It takes 5 ms with `fsync`. Another thing entirely happens later.")
    span = post.sentences[0]
    assert objection(span, "With `fsync` it needs five ms.", post) is None
    assert objection(span, "It takes 6 ms with `fsync`.", post) == "it changes a figure"
    assert objection(span, "It is quick with `fsync`.", post) == "it changes a figure"
    assert objection(span, "It takes 5 ms with `sync`.", post) == "it changes code"
    assert objection(span, "## It takes 5 ms with `fsync`.", post) == "it changes the structure"
    assert (
        objection(span, "It takes 5 ms with `fsync`, see https://example.com.", post) == "it adds a link or a citation"
    )
    span.pinned = True
    assert objection(span, "With `fsync` it needs 5 ms.", post) == "these are the author's words"


def test_stock_phrases_go_but_not_from_code_or_quotes():
    phrases = {"moreover,": "", "utilize": "use", "值得注意的是，": ""}
    assert (
        without_stock_phrases('Moreover, we utilize `utilize` and "utilize".', phrases)
        == 'We use `utilize` and "utilize".'
    )
    assert without_stock_phrases("值得注意的是，它更快。", phrases) == "它更快。"


def test_chinese_punctuation_leaves_code_and_figures_alone():
    assert chinese_punctuation("在 3.13 中,调用 `f(a, b)` 更快.") == "在 3.13 中，调用 `f(a, b)` 更快。"


@pytest.mark.parametrize("text", ["提示词链\nRAG与Agent\n", "├── a\n└── b", "café"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_contrast_is_no_repeat():
    sentence = "On macOS the single-threaded overhead is about 1%."
    assert repeats(sentence.replace("about", "near"), sentence)
    assert not repeats(sentence.replace("1%", "8%"), sentence) and not repeats(
        sentence.replace("macOS", "Linux"), sentence
    )


def test_a_models_debris_goes_and_its_content_stays():
    code = "~~~sh\n# install [F1]\ncurl https://made.up\n~~~"
    draft = f"Sorting [3, 1, 2] is quick [F1].\n\n{code}\n[F2]\n\n![chart](https://made.up/x.png)"
    assert Section(spans=read_draft(draft, "")).text == f"Sorting [3, 1, 2] is quick.\n\n{code}"


def test_prose_inside_tags_and_admonitions_is_prose():
    post = parse_post(
        "<Callout>\nIt is quick.\n</Callout>\n\n!!! note\n    It is small.\n\n<script>\nvar a = 1;\n</script>"
    )
    assert [span.plain for span in post.sentences] == ["It is quick.", "It is small."]


def test_a_pinned_sentence_cannot_be_absorbed():
    old = Section(spans=[Span(text="这个方案很慢。", pinned=True)])
    new = align_rewrite(old, Section(spans=parse_spans("有人误以为这个方案很慢。")))
    assert [(span.text, span.pinned) for span in new.spans] == [("这个方案很慢。", True)]


@pytest.mark.parametrize(
    ("answer", "prose"),
    [
        (
            "Sure!\n<question>Why log?</question>\n\n1. It is safe.\n2) It is quick.",
            "Why log? It is safe. It is quick.",
        ),
        ("1、日志很安全。\n2.日志很快。\n建议先试试。", "日志很安全。日志很快。建议先试试。"),
        ("3.14 is out. It is quick.", "3.14 is out. It is quick."),
        ("".join(f"{n}. A.\n" for n in range(1, 7)), "A. A. A.\n\nA. A. A."),
    ],
)
def test_a_small_writers_list_becomes_prose(answer, prose):
    assert as_paragraphs(answer) == prose


def test_a_chinese_sentence_may_open_with_a_figure_or_a_latin_word():
    sentences = ["要多用 12% 的内存。", "1.6 版支持预热吗？", "3 个节点支持！", "fsync 很慢。"]
    assert [span.text for span in parse_post("".join(sentences)).sentences] == sentences
