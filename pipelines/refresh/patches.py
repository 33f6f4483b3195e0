"""Checks affected sentences against the new text, and drafts a patch for each that fails. A call sees one paragraph."""

from dataclasses import dataclass
from typing import NamedTuple

from copydesk.agents.updater import Outdated, Updater
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Post, Section, Span, SpanBlock, text_of
from copydesk.drafts.edit_limits import objection, replacement
from copydesk.drafts.placeholders import (
    Placeholders,
    missing_placeholders,
    unwrapped,
    with_placeholders_back,
    wrapped_like,
)
from copydesk.pipelines.refresh.receipts import Affected
from copydesk.pipelines.run import Run
from copydesk.pipelines.verdicts import check_sentences

GONE = "its source no longer says this"


class Patch(NamedTuple):
    section: Section
    old: Span
    new: Span | None  # None cuts it

    def apply(self) -> None:
        if self.new:
            self.new.lead = self.old.lead  # an earlier cut may have changed it
            self.section.replace([self.old], [self.new])
        else:
            self.section.cut(self.old)


@dataclass
class Paragraph:
    """A block of the post, and its affected sentences."""

    run: Run
    section: Section
    block: SpanBlock
    affected: list[Affected]

    async def check(self) -> None:
        for item in self.affected:
            _reopen(item.span, item.evidence)
        await self._judge(self.block.spans)
        for item in self.affected:
            if item.span.fails:
                item.span.nearest = item.evidence

    async def patches(self, failing: list[Affected]) -> list[Patch]:
        """Asks for patches, and returns those that keep to the Editor's limits and pass their own check."""
        placeholders = Placeholders()
        outdated = []
        for item in failing:
            current = [receipt for receipt in item.evidence if receipt not in item.was]
            outdated.append(Outdated(unwrapped(placeholders.hide(item.span.text)), _prose(item.was), _prose(current)))
        updater = await self.run.hire(Updater)
        texts = await updater.afresh().update(self.block.text, outdated)  # afresh: without the author's feedback

        patches = []
        for item, asked, text in zip(failing, outdated, texts, strict=True):
            hidden = item.span.model_copy(update={"text": asked.sentence, "pinned": False})
            if text != asked.sentence and self._allows(item.span, hidden, text):
                patches.append(
                    Patch(self.section, item.span, _reworded(item, hidden, text, placeholders) if text else None)
                )
        await self._judge(_patched(self.block.spans, patches))
        return [patch for patch in patches if not (patch.new and patch.new.fails)]

    def _allows(self, span: Span, hidden: Span, text: str) -> bool:
        spans = _patched(self.section.spans, [Patch(self.section, span, hidden)])
        return not objection(hidden, text, Post(title="", sections=[Section(spans=spans)]))

    async def _judge(self, spans: list[Span]) -> None:
        alone = Post(title="", sections=[Section(heading=self.section.heading, spans=spans)])
        await check_sentences(self.run, alone, same_evidence=True)


def paragraphs_of(run: Run, post: Post, affected: list[Affected]) -> list[Paragraph]:
    by_span = {id(item.span): item for item in affected}
    paragraphs = []
    for section in post.all_sections:
        for block in section.blocks:
            own = [by_span[id(span)] for span in block.sentences if id(span) in by_span]
            if own:
                paragraphs.append(Paragraph(run, section, block, own))
    return paragraphs


def _reworded(item: Affected, hidden: Span, answer: str, placeholders: Placeholders) -> Span:
    """The patched sentence. One of the author's stays pinned, since only they can approve a patch to it."""
    whole = with_placeholders_back(hidden.text, answer, missing_placeholders(hidden.text, answer))
    inert = text_of(replacement(hidden, whole)).removeprefix(hidden.lead)
    span = item.span.reworded(wrapped_like(item.span.text, placeholders.restore(inert)))
    span.pinned = item.span.pinned
    _reopen(span, item.evidence)
    return span


def _reopen(span: Span, evidence: list[Receipt]) -> None:
    """Marks `span` to be checked against `evidence`. With no evidence left, it fails without a call."""
    span.receipts, span.nearest, span.basis, span.fingerprint = evidence, [], "", ""
    span.verdict, span.reason = (None, "") if evidence else ("unsupported", GONE)


def _patched(spans: list[Span], patches: list[Patch]) -> list[Span]:
    new_for = {id(patch.old): patch.new for patch in patches}
    return list(filter(None, (new_for.get(id(span), span) for span in spans)))


def _prose(receipts: list[Receipt]) -> str:
    return " ".join(receipt.prose for receipt in receipts)
