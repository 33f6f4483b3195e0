import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.answers.text import tagged, word_for_word


@pytest.fixture
def translate(cli, model):
    """Adopts and translates a post. `answers` has, by a text's first word, what the model says at each try."""

    def run(post, answers=None, lang="zh"):
        def hook(request):
            if request.role != "translator":
                return False
            attempt = sum(message["role"] == "assistant" for message in request.body["messages"])
            said = []
            for text in tagged("text", request.prompt):
                tries = (answers or {}).get(text.split()[0], [word_for_word(text)])
                said.append(tries[min(attempt, len(tries) - 1)])
            return request.reply(json.dumps({"translations": said}))

        Path("post.md").write_text(post)
        cli("adopt", "post.md", "--auto", "--no-links")
        model.hook = hook
        result = cli("translate", "latest", "--lang", lang)
        result.text = cli("export", "latest", "--to", "markdown", "-o", "-").out
        result.html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(result.text)
        result.tries = len(model.asked("translator"))
        return result

    return run


def test_addresses_and_names_are_not_counted_as_prose(translate):
    links = [f"[2.{n}.1](https://code.example.com/quillq/quillq/releases/tag/v2.{n}.1)" for n in (4, 3, 2)]
    names = "Ann Lee, Bo Chen, Cy Diaz, Di Fox, Ed Gray, Flo Hall, Gus Ito, Hal Jones, Ida Kim, Jo Long, Kit Moss"
    answers = {"We": ["我们今天发布了 [2.4.1](⟦1⟧)、[2.3.1](⟦2⟧) 和 [2.2.1](⟦3⟧)。"], "Thanks": [f"感谢 {names}。"]}
    run = translate(f"We released {', '.join(links)} today.\n\nThanks to {names}.\n", answers)
    assert (run.code, run.tries) == (0, 1)
    assert run.text == f"我们今天发布了 {links[0]}、{links[1]} 和 {links[2]}。\n\n感谢 {names}。\n"


@pytest.mark.parametrize(
    "bad",
    [
        "另见手册。",
        "另见[手册]()。",
        "另见![手册](⟦1⟧)。",
        "另见[手册](https://else.example)。",
        "- 另见[手册](⟦1⟧)。",
        "另见**[手册](⟦1⟧)**。",
    ],
)
def test_changed_markup_is_asked_for_again(translate, bad):
    run = translate("See [the manual](https://example.com/m) too.\n", {"See": [bad, "另见[手册](⟦1⟧)。"]})
    assert (run.code, run.tries, run.text) == (0, 2, "另见[手册](https://example.com/m)。\n")


@pytest.mark.parametrize("slip", ["[手册]（⟦1⟧）", "【手册】（⟦1⟧）", "[手册] (⟦1⟧)", "[手册]⟦1⟧"])
def test_a_slip_in_a_links_brackets_is_mended(translate, slip):
    run = translate("See [the manual](https://example.com/m) too.\n", {"See": [f"另见{slip}。"]})
    assert (run.tries, run.text) == (1, "另见[手册](https://example.com/m)。\n")


def test_one_bad_sentence_is_flagged_and_stops_nothing(translate):
    answers = {"It": ["它等 6 秒。"], "All": ["一切都好。", "第二次却有 9 个。"]}
    run = translate("It waits [5 seconds](/wait).\n\nAll is well.\n", answers)
    assert run.final.startswith("It waits [5 seconds](/wait). ⚠[") and "一切都好。" in run.final
    assert run.state.status != "stopped" and "Translate this by hand" in run.out + run.err
    assert "not translated" in run.state.draft.failing[0].reason


def test_a_rough_amount_or_a_month_is_no_changed_figure(translate):
    answers = {"April": ["4 月有数千个文件。"], "It": ["它在 6 月发布。", "它在 5 月发布。"]}
    run = translate("April had thousands of files.\n\nIt came out in May.\n", answers)
    assert run.text == "4 月有数千个文件。\n\n它在 5 月发布。\n"


LINKS_TO_HEADINGS = """\
Skip to [retries](#retry-settings), [limits][l] or <a href="#Whats-next">the end</a>, not `[a](#retry-settings)`.

## Retry settings

### Limits {#own}

### What's next?

[l]: #own
"""
HEADINGS = {"Retry": ["重试设置"], "Limits": ["限制"], "What's": ["下一步？"]}


def test_links_to_headings_follow_them(translate):
    text = translate(LINKS_TO_HEADINGS, HEADINGS).text
    for part in ("(#重试设置)", "## 重试设置\n", "### 限制{#own}", "[l]: #own", '"#下一步"', "`[a](#retry-settings)`"):
        assert part in text


def test_with_toml_front_matter_a_linked_heading_keeps_its_anchor(translate):
    text = translate(f"+++\ndraft = true\n+++\n\n{LINKS_TO_HEADINGS}", HEADINGS).text
    assert "## 重试设置 {#retry-settings}\n" in text and "### 下一步？ {#Whats-next}\n" in text
    assert text.count("](#retry-settings)") == 2


@pytest.mark.parametrize("link", ["[the manual]", "[the manual][]", "[this][The  Manual]", "[the\nmanual]", "[`man`]"])
def test_a_link_by_name_is_still_a_link(translate, link):
    run = translate(f"Read {link} first, not [this].\n\n[the manual]: /manual\n[`man`]: /manual\n")
    assert run.html.count('<a href="/manual">') == 1 and "manual</a>" not in run.html and run.tries == 1


@pytest.mark.parametrize(
    ("post", "tag"),
    [
        ("1. **Speed.** The worker starts sooner.", "strong"),
        ("It is **very fast. It is small.** So use it.", "strong"),
        ("It is _very_ fast.", "em"),
        ("Use **`sync`** here and *(only)* here.", "strong"),
        ("Use ***[this](/a)*** here.", "strong"),
        ("It was ~~slow,~~ fast.", "s"),
    ],
)
def test_emphasis_works_without_the_spaces_of_english(translate, post, tag):
    run = translate(f"{post}\n")
    assert f"<{tag}>" in run.html and not set(run.html) & set("*_~") and not run.state.draft.failing


def test_breaks_inside_a_sentence_are_kept(translate):
    run = translate("> Write the log,  \n> then write\n> the page,\\\n> then tell the client.\n")
    assert (run.html.count("<br />"), "&gt;" in run.html, "log" in run.html) == (2, False, False)


def test_a_sentence_does_not_end_inside_a_link(translate):
    run = translate("Is it a known issue (e.g. [107170](https://example.com/107170) )? It may be. [2](/two) Or not.\n")
    assert '<a href="https://example.com/107170">107170</a>' in run.html and '<a href="/two">2</a>' in run.html


def test_a_bare_address_ends_where_it_did(translate):
    run = translate("See https://example.com/a for more.\n", {"See": ["详见⟦1⟧一文。"]})
    assert run.text == "详见 https://example.com/a 一文。\n"


def test_definitions_with_a_template_stay_as_typed(translate, model):
    definitions = "[a]: {{ site.repo }}/issues/12\n[b]: {% link b.md %}\n"
    run = translate(f"We mended [the lock][a] and [the timer][b] at last.\n\n{definitions}")
    assert run.text.endswith(f"。\n\n{definitions}") and "][a]" in run.text and "][b]" in run.text
    assert "issues" not in model.asked("translator")[0].prompt


def test_alt_text_is_translated_and_its_picture_stays(translate):
    run = translate('It is fine.\n\n![A queue](q.png "Q")\n', {"![A": ["![队列](⟦1⟧)"]})
    assert run.text.endswith('\n\n![队列](q.png "Q")\n')
