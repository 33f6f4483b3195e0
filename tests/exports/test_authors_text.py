from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from copydesk.domain.encoding import decode
from copydesk.domain.post import Span
from copydesk.exports import FORMATS, encoded, export
from tests.exports.articles import POST, SOUND, adopted, article, head, soup

MARKDOWN = ["markdown", "hugo", "devto"]
MARKUP = """<!--more-->

{{< figure src="wal.png" >}}

{% embed https://example.org %}

<details>
<summary>More</summary>

I think $x<y$ holds.[^1] So does <kbd>Vec<T></kbd>.

</details>

[^1]: My own note."""
OWN_POST = "---\ntitle:  Tea  # mine\n---\nTea\n===\n\n\n"
OWN_POST += "It holds two litres.  \nIt is silent.\n\n* 水开了，茶也好了。\n\nThe end."


@pytest.mark.parametrize("to", MARKDOWN)
def test_the_authors_markup_passes_through(to):
    text = export(article(SOUND, MARKUP), to).text
    assert MARKUP in text and "seconds.**[^2]" in text


@pytest.mark.parametrize("to", ["html", "wechat"])
def test_a_page_shows_the_authors_markup_and_runs_none(to):
    typed = f'{MARKUP}\n\nSo <a href="javascript:x()" onclick="x()">this</a> <script>x()</script>.'
    page = soup(export(article(SOUND, typed), to).text)
    assert page.details.summary.text == "More" and "$x<y$" in page.details.text and page.kbd.text == "Vec<T>"
    assert not page.select("[onclick], a[href^=javascript], article script, section script")


pieces = [
    "`",
    "``",
    "\n- ",
    "\n\n",
    "\n    ",
    "\n> ",
    " | ",
    "$",
    "{{",
    "}}",
    "\\",
    "<!--",
    "-->",
    "<",
    "[a]",
    " word ",
]
pieces += ["<img src=x onerror=alert(1)>", "img src=x>", "(javascript:alert(1))", "\n```\n", "\n|-|-|\n"]


@given(st.lists(st.sampled_from(pieces), max_size=14).map("".join))
def test_a_models_markup_is_inert(markdown):
    renderer = MarkdownIt("commonmark").enable("table")
    renderer.validateLink = lambda url: True
    text = export(article(f"# Title\n\nWords {markdown}"), "markdown").text
    assert not soup(renderer.render(text)).select("img, a[href^=javascript]")


@pytest.mark.parametrize("to", MARKDOWN)
def test_backticks_in_two_items_hide_no_tag(to):
    text = export(article("# T\n\n- Type ` to open.\n- Then <img src=x onerror=alert(1)> and ` close."), to).text
    assert "<img" not in text and "&lt;img" in text


@pytest.mark.parametrize("to", FORMATS)
def test_nothing_points_to_the_notes_and_the_accept_mark_is_not_published(to):
    text = export(article(f"{SOUND}\nMine leaks.", "I vouch. <!-- copydesk: accept --> Truly."), to).text
    assert "copydesk: accept" not in text
    assert to == "html" or ("author" not in text and "I vouch. Truly." in text)


def test_open_failures_make_a_draft_whatever_the_front_matter_says():
    front = "---\n# Mine\ndraft: false\npublished: true\nseries:   Tea\n---\n"
    assert head(export(article(front + SOUND), "hugo").text)["draft"] is False
    assert head(export(article(front + SOUND), "devto").text)["published"] is True
    hugo, devto = (export(article(front + POST), to).text for to in ("hugo", "devto"))
    assert head(hugo)["draft"] is True and head(devto)["published"] is False
    assert all("# Mine\n" in text and "series:   Tea\n" in text for text in (hugo, devto))


def test_citations_as_links_or_none():
    linked, warnings, *_ = export(article(SOUND, citations="links"), "markdown")
    assert "[It holds two litres](https://example.org/review)." in linked
    assert linked.endswith("\n\n[^1]: Kettle manual, p. 2.\n") and "source_urls" in warnings[0]
    assert export(article(SOUND, citations="none"), "markdown").text == SOUND


def exported(made):
    return encoded(made, "markdown", export(made, "markdown"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_an_adopted_post_keeps_the_bytes_of_every_untouched_block(encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    typed = OWN_POST.replace("水开了，茶也好了。", "水开了，茶也好了，我们可以一边喝茶一边聊天。" * 3)
    made = adopted(decode(saved(typed)), saved(typed))
    assert exported(made) == saved(typed)
    section = made.post.sections[0]
    section.patch(section.blocks[-1], [Span(text="A new end.")])
    assert exported(made) == saved(typed.replace("The end.", "A new end."))


def test_an_adopted_post_is_cited_only_if_asked():
    assert b"litres.[^1]" in exported(adopted(OWN_POST, OWN_POST.encode(), citations="footnotes"))


def test_real_posts_export_byte_for_byte(data):
    paths = [*data.glob("voice/*.md"), *data.glob("zh/*"), data / "files/blog-post.md"]
    for original in map(Path.read_bytes, paths):
        assert exported(adopted(decode(original), original)) == original


def test_a_reworded_reference_survives_a_revision(cli, write):
    run = write()
    entry = next(line for line in run.final.split("\n") if line.startswith("[^1]: "))
    (run.dir / "final.md").write_text(run.final.replace(entry, "[^1]: The booklet in the box."))
    assert cli("revise", "latest", "shorter", "--section", 1).final.count(": The booklet in the box.") == 1


def test_the_command_lists_failures_on_standard_error_and_spares_the_run(cli, write):
    run = write()
    edited = run.final.replace("\n\n## References", "\n\nThe log was invented on Mars in 1802.\n\n## References")
    (run.dir / "final.md").write_text(edited)
    result = cli("export", "latest", "--to", "hugo", "-o", "post.md")
    text = Path("post.md").read_text()
    assert result.code == 0 and "Mars" in result.err and "draft: true" in text and "⚠" not in text
    for own in [path for path in run.dir.rglob("*") if path.is_file()]:
        before = own.read_bytes()
        assert cli("export", "latest", "--to", "html", "-o", own, "--force").code == 2
        assert own.read_bytes() == before
    assert cli("export", "latest", "--to", "markdown", "--citations", "none", "-o", run.dir / "plain.md").code == 0
    assert "[^" not in (run.dir / "plain.md").read_text()


@pytest.mark.parametrize("to", ["html", "wechat"])
@pytest.mark.parametrize(("first", "margin"), [("", ""), ("> ", "> "), ("- ", "  "), ('!!! note "A"\n    ', "    ")])
@pytest.mark.parametrize(("opener", "closer"), [("$$", "$$"), ("\\[", "\\]"), ("\\begin{align}", "\\end{align}")])
def test_a_page_shows_a_block_of_maths_as_typed(to, first, margin, opener, closer):
    lines = [opener, r"a*b*c \\ \{x\} \, y_1 + z_1 <b", "- b", "=", closer]
    page = soup(export(article(SOUND, first + f"\n{margin}".join(lines) + "\n\nThe *end*."), to).text)
    assert " ".join(lines) in " ".join(page.get_text(" ").split())
    assert [emphasis.text for emphasis in page.select("em")] == ["end"]


@pytest.mark.parametrize("to", ["html", "wechat"])
def test_a_page_does_not_show_a_headings_id(to):
    page = soup(export(adopted("# Tea\n\n## Limits {#limits}\n\nText.", None), to).text)
    assert page.h2.text.strip() == "Limits"


@pytest.mark.parametrize("to", ["hugo", "devto"])
def test_a_blank_key_of_the_front_matter_is_filled_and_not_repeated(to):
    typed = "---\ntitle: Tea\ndescription:\nauthor:\n---\n\nIt holds two litres."
    text = export(adopted(typed, None, suggested_description="On tea."), to).text
    assert text.count("description:") == text.count("author:") == 1 and 'description: "On tea."' in text


def test_plain_markdown_says_that_it_takes_no_metadata():
    assert "takes no slug" in export(article(SOUND, slug="tea"), "markdown").warnings[0]
