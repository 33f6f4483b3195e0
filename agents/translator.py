"""Translates sentences one for one, so that each keeps its receipts."""

import re
from functools import cache

from pydantic import BaseModel, Field, create_model

from copydesk.agents.role import Role
from copydesk.configs.prompting import render_task
from copydesk.domain.concurrency import together
from copydesk.domain.figures import Figure, missing_figures
from copydesk.domain.text import HAN, Lang, chinese_punctuation, language_of, length_of, one_line, tokens_in
from copydesk.drafts.patches import in_parts
from copydesk.drafts.placeholders import PLACEHOLDER
from copydesk.drafts.translation import markup_fault, mended

MOST_TOKENS_A_CALL = 4000
LEAST_PROSE = 7  # words; a shorter text may be all terms, which stay as they are
ROUGH_AMOUNT = re.compile(r"\b(?:ten|dozen|hundred|thousand|million|billion)s\b", re.I)
PLAIN_WORD = re.compile(rf"`[^`]*`|({HAN.pattern}|(?<![A-Za-z\d./@_-])[a-z]++(?![A-Z\d/@_]))")  # no code, and no name


class Translator(Role):
    role = "translator"
    failure = "translation_invalid_schema"

    async def translate(self, texts: list[str], lang: Lang, exact: bool = True) -> list[str]:
        """`exact` holds figures, markup and the glossary's terms fixed; a search query needs none of that.

        A faulty translation is asked for once more, and is then returned as it is. `fault_in` tells which those are.
        """
        if not texts:
            return []
        most = min(MOST_TOKENS_A_CALL, await self.gateway.window(self.role) // 8)
        parts = in_parts({place: tokens_in(text) for place, text in enumerate(texts)}, most)
        answers = await together(self.translate_part([texts[place] for place in part], lang, exact) for part in parts)
        return [translation for answer in answers for translation in answer]

    async def translate_part(self, texts: list[str], lang: Lang, exact: bool) -> list[str]:
        glossary = self._glossary(texts, lang)
        schema = create_model("Lines", translations=(list[str], Field(min_length=len(texts), max_length=len(texts))))
        results: list[str] = []

        def read(answer: BaseModel) -> list[str]:
            is_first_answer = not results
            given = [one_line(text) for text in answer.model_dump()["translations"]]
            given = [chinese_punctuation(text) for text in given] if lang == "zh" else given
            if not exact:
                return given
            given = [mended(text, result) for text, result in zip(texts, given, strict=True)]
            results[:] = [
                new if self.fault_in(text, old, lang) else old
                for text, old, new in zip(texts, results or given, given, strict=True)
            ]
            faults = {text: self.fault_in(text, result, lang) for text, result in zip(texts, results, strict=True)}
            if is_first_answer and any(faults.values()):
                raise ValueError("; ".join(f"for {text!r}, {fault}" for text, fault in faults.items() if fault))
            return results

        size = 4 * tokens_in("".join(texts)) + 40
        return await self.ask_json(schema, read, size, texts=texts, lang=lang, glossary=glossary)

    def fault_in(self, text: str, result: str, lang: Lang) -> str | None:
        """Why `result` cannot stand as the translation of `text`, if code can tell."""
        instructions = _instructions(self.prompt_folder + self.role, lang)
        is_telling = length_of(result) > 3 or result == "…"
        if is_telling and result != text and result.lower() in instructions:
            return "the answer is from the instructions"
        is_prose = length_of(_plain_words(text)) >= LEAST_PROSE and not text.startswith("|")
        if not result or (is_prose and language_of(_plain_words(result)) != lang):
            return "the language is wrong"
        changed = _changed_figures(text, result)
        if changed:
            return f"the figure {changed[0]} is on one side only"
        for wanted in self._glossary([text], lang).values():
            if wanted.lower() not in result.lower():
                return f"the glossary asks for {wanted}"
        return markup_fault(text, result)

    def _glossary(self, texts: list[str], lang: Lang) -> dict[str, str]:
        """The entries that these texts need, turned towards `lang`."""
        glossary = {}
        for term, wanted in self.gateway.settings.glossary.items():
            if language_of(wanted) != lang:
                term, wanted = wanted, term
            if term.lower() in " ".join(texts).lower():
                glossary[term] = wanted
        return glossary


@cache
def _instructions(prompt: str, lang: Lang) -> str:
    return render_task(prompt, texts=[], lang=lang, glossary={}).lower()


def _changed_figures(text: str, result: str) -> list[Figure]:
    """A placeholder's number is no figure, and "thousands" has no exact match. A month counts wherever it is named."""
    one, other = (ROUGH_AMOUNT.sub(" ", PLACEHOLDER.sub(" ", side)) for side in (text, result))
    changed = []
    for claims, evidence in ((one, other), (other, one)):
        missing = missing_figures(claims, evidence)
        changed += [figure for figure in missing if not (figure.unit == "month" and str(figure)[:3] in evidence)]
    return changed


def _plain_words(text: str) -> str:
    """The words that show a text's language. Code, names and addresses are the same in both."""
    return " ".join(PLAIN_WORD.findall(text))
