"""The Writer's revisions. Each replaces a block or a section, cuts a block, or adds one."""

import re
from collections.abc import Collection

from copydesk.domain.post import Post, Section, Span
from copydesk.drafts.answers import read_draft
from copydesk.drafts.carrying import carry_over
from copydesk.drafts.labels import block_at, digest_of

PATCH = re.compile(r"""<patch (block|after|section)=["']?(\d+)(\.\d+)?["']? *(?:/>|>(.*?)</patch>)""", re.S)
NO_CHANGE = re.compile(r"<unchanged ?/?>")


def patched(post: Post, answer: str, known: str, scope: Collection[int], settled: Collection[str]) -> Post:
    """A copy of `post` with the patches in `answer`. Any outside `scope`, or to a settled block, is left out.

    Raises ValueError, with the reason, if the answer cannot be used.
    """
    patches = PATCH.findall(answer)
    if len(patches) != answer.count("<patch "):
        raise ValueError("a <patch> is not closed, or does not name a block")
    if not patches and not NO_CHANGE.search(answer):
        raise ValueError("it has no <patch>")
    result = post.model_copy(deep=True)
    # From the bottom up, so that each label still means the block that the model saw.
    patches.reverse()
    for kind, number, place, text in sorted(patches, key=_from_the_bottom):
        if int(number) in scope:
            spans = read_draft(text, known, keep_heading=kind != "section") if text.strip() else []
            _apply(result, kind, int(number), number + place, spans, settled)
    for number in scope:
        if post.sections[number].sentences and not result.sections[number].spans:
            raise ValueError(f"it leaves section {number} empty")
    return result


def _from_the_bottom(patch: tuple[str, str, str, str]) -> tuple[bool, int, bool]:
    kind, _, place, _ = patch
    return kind == "section", -int(place[1:] or 0), kind == "block"


def _apply(post: Post, kind: str, number: int, label: str, spans: list[Span], settled: Collection[str]) -> None:
    section = post.sections[number]
    if kind == "section":
        if any(digest_of(block) in settled for block in section.blocks):
            raise ValueError(f"section {number} has settled blocks, so patch the others one by one")
        section.spans = carry_over(section, Section(spans=spans)).spans
        return
    if kind == "after" and label in (str(number), f"{number}.0"):
        section.insert(None, spans)
        return
    block = block_at(post, label)
    if block is None:
        raise ValueError(f"there is no block {label}")
    if kind == "after":
        section.insert(block, spans)
    elif digest_of(block) not in settled:
        old = Section(spans=[span.model_copy() for span in block.spans])
        old.spans[0].lead = old.spans[0].lead.lstrip("\n")
        section.patch(block, carry_over(old, Section(spans=spans)).spans)
