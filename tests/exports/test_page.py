import shutil

import pytest
from pypdfium2 import PdfDocument

from copydesk.domain.evidence import Source
from copydesk.domain.post import Example
from copydesk.exports import export
from copydesk.exports.passages import passages_for
from tests.exports.articles import AWKWARD, CODE, POST, SOUND, adopted, article, awkward, soup

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def seen(claim, text, *quotes):
    source = Source.of(text, "A source", "somewhere")
    receipts = [source.receipt(text.index(quote), text.index(quote) + len(quote)) for quote in quotes]
    passages = passages_for(claim, receipts, {source.id: source})
    return [" / ".join(passage.marked(part.text) for part in passage.parts) for passage in passages]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("See **this** [paper](https://example.org/a_b) <b>now</b>.", "See this paper now."),
        ("## Head\n\n- one\n- `a < b`", "Head / one / a &lt; b"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a · b / 1 · 2"),
        ("As :pep:`703` and ``sys.flags`` say.", "As PEP 703 and sys.flags say."),
        ("Call ``__setitem__`` of :class:`~a.Dict`, or `this`_.", "Call __setitem__ of Dict, or this."),
        ("It calls ``__setitem__`` and `__len__`.", "It calls __setitem__ and __len__."),
        ('<Screenshot src={COT} alt="COT" />\n\n图片来源：[Wei 等](https://example.org)', "COT / 图片来源：Wei 等"),
    ],
)
def test_a_passage_is_shown_as_its_reader_saw_it(source, shown):
    assert seen("", source, source) == [shown]


def test_passages_are_whole_sentences_marked_and_closest_first():
    text = "The lid is red. Nothing here. It boils two litres, and it does so quickly. Nor here."
    assert seen("It boils two litres quickly.", text, "lid is", "It boils two", "does so quickly.") == [
        "It <mark>boils two litres</mark>, and it does so <mark>quickly</mark>.",
        "The lid is red.",
    ]


def card_for(text, *quotes, location="a.md", kind="document"):
    """The card of a sentence that these quotes back."""
    made, source = article("# Kettle\n\nIt took 41 ms."), Source.of(text, "A source", location, kind=kind)
    made.sources, [span] = [source], made.post.sentences
    span.verdict = "supported"
    span.receipts = [source.receipt(text.index(quote), text.index(quote) + len(quote)) for quote in quotes]
    return soup(export(made, "html").text).select_one(".card")


@pytest.mark.parametrize(
    ("location", "text"),
    [
        (
            "a.md",
            "Try it.\n\n```python\ndef f():\n    # Wait. Then go\n    if a:\n        go(*b, *c)\n    end()\n```\n",
        ),
        ("a.rst", "Try\n~~~\n\nSo::\n\n  def f():\n    # Wait. Then go\n    if a:\n        go(*b, *c)\n    end()\n"),
    ],
)
def test_a_quote_from_inside_code_keeps_its_lines_and_indents(location, text):
    card = card_for(text, "# Wait. Then go\n    if a:\n        go(*b, *c)", location=location)
    assert card.pre.text == "# Wait. Then go\nif a:\n    go(*b, *c)" and not card.blockquote.p


def test_a_quoted_row_keeps_its_columns_and_gets_its_header():
    card = card_for("| Mode | Read | Write |\n|---|---|---|\n| slow | 1 | 2 |\n| fast | | 41 |\n", "| fast | | 41 |")
    rows = [[cell.text for cell in row.select("th, td")] for row in card.select("tr")]
    assert rows == [["Mode", "Read", "Write"], ["fast", "", "41"]]


def test_a_run_is_shown_once_with_its_files_its_command_and_the_quoted_output():
    output = "".join(f"try {n}  {n + 20} ms\n" for n in range(30))
    parts = ["This was run for the post, on Python 3.13.", "## File t.py", "```\nimport time\n```"]
    parts += ["## Command", "```sh\npython t.py\n```", "## Output", f"```text\n{output}```", "Exit code 1."]
    card = card_for("\n\n".join(parts), "try 21  41 ms", "try 23  43 ms", location="work/writer", kind="run")
    shown = ["import time", "python t.py", "try 0  20 ms\n…\ntry 21  41 ms\n…\ntry 23  43 ms\n…"]
    assert [pre.text for pre in card.select("pre")] == shown
    assert all(words in card.text for words in ("shown by a run", "File t.py", "Python 3.13", "Exit code 1."))


def many_failures():
    rows = "".join(f"| **Kettle {n}** | silent |\n" for n in range(105))
    made = article(f"# Kettle\n\n| Name | Sound |\n|---|---|\n{rows}")
    for number, span in enumerate(made.post.sentences):
        span.verdict, span.reason = "contradicted" if number == 24 else "unsupported", f"Reason {number}."
    return made


def test_failures_are_counted_with_the_worst_first():
    failures = soup(export(many_failures(), "html").text).select_one(".failures")
    assert (failures.p.text, failures.summary.text) == ("To look at · 105", "99 more")
    assert [li.text for li in failures.select("li")[:2]] == [
        "contradicted Kettle 24 · silent",
        "unsupported Kettle 0 · silent",
    ]


def test_a_link_to_a_heading_lands():
    page = authors_page("See [it](#how-loud) and [this](#own).\n\n## How *loud*?\n\n### More {#own}")
    assert [page.find(id=link["href"][1:]).name for link in page.article.select("a")] == ["h2", "h3"]


def test_a_diagram_that_passed_is_not_called_a_quotation():
    code = "flowchart LR\n  A --> B\n"
    made = article(f"# Kettle\n\n```mermaid\n{code}```\n")
    made.post.spans[0].example = Example(language="mermaid", code=code, status="quoted")
    assert soup(export(made, "html").text).select_one(".example .flag").text == "backed by a source"


def test_cards_give_the_basis_the_line_and_an_examples_status():
    made = article(f"{SOUND}\nI vouch. <!-- copydesk: accept -->")
    first, second, *_, last = made.post.sentences
    first.basis, last.verdict = "computed", "vouched"
    second.receipts = [second.receipts[0].model_copy(update={"line": 7})]
    code = made.post.sections[1].spans[0]
    code.example = Example(language="python", code=CODE, status="failed", reason="No such call.")
    text, warnings, *_ = export(made, "html")
    cards = [" ".join(card.text.split()) for card in soup(text).select(".card")]
    assert cards[0].startswith("computed from the source") and cards[1].endswith("line 7")
    assert cards[2] == "example failed No such call." and "vouches" in cards[-1]
    assert soup(text).select_one(".example .flag").text == "example failed" and "copydesk: accept" not in text
    assert warnings == ["Still failing: the example `def boil():` (No such call.)"]


def test_chinese_sentences_with_no_space_between_them_stay_apart():
    page = soup(export(article("# 题\n\n第一句。第二句。"), "html").text)
    assert [(words["data-span"], words.text) for words in page.select(".sentence")] == [
        ("s0", "第一句。"),
        ("s1", "第二句。"),
    ]


def test_the_authors_notes_are_on_a_card_but_not_among_the_references():
    made = article(f"{SOUND}\nMine leaks.")
    page = soup(export(made, "html").text)
    assert "notes" in page.select(".card")[-1].text and "notes" not in page.footer.text


def test_a_post_without_a_title_is_told_so():
    assert "no title" in export(article("Just words."), "html").warnings[0]


def test_the_page_counts_verdicts_and_keeps_markup_whole():
    page = soup(export(article(), "html").text)
    assert [li.text for li in page.select(".tally li")] == ["3 supported", "1 contradicted", "1 with no claim"]
    assert page.strong.text == "It boils in 90 seconds." and page.select("td:last-child .cite")
    assert page.pre.text == CODE and page.pre.select(".k")
    assert "3 句有来源支持" in soup(export(article(lang="zh"), "html").text).text


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def opened(browser, path, made, **options):
    """The page, and each request or error that it causes. It is offline, so a fault here reaches no host."""
    path.write_text(export(made, "html").text)
    page, events = browser.new_page(offline=True, **options), []
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
    for kind in ("pageerror", "console", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))
    page.goto(path.as_uri())
    return page, events


def shown(page):
    return " ".join(page.locator(".card:visible").all_inner_texts())


def test_pointer_and_keyboard_reveal_a_sentences_own_receipts(browser, tmp_path):
    page, events = opened(browser, tmp_path / "post.html", article())
    assert not shown(page)
    page.keyboard.press("Tab")  # the list of failures
    page.keyboard.press("Tab")
    assert "The kettle boils in 90 seconds." in shown(page) and "Kettle manual · p. 2" in shown(page)
    page.keyboard.press("Tab")  # the link on the sentence's words
    page.keyboard.press("Tab")
    assert "It holds two litres." in shown(page) and "loud" not in shown(page) and "90" not in shown(page)
    page.keyboard.press("Escape")
    assert not shown(page)
    page.locator("td .cite").hover()
    assert "It is loud." in shown(page) and "litres" not in shown(page)
    page.mouse.move(0, 0)
    page.locator(".card:visible").wait_for(state="detached")
    page.locator(".flag").hover()
    assert "The review disagrees." in shown(page) and "It is loud." in shown(page)
    assert not events


def test_a_tap_reveals_a_receipt_on_a_phone_and_nothing_is_fetched(browser, tmp_path):
    page, events = opened(browser, tmp_path / "post.html", awkward(), **PHONE)
    page.locator(".cite").first.tap()
    assert AWKWARD in shown(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".cite").first.tap()
    assert not shown(page)
    page.locator(".cite").first.tap()
    page.touchscreen.tap(5, 5)
    assert not shown(page) and not events


@pytest.mark.parametrize("device", [{}, PHONE])
def test_failures_are_stepped_through_in_cards_that_fit_and_do_not_print(browser, tmp_path, device):
    made = article(POST + "".join(f"\n{'Words and words. ' * 60}Kettle {n} is silent.\n" for n in range(2)))
    made.post.failing[-1].reason = "A long reason. " * 300
    page, events = opened(browser, tmp_path / "post.html", made, **device)
    assert page.locator(".failures li").count() == 3
    for button, count in [("Next", 1), ("Next", 2), ("Previous", 1), ("Previous", 3)]:
        page.get_by_role("button", name=button).click()
        assert page.locator(".stepper output").inner_text() == f"{count} / 3"
        box, window = page.locator(".card:visible").bounding_box(), page.viewport_size
        assert 0 <= box["x"] <= window["width"] - box["width"] and 0 <= box["y"] <= window["height"] - box["height"]
    page.emulate_media(media="print")
    assert not shown(page) and not events


def test_focus_follows_a_failure_that_is_chosen_with_the_keyboard(browser, tmp_path):
    page, events = opened(browser, tmp_path / "post.html", many_failures())
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(":focus").inner_text() == "contradicted" and "Reason 24." in shown(page)
    page.keyboard.press("Tab")
    assert not page.locator(".failures :focus").count() and page.evaluate("scrollY") > 500 and not events


def test_on_paper_a_link_has_its_address_and_a_failure_its_reason(browser, tmp_path):
    page, _ = opened(browser, tmp_path / "post.html", article())
    printed = "".join(PdfDocument(page.pdf())[0].get_textpage().get_text_range().split())
    assert "Thereviewdisagrees." in printed and page.locator("article a").first.get_attribute("href") in printed


def authors_page(markdown):
    return soup(export(adopted(f"# Kettle\n\n{markdown}\n", None), "html")[0])


@pytest.mark.parametrize(
    "markdown",
    [
        '!!! note "Noise"\n\n    It is silent.',
        '1. Listen.\n\n    === "Home"\n\n        !!! tip\n\n            - It is silent.',
        "<Tabs>\n  <TabItem>\n\n    One.\n\n    It is silent.\n\n  </TabItem>\n</Tabs>",
    ],
)
def test_a_failure_in_an_admonition_or_a_tab_is_marked_and_is_no_code(markdown):
    page = authors_page(markdown)
    assert not page.find("pre")
    assert "It is silent." in page.find(id=page.select_one("a[href^='#s']")["href"][1:]).parent.text


def test_the_mark_of_a_row_in_html_stays_in_its_table():
    page = authors_page("<table>\n<tr><td>Motor</td><td>silent</td></tr>\n</table>")
    assert "contradicted" in page.find_all("td")[-1].text


def test_a_highlight_shortcode_is_code_and_mdx_shows_no_plumbing():
    page = authors_page("import A from 'a'\n\n{/* todo */}\n\n{{< highlight go >}}\na := 1\n{{< /highlight >}}")
    assert page.find("pre").text == "a := 1\n"
    assert not any(word in page.body.text for word in ("todo", "import A", "highlight"))


def test_an_example_that_is_vouched_for_says_so_and_publishes_no_mark():
    made = article(SOUND)
    [span] = [span for span in made.post.spans if span.text.startswith("```")]
    span.example = Example(language="python", code=CODE, status="failed")
    span.vouch()
    assert export(made, "markdown")[0] == export(article(SOUND), "markdown")[0]
    assert "vouched" in soup(export(made, "html")[0]).find("pre").parent.text
