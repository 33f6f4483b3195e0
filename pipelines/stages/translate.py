"""The Translator's stage: the same post, sentence for sentence, held against the same receipts."""

from copydesk.agents.translator import Translator
from copydesk.domain.post import Post, Section, Span
from copydesk.markdown import parse_blocks, walk
from copydesk.pipelines.changes import set_draft
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.stages.check_facts import tally_of


class Translate(Stage):
    name = "translator"

    async def work(self) -> list[str]:
        assert self.state.draft
        post = self.state.draft.model_copy(deep=True)
        texts = _texts_of(post)  # in reading order, so that one hand sees the whole
        translator = await self.hire(Translator)
        translated = dict(zip(texts, await translator.translate(texts, self.state.lang), strict=True))
        post.title = translated.get(post.title, "")
        post.front_matter = ""  # its title and slug are the original's
        for section in post.sections:
            self.translate(section, translated)

        had_receipts = [(span, span.receipts) for span in post.sentences if span.receipts]
        await check_sentences(self.run, post, same_evidence=True)
        for span, receipts in had_receipts:
            if not span.fails:
                span.verdict, span.receipts = "supported", receipts
        set_draft(self.state, post)
        return tally_of(post)

    def translate(self, section: Section, translated: dict[str, str]) -> None:
        section.heading = translated.get(section.heading, "")
        for place, span in enumerate(section.spans):
            if span.literal:
                labels = _labels_in(span)
                span.text = "\n".join(translated[line] if line in labels else line for line in span.text.split("\n"))
                continue
            span.text = translated[span.text]
            if span.receipts:
                span.verdict = None
            runs_on = place and not span.lead.strip() and "\n\n" not in span.lead and not span.text.startswith("|")
            if runs_on and not section.spans[place - 1].literal:
                span.lead = "" if self.state.lang == "zh" else " "


def _texts_of(post: Post) -> list[str]:
    texts = [post.title]
    for section in post.sections:
        texts.append(section.heading)
        for span in section.spans:
            texts += _labels_in(span) if span.literal else [span.text]
    return [text for text in dict.fromkeys(texts) if text]


def _labels_in(literal: Span) -> list[str]:
    """Its subheadings, quoted notices and table headers."""
    code = "\n".join(block.text for block in walk(parse_blocks(literal.text)) if block.kind in ("fence", "code"))
    lines = [line for line in literal.text.split("\n") if line not in code]
    return [line for line in lines if line.startswith(("###", "|", "> ")) and any(map(str.isalpha, line))]
