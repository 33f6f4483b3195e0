"""Every link in the docs leads to a file, and every anchor to a heading."""

import re

import pytest

from copydesk.markdown import inlines_in, parse_blocks, plain_text
from tests import ROOT

PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]


def anchors_of(page):
    headings = [plain_text(block.content) for block in parse_blocks(page.read_text()) if block.level]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors(page):
    links = [inline.target for inline in inlines_in(parse_blocks(page.read_text())) if inline.kind in ("link", "image")]
    for link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link:
            assert target.exists() and (not anchor or anchor in anchors_of(target)), link
