"""Released functions and forms that copydesk itself no longer uses. `released.py` leads programs here."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from pygments.formatters import HtmlFormatter

from copydesk.cli.auditing.printing import print_problem, print_tally
from copydesk.cli.auditing.problems import Result, problems_in
from copydesk.cli.terminal import Terminal
from copydesk.domain.post import Post, Span
from copydesk.domain.references import reference
from copydesk.domain.state import State
from copydesk.domain.text import one_line
from copydesk.exports.article import Article, Meta
from copydesk.exports.body import Body
from copydesk.exports.inert import made_inert
from copydesk.exports.markup import CLOSES, OPENS, SLOT, coloured, html_of_markdown
from copydesk.exports.plain import published
from copydesk.markdown import Splice, plain_text


class Ruling(BaseModel):
    n: int
    verdict: Literal["supported", "unsupported", "contradicted", "not_a_claim"]
    evidence: list[int] = []
    fix: str = ""


class Rulings(BaseModel):
    rulings: list[Ruling]


def scope_of(state: State, post: Post) -> list[int]:
    numbers = state.agenda.scope or range(len(post.sections))
    return [number for number in numbers if number < len(post.sections) and post.sections[number].sentences]


def print_findings(terminal: Terminal, post: Path, result: Result) -> int:
    """Returns the number of problems."""
    problems = problems_in({post: result})
    for problem in problems:
        print_problem(terminal, problem)
    print_tally(terminal, [result], known=0)
    return len(problems)


def plain(markdown: str) -> str:
    return one_line(plain_text(markdown))


def body(article: Article, meta: Meta) -> str:
    """Markdown that runs nothing, with a slot on each side of each sentence, for `filled`."""
    whole = Body(article, meta)
    changes = whole.below_the_title() + [Splice(slot.start(), slot.end()) for slot in SLOT.finditer(whole.text)]
    for number, sentence in enumerate(whole.post.sentences):
        located = whole.where(sentence)
        changes.append(Splice(located.words_start, located.words_start, f"⸠{OPENS}{number}⸡"))
        changes.append(Splice(located.words_end, located.words_end, f"⸠{CLOSES}{number}⸡"))
    return made_inert(whole.changed(changes)).strip("\n")


def filled(text: str, article: Article, end: Callable[[Span], str], start: Callable[[Span], str] = lambda _: "") -> str:
    sentences = article.post.sentences
    fillers = {OPENS: start, CLOSES: end}
    return SLOT.sub(lambda slot: fillers[slot["kind"]](sentences[int(slot["number"])]), text)


def footnoted(article: Article, meta: Meta) -> str:
    whole = Body(article, meta)
    return published(whole, whole.below_the_title(), warnings=[])


def references(article: Article) -> dict[str, str]:
    """The Markdown of each cited source's entry, by id, in the order of their numbers."""
    reworded = article.post.references
    return {id: made_inert(reworded.get(id) or reference(article.by_id[id])) for id in article.post.numbers}


def cited(span: Span, article: Article) -> list[tuple[int, str]]:
    """The number and id of each source that a sentence cites."""
    ids = {receipt.source for receipt in span.receipts}
    return [(number, id) for id, number in article.post.numbers.items() if id in ids]


def to_html(markdown: str, formatter: HtmlFormatter) -> str:
    return html_of_markdown(markdown, lambda code, language: coloured(code, language, formatter))
