"""The small Researcher takes a passage's most telling sentences as they stand, since it bends what it restates."""

import math
import re

from pydantic import BaseModel, Field

from copydesk.agents import browser
from copydesk.agents.researcher import Reading, Researcher
from copydesk.agents.small.role import SmallRole
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact, Findings, Receipt, Source
from copydesk.domain.figures import figures_in, missing_figures
from copydesk.domain.post import Section
from copydesk.domain.text import language_of, length_of, one_line
from copydesk.drafts.parsing import parse_spans
from copydesk.sources.library import Library
from copydesk.store.journal import Answer
from copydesk.tools.web import Browsing

LEANS_BACK = re.compile(
    r"(it|its|they|their|this|these|that|those|such|however|instead|thus|so|also|for example)\b"
    r"|.* (these|those) (?!that|wh)|它|这|其|因此|但|例如|比如|然后|换句话说",
    re.I,
)
ABOUT_THE_PAGE = re.compile(
    r"\b([Tt]his (document|guide|page|section|table)|[Ss]ee|below|above|I|[Ww]e|[Oo]ur)\b|https?:"
    r"|本[文节指]|如下|[上下][图面]|图片|我们"
)


def extracts(passage: Receipt, library: Library, topic: str, length: float) -> list[Fact]:
    """The passage's most telling sentences, about `length` long in all, in their own order."""
    runs: list[list[Receipt]] = []  # a sentence stays with the one that it leans on
    for sentence in filter(_can_be_retold, library.sentences(passage)):
        if runs and LEANS_BACK.match(sentence.prose) and sentence.start - runs[-1][-1].end < 10:
            runs[-1].append(sentence)
        else:
            runs.append([sentence])
    texts = {run[0]: " ".join(sentence.prose for sentence in run).removeprefix("- ") for run in runs}

    def worth(first: Receipt) -> float:
        opens_paragraph = bool(re.search(r"(\A|\n\s*\n)\s*\Z", passage.quote[: first.start - passage.start]))
        has_figure, dangles = bool(figures_in(texts[first], small_words=False)), bool(LEANS_BACK.match(texts[first]))
        return opens_paragraph + has_figure - dangles + library.coverage(topic, texts[first]) / 2

    chosen: list[Receipt] = []
    for first in sorted(texts, key=worth, reverse=True):
        if not chosen or length_of(texts[first]) / 2 <= length:
            chosen.append(first)
            length -= length_of(texts[first])
    return [Fact(text=text, receipts=[passage]) for first, text in texts.items() if first in chosen]


def _can_be_retold(sentence: Receipt) -> bool:
    text = sentence.prose
    return length_of(text) > 3 and bool(re.search(r"[.!。！][\"”)）]?$", text)) and not ABOUT_THE_PAGE.search(text)


class Finding(BaseModel):
    fact: str = Field(min_length=1)
    passages: list[int] = []


class SmallResearcher(SmallRole, Researcher):
    @property
    def facts_wanted(self) -> int:
        """The Writer has the facts alone, so they must be as long as the post."""
        words_each = 75 if self.brief.lang == "zh" else 40
        return math.ceil(max(9, self.brief.length / words_each) / len(self.gateway.settings.angles))

    @property
    def passages_wanted(self) -> int:
        return self.facts_wanted

    async def everything(self, library: Library) -> None:
        return None

    async def get_ready(self, shares: list[list[Receipt]], library: Library) -> None:
        """Its prompts share no opening."""

    async def research(self, angle: str, passages: list[Receipt], library: Library, name: str = "") -> Reading:
        """It mixes passages up, so it reads one at a time."""
        length = self.brief.length / len(self.gateway.settings.angles) / max(1, len(passages))
        shares = [[passage] for passage in passages] or [[]]
        notes = await together(self._note(angle, share, library, length) for share in shares)
        return Reading(Findings(facts=[fact for facts in notes for fact in facts]), passages)

    async def _note(self, angle: str, share: list[Receipt], library: Library, length: float) -> list[Fact]:
        """The model is asked only about a passage in the other language, or with no sentence to take."""
        if share and language_of(share[0].prose) == self.brief.lang:
            facts = extracts(share[0], library, self.brief.topic, length)
            if facts:
                return facts
        size = 130 if self.brief.lang == "zh" else 75
        notes = await self.ask(_notes, size, {"may_be_cut": True}, passages=share, angle=angle)
        return grounded(notes, share, library)


def _notes(answer: Answer) -> list[Finding]:
    sentences = Section(spans=parse_spans(answer.text)).sentences
    whole = sentences[:-1] if answer.finish == "length" else sentences
    return [Finding(fact=span.plain) for span in whole if span.length > 4 and span.plain[-1] not in ":："][:3]


def grounded(findings: list[Finding], passages: list[Receipt], library: Library) -> list[Fact]:
    """The findings that rest on a passage which was shown, and that add no figure of their own."""
    if not passages:
        return [Fact(text=one_line(finding.fact)) for finding in findings]
    facts = []
    for finding in findings:
        receipts = [passages[n - 1] for n in dict.fromkeys(finding.passages) if 1 <= n <= len(passages)]
        if not receipts or missing_figures(finding.fact, library.with_titles(receipts)):  # misnumbered
            receipts = [max(passages, key=lambda passage: library.coverage(finding.fact, passage.prose))]
        if not missing_figures(finding.fact, library.with_titles(receipts)):
            facts.append(Fact(text=one_line(finding.fact), receipts=receipts))
    return facts


class Step(BaseModel):
    facts: list[Finding] = Field(max_length=6)
    disagree: bool = False
    follow: list[int] = []
    search: str = ""


class SmallBrowserAgent(SmallRole, browser.BrowserAgent):
    """It cannot tell when it has its answer, so code follows links until the limit is reached."""

    async def answer(self, browsing: Browsing, sources: list[Source], name: str) -> tuple[list[Fact], bool]:
        for _ in range(self.gateway.settings.browse_steps - 1):
            await browsing.read_next([link.url for link in browsing.promising_links()])
        library, question = Library([*sources, *browsing.sources]), browsing.question
        passages = library.search(question, 3) or library.passages[:6]
        task = {"question": question, "passages": passages, "titles": library.titles, "links": []}
        answer = await self.ask_json(Step, lambda step: step, 400, trim="passages", **task)
        return grounded(answer.facts, passages, library), answer.disagree
