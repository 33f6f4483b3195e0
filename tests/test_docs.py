"""Every link in the docs leads to a file, every anchor to a heading, and the example's receipts to its sources."""

import json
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


def test_each_claim_of_the_example_post_has_a_receipt_and_those_from_runs_are_verbatim():
    folder = ROOT / "examples/post"
    evidence = json.loads((folder / "evidence.json").read_bytes())
    runs = {source["id"]: folder / source["text_file"] for source in evidence["sources"] if source["kind"] == "run"}
    claims = [sentence for sentence in evidence["sentences"] if sentence["verdict"] != "not_a_claim"]
    assert claims and all(claim["receipts"] for claim in claims)
    from_runs = [receipt for claim in claims for receipt in claim["receipts"] if receipt["source"] in runs]
    assert from_runs
    for receipt in from_runs:
        text = runs[receipt["source"]].read_text(encoding="utf-8")
        assert text[receipt["start"] : receipt["end"]] == receipt["quote"]
