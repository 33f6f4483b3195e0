"""Finds a sentence that says another again."""

from copydesk.domain.figures import missing_figures, missing_names
from copydesk.domain.post import Post
from copydesk.domain.text import similarity
from copydesk.markdown import find_inlines

REPEAT = 0.72  # the similarity at which a sentence says another again
SHORTEST = 20  # characters; below this a likeness is chance


def code_in(text: str) -> list[str]:
    return sorted(inline.text for inline in find_inlines(text) if inline.kind == "code")


def repeats(one: str, other: str) -> bool:
    """Nearly the same words, and no figure, name or code to tell them apart."""
    if similarity(one, other) <= REPEAT:
        return False
    own_code = set(code_in(one)) - set(code_in(other))
    return not (missing_figures(one, other) or missing_names(one, other) or own_code)


def drop_repeats(post: Post, scope: list[int]) -> None:
    """Cuts each sentence in the sections `scope` that another has said already."""
    said = []
    for number, section in enumerate(post.sections):
        if number not in scope:
            said += section.sentences
    for number in scope:
        section = post.sections[number]
        for span in section.sentences:
            is_prose = not span.pinned and not span.text.startswith("|") and len(span.text) > SHORTEST
            if is_prose and len(section.sentences) > 1 and any(repeats(span.text, other.text) for other in said):
                section.cut(span)
            else:
                said.append(span)
