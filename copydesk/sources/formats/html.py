"""Reads a web page: its article without the menus around it, and its title, author, date and address."""

import json
import re
import warnings
from collections import defaultdict, deque
from copy import deepcopy
from typing import Any

from copydesk.domain.evidence import Heading
from copydesk.domain.text import length_of
from copydesk.markdown.inline import INLINE_TAGS
from copydesk.sources.formats.document import Document, Unreadable, day_of, real_author
from copydesk.sources.formats.html_tree import make_as_printed, markdown_of, strip_tags, tree_of
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.web.urls import web_url

SHORT_PAGE = 150  # words; a web page this short may be a login form, and is too short for trafilatura to judge
# A heading's id is its own, that of an anchor inside it, or that of the section that it opens.
IDS = ("@id", ".//*/@id", ".//a/@name", "parent::*[self::section or @class='section']/@id")

TITLES = ("//meta[@name='citation_title']/@content", "//meta[@property='og:title']/@content", "//head/title", "//h1")
# Names of <meta>, the surest first.
AUTHORS = ("citation_author", "dc.creator", "dcterms.creator", "author", "article:author")
DATES = ("citation_publication_date", "citation_date", "article:published_time", "dcterms.issued", "dc.date", "date")
MARKED_DATE = "string(//time[@pubdate or @itemprop='datePublished']/@datetime)"

FEW_WORDS = 30
CHALLENGE_TITLE = re.compile(r"(just a moment|attention required|access denied|安全验证|人机验证)\W*($|[|–-] )", re.I)
# A challenge speaks to its reader, so its words open a sentence.
CHALLENGE = re.compile(
    r"(please )?(checking (if the site|your browser)|complete the captcha|enable javascript and cookies|are you a robot"
    r"|(verify(ing)?|confirm|prove) (that )?you( a|['’])re (a |not a )?(human|r?o?bot)"
    r"|(we|our systems) have detected unusual traffic)|请.{0,8}(安全|人机)验证|(当前)?环境异常",
    re.I,
)
ASKS_TO_LOG_IN = r"(please |you (must|need to|have to) )?((log|sign) ?in|subscribe) to "
LOGIN = re.compile(rf"{ASKS_TO_LOG_IN}(continue|keep reading|read (on|more|the (rest|full)))|登录后(继续|阅读)", re.I)
LOGIN_IF_ALONE = re.compile(rf"{ASKS_TO_LOG_IN}(read|view|see)|请先?登录|登录后查看", re.I)

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# Where Sphinx's themes, MkDocs, Docusaurus, VitePress, Starlight and WeChat put a page's content, and nothing else.
CONTENT = (
    "//*[(@role = 'main' and (@class = 'body' or @class = 'document')) or @id = 'furo-main-content'"
    " or @class = 'bd-article' or contains(@class, 'md-content__inner') or contains(@class, 'theme-doc-markdown')"
    " or starts-with(@class, 'vp-doc') or @class = 'sl-markdown-content' or @id = 'js_content']"
)
IS_HEADING = " or ".join(f"self::{tag}" for tag in HEADING_TAGS)
OWN_HEADING = f"string((. | header | summary | *[1][self::div])/*[{IS_HEADING}])"
DISCUSSION_ID = re.compile(r"(\w+[-_])?comments?[-_]?(\d+|area|block|box|container|list|section|thread|wrap\w*)?", re.I)
SIGNS_OF_DISCUSSION = ".//*[self::form or self::textarea or self::time or contains(@class, 'comment')]"
NOTE_KINDS = ("note", "tip", "warning", "caution", "danger", "callout", "admonition")  # of an <aside>
STOPS = tuple(".!?。！？")
# For the elements of trafilatura's tree.
HTML_TAGS = {"body": "div", "item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br", "hi": "span"}


def read_html(html: str) -> Document:
    tree = tree_of(html)
    head = _metadata(tree)
    head = head._replace(title=_title_in_comment(html) or head.title)
    is_scripted = tree.xpath("//script[not(contains(@type, 'json'))]") or tree.xpath("//meta[@http-equiv='refresh']")
    make_as_printed(tree)
    ids = _heading_ids(tree)
    length = length_of(" ".join(tree.body.itertext()))
    if length < SHORT_PAGE:
        _refuse_blocked_page(tree, head.title)
    text = markdown_of(tree if length < SHORT_PAGE else _article(tree))
    document = with_headings(head._replace(text=text))
    headings = [_anchored(heading, ids) for heading in document.headings if _letters(heading.title) in ids]
    return document._replace(headings=headings, is_shell=bool(is_scripted) and length < SHORT_PAGE / 5)


def _heading_ids(tree: Any) -> dict[str, deque[str]]:
    """Maps the letters of each heading to the ids of the headings that have them, in the page's order."""
    ids: dict[str, deque[str]] = defaultdict(deque)
    for heading in tree.iter(*HEADING_TAGS):
        found = [heading.xpath(f"string({path})") for path in IDS]
        ids[_letters(heading.text_content())].append(next(filter(None, found), ""))
    return ids


def _anchored(heading: Heading, ids: dict[str, deque[str]]) -> Heading:
    waiting = ids[_letters(heading.title)]
    return heading._replace(anchor=waiting.popleft() if waiting else "")


def _metadata(tree: Any) -> Document:
    """Returns the page's title, author, date and address, in a document that has no text yet."""
    meta = defaultdict(list)
    for element in tree.iter("meta"):
        name, content = element.get("name") or element.get("property") or "", element.get("content", "").strip()
        if content and not web_url(content):  # article:author may be the address of a profile
            meta[name.lower()].append(content)
    article = _linked_data(tree)
    authors = _first(meta, AUTHORS) or _names(article.get("author"))
    dates = _first(meta, DATES) or [str(article.get("datePublished") or tree.xpath(MARKED_DATE))]
    titles = [tree.xpath(f"normalize-space({path})") for path in TITLES]
    return Document(
        text="",
        title=next(filter(None, titles), ""),
        url=web_url(tree.xpath("normalize-space(//link[@rel='canonical']/@href)")) or _paper_url(meta),
        author=real_author(", ".join(dict.fromkeys(map(_given_name_first, authors)))),
        date=day_of(dates[0]),
    )


def _first(meta: dict[str, list[str]], names: tuple[str, ...]) -> list[str]:
    return next((meta[name] for name in names if name in meta), [])


def _given_name_first(name: str) -> str:
    """Journals write "Park, Ada", which in a list would be two people."""
    family, comma, given = name.partition(", ")
    is_one_person = comma and " " not in family and "," not in given
    return f"{given} {family}" if is_one_person else name


def _paper_url(meta: dict[str, list[str]]) -> str | None:
    for name, prefix in (("citation_arxiv_id", "https://arxiv.org/abs/"), ("citation_doi", "https://doi.org/")):
        if name in meta:
            return web_url(prefix + meta[name][0].removeprefix("doi:"))
    return None


def _title_in_comment(html: str) -> str:
    """Some site generators keep a page's front matter as JSON, in a comment at its top."""
    comment = re.match(r"\s*<!--\s*(\{.*?\})\s*-->", html[:5000], re.S)
    try:
        fields = json.loads(comment[1]) if comment else {}
    except (ValueError, RecursionError):
        return ""
    return str(fields.get("Title") or fields.get("title") or "")


def _linked_data(tree: Any) -> dict[str, Any]:
    """The page's schema.org entry, if it has just one that is an article."""
    entries = []
    for script in tree.xpath("//script[@type='application/ld+json']"):
        try:
            data = json.loads(script.text_content())
        except (ValueError, RecursionError):
            continue
        entries += _listed(data.get("@graph", data) if isinstance(data, dict) else data)
    articles = [entry for entry in entries if isinstance(entry, dict) and "headline" in entry]
    return articles[0] if len(articles) == 1 else {}


def _names(people: Any) -> list[str]:
    names = [person.get("name") if isinstance(person, dict) else person for person in _listed(people)]
    return [name for name in names if isinstance(name, str) and not web_url(name)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _refuse_blocked_page(tree: Any, title: str) -> None:
    """Raises Unreadable if a short page is a bot challenge or a login form, and not an article about one."""
    runs = [" ".join(run.split()) for run in [title, *_text_runs(tree, "code")]]
    sentences = [sentence for run in runs for sentence in re.split(r"[.!?] |[。！？，]", run)]
    if CHALLENGE_TITLE.match(title) or any(map(CHALLENGE.match, sentences)):
        raise Unreadable("a bot challenge, not the page; save the page from your browser and give the file")
    prose = " ".join(_text_runs(tree, "form", "a", "footer"))
    asks = tree.xpath("//input[@type='password']") or any(map(LOGIN_IF_ALONE.match, sentences))
    if any(map(LOGIN.match, sentences)) or (asks and length_of(prose) < FEW_WORDS):
        raise Unreadable("behind a login; save the page from your browser and give the file")


def _text_runs(tree: Any, *left_out: str) -> list[str]:
    """Returns the page's runs of text, except those inside these tags."""
    body = deepcopy(tree.body)
    for element in list(body.iter(*left_out)):
        element.clear(keep_tail=True)
    return list(body.itertext())


def _article(tree: Any) -> Any:
    """Returns the article: the part that the site's generator marks, or else the part that trafilatura guesses."""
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
            if not _letters(anchor.text_content()):  # a sign such as # or ¶
                anchor.text = ""
            anchor.drop_tag()  # trafilatura takes a heading that is all link for a menu


def _prepare(tree: Any) -> None:
    _keep_sections(tree)
    strip_tags(tree, "b", "strong", "i", "em", "time")
    _keep_figures_and_notes(tree)
    _keep_small_print(tree)
    _keep_tables(tree)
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
    """Removes the ids that only name a section's subject. trafilatura would drop a section on cookies or comments."""
    for heading in tree.iter(*HEADING_TAGS):
        heading.attrib.pop("id", None)
    for box in tree.xpath("//*[self::section or self::div or self::details][@id]"):
        name, title = box.get("id").lower(), box.xpath(OWN_HEADING).lower()
        if "comment" in name:
            is_section = not _holds_readers_comments(box, title)
        else:
            is_section = any(word[:5] in title for word in re.findall(r"[^\W\d_]{3,}", name))
        if is_section:
            del box.attrib["id"]


def _holds_readers_comments(box: Any, title: str) -> bool:
    """Tells a discussion under an article from a manual's section on the comments of a language."""
    if box.xpath(SIGNS_OF_DISCUSSION) or re.match(r"\d+ (comment|repl|respon|thought)", title.strip()):
        return True
    if not DISCUSSION_ID.fullmatch(box.get("id")):
        return False
    is_outside_article = box.xpath("not(ancestor::article) and (preceding::article or preceding::main)")
    return not title or is_outside_article or any(map(str.isdigit, box.get("id")))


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


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
