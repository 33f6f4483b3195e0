"""A source is read as a person reads it, in each format."""

import json
import unicodedata

import pytest

from copydesk.sources.formats.document import RADICALS, Unreadable
from tests.sources.made import quoting, run, source_of, word, zipped

LONG = "<p>Larks sing while they fly over the open fields, and owls hunt at night.</p>" * 15
POWER = "<msup><mi>n</mi><mn>2</mn></msup>"
HTML = {
    "10<sup>6</sup>, 10<sup>-3</sup> and 101<sub>2</sub>": "10⁶, 10⁻³ and 101₂",
    "x<sub>max</sub> on the 2<sup>nd</sup><sup>[4]</sup>": "x_(max) on the 2nd[4]",
    '2<span style="vertical-align: super">10</span>': "2¹⁰",
    '<del>80</del> <s>70</s> <span style="text-decoration: LINE-THROUGH">60</span> <ins>55</ins>': "55",
    f"<math><mi>s</mi><mo>=</mo><mfrac>{POWER}<mn>8</mn></mfrac></math>": "s = n²/8",
    "<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mi>x</mi></math>": "(1/2)x",
    "<math><msqrt><mi>a</mi><mo>+</mo><mi>b</mi></msqrt></math>": "√(a+b)",
    f'<span class="mwe-math-element"><span style="display: none"><math>{POWER}</math></span><img></span>': "n²",
    f'<span class="katex"><span><math>{POWER}</math></span><span aria-hidden="true">n2</span></span>': "n²",
    r'<math alttext="\hat x"><mover><mi>x</mi><mo>^</mo></mover></math>': r"$\hat x$",
    "<math><menclose><mi>x</mi></menclose></math>": "[a formula that could not be read]",
}


def book(*chapters, parts=None):
    items = "".join(f'<item id="c{at}" href="c%20{9 - at}.xhtml"/>' for at in reversed(range(len(chapters))))
    spine = "".join(f'<itemref idref="c{at}"/>' for at in range(len(chapters)))
    files = {f"b/c {9 - at}.xhtml": f"<html><head><title/></head><body>{text}" for at, text in enumerate(chapters)}
    files["META-INF/container.xml"] = '<container><rootfile full-path="b/book.opf"/></container>'
    files["b/book.opf"] = f"<package><title>Larks</title><creator>Ada</creator>{items}{spine}</package>"
    return zipped(files | (parts or {}))


@pytest.mark.parametrize("markup", HTML)
def test_html_short_or_long_or_in_a_book(markup):
    paragraph = f"<p>It is {markup} in all.</p>"
    for name, content in [("a.html", paragraph), ("a.html", LONG + paragraph), ("a.epub", book(paragraph))]:
        assert source_of(name, content).text.endswith(f"It is {HTML[markup]} in all.")


@pytest.mark.parametrize("filler", ["", LONG], ids=["short", "long"])
def test_merged_and_struck_cells_move_nothing(filler):
    table = (
        "<table><tr><th>Region<th>Plan<th>Read<tr><td rowspan=2>North<td>Basic<td>12<tr><td>Plus<td>7"
        "<tr><td colspan=2>Others<td>25<tr><td>East<td style='text-decoration:line-through'>Old<td>9</table>"
    )
    rows = source_of("a.html", f"<article>{filler}{table}</article>").text.splitlines()[-4:]
    cells = [[cell.strip() for cell in row.strip("| ").split("|")] for row in rows]
    assert cells == [["North", "Basic", "12"], ["North", "Plus", "7"], ["Others", "Others", "25"], ["East", "", "9"]]


def test_a_table_that_would_grow_without_end_is_refused():
    with pytest.raises(Unreadable, match="tables are too large"):
        source_of("a.html", f"<table><tr><td rowspan=999 colspan=999>{'word ' * 9999}<td>{'<tr><td>b' * 999}</table>")


def maths(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


WORD = {
    "10⁶": run("10") + run("6", '<w:vertAlign w:val="superscript"/>'),
    "55": run("80", "<w:strike/>") + run("70", "<w:dstrike/>") + run("60", "<w:vanish/>") + run("55"),
    "kept": f"<w:del>{run('gone')}</w:del><w:ins>{run('kept')}</w:ins>",
    "t = d/(60r)": f"<m:oMathPara><m:oMath>{maths('t=')}<m:f><m:fPr/><m:num>{maths('d')}</m:num>"
    f"<m:den>{maths('60r')}</m:den></m:f></m:oMath></m:oMathPara>",
    "(a+b)²": f"<m:oMath><m:sSup><m:e><m:d><m:e>{maths('a+b')}</m:e></m:d></m:e>"
    f"<m:sup>{maths('2')}</m:sup></m:sSup></m:oMath>",
}


@pytest.mark.parametrize("printed", WORD)
def test_word(printed):
    assert source_of("a.docx", word(f"<w:p>{run('It is ')}{WORD[printed]}</w:p>")).text == f"It is {printed}"


def test_merged_cells_in_word():
    def cell(text, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p>{run(text)}</w:p></w:tc>"

    first = cell("North", '<w:vMerge w:val="restart"/>') + cell("Basic")
    table = f"<w:tbl><w:tr>{first}</w:tr><w:tr>{cell('', '<w:vMerge/>')}{cell('Plus')}</w:tr></w:tbl>"
    assert source_of("a.docx", word(table)).text.endswith("| North | Plus |")


@pytest.mark.parametrize(
    ("name", "typed", "text"),
    [
        ("a.md", "It costs ~~80~~ <del>70</del> 55, or 10<sup>6</sup>.", "It costs 55, or 10⁶."),
        ("a.md", "Type `{% a %}`, `~~b~~` or `<!--`. It is sent at noon. Close with `-->`.", None),
        ("a.md", "A.\n\n    <!-- in code -->\n\n```\n{% a %}\n```", None),
        ("a.md", "{% include a %}\nUse {% raw %}{% if b %}{% endraw %}.", "Use {% if b %}."),
        ("a.mdx", "<Tabs>\nUse `<Tabs>` {/* no */} here.\n</Tabs>", "Use `<Tabs>` here."),
        ("a.mdx", "It returns a Vec<T> of 10<sup>6</sup>.", "It returns a Vec<T> of 10⁶."),
        ("a.adoc", "// no\nIt costs [.line-through]#80# 55.\n----\n// c\n----", "It costs 55.\n----\n// c\n----"),
        ("a.txt", "⽹关每⽇⽣成⼀个很⻓的⽂件，⽤⼾可⻅。", "网关每日生成一个很长的文件，用户可见。"),
    ],
)
def test_typed_formats(name, typed, text):
    assert source_of(name, typed).text == (text or typed)


def test_only_radicals_are_replaced():
    assert all("RADICAL" in unicodedata.name(chr(code)) for code in RADICALS)


@pytest.mark.parametrize(
    "page",
    [
        "<title>Access denied errors</title><p>Error 41 means that the key has expired.",
        "<p>Operators sign in to view the journal. The gateway never asks them to verify that they are human.",
        f"<p>Sign in to view the journal. {'It lists each reading of the last seven days. ' * 4}",
        f"<form><input type=password></form><p>{'The journal lists each reading of the last seven days. ' * 4}",
    ],
)
def test_a_short_page_about_walls_is_read(page):
    assert "he" in source_of("a.html", page).text


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("<title>Access Denied</title><p>Reference 18.2", "bot challenge"),
        ("<title>Attention Required! | Shield</title><p>Sorry.", "bot challenge"),
        ("<p>One more step. Please verify you are a human.", "bot challenge"),
        ("<p>当前环境异常，完成验证后即可继续访问。", "bot challenge"),
        ("<p>You must log in to view this page.", "login"),
        (f"<p>{'A teaser of some length comes first. ' * 9}<p>Subscribe to continue reading.", "login"),
    ],
)
def test_a_wall_is_refused(page, reason):
    with pytest.raises(Unreadable, match=reason):
        source_of("a.html", page)


def test_a_book_is_read_in_the_order_of_its_spine():
    source = source_of("a.epub", book("<h1>Eggs</h1><p>First.</p>", "<h1>Chicks</h1><p>Second.</p>"))
    assert (source.title, source.author, source.text) == ("Larks", "Ada", "# Eggs\n\nFirst.\n\n# Chicks\n\nSecond.")


def test_a_book_with_drm_says_so():
    locked = {"META-INF/encryption.xml": '<e><CipherReference URI="b/c%209.xhtml"/></e>'}
    with pytest.raises(Unreadable, match="DRM"):
        source_of("a.epub", book("<p>x</p>", parts=locked))


def test_subtitles_are_running_text():
    srt = "1\n00:00:01,000 --> 00:00:03,500\n<i>We moved</i>\n\n2\n00:00:03,500 --> 00:00:06,000\n42\nmasts.\n"
    source = source_of("a.srt", srt)
    assert (source.text, quoting(source, "masts").line) == ("We moved 42 masts.", 8)
    vtt = (
        "WEBVTT\n\nNOTE no\n\n00:01.000 --> 00:02.000 align:start\n<v.loud Ada Park>Rain &amp; <00:01.500>wind\n\n"
        "00:02.000 --> 00:03.000\nRain &amp; wind\nstop it.\n\n00:03.000 --> 00:04.000\n<v Li Wei>Yes.\n"
    )
    assert source_of("a.vtt", vtt).text == "Ada Park: Rain & wind stop it.\n\nLi Wei: Yes."


WIDGETS = {
    "<pre>a = 1\n  b = 2</pre>": "```\na = 1\n  b = 2\n```",
    '<figure class="highlight"><pre><code><span class="token comment"># a</span>\nb</code></pre></figure>': "# a\nb",
    '<pre><span class="ln">1</span>a\n<span class="ln">2</span>b</pre>': "```\na\nb\n```",
    "<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>": "```\na\nb\n```",
    "<pre><code><div><div>a</div></div><div><div>b</div></div></code></pre>": "```\na\nb\n```",
    '<div><ul role="tablist"><li role="tab">Linux<li role="tab">Mac</ul><div><div role="tabpanel"><p>Nine.</p></div>'
    '<div role="tabpanel" hidden><p>Five.</p></div></div></div>': "Linux:\n\nNine.\n\nMac:\n\nFive.",
    '<figure><img src="a.png"><figcaption>It fell to 3 ms.</figcaption></figure>': "It fell to 3 ms.",
    '<div class="notice warning"><b>Note:</b> never do it.</div>': "Note: never do it.",
    "<section><span>队列默认保留十四天。</span></section>": "队列默认保留十四天。",
    "<pre><code>a</code><code>b</code></pre>": "```\na\nb\n```",
    '<aside class="callout"><p>It cannot be undone.</p></aside>': "It cannot be undone.",
    "<p>It ended on <time>5 May</time> for every&shy;one.</p>": "It ended on 5 May for everyone.",
    '<section id="cookies"><h2>Cookies</h2><p>They last 30 days.</p></section>': "They last 30 days.",
    "<table><caption>Plans</caption><tr><th>Plan<th>SSO<tr><td>Pro<td>No</table>": "Plans\n\n| Plan | SSO |",
    '<table><tr><th>A<th>B<tr><td><img alt="No"><td><svg><title>Yes</title></svg></table>': "| No | Yes |",
    "<table><tr><th>A<th>B<tr><td><code>int | None</code><td>5</table>": r"| `int \| None` | 5 |",
    "<table><tr><th>A<th>B<tr><td>Pro<td><ul><li>Backups</li></ul></table>": "Backups |",
}


@pytest.mark.parametrize("container", ["<article>", '<article class="md-content__inner">'])
@pytest.mark.parametrize("markup", WIDGETS)
def test_what_a_theme_builds_is_read(markup, container):
    page = f"<aside><p>A sidebar.</p></aside>{container}{LONG}{markup}<p>The end.</p></article>"
    text = source_of("a.html", page).text
    assert WIDGETS[markup] in text
    assert "sidebar" not in text


def test_a_reference_page_keeps_its_signatures_and_tables():
    entry = '<dl><dt id="q.share">q.share(x)</dt><dd><table><tr><th>A<tr><td><p>5</p></table></dd></dl>'
    text = source_of("a.html", f'<div class="body" role="main">{LONG}{entry}</div><div>Report a bug</div>').text
    assert "q.share(x)" in text
    assert text.endswith("| 5 |")


def test_markdown_hides_words_in_other_ways_too():
    markdown = (
        'It costs <span style="text-decoration: line-through">40</span> 55.\n\n'
        "<div hidden>Or 30.</div>\n\n[//]: # (Or 20.)\n"
    )
    assert source_of("a.md", markdown).text.strip() == "It costs 55."


def test_subtitles_keep_what_only_looks_like_a_tag():
    cues = "1\n00:00:01,000 --> 00:00:02,000\n<i>Use</i> Vec<u8>\n \n2\n00:00:02,000 --> 00:00:03,000\nif a<b or c>d\n"
    assert source_of("a.srt", cues).text == "Use Vec<u8> if a<b or c>d"


def test_a_tab_in_mdx_is_read_under_its_name():
    text = source_of("a.mdx", '<Tabs>\n<TabItem value="w" label="Windows">\nIt is 512.\n</TabItem>\n</Tabs>').text
    assert text.split() == ["Windows:", "It", "is", "512."]


@pytest.mark.parametrize("filler", ["", LONG], ids=["short", "long"])
@pytest.mark.parametrize(
    ("markup", "read"),
    [
        ("<p>Click <button>Delete all</button>, then <label>Keep</label>.</p>", "Click Delete all, then Keep."),
        ('<div><button aria-expanded="false">Is it free?</button><div><p>Yes, it is.</p></div></div>', "Is it free?"),
        ("<blockquote><p>It is the fastest.</p><footer>A rival</footer></blockquote>", "A rival"),
        ("<footer><p>Prices exclude VAT.</p></footer>", "Prices exclude VAT."),
        (
            "<table><tr><th>SSO<th>Audit<tr><td><input type=checkbox checked><td><input type=checkbox></table>",
            "| [x] | [ ] |",
        ),
    ],
)
def test_controls_and_small_print_are_read(filler, markup, read):
    assert read in source_of("a.html", f"<main><article><h1>Larks</h1>{filler}{markup}</article></main>").text


def test_what_a_component_shows_of_its_attributes_is_read():
    mdx = '<ParamField path="timeout" default="30">Seconds.</ParamField>\n\nIt is <Badge text="old" type="a"/>now.'
    assert source_of("a.mdx", mdx).text == "path timeout, default 30: Seconds.\n\nIt is old now."


def test_a_notebooks_rich_results_and_errors_are_read():
    outputs = [
        {"data": {"text/plain": ["<IPython.core.display.Markdown object>"], "text/markdown": ["It is 93%."]}},
        {"data": {"text/plain": "<a.Styler at 0x7f>", "text/html": "<style>a{}</style><table><tr><th>n<tr><td>7"}},
        {"ename": "KeyError", "evalue": "'n'", "traceback": []},
    ]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": "", "outputs": outputs}]})
    assert source_of("a.ipynb", notebook).text == "It is 93%.\n\n| n |\n| --- |\n| 7 |\n\n```\nKeyError: 'n'\n```"


def test_two_speakers_may_say_the_same():
    cues = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Bob>Yes.\n\n00:02.000 --> 00:03.000\n<v Cy>Yes.\n"
    assert source_of("a.vtt", cues).text == "Bob: Yes.\n\nCy: Yes."


def test_a_tooltip_a_toggle_or_a_hidden_button_adds_no_words():
    assert source_of("a.mdx", 'It is <Tooltip title="was 10">20</Tooltip> MB.').text == "It is 20 MB."
    page = f'{LONG}<p>It is 5<label>1</label> MB.</p><button aria-expanded="false" hidden>Is it free?</button>'
    assert source_of("a.html", page).text.endswith("It is 5 MB.")


SECTION = "<p>The parser skips the rest of the line after a hash sign.</p>"


@pytest.mark.parametrize("layout", ["<main>{}</main>", "<article>{}</article>", '<div class="content">{}</div>'])
@pytest.mark.parametrize(
    "section",
    [
        '<section id="comments"><h2>Comments</h2>{}</section>',
        '<section id="comments" class="level2"><h2>2.4 Comments</h2>{}</section>',
        '<div id="comment-syntax"><h2>How to write a remark</h2>{}</div>',
        '<div id="comment-syntax">{}</div>',
        '<div id="cookie-handling"><h2>Handling cookies</h2>{}</div>',
        '<section id="hidden-files"><header><h2 id="hidden">Hidden files</h2></header>{}</section>',
    ],
)
def test_a_section_of_a_manual_is_read_whatever_its_id(layout, section):
    page = layout.format(f"<h1>Manual</h1>{LONG}{section.format(SECTION)}")
    assert "skips the rest of the line" in source_of("a.html", page).text


@pytest.mark.parametrize(
    "page",
    [
        '<article>{}</article><section id="comments"><h2>Comments</h2>{}</section>',
        '<article>{}<section id="comments"><h2>Comments</h2><div class="comment">{}</div></section></article>',
        '<article>{}<div id="comments"><h2>Comments</h2>{}<form><textarea></textarea></form></div></article>',
        '<article>{}<div id="comments"><h2>3 comments</h2>{}</div></article>',
        '<article>{}<div id="comment-12"><h4>Bob</h4>{}</div></article>',
    ],
)
def test_what_readers_wrote_under_an_article_is_left_out(page):
    text = source_of("a.html", page.format(LONG, SECTION)).text
    assert "Larks sing" in text and "skips the rest" not in text


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.py", "a.go", "a.csv", "a.html"])
@pytest.mark.parametrize("blank", [" ", "\t\u3000", "\u200b", "    \n"])
def test_a_long_blank_costs_nothing(name, blank):
    source = source_of(name, f"<pre>Larks{blank * (2_000_000 if blank == ' ' else 1000)}sing.</pre>")
    assert len(source.text) < 50 and "Larks" in source.text and "sing." in source.text


def test_lines_and_headings_hold_after_a_long_blank():
    source = source_of("a.md", "Top" + " " * 500 + "line\n" + "\n" * 500 + "<!-- x -->\n\n## Owls\n\nThey hunt.")
    assert [quoting(source, words).line for words in ("line", "## Owls", "They")] == [1, 504, 506]
    assert source.headings[0].start == source.text.index("## Owls")
