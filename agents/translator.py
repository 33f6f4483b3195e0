"""Translates sentences one for one, so that each keeps its receipts."""

from pydantic import BaseModel, Field, create_model

from copydesk.agents.role import Role
from copydesk.configs.prompting import render_task
from copydesk.domain.editing import code_in
from copydesk.domain.figures import missing_figures
from copydesk.domain.text import Lang, chinese_punctuation, language_of, length_of, one_line, tokens_in


class Translator(Role):
    role, failure = "translator", "translation_invalid_schema"

    async def translate(self, texts: list[str], lang: Lang, exact: bool = True) -> list[str]:
        """`exact` holds figures, code and the glossary's terms fixed; a search query needs none of that."""
        if not texts:
            return []
        if self.small and len(texts) > 1:  # it loses its place in a list
            return [(await self.translate([text], lang, exact))[0] for text in texts]
        pairs = [(a, b) if language_of(b) == lang else (b, a) for a, b in self.door.settings.glossary.items()]
        glossary = {term: wanted for term, wanted in pairs if term.lower() in " ".join(texts).lower()}
        schema = create_model("Lines", translations=(list[str], Field(min_length=len(texts), max_length=len(texts))))
        instructions = render_task(self.role, self.small, texts=[], lang=lang, glossary={}).lower()

        def read(answer: BaseModel) -> list[str]:
            results = [one_line(text) for text in answer.model_dump()["translations"]]
            for text, result in zip(texts, results, strict=True) if exact else []:
                if (length_of(result) > 3 or result == "…") and result != text and result.lower() in instructions:
                    raise ValueError(f"{result!r} is from the instructions; translate {text!r}")
                if fault := _fault(text, result, lang, glossary):
                    raise ValueError(f"in the translation of {text!r}, {fault}")
            return [chinese_punctuation(result) for result in results] if lang == "zh" else results

        size = 4 * tokens_in("".join(texts)) + 40
        return await self.ask_json(schema, read, size, texts=texts, lang=lang, glossary=glossary)


def _fault(text: str, result: str, lang: Lang, glossary: dict[str, str]) -> str | None:
    if not result or (
        length_of(text) > 6 and not code_in(text) and not text.startswith("|") and language_of(result) != lang
    ):
        return "the language is wrong"
    if changed := missing_figures(text, result) or missing_figures(result, text):
        return f"the figure {changed[0]} is on one side only"
    if code_in(text) != code_in(result) or text.count("|") != result.count("|"):
        return "code in backticks, and each |, must stay as it is"
    if terms := [
        wanted
        for term, wanted in glossary.items()
        if term.lower() in text.lower() and wanted.lower() not in result.lower()
    ]:
        return f"the glossary asks for {terms[0]}"
    return None
