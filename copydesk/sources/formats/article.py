"""Finds the article in a web page: where its generator marks it, or else where trafilatura guesses."""

import warnings
from typing import Any

from copydesk.markdown.inline import INLINE_TAGS
from copydesk.sources.formats.markup import strip_tags, tree_of

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# Where Sphinx's themes, MkDocs, Docusaurus, VitePress, Starlight and WeChat put a page's content, and nothing else.
CONTENT = (
    "//*[(@role = 'main' and (@class = 'body' or @class = 'document')) or @id = 'furo-main-content'"
    " or @class = 'bd-article' or contains(@class, 'md-content__inner') or contains(@class, 'theme-doc-markdown')"
    " or starts-with(@class, 'vp-doc') or @class = 'sl-markdown-content' or @id = 'js_content']"
)
NOTE_KINDS = ("note", "tip", "warning", "caution", "danger", "callout", "admonition")  # of an <aside>
STOPS = tuple(".!?。！？")
# For the elements of trafilatura's tree.
HTML_TAGS = {"body": "div", "item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br", "hi": "span"}


def article_of(tree: Any) -> Any:
    """The page without its boilerplate."""
    _unlink_headings(tree)
    marked = tree.xpath(CONTENT)
    if len(marked) != 1:
        return _guessed_article(tree)
    content = marked[0]
    content.tail = None
    for button in list(content.iter("button")):
        button.drop_tree()
    return _page_of(content)


def _guessed_article(tree: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):  # urllib3 warns about SOCKS on import
        from trafilatura import bare_extraction

    _prepare(tree)
    found: Any = bare_extraction(tree, include_formatting=True, include_comments=False)
    if found is None:
        return tree
    # trafilatura's own Markdown has escapes that cannot be quoted, and fences that open in the middle of a line.
    for element in list(found.body.iter()):
        element.tag = _html_tag(element)
    return _page_of(found.body)


def _page_of(content: Any) -> Any:
    page = tree_of("")
    page.body.append(content)
    return page


def _unlink_headings(tree: Any) -> None:
    for heading in list(tree.iter(*HEADING_TAGS)):
        for anchor in heading.xpath(".//a[not(@href) or starts-with(@href, '#')]"):
            if not letters_of(anchor.text_content()):  # a sign such as # or ¶
                anchor.text = ""
            anchor.drop_tag()  # trafilatura takes a heading that is all link for a menu


def _prepare(tree: Any) -> None:
    strip_tags(tree, "b", "strong", "i", "em", "time")
    _keep_figures_and_notes(tree)
    _keep_small_print(tree)
    _keep_tables(tree)
    _keep_sections(tree)
    _keep_bare_sentences(tree)
    if tree.xpath("//body/h2"):  # a page with no layout, of which trafilatura would keep only the paragraphs
        body = tree.body
        body.tag = "article"
        tree.append(tree.makeelement("body"))
        tree.body.append(body)


def _keep_figures_and_notes(tree: Any) -> None:
    """trafilatura drops every <figure> and <aside>, with the code, captions, warnings and footnotes in them."""
    for element in list(tree.iter("figure", "figcaption", "aside")):
        kind = f"{element.get('class', '')} {element.get('role', '')}"
        if element.tag == "aside" and not any(word in kind for word in NOTE_KINDS):
            continue
        element.tag = "p" if element.tag == "figcaption" and element.find("p") is None else "div"
        element.attrib.clear()


def _keep_small_print(tree: Any) -> None:
    """trafilatura drops every <footer>, even one that says whose a quotation is, or what a price leaves out."""
    for footer in tree.xpath("//footer[parent::blockquote or parent::article]"):
        if footer.getparent().tag == "blockquote" or footer.text_content().rstrip().endswith(STOPS):
            footer.tag = "p" if footer.find("p") is None else "div"
            footer.attrib.clear()


def _keep_sections(tree: Any) -> None:
    """trafilatura goes by ids, and would drop a section on cookies or tags whose id is made from its heading."""
    for section in tree.xpath("//*[self::section[not(@class)] or @class = 'section'][@id]"):
        title = section.xpath("string(h1 | h2 | h3 | h4 | h5 | h6)")
        name = letters_of(section.get("id")).lower()
        if name != "comments" and letters_of(title).lower().endswith(name):
            del section.attrib["id"]


def _keep_bare_sentences(tree: Any) -> None:
    """trafilatura drops a <div> or <section> of bare text, as a notice often is."""
    for box in tree.iter("div", "section"):
        is_paragraph = all(inner.tag in INLINE_TAGS for inner in box)
        if is_paragraph and box.text_content().rstrip().endswith(STOPS):
            box.tag = "p"


def _keep_tables(tree: Any) -> None:
    """trafilatura takes a caption for the header, and drops a list in a cell."""
    for caption in tree.xpath("//table/caption"):
        caption.tag = "p"
        caption.getparent().addprevious(caption)
    for table in tree.xpath("//table[.//th][not(.//table)]"):
        for item in table.iter("li"):
            item.tail = " " if item.getnext() is None else "; "
        strip_tags(table, "ul", "ol", "li")


def _html_tag(element: Any) -> str:
    if element.tag == "head":
        return element.get("rend", "h2")
    if element.tag == "code":
        has_lines = "\n" in "".join(element.itertext()).strip() or element.find(".//lb") is not None
        stands_alone = element.getparent().tag in ("div", "blockquote") and not (element.tail or "").strip()
        is_nested = element.getparent().tag in ("pre", "code")
        return "pre" if (has_lines or stands_alone) and not is_nested else "code"
    if element.tag == "list":
        return "ol" if element.get("rend") == "ol" else "ul"
    return HTML_TAGS.get(element.tag, element.tag)


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text))
