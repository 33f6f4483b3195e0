"""A post as the Markdown of final.md."""

from copydesk.citations.footnotes import Citations, Note
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Span
from copydesk.domain.text import Lang

REFERENCES = {"en": "References", "zh": "参考资料"}
SOURCES = {"en": "Sources", "zh": "来源"}  # for a post that has references of its own
CAPTION = {"en": "Source: ", "zh": "来源："}  # starts the line below a table or code that holds its marks
FLAGS = {
    "en": {"unsupported": "unsupported", "contradicted": "contradicted", "failed": "example failed"},
    "zh": {"unsupported": "来源未证实", "contradicted": "与来源矛盾", "failed": "示例有误"},
}
FLAG_WORDS = [*FLAGS["en"].values(), *FLAGS["zh"].values()]
FLAG = rf"⚠\[(?:{'|'.join(FLAG_WORDS)})\]"
NO_SOURCES = {
    "en": "> Written from the model's own knowledge, without sources. Nothing in it has been checked.",
    "zh": "> 本文依据模型自身的知识写成，没有来源，内容未经核查。",
}


def render_post(post: Post, sources: list[Source], lang: Lang, cites: bool = True) -> str:
    """The text of final.md, which `Folder.save` writes. Exports cite from the same marks, in exports/links.py."""
    citations = Citations(post, sources, lang, None if cites else [])

    def after(span: Span) -> str:
        return _flag(span, lang) + footnote_marks(citations.notes_after(span))

    def below(span: Span) -> str:
        return caption(footnote_marks(citations.notes_below(span)), lang)

    return post.join(after, notice_for(post, sources, lang), _references(post, citations, lang), below)


def footnote_marks(notes: list[Note]) -> str:
    return "".join(f"[^{note.label}]" for note in notes)


def caption(credits: str, lang: Lang) -> str:
    """The paragraph that credits the table or code above it, if there is anything to credit."""
    return f"\n\n{CAPTION[lang]}{credits}" if credits else ""


def notice_for(post: Post, sources: list[Source], lang: Lang) -> str:
    has_documents = any(source.kind != "run" for source in sources)
    return "" if has_documents or post.adopted else NO_SOURCES[lang]


def references_heading(post: Post, lang: Lang) -> str:
    is_taken = any(section.heading.casefold() == REFERENCES[lang].casefold() for section in post.sections)
    return post.references.get("heading", SOURCES[lang] if is_taken else REFERENCES[lang])


def _flag(span: Span, lang: Lang) -> str:
    """The warning after a sentence that fails, or below an example that does."""
    if not span.fails:
        return ""
    if not span.example:
        return f" ⚠[{FLAGS[lang][str(span.verdict)]}]"
    last_line = span.text.rsplit("\n", 1)[-1]
    indent = last_line.removesuffix(last_line.lstrip(" >"))
    return f"\n{indent}⚠[{FLAGS[lang]['failed']}]"


def _references(post: Post, citations: Citations, lang: Lang) -> str:
    if not citations.notes:
        return ""
    entries = [f"[^{note.label}]: {note.text}" for note in citations.notes]
    return "\n".join([f"## {references_heading(post, lang)}", "", *entries])
