"""The address of a spot in a published source: a page, a line or a section."""

import re
from urllib.parse import quote

ARXIV = "https://arxiv.org/abs/"
DOI = "https://doi.org/"
# A file as GitHub, GitLab and Forgejo show it, and the query that makes each show a document's lines.
CODE_HOSTS = [
    (re.compile(r"https?://[^/]+/[^?]+/-/blob/"), "plain=1"),
    (re.compile(r"https?://[^/]+/([^/]+/[^/]+/blob/|[^?]+/blob/[0-9a-f]{40})"), "plain=1"),
    (re.compile(r"https?://[^/]+/[^/]+/[^/]+/src/(commit|branch|tag)/"), "display=source"),
]
RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".org", ".csv", ".tsv", ".rmd", ".qmd")


def address_of(url: str, page: int | None, line: int | None, anchor: str) -> str:
    if "#" in url or url.startswith(DOI):  # a DOI leads to a page about the paper
        return url
    for pattern, as_lines in CODE_HOSTS:
        if pattern.match(url) and line:
            query = f"?{as_lines}" if url.lower().endswith(RENDERED) else ""
            return f"{url}{query}#L{line}"
    if page:
        return f"{url.replace(ARXIV, 'https://arxiv.org/pdf/')}#page={page}"
    if anchor:
        return f"{url}#{quote(anchor, safe='%')}"
    return url
