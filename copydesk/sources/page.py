"""A download as a source, with the links that it holds."""

import re
from contextlib import suppress
from pathlib import PurePath

import httpx2
from pydantic import BaseModel

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line
from copydesk.sources.address import shown, web_url
from copydesk.sources.fetcher import parsed
from copydesk.sources.formats import READERS, parse
from copydesk.sources.formats.document import Unreadable, text_of
from copydesk.sources.formats.html_tree import tree_of
from copydesk.sources.reply import Reply

MAX_LINKS = 200
OFFICE = "application/vnd.openxmlformats-officedocument"
SUFFIX_OF_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/vtt": ".vtt",
    "text/rtf": ".rtf",
    "application/rtf": ".rtf",
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.presentation": ".odp",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    f"{OFFICE}.wordprocessingml.document": ".docx",
    f"{OFFICE}.presentationml.presentation": ".pptx",
    f"{OFFICE}.spreadsheetml.sheet": ".xlsx",
}
IN_MENU = "ancestor::nav or ancestor::header or ancestor::footer or ancestor::aside"


class Link(BaseModel):
    url: str
    text: str


class Page(BaseModel):
    url: str  # as asked for; `source.url` is where it led
    source: Source | None = None
    skipped: list[Skipped] = []
    links: list[Link] = []
    dead: bool = False  # there is no such page
    retry: bool = False  # the failure may pass

    @property
    def found(self) -> tuple[list[Source], list[Skipped]]:
        return [self.source] if self.source else [], self.skipped


def page_of(reply: Reply, location: str, rendered: bool = False) -> Page:
    name = _file_name(reply)
    source, skipped = parse(reply.body, name, location, rendered)
    if source:
        claimed_host = source.url.split("/")[2] if source.url else None
        if claimed_host != reply.url.netloc.decode():  # a page cannot claim to be another site's
            source.url = shown(str(reply.url))
    links = _links(text_of(reply.body), reply.url) if name.endswith(".html") else []
    return Page(url=location, source=source, skipped=skipped, links=links)


def _file_name(reply: Reply) -> str:
    """The name that a file of this format would have."""
    kind = reply.kind.partition(";")[0].strip().lower()
    path = PurePath(reply.url.path)
    own_suffix = path.suffix.lower() if path.suffix.lower() in READERS else ""
    # Servers call Markdown, code and notebooks text/plain, and a download octet-stream.
    suffix = ".pdf" if reply.body.startswith(b"%PDF-") else SUFFIX_OF_TYPE.get(kind, own_suffix)
    if not suffix and kind and not re.search(r"^text/|json|xml$", kind):
        raise Unreadable(f"{one_line(kind)[:60]} is not a supported format")
    stem = path.stem if own_suffix else path.name
    return f"{stem or reply.url.host}{suffix or '.txt'}"


def _links(html: str, url: httpx2.URL) -> list[Link]:
    """Those in the page's text before those in its menus."""
    tree, base = tree_of(html), url
    with suppress(Unreadable):
        base = parsed(tree.xpath("string(//base/@href)"), url)
    links: dict[str, Link] = {}
    for anchor in [*tree.xpath(f"//a[@href][not({IN_MENU})]"), *tree.xpath(f"//a[@href][{IN_MENU}]")]:
        with suppress(Unreadable):
            target = web_url(str(parsed(anchor.get("href").strip(), base)))
            if target and target != shown(str(url)):
                links.setdefault(target, Link(url=target, text=one_line(anchor.text_content())[:200]))
        if len(links) == MAX_LINKS:
            break
    return list(links.values())
