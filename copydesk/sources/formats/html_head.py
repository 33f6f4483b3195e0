"""What a web page says of itself: its title, author, date and address."""

import json
from collections import defaultdict
from typing import Any

from copydesk.sources.address import web_url
from copydesk.sources.formats.document import Document, day_of, real_author

TITLES = ("//meta[@name='citation_title']/@content", "//meta[@property='og:title']/@content", "//head/title", "//h1")
# Names of <meta>, the surest first.
AUTHORS = ("citation_author", "dc.creator", "dcterms.creator", "author", "article:author")
DATES = ("citation_publication_date", "citation_date", "article:published_time", "dcterms.issued", "dc.date", "date")
MARKED_DATE = "string(//time[@pubdate or @itemprop='datePublished']/@datetime)"


def head_of(tree: Any) -> Document:
    """A document with all but its text."""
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
