import shutil

import pytest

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
    return [" / ".join(line.html for line in passage.lines) for passage in passages]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("See **this** [paper](https://example.org/a_b) <b>now</b>.", "See this paper now."),
        ("## Head\n\n- one\n- `a < b`", "Head / one / a &lt; b"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a · b / 1 · 2"),
        ("As :pep:`703` and ``sys.flags`` say.", "As PEP 703 and sys.flags say."),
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
