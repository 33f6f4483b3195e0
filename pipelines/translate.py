"""`copydesk translate`: a new run with the same post, sentence for sentence, held against the same receipts."""

from pathlib import Path

from copydesk.agents.translator import Translator
from copydesk.checking.claims import Decision
from copydesk.domain.events import Event
from copydesk.domain.post import Post, Section, Span, ranges_of
from copydesk.domain.text import Lang
from copydesk.drafts.anchors import keep_links_to_headings
from copydesk.drafts.translation import Original, definitions_in
from copydesk.edits.strip_citations import set_afterword
from copydesk.markdown import Splice, inlines_in, parse_blocks, splice, walk
from copydesk.pipelines.outline_sync import set_draft
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.stages.check_facts import tally_of
from copydesk.pipelines.verdicts import check_sentences
from copydesk.state.state import Brief, State
from copydesk.tools.charts import chart_asset

WORK = ("research", "outline", "draft", "assets", "examined", "review", "description", "tags")
READING = ("given", "notes_file", "sources", "skipped", "replaced", "conversation", "citations")
CARRIED = READING + WORK

READ_BY_PEOPLE = ("title", "subtitle", "description", "summary")  # in front matter
ADDRESSES = ("slug", "url", "permalink", "aliases", "canonical_url")


def translation_of(original: State, lang: Lang) -> State:
    carried = {name: getattr(original, name) for name in (*Brief.model_fields, *CARRIED)}
    state = State.model_validate(carried | {"kind": "translation", "lang": lang})
    state.translated_file = original.original_file or original.translated_file
    state.translated_runs = [Path(original.run_dir).name, *original.translated_runs]
    state.approvals = {"research": "auto", "outline": "auto"}
    state.agenda.run_again("translator")
    return state


class Translate(Stage):
    name = "translator"

    async def work(self) -> list[str]:
        assert self.state.draft
        post = self.state.draft.model_copy(deep=True)
        self.definitions = definitions_in(post.join())
        self.faults: dict[str, str] = {}  # why a text stays as it was
        listing = list(filter(None, [self.state.description, *self.state.tags]))
        texts = list(dict.fromkeys(_texts_of(post) + listing))  # in reading order, so that one hand sees the whole
        translated = await self.translations_of(texts)
        post.title = translated.get(post.title, "")
        post.front_matter = await self.front_matter_for(post)
        afterword = post.afterword_section
        for section in [*post.sections, afterword]:
            self.translate(section, translated)
        set_afterword(post, afterword.spans)
        untranslated = [(span, self.faults[span.text]) for span in post.sentences if span.text in self.faults]
        keep_links_to_headings(self.state.draft, post)
        await self.translate_charts(post)

        had_receipts = [(span, span.receipts) for span in post.sentences if span.receipts]
        await check_sentences(self.run, post, same_evidence=True)
        for span, receipts in had_receipts:
            if not span.fails:
                span.verdict, span.receipts = "supported", receipts
        for span, fault in untranslated:
            reason = f"It is not translated, since in the model's translation {fault}."
            Decision("unsupported", span.receipts or span.nearest, reason=reason).apply_to(span)
        set_draft(self.state, post)
        self.state.description = translated.get(self.state.description, "")
        self.state.tags = list(dict.fromkeys(translated[tag] for tag in self.state.tags))
        return tally_of(post)

    async def translations_of(self, texts: list[str]) -> dict[str, str]:
        """A text whose translation is faulty stays as it is, so that nothing of it is lost and the rest goes on."""
        originals = [Original(text, self.definitions) for text in texts]
        translator = await self.hire(Translator)
        answers = await translator.translate([original.shown for original in originals], self.state.lang)
        translations = {}
        for text, original, answer in zip(texts, originals, answers, strict=True):
            fault = translator.fault_in(original.shown, answer, self.state.lang)
            translations[text] = text if fault else original.restored(answer)
            if fault:
                self.faults[text] = fault
                self.run.emit(
                    Event("warning", f"Translate this by hand, since in the model's translation {fault}: {text}")
                )
        return translations

    async def translate_charts(self, post: Post) -> None:
        """Draws each chart again with its words translated, and has the post show that one."""
        for asset in self.state.linked_assets:
            if not asset.chart:
                continue
            chart = asset.chart.model_copy(update={"translations": await self.translations_of(asset.chart.words)})
            self.state.replace_asset(asset, chart_asset(chart, asset.receipt), post)

    async def front_matter_for(self, post: Post) -> str:
        """An adopted post keeps its address on the author's site. Any other gets a new one on export."""
        if not post.front_matter:
            return ""
        from copydesk.exports.metadata import fields_of, front_matter  # slow to import, and seldom needed

        typed = fields_of(post.front_matter) or {}
        fields = {name: value for name, value in typed.items() if post.adopted or name not in ADDRESSES}
        texts = {name: fields[name] for name in READ_BY_PEOPLE if fields.get(name) and isinstance(fields[name], str)}
        if texts:
            translated = await self.translations_of(list(texts.values()))
            fields |= {name: translated[text] for name, text in texts.items()}
        if fields == typed:
            return post.front_matter
        return front_matter(fields, post.front_matter).rstrip("\n") if fields else ""

    def translate(self, section: Section, translated: dict[str, str]) -> None:
        section.heading = translated.get(section.heading, "")
        labels = _labels_in(section)
        for place, span in enumerate(section.spans):
            if span.literal:
                span.text = splice(span.text, [label._replace(text=translated[label.text]) for label in labels[place]])
                continue
            span.text = translated[span.text]
            if place and not section.spans[place - 1].literal and _runs_on(span, section):
                span.lead = _gap_between(section.spans[place - 1].text, span.text)
            if span.receipts:
                span.verdict = None


def _gap_between(before: str, after: str) -> str:
    """Chinese needs no space after its own punctuation. Stars that close emphasis do, and so does a bare address."""
    return "" if before.endswith(tuple("。！？；：）」』")) and not after.startswith("http") else " "


def _runs_on(span: Span, section: Section) -> bool:
    """Whether only a space, or a wrapped line, sets `span` apart from the sentence before."""
    is_break = span.lead.count("\n") > 1 or "  \n" in span.lead
    is_row = span.text.startswith("|") or ("|" in span.text and section.header_of(span))
    return not (span.lead.strip() or is_break or is_row)


def _texts_of(post: Post) -> list[str]:
    texts = [post.title]
    for section in post.all_sections:
        texts.append(section.heading)
        for span, labels in zip(section.spans, _labels_in(section), strict=True):
            texts += [label.text for label in labels] if span.literal else [span.text]
    return [text for text in dict.fromkeys(texts) if text]


def _labels_in(section: Section) -> list[list[Splice]]:
    """For each span, the words in it that are no sentence: a subheading, a table's header, or an image's alt text."""
    blocks = parse_blocks(section.text, front_matter=False)
    found = [(block.content_start or 0, block.content) for block in walk(blocks) if block.kind in ("heading", "header")]
    found += [(image.start, image.text) for image in inlines_in(blocks) if image.kind == "image" and image.label]
    return [
        [
            Splice(at - start, at - start + len(words), words)
            for at, words in found
            if start <= at <= end - len(words) and any(map(str.isalpha, words))
        ]
        for start, end in ranges_of(section.spans)
    ]
