"""Translates sentences one for one, so that each keeps its receipts."""

from pydantic import BaseModel, Field, create_model

from copydesk.agents.role import Role
from copydesk.configs.prompting import render_task
from copydesk.domain.concurrency import together
from copydesk.domain.figures import missing_figures
from copydesk.domain.text import Lang, chinese_punctuation, language_of, length_of, one_line, tokens_in
from copydesk.drafts.edit_limits import code_in
from copydesk.drafts.patches import in_parts
from copydesk.drafts.placeholders import PLACEHOLDER

MOST_TOKENS_A_CALL = 4000


class Translator(Role):
    role = "translator"
    failure = "translation_invalid_schema"

    async def translate(self, texts: list[str], lang: Lang, exact: bool = True) -> list[str]:
        """`exact` holds figures, code and the glossary's terms fixed; a search query needs none of that."""
        if not texts:
            return []
        most = min(MOST_TOKENS_A_CALL, await self.gateway.window(self.role) // 8)
        parts = in_parts({place: tokens_in(text) for place, text in enumerate(texts)}, most)
        answers = await together(self.translate_part([texts[place] for place in part], lang, exact) for part in parts)
        return [translation for answer in answers for translation in answer]

    async def translate_part(self, texts: list[str], lang: Lang, exact: bool) -> list[str]:
        glossary = self._glossary(texts, lang)
        schema = create_model("Lines", translations=(list[str], Field(min_length=len(texts), max_length=len(texts))))
        instructions = render_task(self.prompt_folder + self.role, texts=[], lang=lang, glossary={}).lower()

        def read(answer: BaseModel) -> list[str]:
            results = [one_line(text) for text in answer.model_dump()["translations"]]
            if exact:
                for text, result in zip(texts, results, strict=True):
                    _check(text, result, lang, glossary, instructions)
            return [chinese_punctuation(result) for result in results] if lang == "zh" else results

        size = 4 * tokens_in("".join(texts)) + 40
        return await self.ask_json(schema, read, size, texts=texts, lang=lang, glossary=glossary)

    def _glossary(self, texts: list[str], lang: Lang) -> dict[str, str]:
        """The entries that these texts need, turned towards `lang`."""
        glossary = {}
        for term, wanted in self.gateway.settings.glossary.items():
            if language_of(wanted) != lang:
                term, wanted = wanted, term
            if term.lower() in " ".join(texts).lower():
                glossary[term] = wanted
        return glossary


def _check(text: str, result: str, lang: Lang, glossary: dict[str, str], instructions: str) -> None:
    is_telling = length_of(result) > 3 or result == "…"
    if is_telling and result != text and result.lower() in instructions:
        raise ValueError(f"{result!r} is from the instructions; translate {text!r}")
    fault = _fault(text, result, lang, glossary)
    if fault:
        raise ValueError(f"in the translation of {text!r}, {fault}")


def _fault(text: str, result: str, lang: Lang, glossary: dict[str, str]) -> str | None:
    is_prose = length_of(text) > 6 and not code_in(text) and not text.startswith("|")
    if not result or (is_prose and language_of(result) != lang):
        return "the language is wrong"
    words, translated = PLACEHOLDER.sub(" ", text), PLACEHOLDER.sub(" ", result)  # a token's number is no figure
    changed = missing_figures(words, translated) or missing_figures(translated, words)
    if changed:
        return f"the figure {changed[0]} is on one side only"
    if code_in(text) != code_in(result) or text.count("|") != result.count("|"):
        return "code in backticks, and each |, must stay as it is"
    for term, wanted in glossary.items():
        if term.lower() in text.lower() and wanted.lower() not in result.lower():
            return f"the glossary asks for {wanted}"
    return None
