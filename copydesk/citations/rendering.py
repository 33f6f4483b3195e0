"""A post as the Markdown of final.md."""

from copydesk.citations.footnotes import FLAGS, Citations
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.domain.text import Lang

REFERENCES = {"en": "References", "zh": "参考资料"}
SOURCES = {"en": "Sources", "zh": "来源"}  # for a post that has references of its own
FLAG_WORDS = [*FLAGS["en"].values(), *FLAGS["zh"].values()]
FLAG = rf"⚠\[(?:{'|'.join(FLAG_WORDS)})\]"
NO_SOURCES = {
    "en": "> Written from the model's own knowledge, without sources. Nothing in it has been checked.",
    "zh": "> 本文依据模型自身的知识写成，没有来源，内容未经核查。",
}


def render_post(post: Post, sources: list[Source], lang: Lang) -> str:
    """The text of final.md."""
    citations = Citations(post, sources, lang)
    return post.join(citations.marks, notice_for(post, sources, lang), _references(post, citations, lang))


def notice_for(post: Post, sources: list[Source], lang: Lang) -> str:
    return "" if sources or post.adopted else NO_SOURCES[lang]


def references_heading(post: Post, lang: Lang) -> str:
    is_taken = any(section.heading.casefold() == REFERENCES[lang].casefold() for section in post.sections)
    return post.references.get("heading", SOURCES[lang] if is_taken else REFERENCES[lang])


def _references(post: Post, citations: Citations, lang: Lang) -> str:
    if not citations.notes:
        return ""
    entries = [f"[^{note.label}]: {note.text}" for note in citations.notes]
    return "\n".join([f"## {references_heading(post, lang)}", "", *entries])
