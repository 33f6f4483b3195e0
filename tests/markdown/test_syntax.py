import pytest

from copydesk.markdown import find_inlines, inlines_in, parse_blocks, plain_text, walk


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("front_matter", "---\ntitle: A\n---"),
        ("front_matter", "+++\ntitle = 'A'\n\ndraft = true\n+++"),
        ("heading", "Setext\n------"),
        ("list", "- ```sh\n  sync\n  ```\n\n- Two."),
        ("table", "a | b\n--|--\n1 | 2"),
        ("code", "````md\n```\n## inner\n```\n````"),
        ("code", "    indented"),
        ("maths", "$$\nx < y\n$$"),
        ("maths", "\\begin{align*}\nx\n\ny\n\\end{align*}"),
        ("footnote", "[^a]: One.\n\n    Two."),
        ("definition", "[docs]: https://example.com"),
        ("admonition", ":::note\nOne.\n\nTwo.\n:::"),
        ("admonition", "!!! note\n    One.\n\n    Two."),
        ("admonition", '=== "Linux"\n\n    One.\n\n    Two.'),
        ("comment", "<!-- `one`\n\n## two -->"),
        ("html", "<script>\nlet a = `b`;\n\nlet c;\n</script>"),
        ("shortcode", "{% highlight go %}\na := 1\n\nb := 2\n{% endhighlight %}"),
        ("markup", '{{< figure src="a.png" >}}'),
        ("element", "<details><summary>More</summary>\n\nOne.\n\n- Two.\n\n</details>"),
        ("element", "{{% notice tip %}}\nOne.\n\nTwo.\n{{% /notice %}}"),
        ("statement", "import {Tab} from '@theme/Tab'"),
        ("statement", "export const Hi = ({children}) => (\n  <b>\n    {children}\n  </b>\n);"),
        ("paragraph", "import jobs run at night."),
    ],
)
def test_a_block_has_its_kind_and_its_exact_text(kind, text):
    blocks = parse_blocks(f"{text}\n\nAfter.\n")
    assert [(block.kind, block.text) for block in blocks] == [(kind, text), ("paragraph", "After.")]


def test_offsets_hold_with_a_byte_order_mark_and_windows_line_ends():
    text = "\ufeff# Title #\r\n\r\n> 1. One `a`\r\n>    and two.\r\n"
    blocks = list(walk(parse_blocks(text)))
    assert all(text[block.start : block.end] == block.text for block in blocks)
    words = [(block.line, block.content) for block in blocks if block.content]
    assert words == [(1, "Title"), (3, "One `a`\r\n>    and two.")]
    assert [text[inline.start : inline.end] for inline in inlines_in(blocks[:2])] == ["`a`"]


def test_backticks_in_different_items_or_cells_make_no_code():
    for text in ("- a ` b\n- <img> `", "| a | b |\n|-|-|\n| ` | <img> ` |"):
        assert [inline.kind for inline in inlines_in(parse_blocks(text))] == ["html"]


def test_inlines_are_found_in_order():
    text = "[`a`](b_(c) 'd') ![e][f] <i> $x<y$ for $5 or $6 {{< g >}} <!-- ` --> https://h.io/i. Wow![^j] k[l][m]"
    assert [(inline.kind, inline.target or inline.name) for inline in find_inlines(text)] == [
        ("link", "b_(c)"),
        ("code", ""),
        ("image", "f"),
        ("html", "i"),
        ("maths", ""),
        ("shortcode", "g"),
        ("comment", ""),
        ("url", "https://h.io/i"),
        ("footnote", "j"),
    ]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("**Use** *the* [`**kwargs`](a.md) _form_.[^1] <!-- no -->", "Use the **kwargs form."),
        ("A Vec<String> &amp; <b>snake_case_name</b> \\* 2*3*4", "A Vec<String> & snake_case_name * 2*3*4"),
        ('{{< figure src="a.png" caption="It is 5 ms." >}}', "It is 5 ms."),
        ("Wrapped\n> in a quote, with matrix[0][1].", "Wrapped in a quote, with matrix[0][1]."),
    ],
)
def test_plain_text_is_what_a_reader_sees(text, plain):
    assert plain_text(text) == plain
