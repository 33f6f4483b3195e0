"""Search goes by words, so a query needs the words of the sources' language."""

from copydesk.agents.translator import Translator
from copydesk.domain.text import language_of
from copydesk.pipelines.context import Run


async def in_source_languages(run: Run, texts: list[str]) -> list[str]:
    """Each text with its translation after it, if some source is in the other language."""
    queries = {text: text for text in texts}
    for lang in sorted(run.library.languages):
        foreign = [text for text in queries if language_of(text) != lang]
        translator = await run.hire(Translator)
        translations = await translator.translate(foreign, lang, exact=False)
        for text, translation in zip(foreign, translations, strict=True):
            queries[text] = f"{text} {translation}"
    return [queries[text] for text in texts]
