"""`copydesk check`: the FactChecker alone, on a draft that anyone wrote."""

import re
from collections.abc import Iterator
from typing import Any

from copydesk.agents.together import together
from copydesk.domain.errors import BadInput
from copydesk.domain.parse import CODE_SPAN, parse_post
from copydesk.domain.post import Post, Span
from copydesk.domain.views import evidence_of
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.run import Run
from copydesk.pipelines.sourcing import add_sources

URL = re.compile(r"https?://(?:[^\s()<>\[\]\"'`，。；）]|\([^\s()]*\))+(?<![.,;:!?*_])")
DEFINITION = re.compile(r"^ {0,3}\[([^\]]+)\]:(.*)", re.M)
MOST_LINKS = 300


async def audit(run: Run, markdown: str) -> dict[str, Any]:
    """evidence.json's content, with each sentence's line and the dead links."""
    state, post = run.state, parse_post(markdown)
    lines = dict(zip(map(id, post.sentences), lines_of(post, markdown), strict=True))
    defined = {label.lower(): URL.findall(target) for label, target in DEFINITION.findall(markdown)}
    links = {id(span): _links(span, defined) for span in post.sentences}
    urls = list(dict.fromkeys(url for own in links.values() for url in own))
    if len(urls) > MOST_LINKS:
        raise BadInput(f"The draft has {len(urls)} links, and the limit is {MOST_LINKS}. Check it in parts.")

    given = await together(map(run.reader.given, state.unread))
    pages = dict(zip(urls, await together(map(run.reader.page, urls)), strict=True))
    state.sources, state.skipped = [], []
    for found, skipped in [*given, *(page.found for page in pages.values())]:
        add_sources(run, found, skipped)
    if state.unread and not any(found for found, _ in given):
        raise BadInput("None of the sources given with -s could be read. Fix or replace them.")

    for span in post.sentences:
        span.keys = [source.id for url in links[id(span)] if (source := pages[url].source)]
    await check_sentences(run, post, earlier=state.draft)
    for span in post.failing:  # its own link could not be read, so it is unknown rather than false
        if span.verdict == "unsupported" and links[id(span)] and not span.keys:
            span.verdict, span.nearest = "unchecked", []
    state.draft = post
    run.folder.save_sources(state)
    run.folder.save_state(state)
    run.reader.forget()  # the next check must see the pages as they are then

    result = evidence_of(state)
    for sentence, span in zip(result["sentences"], post.sentences, strict=True):
        sentence["line"] = lines[id(span)]
    dead = [(span, pages[url]) for span in post.sentences for url in links[id(span)] if pages[url].dead]
    result["dead_links"] = [{"line": lines[id(s)], "url": p.url, "reason": p.skipped[0].reason} for s, p in dead]
    return result | {"run_dir": str(run.folder.path)}


def lines_of(post: Post, markdown: str) -> Iterator[int]:
    """Spans are verbatim and in order, so each is found after the one before it."""
    at = markdown.find(post.front_matter) + len(post.front_matter)
    at = markdown.find(post.title, at) + len(post.title)
    for section in post.sections:
        at = markdown.find(section.heading, at) + len(section.heading)
        for span in section.spans:
            at = markdown.find(span.text, at)
            if not span.literal:
                yield markdown.count("\n", 0, at) + 1
            at += len(span.text)


def _links(span: Span, defined: dict[str, list[str]]) -> list[str]:
    """Inline, by reference or in a footnote; not images, and not in code."""
    text = re.sub(rf"{CODE_SPAN}|!\[[^\]]*\]\([^)]*\)", "", span.text)
    by_label = [url for label in re.findall(r"\[([^\[\]]+)\]", text) for url in defined.get(label.lower(), [])]
    return list(dict.fromkeys(url.partition("#")[0] for url in [*URL.findall(text), *by_label]))
