"""Small checked posts to export."""

from datetime import UTC, datetime

import yaml
from bs4 import BeautifulSoup

from copydesk.domain.encoding import encoding_of
from copydesk.domain.evidence import Source
from copydesk.drafts.parsing import parse_post
from copydesk.exports.article import Article

MANUAL = Source.of("Cover.\n\nThe kettle boils\n  in 90 seconds.", "Kettle manual", "/private/manual.pdf", pages=[0, 8])
REVIEW = Source.of("It holds two litres. It is loud.", "A review", "/private/review.md", "https://example.org/review")
NOTES = Source.of("Mine leaks.", "The author's notes", "notes", kind="author")
RECEIPTS = {
    "90": MANUAL.receipt(8, 41),
    "two": REVIEW.receipt(0, 20),
    "loud": REVIEW.receipt(21, 32),
    "leaks": NOTES.receipt(0, 11),
}
CODE = 'def boil():\n    return "{{< x >}} {% y %} <b>"\n'
SOUND = f"""# The kettle's `boil` cycle

**It boils in 90 seconds.** It holds two litres. See [the shop](https://example.org/shop).

## Use

```python
{CODE}```

| Part | Note |
|---|---|
| Motor | loud |
"""
POST = SOUND.replace("See [", "It is silent. See [")
AWKWARD = "<script>alert(1)</script> {{< x >}} {{% x %}} {% y %} \"a\": 'b' --- title: c #d"


def article(markdown=POST, typed="", **fields):
    """The team wrote `markdown`, and the author added `typed` below it."""
    post = parse_post(markdown)
    if typed:
        own = parse_post(typed).sections[0].spans
        for span in own:
            span.pinned = True
        last = post.sections[-1]
        last.insert(last.blocks[-1], own)
    for span in post.sentences:
        span.receipts = [receipt for word, receipt in RECEIPTS.items() if word in span.text]
        span.verdict = "supported" if span.receipts else "not_a_claim"
        if "silent" in span.text:
            span.verdict, span.reason, span.nearest = "contradicted", "The review disagrees.", [RECEIPTS["loud"]]
    given = {"post": post, "sources": [MANUAL, REVIEW, NOTES], "lang": "en", "date": datetime(2024, 5, 1, tzinfo=UTC)}
    return Article(**given | fields)


def adopted(text, original, **fields):
    made = article(text, original=original, original_encoding=encoding_of(original or b""), **fields)
    made.post.adopted = True
    for span in made.post.spans:
        span.pinned = True
    return made


def awkward():
    links = "[a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) [c][r] ![d](https://example.org/d.png)"
    made = article(f"{POST}\nSo {AWKWARD} {links}\n\n[r]: javascript:alert(1)\n", description=AWKWARD)
    made.post.title = made.post.failing[0].reason = AWKWARD
    made.sources = [
        source.model_copy(update={"title": AWKWARD, "url": "javascript:alert(1)"}) for source in made.sources
    ]
    return made


def head(text):
    return yaml.safe_load(text.split("---\n")[1])


def soup(text):
    return BeautifulSoup(text, "html.parser")
