"""Keeps a text's Markdown whole through a translation: hides what must not change, and compares what is left."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from markdown_it.common.utils import normalizeReference

from copydesk.domain.text import one_line
from copydesk.drafts.placeholders import (
    PLACEHOLDER,
    Placeholders,
    markup_in,
    missing_placeholders,
    unwrapped,
    with_placeholders_back,
)
from copydesk.drafts.sanitizing import tags_in
from copydesk.markdown import Inline, Splice, find_inlines, parse_blocks, splice, walk
from copydesk.markdown.inline import ENTITY
from copydesk.markdown.splice import in_order

HARD_BREAK = re.compile(r"(?:(?<! ) {2,}+|\\)\n[> \t]*+")
ATTRIBUTES = re.compile(r"\{(?::| ?[.#])[^{}\n]*+\}")  # {#id}, or {:target="_blank"}
REFERENCE = re.compile(r"(?<!\\)\[(?P<words>(?:[^\[\]]|\[[^\[\]]*+\])++)\](?P<tail>\[(?P<name>[^\[\]]*+)\])?")
NAMED_AS_IT_READS = re.compile(r"(\[[^\[\]]++\])\1(?![(\[:])")
HIDDEN_LINK_END = re.compile(rf"\]\(({PLACEHOLDER.pattern})\)")
DELIMITER = re.compile(r"\*++|(?<![A-Za-z\d_])_++|(?<!_)_++(?![A-Za-z\d])|~~")  # not the _ of snake_case


class Original:
    """A text to translate. The model gets `shown`, in which each link reads [words](⟦1⟧), however it was typed.

    `definitions` are the names that the post defines for its links.
    """

    def __init__(self, text: str, definitions: Collection[str] = ()) -> None:
        self._placeholders = Placeholders()
        link_ends = {end.start: end for end in _link_ends(text, definitions)}
        changes: list[Splice] = []
        for part in in_order([*link_ends.values(), *markup_in(text), *_more_markup_in(text)]):
            if changes and part.start < changes[-1].end:
                continue
            placeholder = self._placeholders.add(part.text or text[part.start : part.end])
            changes.append(part._replace(text=f"]({placeholder})" if part.start in link_ends else placeholder))
        self.shown = one_line(unwrapped(splice(text, changes)))

    def restored(self, translation: str) -> str:
        """The translation with the author's markup back in it. Any HTML of the model's own is made inert."""
        text = HIDDEN_LINK_END.sub(r"\1", splice(translation, tags_in(translation)))
        for placeholder, markup in self._placeholders.hidden.items():
            if HARD_BREAK.fullmatch(markup):
                text = re.sub(f" ?{placeholder} ?", placeholder, text)
            elif markup.startswith("http"):  # a bare address runs on until a space
                text = re.sub(rf"(?<![\s(*_~]){placeholder}", f" {placeholder}", text).lstrip()
                text = re.sub(rf"{placeholder}(?![\s)*_~]|[.,;:!?](?: |$)|$)", f"{placeholder} ", text)
        return NAMED_AS_IT_READS.sub(r"\1", self._placeholders.restore(text))


def definitions_in(markdown: str) -> set[str]:
    return {normalizeReference(block.info) for block in walk(parse_blocks(markdown)) if block.kind == "definition"}


def mended(shown: str, translation: str) -> str:
    """The translation without the slips that have only one right mend."""
    for address in HIDDEN_LINK_END.findall(shown):
        translation = re.sub(rf"\] ?(?:[(（] ?{address} ?[)）]|{address})", f"]({address})", translation)
        translation = re.sub(rf"【([^【】]*)】 ?[(（]{address}[)）]", rf"[\1]({address})", translation)
    lost = missing_placeholders(shown, translation)
    at_the_ends = [placeholder for placeholder in lost if shown.startswith(placeholder) or shown.endswith(placeholder)]
    return _with_working_emphasis(shown, with_placeholders_back(shown, translation, at_the_ends))


def markup_fault(shown: str, translation: str) -> str | None:
    """What the markup of one text has and the other's lacks, in words for the model."""
    before, after = _markup_of(shown), _markup_of(translation)
    if before - after:
        return f"{next(iter(before - after))} is missing"
    if after - before:
        return f"{next(iter(after - before))} was added"
    return None


def _link_ends(text: str, definitions: Collection[str]) -> Iterator[Splice]:
    """All of each link from the bracket that closes its words, as it must stand once those words have changed."""
    inlines = find_inlines(text)
    with_address = [inline for inline in inlines if inline.kind in ("link", "image") and not inline.name]
    for link in with_address:
        start = link.start + link.text.index("[") + 1 + len(link.label)
        yield Splice(start, link.end, text[start : link.end])

    blanked = _blanked(text, [inline for inline in inlines if inline.kind not in ("link", "image")] + with_address)
    found = REFERENCE.search(blanked)
    while found:
        name = unwrapped(text[slice(*found.span("name" if found["name"] else "words"))])
        is_link = normalizeReference(name) in definitions
        if is_link:
            yield Splice(found.end("words"), found.end(), f"][{name}]")
        holds_more = not is_link or "[" in found["words"]
        found = REFERENCE.search(blanked, found.start() + 1 if holds_more else found.end())


def _more_markup_in(text: str) -> list[Splice]:
    """What a translation hides besides all that any rewording does."""
    inlines = find_inlines(text)
    links = [inline for inline in inlines if inline.kind in ("link", "image")]
    found = []
    for inline in inlines:
        is_label = any(link.start < inline.start < link.end for link in links)
        if inline.kind == "maths" or (inline.kind == "url" and not is_label):
            found.append(Splice(inline.start, inline.end))
    words = _blanked(text, [inline for inline in inlines if inline.kind == "code"])
    for pattern in (HARD_BREAK, ATTRIBUTES, ENTITY):
        found += [Splice(*part.span()) for part in pattern.finditer(words)]
    return found


def _blanked(text: str, inlines: list[Inline]) -> str:
    """A text of the same length, in which these inlines are plain punctuation."""
    return splice(text, [Splice(inline.start, inline.end, "." * len(inline.text)) for inline in inlines])


def _markup_of(text: str) -> Counter[str]:
    parts = PLACEHOLDER.findall(text)
    for inline in find_inlines(text):
        if inline.kind in ("link", "image") and not inline.name:
            parts.append(f"{'!' if inline.kind == 'image' else ''}[{'…' if inline.label else ''}]({inline.target})")
        elif inline.kind == "code":
            parts.append(inline.text)
    for delimiter in _delimiters_in(text):
        parts += [f"a {sign} of emphasis" for sign in delimiter[0].replace("_", "*")]
    parts += ["a |"] * text.count("|")
    parts += [f"the {block.kind} at the start" for block in parse_blocks(text, False) if block.kind != "paragraph"]
    return Counter(parts)


def _delimiters_in(text: str) -> list[re.Match[str]]:
    """The runs of signs that could open or close emphasis, since they touch a word."""
    words = _blanked(text, [inline for inline in find_inlines(text) if inline.kind in ("code", "escape", "url")])
    return [run for run in DELIMITER.finditer(words) if "".join(_around(run)).strip()]


def _around(run: re.Match[str]) -> tuple[str, str]:
    return run.string[: run.start()][-1:], run.string[run.end() : run.end() + 1]


def _with_working_emphasis(shown: str, translation: str) -> str:
    """Puts a space outside a delimiter that CommonMark would ignore without one, as in `**速度。**工作`."""
    is_open: dict[str, bool] = {}
    for run in _delimiters_in(shown):  # emphasis may have begun in the sentence before
        before, after = _around(run)
        for kind in _kinds_of(run):
            is_open.setdefault(kind, bool(before.strip()) and not after.isalnum() and before not in "([“（")

    changes = []
    for run in _delimiters_in(translation):
        closes = is_open.get(_kinds_of(run)[0], False)
        is_open |= {kind: not is_open.get(kind) for kind in _kinds_of(run)}
        inside, outside = _around(run) if closes else reversed(_around(run))
        if outside.isalnum() and (not inside.isalnum() or "_" in run[0]):
            at = run.end() if closes else run.start()
            changes.append(Splice(at, at, " "))
    return splice(translation, changes)


def _kinds_of(run: re.Match[str]) -> list[str]:
    """Three stars are both bold and italic."""
    return [run[0][:2], run[0][0]] if len(run[0]) == 3 else [run[0]]
