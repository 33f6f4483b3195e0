"""What the author keeps off the record, and how it is found in a text and taken out."""

import re
from urllib.parse import unquote

from pydantic import BaseModel

from copydesk.domain.evidence import Source
from copydesk.domain.text import length_of, sentence_ranges, similarity

WITHHELD = "[withheld]"
SHORTEST_RETOLD = 5  # words; a shorter passage is a name or a figure, and counts only as it is spelled
RETOLD = 0.6  # the similarity above which a sentence retells another
BETWEEN_WORDS = re.compile(r"\s+|(?<=[^\W\d_])[_-](?=[^\W\d_])")


class OffRecord(BaseModel):
    words: list[str] = []  # passages of the author's, and the names and figures that would give them away

    def add(self, words: list[str]) -> None:
        self.words = list(dict.fromkeys([*self.words, *words]))

    def hidden(self, text: str) -> str:
        """The text with a mark in place of each passage, name and figure."""
        if not self.words:
            return text
        pattern = self._pattern
        return pattern.sub(WITHHELD, pattern.sub(WITHHELD, text))  # a later passage may hold an earlier one's mark

    def masked(self, text: str) -> str:
        """The text with the same length, so that offsets into it still hold."""
        return self._pattern.sub(lambda found: "█" * len(found[0]), text) if self.words else text

    def found_in(self, text: str) -> str:
        """The first words of `text` that are off the record, if any are."""
        found = self._pattern.search(text) if self.words else None
        return found[0] if found else ""

    def is_revealed_by(self, text: str) -> bool:
        """Whether the text has any of the words, or retells one of the passages."""
        if not self.words:
            return False
        secrets = [sentence for words in self.words for sentence in _sentences(words)]
        secrets = [sentence for sentence in secrets if length_of(sentence) >= SHORTEST_RETOLD]
        is_retold = any(similarity(sentence, secret) > RETOLD for sentence in _sentences(text) for secret in secrets)
        return is_retold or bool(self.found_in(text))

    def hide_name_of(self, source: Source) -> None:
        """A reference names its source and links to it, and so could give a secret away."""
        source.title, source.author = self.hidden(source.title), self.hidden(source.author)
        if source.work:
            source.work.title, source.work.author = self.hidden(source.work.title), self.hidden(source.work.author)
        if self.found_in(unquote(source.url or "")):
            source.url = None
        for place, heading in enumerate(source.headings):
            if self.found_in(f"{heading.title} {unquote(heading.anchor)}"):
                source.headings[place] = heading._replace(title="", anchor="")

    @property
    def _pattern(self) -> re.Pattern[str]:
        return pattern_of(self.words, however_joined=True)


def pattern_of(phrases: list[str], however_joined: bool = False) -> re.Pattern[str]:
    """Matches any of the phrases as whole words, however they are wrapped or capitalised.

    With `however_joined`, also as a tag, an address or code spells them: dana-reyes, dana_reyes or askDanaReyes.
    """
    word_start = "(?:(?<![a-z0-9])|(?-i:(?<=[a-z])(?=[A-Z])))" if however_joined else "(?<![a-z0-9])"
    choices = []
    for phrase in sorted(filter(None, map(str.strip, phrases)), key=len, reverse=True):
        before = word_start if phrase[0].isascii() and phrase[0].isalnum() else ""
        after = "(?-i:(?![a-z0-9]))" if phrase[-1].isascii() and phrase[-1].isalnum() else ""  # AcmeClient has Acme
        gap, parts = (r"[\s_-]*", BETWEEN_WORDS.split(phrase)) if however_joined else (r"\s+", phrase.split())
        words = gap.join(map(re.escape, parts))
        choices.append(before + re.sub("['’]", "['’]", words) + after)
    return re.compile("|".join(choices) or "(?!)", re.I)


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_ranges(text)]
