"""Shows the author what a change in the sources has shaken, and asks which patches they want."""

from copydesk.domain.errors import Paused
from copydesk.domain.events import Event
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.references import escape
from copydesk.drafts.wrapping import unwrapped
from copydesk.pipelines.context import Run
from copydesk.pipelines.gate import APPROVAL, LEAVING
from copydesk.pipelines.quoting import as_seen
from copydesk.pipelines.refresh.mending import Patch
from copydesk.pipelines.refresh.moving import Shaken

ALL = ("a", "all", "/auto", "全部")
NO = ("n", "no", "skip", "不", "否", "跳过")
CHOICES = "Enter applies a patch, `no` skips it, `all` applies the rest, and `exit` leaves with nothing changed."


def show_shaken(run: Run, shaken: list[Shaken], old_sources: list[Source]) -> None:
    sources = {source.id: source for source in old_sources} | run.library.sources
    entries = ["## What the changes bear on"]
    for item in shaken:
        span = item.span
        if span.example:
            entries.append(f"**to be examined again**: {escape(span.example.label)}")
        else:
            entries.append(f"**{span.verdict}**: {escape(span.plain)}")
        was, now = _quoted(item.was, sources), _quoted(item.now, sources)
        entries.append(f"> Was: {was or '(nothing)'}\n>\n> Now: {now or '(gone)'}")
    run.emit(Event("show", "\n\n".join(entries)))


async def approved(run: Run, patches: list[Patch]) -> list[Patch]:
    """Unattended, all of them."""
    author = run.author
    if author and patches:
        run.emit(Event("note", CHOICES))
    chosen = []
    for number, patch in enumerate(patches, 1):
        run.emit(Event("diff", _diff_of(patch)))
        answer = "yes"
        while author:
            answer = _understood(await author.ask(f"patch {number} of {len(patches)}> "))
            if answer:
                break
            run.emit(Event("warning", CHOICES))
        if answer == "all":
            author = None
        if answer != "no":
            chosen.append(patch)
    return chosen


def _understood(line: str | None) -> str:
    """Empty if it is none of the choices. Raises Paused if the author leaves."""
    if line is None or LEAVING.fullmatch(line.strip()):
        raise Paused
    word = line.strip().lower()
    if word in ALL:
        return "all"
    if word in NO:
        return "no"
    return "yes" if APPROVAL.fullmatch(word) else ""


def _diff_of(patch: Patch) -> str:
    new = unwrapped(patch.new.text) if patch.new else "(cut)"
    return f"-{unwrapped(patch.old.text)}\n+{new}"


def _quoted(receipts: list[Receipt], sources: dict[str, Source]) -> str:
    return escape(" … ".join(as_seen(receipt, sources[receipt.source]) for receipt in receipts))
