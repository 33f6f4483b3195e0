"""The author's edits, at the level of a post. test_author_text.py follows them through the commands."""

import random

import pytest

from copydesk.citations.rendering import render_post
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.domain.post import Example, Section
from copydesk.drafts.alignment import align_rewrite
from copydesk.drafts.answers import read_draft
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.edits.importing import with_edits

SOURCES = [Source.of(f"{title} holds it all.", title, f"{title}.md") for title in ("Gray on logs", "Disk manual")]
POST = """# Logs

## Writing

A record goes to the log first. The page is changed later.

Each flush takes 4 ms.

## Reading

Recovery replays the log. It starts at the last checkpoint.
"""
OWN_BLOCKS = [
    "| Mode | Cost |\n|---|---|\n| Mine | High |\n| Yours | Low |",
    "<details>\n<summary>More</summary>\n\nI hid this.\n\n- And this too.\n\n</details>",
    '{{< figure src="wal.png" >}}',
    "<!--more-->",
    "I think $x<y$ holds.[^note] So do <b>you</b>.",
    "[^note]: I think so.\n\n    I really do.",
    "$$\na<b\n$$",
    "1. My first step.\n2. My second step:\n\n   ```sh\n   sync\n   ```",
    ":::tip\nTry it yourself.\n:::",
    "See [my page][mine] today.\n\n[mine]: https://mine.example",
]
ACCEPT = "<!-- copydesk: accept -->"


@pytest.fixture
def post():
    post = parse_post(POST)
    for section, source in zip(post.sections[1:], SOURCES, strict=True):
        for span in section.sentences:
            span.verdict, span.receipts = "supported", [source.receipt(0, 7)]
    return post


def rendered(post):
    return render_post(post, SOURCES, "en")


def edit(post, *edits):
    """Each edit is made to its own copy of the same text, as in writer.md and final.md."""
    written = rendered(post)
    for change in edits:
        post = with_edits(post, written, change(written), SOURCES)
    return post


def swap(old, new):
    return lambda text: text.replace(old, new, 1)


def add(block):
    return swap("## Reading", f"{block}\n\n## Reading")


def pinned(post):
    return [span.text for span in post.spans if span.pinned]


def test_edits_to_two_files_both_hold(post):
    def in_final(text):
        return "---\ndraft: true\n---\n\n" + text.replace("changed later", "written later") + "\nThanks to Mara.\n"

    def in_writer(text):
        return add("## Mine\n\nMy outage.")(text).replace("log first.", "log first. I love that.")

    for edits in ([in_final, in_writer], [in_writer, in_final]):
        merged = edit(post, *edits)
        assert "log first. I love that. The page is written later.\n\nEach" in merged.join()
        assert [section.heading for section in merged.sections] == ["", "Writing", "Mine", "Reading"]
        assert pinned(merged) == ["I love that.", "The page is written later.", "My outage.", "Thanks to Mara."]
        assert merged.front_matter == "---\ndraft: true\n---" and merged.sentences[-1].text == "Thanks to Mara."
        assert merged.tally == {"supported": 4, "unchecked": 4}


@pytest.mark.parametrize(
    ("old", "one", "other"),
    [("4 ms", "5 ms", "6 ms"), ("# Logs", "# A", "# B"), ("## Writing", "## A", "## B"), ("Disk manual", "A", "B")],
)
def test_two_rewordings_of_one_thing_are_refused(post, old, one, other):
    assert one in rendered(edit(post, swap(old, one), swap(old, one)))
    with pytest.raises(BadInput, match="two files"):
        edit(post, swap(old, one), swap(old, other))


def test_two_new_sections_that_are_alike_stay_two(post):
    merged = edit(post, add("## Monday\n\nIt broke that day."), add("## Friday\n\nIt broke that day too."))
    assert {section.heading for section in merged.sections} == {"", "Writing", "Monday", "Friday", "Reading"}


def test_an_edit_to_an_older_file_keeps_what_the_team_wrote_since(post):
    written, section = rendered(post), post.sections[1]
    section.patch(section.blocks[1], parse_spans("Flushing is slow."))
    merged = with_edits(post, written, written.replace("changed later", "written later"), SOURCES)
    assert merged.sections[1].text == "A record goes to the log first. The page is written later.\n\nFlushing is slow."


@pytest.mark.parametrize("label", ["1", "2", "9", "note"])
@pytest.mark.parametrize("is_below_references", [False, True])
def test_the_authors_footnote_keeps_its_label(post, label, is_below_references):
    sentence, note = f"I think logs are lovely.[^{label}]", f"[^{label}]: I think so."
    written = rendered(post)
    edited = f"{add(sentence)(written)}{note}\n" if is_below_references else add(f"{sentence}\n\n{note}")(written)
    post = with_edits(post, written, edited, SOURCES)
    post = with_edits(post, edited, edited.replace("lovely", "grand"), SOURCES)  # edited again before we wrote it anew
    text = rendered(edit(post, swap("grand", "lovely")))
    assert sentence in text and note in text and text.count(f"[^{label}]") == 2
    assert text.count("## References") == 1 and text.count("Gray on logs") == 1
    assert post.tally["supported"] == 5


def test_a_reworded_reference_and_a_line_directly_below_it_are_kept(post):
    def change(text):
        return text.replace("Gray on logs", "Jim's book").replace("## References", "## Reading list") + "Thanks."

    text = rendered(edit(edit(post, change), swap("4 ms", "four ms")))
    assert "Jim's book" in text.partition("## Reading list")[2] and text.endswith("\n\nThanks.\n")


def test_an_afterword_is_not_doubled_when_the_references_have_gone(post):
    post = edit(post, lambda text: text + "\nThanks to Mara.\n\n## Next\n\nMore soon.\n")
    for span in post.sentences:
        span.receipts = []
    assert edit(post, swap("Mara", "Ida")).join() == POST + "\nThanks to Ida.\n\n## Next\n\nMore soon.\n"


def test_the_accept_mark_vouches_until_the_words_change(post):
    post = edit(post, swap("log first.", f"log first. {ACCEPT}"))
    assert post.sentences[0].verdict == "vouched"
    assert edit(post, swap("4 ms", "5 ms")).sentences[0].verdict == "vouched"
    for words in ("A record goes to the disk first.", "Nothing like it."):
        reworded = edit(post, swap("A record goes to the log first.", words)).sentences[0]
        assert (reworded.text, reworded.verdict) == (words, None)


def test_the_accept_mark_below_a_fence_belongs_to_the_code():
    post = parse_post("```py\nx\n```\n\nText.\n")
    post.spans[0].example = Example(language="python", code="x", status="failed")
    post.vouch(post.failing[0])
    post = edit(post, swap("Text", "Words"))
    assert rendered(post) == f"```py\nx\n```\n{ACCEPT}\n\nWords.\n"
    assert post.examples[0].is_vouched and not post.failing
    assert [block.kind for block in post.sections[0].blocks] == ["code", "paragraph"]


@pytest.mark.parametrize("block", OWN_BLOCKS)
@pytest.mark.parametrize("answer", ["Short now.", "Short now.\n\nECHO", "ECHO\n\nShort now."])
def test_the_authors_blocks_survive_a_rewrite_whole(post, block, answer):
    post = edit(post, add(block))
    new = Section(heading="Writing", spans=read_draft(answer.replace("ECHO", block), ""))
    text = align_rewrite(post.sections[1], new).text
    assert text in (f"Short now.\n\n{block}", f"{block}\n\nShort now.")


def test_the_team_may_rewrite_its_list_around_the_authors_item():
    old = Section(spans=parse_spans("- Theirs is long.\n- Mine stays here."))
    old.spans[1].pinned = True
    kept = align_rewrite(old, Section(spans=parse_spans("- Short.\n- Mine stays there.")))
    assert kept.text == "- Short.\n- Mine stays here."
    assert align_rewrite(old, Section(spans=parse_spans("Prose now."))).text.count(old.text) == 1


def test_an_unpinned_sentence_keeps_its_footnote_and_tags():
    old = Section(spans=parse_spans("Press <kbd>Q</kbd> now.[^1] The log is very quick.[^why]"))
    new = Section(spans=read_draft(old.text.replace("very ", ""), ""))
    assert align_rewrite(old, new).text == "Press <kbd>Q</kbd> now.[^1] The log is quick.[^why]"


def test_a_dropped_sentence_goes_back_beside_its_neighbour():
    old = parse_post("First of mine. Then another. Last words here.", pinned=True).sections[0]
    new = align_rewrite(old, Section(spans=parse_spans("Theirs.\n\nThen another.")))
    assert new.text == f"Theirs.\n\n{old.text}"


def test_real_posts_render_as_typed_and_an_edit_changes_nothing_else(data):
    for path in [*data.glob("voice/*/*.md"), *data.glob("zh/*.mdx"), data / "files/blog-post.md"]:
        text = path.read_bytes().decode()
        post = parse_post(text, pinned=True)
        words = max(post.sentences, key=lambda span: span.length).text
        edited = text.replace(words, f"Well. {words}")
        assert with_edits(post, text, edited, []).join() == edited
        for section in post.sections:
            assert align_rewrite(section, section.model_copy(deep=True)).text == section.text


@pytest.mark.parametrize("seed", range(25))
def test_no_word_is_lost_in_a_mix_of_edits_and_rewrites(post, seed):
    chance, typed = random.Random(seed), []
    unused = chance.sample(OWN_BLOCKS, len(OWN_BLOCKS))

    def typing(text):
        number = len(typed)
        new = chance.choice([unused[number], f"Word{number} is mine{number}.", f"## Own{number}\n\nText{number}."])
        typed.append(new)
        place = chance.choice(["\n## Writing\n", "\n## Reading\n", None])
        return text.replace(place, f"\n{new}\n{place}") if place else f"{text}\n{new}\n"

    for _ in range(4):
        post = edit(post, *[typing] * chance.randint(1, 2))
        number = chance.randrange(1, len(post.sections))
        old = post.sections[number]
        echoed = [block.text for block in old.blocks if chance.random() < 0.5]
        answer = read_draft("\n\n".join(["The team wrote this.", *echoed]), "")
        post.sections[number] = align_rewrite(old, Section(heading=old.heading, spans=answer))
    text = rendered(post)
    for new in typed:
        assert all(part in text for part in new.split("\n\n"))
