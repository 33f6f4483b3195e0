import re
import shutil
import subprocess
from datetime import datetime

import pytest

from copydesk.citations.rendering import NO_SOURCES
from copydesk.domain.errors import BadInput
from copydesk.exports import FORMATS, export
from copydesk.exports.metadata import fields_of
from tests.exports.articles import AWKWARD, CODE, MANUAL, POST, SOUND, article, awkward, head, soup

DIAGRAM = "```mermaid\nflowchart LR\n  Fill --> Boil\n```\n"


def front_of(text):
    return fields_of(text.split("\n\n")[0])


def test_an_unknown_format_is_bad_input():
    with pytest.raises(BadInput, match="hugo, devto, wechat, html"):
        export(article(), "pdf")


@pytest.mark.parametrize("to", FORMATS)
def test_the_authors_edits_are_kept_and_flags_and_paths_are_not(to):
    made = article()
    made.post.references, made.post.afterword = {MANUAL.id: "The booklet in the box"}, "Thanks for reading."
    before = made.model_copy(deep=True)
    text, warnings, *_ = export(made, to)
    assert "Still contradicted: It is silent." in warnings
    assert ("contradicted" in text) == (to == "html") and "⚠" not in text
    assert "The booklet in the box" in text and "Thanks for reading." in text
    assert "/private" not in text and "⸠" not in text
    assert made == before


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("markdown", ["", "水开了。"])
def test_a_post_with_no_sources_says_so(to, markdown):
    text = export(article(markdown, sources=[], lang="zh"), to).text
    assert NO_SOURCES["zh"][2:] in text and "参考资料" not in text


@pytest.mark.parametrize("to", FORMATS)
def test_text_stays_text(to):
    text = export(awkward(), to).text
    if to in ("hugo", "devto"):
        assert head(text)["title"] == head(text)["description"] == AWKWARD
        text = text.split("---\n", 2)[2]
    assert "<script>alert" not in text and "cript:alert" not in text


@pytest.mark.parametrize("to", FORMATS)
def test_a_real_draft_exports(to, data):
    text = export(article((data / "files/blog-post.md").read_text()), to).text
    assert "New Superpowers" in text and "What Superpowers?" in text and "secrets.pypi_password" in text
    assert "<center>" not in text and "These additional dependencies" in text


def test_metadata_is_given_else_the_authors_else_the_teams():
    assert not {"description", "tags"} & set(head(export(article(), "hugo").text))
    teams = head(export(article(suggested_description="It takes 90 seconds.", suggested_tags=["tea"]), "hugo").text)
    assert teams["title"] == "The kettle's boil cycle" and teams["tags"] == ["tea"]
    assert teams["description"] == "It takes 90 seconds."
    assert "description" not in head(export(article(suggested_description="It takes 45 seconds."), "hugo").text)
    for front in ("---\nslug: own\ntags: a, b\nseries: Tea\n---", '+++\nslug="own"\ntags=["a","b"]\nseries="Tea"\n+++'):
        own = front_of(export(article(f"{front}\n{POST}"), "hugo").text)
        assert (own["slug"], own["tags"], own["series"]) == ("own", ["a", "b"], "Tea")
        assert front_of(export(article(f"{front}\n{POST}", slug="given"), "hugo").text)["slug"] == "given"


@pytest.mark.parametrize("front", ["a: [", "just words", "date: 2024-13-45"])
def test_broken_metadata_is_named(front):
    warnings = export(article(f"---\n{front}\n---\nHello.", canonical_url="javascript:x"), "html").warnings
    assert "front matter" in warnings[0] and "canonical" in warnings[1]


@pytest.mark.skipif(not shutil.which("hugo"), reason="needs hugo")
def test_hugo_builds_the_export(tmp_path):
    team = f"---\npublished: true\n---\n{SOUND}\nOpen `{{{{%` ends.\n\n我认为**“引号”**后面。\n\n{DIAGRAM}"
    noted = article(team, 'Mine.[^1]\n\n{{< figure src="wal.png" >}}\n\n[^1]: My own note.', slug="b")
    files = {
        "config.toml": 'disableKinds = ["taxonomy", "term"]\nmarkup.goldmark.renderer.unsafe = true',
        "layouts/_default/single.html": "<h1>{{ .Title }}</h1>{{ .Content }}",
        "content/a.md": export(awkward().model_copy(update={"slug": "a", "date": datetime(2999, 1, 1)}), "hugo").text,
        "content/b.md": export(noted, "hugo").text,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    built = subprocess.run(["hugo", "--buildDrafts", "--source", tmp_path], capture_output=True, text=True, timeout=60)
    assert built.returncode == 0, built.stdout + built.stderr
    first, second = (soup((tmp_path / "public" / name / "index.html").read_text()) for name in "ab")
    assert first.h1.text == AWKWARD and "<script>alert(1)</script> {{< x >}} {{% x %}} {% y %}" in first.text
    assert first.pre.text == CODE and first.pre.select("span[style]")
    assert not first.select("script, a[href*='cript:']") and len(first.select(".footnotes li")) == 2
    notes = [li.text.split("\xa0")[0].strip() for li in second.select(".footnotes li")]
    assert notes == ["Kettle manual, p. 2.", "My own note."]
    assert [image["src"] for image in second.select("img")] == ["./diagram-1.svg", "wal.png"]
    assert "“引号”" in second.select("strong")[-1].text


def test_devto_keeps_to_its_limits_and_runs_no_liquid():
    extra = "\n# Late\n\nSay {% y %}, \\{\\{ z }} or `{%endraw%}`.\n\n    {{ indented }}\n"
    text, warnings, *_ = export(article(POST + extra, tags=["Free-Threading", "茶", "b", "c", "d", "e"]), "devto")
    assert head(text)["tags"] == "freethreading, b, c, d" and head(text)["published"] is False
    assert warnings[-1].endswith("茶, e")
    assert CODE in text and not re.search(r"\{\\?[{%]", text.replace(CODE, ""))
    assert "\n## Late" in text and "\n# " not in text
    assert "seconds.**[^1]" in text and "\n- [A review](https://example.org/review)" in text


def test_wechat_needs_no_classes_links_or_white_space():
    page = soup(export(article(f"{POST}\nRead [it](https://example.org/review)."), "wechat").text)
    assert not page.select("style, script, [class], a")
    assert [sup.text for sup in page.select("sup")] == [f"\u2060[{number}]" for number in (1, 2, 3, 2, 2)]
    assert [p.text for p in page.select("p")[-3:]] == [
        "[1] Kettle manual, p. 2.",
        "[2] A review. https://example.org/review",
        "[3] the shop: https://example.org/shop",
    ]
    assert page.pre.br and page.pre.select("span[style*=color]") and "\xa0" * 4 + "return" in page.pre.text


def test_wechat_names_each_limit_that_is_passed():
    warnings = export(article(f"# {'题' * 33}\n\n{'字' * 20_000}", description="摘" * 129), "wechat").warnings
    assert [warning.split()[1] for warning in warnings] == ["title", "description", "HTML"]


@pytest.mark.parametrize(
    ("to", "shown"),
    [("markdown", DIAGRAM), ("devto", DIAGRAM), ("html", "data:image/svg"), ("wechat", "data:image/png")],
)
def test_a_diagram_is_native_or_a_picture(to, shown):
    assert shown in export(article(f"{SOUND}\n{DIAGRAM}"), to).text


@pytest.mark.parametrize("to", ["hugo", "html", "wechat"])
def test_a_diagram_that_cannot_be_drawn_shows_its_source(to):
    text, warnings, *_ = export(article(f"{SOUND}\n```mermaid\nnonsense\n```"), to)
    assert "nonsense" in text and "shown as its source" in warnings[0]


@pytest.mark.parametrize("to", ["html", "wechat"])
def test_chinese_emphasis_may_start_and_end_with_punctuation(to):
    page = soup(export(article("# 题\n\n开头。", "我认为**“引号”**后面，以及*（括号）*之后。", lang="zh"), to).text)
    assert (page.strong.text, page.em.text) == ("“引号”", "（括号）")


def test_an_adopted_post_keeps_the_address_that_its_file_gave_it():
    adopted = article(f"---\ntitle: Tea\n---\n{POST}", original=b"as it was saved")
    assert "slug" not in front_of(export(adopted, "hugo").text)
