"""What the author can type at a gate after a slash."""

import re
from collections.abc import Collection

from copydesk.citations.footnotes import Citations, Note
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.outline import SectionPlan
from copydesk.domain.text import one_line
from copydesk.drafts.alignment import wording
from copydesk.edits.diff import diff_of
from copydesk.exports.passages import as_seen
from copydesk.pipelines import changes
from copydesk.pipelines.outline_sync import drop_section
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.undo import restore_at_gate
from copydesk.sources.reader import located
from copydesk.sources.web.search import check_backend
from copydesk.state.conversation import GateName
from copydesk.state.stage_files import explained, explained_sentence, stage_views

HELP = """\
| Type | To |
|---|---|
| Enter, `ok` | approve |
| anything else | ask a question, tell a fact, or ask for a change |
| `/why N` | see the passages behind fact, section or citation N; or behind a sentence, by a few of its words |
| `/edit`, `/show` | edit this in $VISUAL or $EDITOR; see it whole |
| `/diff`, `/undo`, `/redo` | see the last change; take it back; make it again |
| `/add SOURCE`, `/search QUERY` | read one more file, folder or URL; search for more |
| `/drop N` | remove fact, section or cited source N; `/drop s2` removes source s2 |
| `/points` | list the open points and the risks again |
| `/accept N` | vouch for open point N, until its words change; or `2 5`, `1-8`, `all` |
| `/told`, `/forget N` | list your facts, preferences and secrets; withdraw one |
| `/unpin` | let the team rewrite your own sentences |
| `/auto` | approve this and every later gate |
| Ctrl-C | stop the answer or the work in hand |
| `exit` | save and leave |
"""


class Commands(Stage):
    """The part of a gate that takes commands: `/name argument` calls `do_name(argument)`."""

    def __init__(self, run: Run, gate: GateName) -> None:
        super().__init__(run)
        self.gate = gate
        self.stage = changes.STAGE_AT[gate]
        self.seen = ""  # the stage's whole result, when the author last saw it
        self.steps_seen = -1  # how many steps the run had taken then
        self.risks_seen: list[str] = []

    @property
    def result(self) -> str:
        return stage_views(self.state)[self.stage]

    def mark_as_seen(self) -> None:
        self.seen, self.steps_seen = self.result, len(self.state.history)

    def list_points(self) -> None:
        """Numbers the open points afresh. The numbers hold until they are listed again."""
        state = self.state
        if self.gate != "post" or not state.draft:
            return
        state.conversation.numbered = [wording(span) for span in state.draft.failing]
        state.conversation.numbered += [erratum.summary for erratum in state.proved_errors]
        points = "".join(f"\n{number}. {point}" for number, point in enumerate(state.open_points, 1))
        new_risks = [risk for risk in (state.review.risks if state.review else []) if risk not in self.risks_seen]
        self.risks_seen += new_risks
        risks = "".join(f"\n- {risk}" for risk in new_risks)
        lists = [f"## {name}\n{items}\n" for name, items in (("Open points", points), ("Risks", risks)) if items]
        if lists:
            self.say("\n".join(lists))

    def say(self, markdown: str) -> None:
        self.run.emit(Event("show", markdown))

    def obey_command(self, line: str, was_edited: bool) -> None:
        name, _, argument = line.partition(" ")
        command = getattr(self, f"do_{name.lower()}", None)
        if not command:
            raise BadInput(f"There is no command /{name}, and it was not sent as feedback. /help lists them.")
        if was_edited and name.lower() in ("accept", "drop"):  # their edits may have changed what N counts
            self.run.emit(Event("warning", f"Your edits come first. Look at the numbers again, then repeat /{name}."))
            return
        command(argument.strip())

    def do_help(self, _: str) -> None:
        self.say(HELP)

    def do_show(self, _: str) -> None:
        self.say(self.result)
        self.risks_seen = []
        self.list_points()

    def do_points(self, _: str) -> None:
        if not (self.state.open_points or self.state.review and self.state.review.risks):
            self.run.emit(Event("note", "There are no open points."))
        self.risks_seen = []
        self.list_points()

    def do_told(self, _: str) -> None:
        lines = [f"{number}. {kind}: {one_line(words)}" for number, (kind, words) in enumerate(self.told(), 1)]
        self.run.emit(Event("said", "\n".join(lines) or "You have told the Host nothing that it keeps."))

    def do_forget(self, argument: str) -> None:
        conversation, told = self.state.conversation, self.told()
        if not (argument.isdecimal() and 1 <= int(argument) <= len(told)):
            raise BadInput(f"Nothing is numbered {argument!r}. /told lists what can be withdrawn.")
        kind, words = told[int(argument) - 1]
        with self.run.undoable():
            if kind == "Fact":
                del conversation.statements[int(argument) - 1]
            elif kind == "Preference":
                conversation.preferences.remove(words)
            else:
                conversation.off_record.words.remove(words)
        self.run.emit(Event("note", f"Withdrawn: {one_line(words)}"))
        self.do_told("")

    def told(self) -> list[tuple[str, str]]:
        """The kind and the words of all that the Host keeps."""
        conversation = self.state.conversation
        return [
            *(("Fact", statement.words) for statement in conversation.statements),
            *(("Preference", words) for words in conversation.preferences),
            *(("Off the record", words) for words in conversation.off_record.words),
        ]

    def do_auto(self, _: str) -> None:
        self.run.author = None

    def do_edit(self, _: str) -> None:
        if self.gate == "research":
            raise BadInput("Facts are tied to passages, so they are not edited. Use /drop N, /add SOURCE or feedback.")
        assert self.run.author
        self.run.author.edit(self.run.folder.path / ("final.md" if self.gate == "post" else "outliner.md"))
        if not self.run.import_edits():
            self.run.emit(Event("note", "Nothing was changed."))

    def do_diff(self, _: str) -> None:
        folder = self.run.folder
        now = self.result
        snapshots = folder.snapshots()
        before = stage_views(folder.load(snapshots[-1]))[self.stage] if snapshots else ""
        first_round = folder.path / f"{self.stage}.1.md"
        if not before and first_round.exists():
            before = first_round.read_text(encoding="utf-8")
        self.run.emit(Event("diff", diff_of(before or now, now)))

    def do_undo(self, _: str) -> None:
        restore_at_gate(self.run, "undo")
        self.run.emit(Event("note", "The last change is taken back."))

    def do_redo(self, _: str) -> None:
        restore_at_gate(self.run, "redo")
        self.run.emit(Event("note", "The change is made again."))

    def do_unpin(self, _: str) -> None:
        with self.run.undoable():
            changes.unpin(self.state)
        self.run.emit(Event("note", "Your sentences may now be rewritten."))

    def do_add(self, source: str) -> None:
        if not source:
            raise BadInput("Say what to read: /add PATH_OR_URL")
        with self.run.undoable():
            self.state.agenda.read(located(source.strip("'\"")))

    def do_search(self, query: str) -> None:
        if not query:
            raise BadInput("Say what to search for: /search QUERY")
        check_backend(self.run.settings.search or "ddgs")
        with self.run.undoable():
            self.state.agenda.search(query)

    def do_accept(self, argument: str) -> None:
        points = [*changes.numbered_failures(self.state), *changes.numbered_errors(self.state)]
        failing = points if self.gate == "post" else []
        numbers = list(failing) if argument.lower() == "all" else _numbers_in(argument, failing)
        with self.run.undoable():
            self.run.emit(Event("note", changes.vouch(self.state, numbers)))
        self.mark_as_seen()  # so that the list is not numbered afresh

    def do_why(self, argument: str) -> None:
        key = argument.strip("[^]").upper()
        if self.gate == "post" and not re.fullmatch(r"F\d+", key):
            found = self.why_sentences(key)
        else:
            found = self.why_facts(key)
        if not found:
            raise BadInput(f"Nothing here is numbered {argument!r}. Try /why 1.")
        self.say("\n\n".join(found))

    def why_sentences(self, key: str) -> list[str]:
        post = self.state.draft
        assert post
        if not key:
            spans = post.failing
        elif key.isdecimal():
            note = self.citation(key)
            spans = note.sentences if note else []
        else:
            spans = [span for span in post.sentences if key in span.plain.upper()]
        return [explained_sentence(span, self.state, as_seen) for span in spans]

    def why_facts(self, key: str) -> list[str]:
        plan = self.plan(key)
        keys = plan.facts if plan else [f"F{key.lstrip('F')}"]
        facts = [fact for fact in self.state.facts if fact.id in keys]
        return [explained(f"**{fact.id}** {fact.text}", fact.receipts, self.state, as_seen) for fact in facts]

    def do_drop(self, argument: str) -> None:
        state, key = self.state, argument.strip("[^]").upper()
        fact = f"F{key}" if self.gate == "research" and key.isdecimal() else key
        source, plan = self.source(key), self.plan(key)
        with self.run.undoable():
            if source:
                changes.drop_source(state, source, changes.DROPPED_BY_AUTHOR)
            elif any(fact == other.id for other in state.facts):
                changes.drop_facts(state, {fact}, by_author=True)
            elif plan and state.outline and len(state.outline.sections) > 1:
                drop_section(state, plan)
            else:
                raise BadInput(f"Nothing here can be dropped as {argument!r}. Give its number, as in /drop 2.")

    def plan(self, key: str) -> SectionPlan | None:
        """At the outline's gate, the section with this number."""
        outline = self.state.outline
        if self.gate == "outline" and outline and key.isdecimal() and 1 <= int(key) <= len(outline.sections):
            return outline.sections[int(key) - 1]
        return None

    def citation(self, key: str) -> Note | None:
        state = self.state
        if self.gate == "post" and state.draft:
            return Citations(state.draft, state.sources or [], state.lang).note_in(state.markdown, key)
        return None

    def source(self, key: str) -> str | None:
        """The id of source sN, or of the one source behind citation N."""
        ids = {f"S{number}": source.id for number, source in enumerate(self.state.sources or [], 1)}
        note = self.citation(key)
        if not note:
            return ids.get(key)
        if len(note.sources) > 1:
            choices = " or ".join(f"/drop {label.lower()}" for label, id in ids.items() if id in note.sources)
            raise BadInput(f"Citation {key} names several sources. Say which: {choices}.")
        return note.sources[0]


def _numbers_in(argument: str, open_points: Collection[int]) -> list[int]:
    """Reads `2 5` or `1-8`. A range stands for those of its points that are still open."""
    numbers = []
    for part in re.split(r"[\s,，、]+", argument):
        found = re.fullmatch(r"(\d{1,6})(?:[-–](\d{1,6}))?", part)
        if not found:
            raise BadInput(f"No failing sentence is numbered {part!r}. Try /accept 2 5, /accept 1-8 or /accept all.")
        first, last = int(found[1]), int(found[2] or found[1])
        numbers += [number for number in open_points if first <= number <= last] or [first]
    return numbers
