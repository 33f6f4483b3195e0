"""Touches only sentences that failed: its polish does more harm than good."""

from collections.abc import Collection, Sequence

from copydesk.agents.editor import Editor, Proposals, open_sentences
from copydesk.agents.small.role import SmallRole
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact
from copydesk.domain.post import Post, Span
from copydesk.domain.text import language_of, sentence_ranges, tokens_in
from copydesk.sources.terms import terms_of
from copydesk.store.journal import Answer


class SmallEditor(SmallRole, Editor):
    cuts_what_still_fails = True

    async def edit(
        self, post: Post, scope: list[int], facts: Sequence[Fact] = (), settled: Collection[str] = ()
    ) -> tuple[str, Proposals]:
        failing = [span for span in open_sentences(post, scope, settled) if span.fails]
        told = " ".join(receipt.prose for span in post.sentences for receipt in span.receipts)
        mended = await together(self._mend(span, facts, told) for span in failing)
        return "", list(zip(failing, mended, strict=True))

    async def _mend(self, span: Span, facts: Sequence[Fact], told: str) -> str:
        """The fact that the sentence bent, if no other tells it. Or else the sentence, shortened."""
        for receipt in span.nearest:
            said = receipt.prose
            is_a_fact = language_of(said) == self.brief.lang and any(fact.text.startswith(said) for fact in facts)
            words = set(terms_of(said))
            is_the_one_bent = len(words & set(terms_of(span.text))) > len(words) / 4
            if is_a_fact and is_the_one_bent and said not in told:
                return said
        if not span.nearest:
            return ""
        size = 2 * tokens_in(span.text) + 10
        return await self.ask(lambda answer: _shortened(span, answer), size, {"may_be_cut": True}, span=span)


def _shortened(span: Span, answer: Answer) -> str:
    """It may only take words away. Left free, it copies the evidence, which passes the check out of context."""
    line = answer.text.strip().strip('"“”').split("\n")[0]
    ranges = sentence_ranges(line)
    is_cut_off = len(ranges) == 1 and answer.finish == "length"
    if not ranges or is_cut_off:
        return ""
    sentence = line[: ranges[0][1]]
    words = set(terms_of(sentence))
    added = words - set(terms_of(span.text))
    return sentence if len(added) <= len(words) / 6 else ""
