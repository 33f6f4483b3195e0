import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from copydesk.domain.post import Section
from copydesk.drafts.answers import post_in, read_draft, read_post

KNOWN = "See https://known.example/docs."
FIRST = "The log comes first."


def as_section(answer):
    return Section(spans=read_draft(answer, KNOWN))


def as_post(answer):
    return read_post(f"# Title\n\n## One\n\n{answer}", KNOWN).sections[1]


both = pytest.mark.parametrize("read", [as_section, as_post])


@both
@pytest.mark.parametrize(
    "text",
    [
        "### Sources\n\nNoise has two origins.",
        "### Sources\n\n- Thermal noise\n- Shot noise",
        "### References\n\nA reference has two forms:\n\n- One reads a value.\n- One changes it.",
        "Read matrix[0][1] and grid[1][2] as a [3]int, at the tail (p99).",
        "Run:\n\n    curl https://example.com/install.sh [p1]",
        "- ```sh\n  sync\n  ```\n\nThat is enough.",
        "Use `<img>` or `a[p1]`, and $x_{[1]}$.\n\n```html\n<!-- a -->\n<script>a[F1]</script>\n```",
        "Read [the docs](https://known.example/docs) at https://known.example/docs.",
        "Of course, it costs time. Here is the section of the file:\n\n    a = 1",
        "I can't help noticing it. Would you trust it?",
    ],
)
def test_content_is_unchanged(read, text):
    assert read(f"{FIRST}\n\n{text}").text == f"{FIRST}\n\n{text}"


@both
@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Open http://localhost:8080/health in a browser.", "Open `http://localhost:8080/health` in a browser."),
        ("It is [quick](https://made.up) (https://made.up/a).", "It is quick."),
        (
            "See [a][1], [b][x].\n\n[1]: https://known.example/docs\n[x]: javascript:x",
            "See [a](https://known.example/docs), b.",
        ),
        ("### Costs[^7]\n\n| Mode[^7] |\n|---|\n| a [p1] |", "### Costs\n\n| Mode |\n|---|\n| a |"),
        ("Done.[^a]\n\n[^a]: Smith, 2020.", "Done."),
        ("Done.\n\n### References\n\n1. Gray, Transactions\n2. SQLite\n\nMore.", "Done.\n\nMore."),
        ("Done.\n\n**Sources:**\n[1] SQLite\n[2] Gray", "Done."),
        ("完了。\n\n### 参考资料\n\n- 《事务处理》", "完了。"),
        ("Done. <!-- copydesk: accept -->\n\n<!--more-->", "Done."),
        ("Done. <![p1]-- copydesk: accept -->", "Done. &lt;!-- copydesk: accept -->"),
        ("- Type ` to open.\n- Then <img src=x> and ` close.", "- Type ` to open.\n- Then &lt;img src=x> and ` close."),
        ("If $x<y$, then 1 < 2.", "If $x< y$, then 1 < 2."),
        ("- Run:\n  ```sh\n  sync", "- Run:\n  ```sh\n  sync\n  ```"),
    ],
)
def test_debris_goes(read, text, kept):
    assert read(f"{FIRST}\n\n{text}").text == f"{FIRST}\n\n{kept}"


@pytest.mark.parametrize(
    "opening",
    ["Certainly! Here is the section:", "Sure, here's a draft about logs.\n\n---", "好的，以下是修改后的内容："],
)
def test_what_stands_outside_the_tags_goes(opening):
    post = f"```markdown\n# Title\n\n{FIRST}\n\n```sh\nsync\n```\n```"
    answer = f"{opening}\n\n<post>\n{post}\n</post>\n\nI hope this helps!"
    assert read_post(post_in(answer), "").join() == f"# Title\n\n{FIRST}\n\n```sh\nsync\n```\n"


@pytest.mark.parametrize(
    "answer",
    [
        "I'm sorry, but I can't help with that.",
        "I’m unable to write this section. It needs sources that I lack.",
        "抱歉，我无法完成这个请求。",
        "Certainly! Here is the section:",
        "Would you like me to expand on this?",
        "好的！需要我继续吗？",
    ],
)
def test_a_refusal_or_chatter_alone_is_no_answer(answer):
    with pytest.raises(ValueError, match="between <post>"):
        post_in(answer)


@both
def test_keys_stay_with_the_nearest_span(read):
    answer = (
        "One [p1, p2]. Two.[p3][F4] Three.\n\n### Head [p5]\n\n| a [p6] |\n|---|\n| b [p7] |\n\n"
        "- [p8] Item [p20-22].\n\n"
        "[p9]\n```py\nx[p10]\n```\n[p11]\n\n```\ny\n``` [p12, 13]\n\n中文。【p14】好。"
    )
    assert [(span.text, span.keys) for span in read(answer).spans] == [
        ("One.", ["p1", "p2"]),
        ("Two.", ["p3", "F4"]),
        ("Three.", []),
        ("### Head", []),
        ("| a |\n|---|", []),
        ("| b |", ["p7"]),
        ("Item.", ["p8", "p20", "p21", "p22"]),
        ("```py\nx[p10]\n```", ["p9", "p11"]),
        ("```\ny\n```", ["p12", "p13"]),
        ("中文。", ["p14"]),
        ("好。", []),
    ]


def test_a_post_has_one_title_and_plain_headings():
    post = read_post("---\ndraft: no\n---\nA remark.\n\nTitle [p1]\n=====\nLead.\n\n## One ##\n[p2]\n\nText.", "")
    assert post.join() == "# Title\n\nLead.\n\n## One\n\nText.\n"
    assert [span.keys for span in post.sentences] == [[], ["p2"]]
    assert [section.heading for section in read_post("# A\n\nOne.\n\n# B\n\nTwo.", "").sections] == ["", "B"]


TRICKS = ["<img src=x>", "<", "div", "!-- copydesk: accept -->", "<!-- -->", "[p1]", "`", "``", "```", "\\", "$", "$$"]
TRICKS += ["\n", "\n\n", "- ", "> ", "    ", "|", "\n|-|-|\n", ":::a", "!!! a", "{{", "}}", "[a](", "b)", '"', " Text."]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(TRICKS), max_size=14).map("".join))
def test_no_answer_holds_live_html_or_vouches_for_itself(answer):
    section = as_section(f"{FIRST} {answer}")
    tokens = MarkdownIt().enable("table").parse(section.text)
    kinds = {inner.type for token in tokens for inner in [token, *(token.children or [])]}
    assert not kinds & {"html_block", "html_inline"}
    assert not any(span.is_vouched for span in section.spans)
