"""`copydesk translate`: a new run with the same post, sentence for sentence, held against the same receipts."""

from pathlib import Path

from copydesk.agents.translator import Translator
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import Lang
from copydesk.drafts.placeholders import Placeholders, missing_placeholders, with_placeholders_back
from copydesk.drafts.sanitizing import tags_in
from copydesk.edits.stripping import set_afterword
from copydesk.markdown import parse_blocks, splice, walk
from copydesk.pipelines.outline_sync import set_draft
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.stages.check_facts import tally_of
from copydesk.pipelines.verdicts import check_sentences
from copydesk.state.state import Brief, State
from copydesk.tools.charts import chart_asset

READING = ("given", "notes_file", "sources", "skipped", "replaced")
WORK = ("research", "outline", "draft", "assets", "examined", "review", "description", "tags")
CARRIED = READING + WORK

VERBATIM = ("code", "maths", "html", "comment", "shortcode")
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
        listing = list(filter(None, [self.state.description, *self.state.tags]))
        texts = list(dict.fromkeys(_texts_of(post) + listing))  # in reading order, so that one hand sees the whole
        translated = await self.translations_of(texts)
        post.title = translated.get(post.title, "")
        post.front_matter = await self.front_matter_for(post)
        afterword = post.afterword_section
        for section in [*post.sections, afterword]:
            self.translate(section, translated)
        set_afterword(post, afterword.spans)
        await self.translate_charts(post)

        had_receipts = [(span, span.receipts) for span in post.sentences if span.receipts]
        await check_sentences(self.run, post, same_evidence=True)
        for span, receipts in had_receipts:
            if not span.fails:
                span.verdict, span.receipts = "supported", receipts
        set_draft(self.state, post)
        self.state.description = translated.get(self.state.description, "")
        self.state.tags = list(dict.fromkeys(translated[tag] for tag in self.state.tags))
        return tally_of(post)

    async def translations_of(self, texts: list[str]) -> dict[str, str]:
        """The author's markup is hidden from the model, and any HTML of its own is made inert."""
        markups = [Placeholders() for _ in texts]
        hidden = [markup.hide(text) for markup, text in zip(markups, texts, strict=True)]
        translator = await self.hire(Translator)
        answers = await translator.translate(hidden, self.state.lang)
        translations = {}
        for text, markup, asked, answer in zip(texts, markups, hidden, answers, strict=True):
            inert = splice(answer, tags_in(answer))
            translations[text] = markup.restore(
                with_placeholders_back(asked, inert, missing_placeholders(asked, inert))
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
        for place, span in enumerate(section.spans):
            if span.literal:
                labels = _labels_in(span)
                span.text = "\n".join(translated[line] if line in labels else line for line in span.text.split("\n"))
                continue
            if place and not section.spans[place - 1].literal and _runs_on(span, section):
                span.lead = "" if self.state.lang == "zh" else " "
            span.text = translated[span.text]
            if span.receipts:
                span.verdict = None


def _runs_on(span: Span, section: Section) -> bool:
    """Whether only a space, or a wrapped line, sets `span` apart from the sentence before."""
    is_break = span.lead.count("\n") > 1 or "  \n" in span.lead
    is_row = span.text.startswith("|") or ("|" in span.text and section.header_of(span))
    return not (span.lead.strip() or is_break or is_row)


def _texts_of(post: Post) -> list[str]:
    texts = [post.title]
    for section in post.all_sections:
        texts.append(section.heading)
        for span in section.spans:
            texts += _labels_in(span) if span.literal else [span.text]
    return [text for text in dict.fromkeys(texts) if text]


def _labels_in(literal: Span) -> list[str]:
    """The lines of a literal span that need translating: subheadings, quoted notices and table headers."""
    verbatim = "\n".join(block.text for block in walk(parse_blocks(literal.text)) if block.kind in VERBATIM)
    lines = [line for line in literal.text.split("\n") if line not in verbatim and not line.startswith("> [!")]
    return [line for line in lines if line.startswith(("#", "|", "> ")) and any(map(str.isalpha, line))]
