"""The Host's actions. Each must rest on words that the author really typed, and returns a line on what was done."""

import re
from collections.abc import Callable
from functools import partial

from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.host import (
    AnyAction,
    Change,
    Copy,
    Host,
    Prefer,
    Read,
    Record,
    Replace,
    Secret,
    Set,
    Undo,
    Vouch,
    Withdraw,
    Withhold,
)
from copydesk.agents.router import everywhere, requests_at
from copydesk.checking.checker import SectionChecker
from copydesk.checking.verdict_cache import VerdictCache
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.evidence import Source
from copydesk.domain.figures import figures_in
from copydesk.domain.off_record import pattern_of
from copydesk.domain.post import Post, Section
from copydesk.domain.text import counted, one_line, sentence_ranges
from copydesk.drafts.parsing import parse_spans
from copydesk.drafts.patches import digest_of
from copydesk.edits.replacing import is_same_but_for_figures, replace_text
from copydesk.pipelines import changes
from copydesk.pipelines.cut_off_record import cut_off_record
from copydesk.pipelines.run import Run
from copydesk.pipelines.undo import restore_at_gate
from copydesk.sources.library import Library
from copydesk.sources.reader import located
from copydesk.sources.web.search import check_backend
from copydesk.state.agenda import Request
from copydesk.state.conversation import CORRECTED, QUESTION_MARKS, GateName, Statement
from copydesk.store.folder import write_atomically

COPY_FILES = {"summary": "summary.md", "social": "social.md", "newsletter": "newsletter.md"}
CITATIONS_SET = {
    "none": "The post and its exports now have no citations. The receipts are kept.",
    "links": "Exports will cite with links. final.md keeps its footnotes.",
    "footnotes": "The post and its exports now cite with footnotes.",
}
# Labels and numbers mean the post that the Host saw, and a correction mends only what the others have left.
ORDER = (Vouch, Change, Replace, Set, Withdraw, Record, Withhold, Prefer, Read, Copy, Undo)
LIVE_MARKUP = re.compile(r"<[^\s>]*|\]\([^)]*|\]:.*|\w+://\S+|\{[{%]")
TOO_COMMON = re.compile(r"\d{1,2}|[ -~]?")  # to stand for one thing


class Actions:
    """The actions of one turn. A refused one raises BadInput, with a reason that the Host can act on."""

    def __init__(self, run: Run, gate: GateName, actions: list[AnyAction]) -> None:
        self.run = run
        self.state = run.state
        self.gate = gate
        self.actions = sorted(actions, key=lambda action: ORDER.index(type(action)))
        self.afterwards: list[Callable[[], None]] = []  # what no rollback could take back, so it waits for the rest
        self.house_rules: list[str] = []  # preferences to offer for every post

    @property
    def is_a_change(self) -> bool:
        return any(not isinstance(action, Copy | Undo) for action in self.actions)

    async def check(self, host: Host) -> None:
        """Makes the checks that need a model. They change nothing."""
        for action in self.actions:
            if isinstance(action, Vouch):
                await self._check_vouching(action, host)
            elif isinstance(action, Copy):
                await self._check_copy(action)

    def carry_out(self) -> list[str]:
        lines = []
        for action in self.actions:
            if not isinstance(action, Record | Withhold):  # those may go back to earlier lines
                action.words = _verbatim(action.words, self.state.conversation.new_lines)
            lines.append(getattr(self, f"_{action.do}")(action))
        return lines

    @property
    def _post(self) -> Post:
        if not self.state.draft:
            raise BadInput("There is no draft yet.")
        return self.state.draft

    def _change(self, action: Change) -> str:
        state = self.state
        order = f"{action.words} ({action.brief})" if action.brief else action.words
        if action.role == "researcher" and state.is_adopted:
            raise BadInput("The author's own post has no research to do again.")
        if action.role == "researcher":
            changes.add_order(state, "researcher", order)
            return "Sent to the Researchers."
        if not state.draft:
            changes.add_order(state, "outliner", order)
            return "Sent to the Outliner." if state.outline else "Noted for the outline."
        if self._has_own_router or (action.role == "outliner" and state.is_adopted):
            changes.add_order(state, "writer", order)
            return "Sent to the team."
        if action.role == "outliner":
            changes.add_order(state, "writer", order, requests=[])
            state.agenda.run_again("outliner")
            return "Sent to the Outliner."

        try:
            requests = requests_at(order, state.draft, list(map(str, action.places)))
        except ValueError as error:
            raise BadInput(f"In the draft {error}.") from None
        if action.unpin and action.places:
            changes.unpin_for(state.draft, requests)
        changes.add_order(state, "writer", order, requests)
        places = [f"section {request.section}" if request.section else "the opening" for request in requests]
        return f"Sent to the Writer: {', '.join(places) if action.places else 'the whole post'}."

    @property
    def _has_own_router(self) -> bool:
        """Whether a program or a config has its own way to pick the places that a change is meant for."""
        team, settings = self.run.team, self.run.settings.roles["router"]
        return "router" in team.roles or "router" in team.tools or bool(settings.prompt or settings.model)

    def _replace(self, action: Replace) -> str:
        post = self._post
        self._refuse_unasked_markup(action.new, action.old)
        typed = figures_in(" ".join(self.state.conversation.new_lines))
        new_figures = figures_in(action.new) - figures_in(action.old)
        is_their_figure = is_same_but_for_figures(action.old, action.new) and new_figures <= typed
        renamed = replace_text(post, action.old, action.new, action.everywhere, keep_vouching=is_their_figure)
        self.state.agenda.follow_blocks(renamed)
        changes.follow_draft(self.state)
        old, new = one_line(action.old)[:60], one_line(action.new)[:60]
        return f"Replaced “{old}” with “{new}”." if new else f"Deleted “{old}”."

    def _refuse_unasked_markup(self, text: str, old: str = "") -> None:
        typed = "\n".join([old, *self.state.conversation.new_lines])
        if any(markup not in typed for markup in LIVE_MARKUP.findall(text)):
            raise BadInput("You may add no link, comment or HTML that the author did not type. Ask the writer.")
        if self.state.conversation.off_record.is_revealed_by(text):
            raise BadInput("That would publish something that is off the record.")

    def _record(self, action: Record) -> str:
        conversation = self.state.conversation
        statement = self._statement(action.words)
        if action.replaces:
            statement.corrects = self._correct(action.replaces, statement.words)
        if statement not in conversation.statements:
            conversation.statements.append(statement)
        return (
            "Recorded as your word, in place of what you said before." if action.replaces else "Recorded as your word."
        )

    def _statement(self, words: str) -> Statement:
        """The whole sentences that hold `words`, since a part of one could say the opposite."""
        turns = self.state.conversation.turns
        if words.strip().endswith(QUESTION_MARKS) and len(sentence_ranges(words)) == 1:
            raise BadInput("A question is no fact, so it cannot be recorded.")
        for place, turn in reversed(list(enumerate(turns))):
            found = pattern_of([words]).search(turn.text) if turn.speaker == "author" else None
            if found:
                ranges = [(a, b) for a, b in sentence_ranges(turn.text) if a < found.end() and found.start() < b]
                question = turns[place - 1].question if place else ""
                return Statement(words=turn.text[ranges[0][0] : ranges[-1][1]], question=question)
        raise _not_said(words)

    def _correct(self, wrong: str, right: str) -> str:
        """Strikes `wrong` out of the notes and the earlier statements. Returns the sentence that had it, if one did."""
        state, pattern = self.state, pattern_of([wrong])
        statements = state.conversation.statements
        texts = [state.notes, *(statement.words for statement in statements)]
        sentences = [text[start:end] for text in texts for start, end in sentence_ranges(text)]
        mistaken = [sentence for sentence in sentences if pattern.search(sentence)]
        if len(mistaken) > 1 and TOO_COMMON.fullmatch(wrong.strip()):
            raise BadInput(f"“{wrong}” stands in several of their sentences. Give it with the word beside it.")
        for statement in statements:
            statement.words = pattern.sub(CORRECTED, statement.words)
        if pattern.search(state.notes):
            state.conversation.corrected.append(wrong)
        if state.draft:
            self._mend_figures(state.draft, wrong, right)
        return pattern.sub("…", mistaken[-1]) if mistaken else ""

    def _mend_figures(self, post: Post, wrong: str, right: str) -> None:
        """Sends the Writer each sentence that has the wrong figure on the author's word, pinned or not.

        The description and any saved copy that have it are withdrawn.
        """
        state, figures, pattern = self.state, figures_in(wrong, small_words=False), pattern_of([wrong])

        def has_figure(text: str) -> bool:
            return bool(figures & figures_in(text))

        if has_figure(state.description):
            state.description = ""
        self.afterwards.append(partial(self._put_away_copy, has_figure, "the figure that you corrected"))

        own = {source.id for source in state.documents if source.kind == "author"}
        requests = []
        for number, section in enumerate(post.sections):
            for block in section.blocks:
                for span in block.sentences:
                    quotes = [receipt.quote for receipt in span.receipts if receipt.source in own]
                    is_their_word = span.is_vouched or any(map(pattern.search, quotes))
                    if is_their_word and has_figure(span.plain):
                        span.pinned = False
                        change = f"Correct “{span.plain}”. The author now says: {right}"
                        requests.append(Request(section=number, change=change, by="author", blocks=[digest_of(block)]))
        if requests:
            changes.add_order(state, "writer", f"Correct this figure: {right}", requests)

    def _withhold(self, action: Withhold) -> str:
        state = self.state
        said = [turn.text for turn in state.conversation.turns if turn.speaker == "author"]
        words = words_of_secret(Secret(words=action.words, giveaways=action.giveaways), [*said, state.notes])
        state.conversation.off_record.add(words)
        self.afterwards.append(partial(self._put_away_copy, state.conversation.off_record.is_revealed_by, "a secret"))
        cut = cut_off_record(state, even_pinned=True)
        cuts = f" Cut {counted(len(cut), 'sentence')} from the post." if cut else ""
        return f"Off the record: {'; '.join(words)}{cuts}"

    def _put_away_copy(self, has_fault: Callable[[str], bool], fault: str) -> None:
        """Copy that was saved earlier must not be taken for ready to publish."""
        folder = self.run.folder
        for name in COPY_FILES.values():
            path = folder.path / name
            if path.exists() and has_fault(path.read_text(encoding="utf-8", errors="replace")):
                kept = folder.keep(name)
                path.unlink()
                self.run.emit(Event("warning", f"{name} has {fault}, so it is now {kept}. Ask for it again."))

    async def _check_vouching(self, action: Vouch, host: Host) -> None:
        conversation = self.state.conversation
        said, failing = conversation.new_lines, changes.numbered_failures(self.state)
        question = conversation.turns[-len(said) - 1].question if len(conversation.turns) > len(said) else ""
        points = {number: span.example.label if span.example else span.plain for number, span in failing.items()}
        meant = await host.vouched_for(question, said, points) if points and said else set()
        others = set(action.points) - (meant & points.keys())
        if others:
            raise BadInput(f"The author has not vouched for open point {min(others)}. They can type /accept N.")

    def _vouch(self, action: Vouch) -> str:
        return changes.vouch(self.state, action.points)

    def _prefer(self, action: Prefer) -> str:
        preferences, words = self.state.conversation.preferences, one_line(action.words)
        if words not in preferences:
            preferences.append(words)
        if action.every_post:
            self.house_rules.append(words)
        return f"For the rest of this run: {words}"

    def _withdraw(self, action: Withdraw) -> str:
        conversation, pattern = self.state.conversation, pattern_of([action.entry])
        preferences = [words for words in conversation.preferences if pattern.search(words)]
        statements = [statement for statement in conversation.statements if pattern.search(statement.words)]
        if len(preferences) + len(statements) != 1:
            raise BadInput(f"“{action.entry}” must be found in exactly one preference or statement.")
        if preferences:
            conversation.preferences.remove(preferences[0])
            return f"Withdrawn: {preferences[0]}"
        conversation.statements.remove(statements[0])
        return f"Withdrawn: {statements[0].words}"

    def _set(self, action: Set) -> str:
        state, lines = self.state, []
        if action.title:
            self._refuse_unasked_markup(action.title)
            changes.set_title(state, one_line(action.title))
            lines.append(f"The title is “{one_line(action.title)}”.")
        if action.length is not None:
            order = f"Bring the whole post to about {action.length} {state.unit}."
            if state.draft:
                changes.add_order(state, "writer", order, everywhere(order, state.draft))
            changes.set_length(state, action.length)
            lines.append(f"The length is set to {action.length:,} {state.unit}.")
        if action.citations:
            state.citations = action.citations
            lines.append(CITATIONS_SET[action.citations])
        if not lines:
            raise BadInput("Give a title, a length or the citations to set.")
        return " ".join(lines)

    def _add_source(self, action: Read) -> str:
        """The location is the author's own words, so no source can have a file or a page read."""
        location = action.words.strip("'\"")
        is_whole = re.compile(rf"(?<![\w/.~:-]){re.escape(location)}(?!\.?[\w/-])", re.A)
        if not any(map(is_whole.search, self.state.conversation.new_lines)):
            raise BadInput("Give the whole path or URL, as the author typed it.")
        self.state.agenda.read(located(location))
        return f"Reading {location}."

    def _search(self, action: Read) -> str:
        check_backend(self.run.settings.search or "ddgs")
        if self.state.conversation.off_record.found_in(action.words):
            raise BadInput("That query has something that is off the record.")
        self.state.agenda.search(action.words)
        return f"Searching the web for: {action.words}"

    async def _check_copy(self, action: Copy) -> None:
        """The post is the only source, without the sentences that fail."""
        post = self._post
        self._refuse_unasked_markup(action.text, post.join())
        sound = [" ".join(span.plain for span in section.sentences if not span.fails) for section in post.sections]
        library = Library([Source.of("\n\n".join([f"# {post.title}", *sound]), post.title, "post", kind="author")])
        copy = Section(spans=parse_spans(action.text))
        judge = await self.run.hire(FactChecker)
        await SectionChecker(judge, library, VerdictCache([], library), _untranslated).check(copy)
        faults = [f"“{span.plain}” ({span.reason})" for span in copy.spans if span.fails or span.is_vouched]
        if faults:
            raise BadInput(f"The post does not bear out this in the {action.kind} copy: {' '.join(faults)}")

    def _copy(self, action: Copy) -> str:
        self._refuse_unasked_markup(action.text, self._post.join())  # this turn may have withheld more
        name = COPY_FILES[action.kind]
        self.afterwards.append(partial(self._save_copy, name, f"{action.text.strip()}\n"))
        return f"Checked against the post, and saved as {name} beside it."

    def _save_copy(self, name: str, text: str) -> None:
        path = self.run.folder.path / name
        if path.exists() and path.read_bytes() != text.encode():
            self.run.folder.keep(name)
        write_atomically(path, text)
        self.run.emit(Event("show", text))

    def _undo(self, action: Undo) -> str:
        if len(self.actions) > 1:
            raise BadInput(f"An {action.do} must be the only action of its turn.")
        if not self.run.folder.snapshots(action.do):
            raise BadInput(f"There is nothing to {action.do}.")
        self.afterwards.append(partial(restore_at_gate, self.run, action.do))
        return "The last change is taken back." if action.do == "undo" else "The change is made again."

    _redo = _undo


def words_of_secret(secret: Secret, texts: list[str]) -> list[str]:
    """The passage as the author wrote it in one of `texts`, and the names and figures that would give it away."""
    passage = [_verbatim(secret.words, texts)] if secret.words.strip() else []
    words = list(dict.fromkeys([*passage, *map(one_line, secret.giveaways)]))
    common = next((phrase for phrase in words if TOO_COMMON.fullmatch(phrase)), None)
    if common is not None:
        raise BadInput(f"“{common}” is too common to withhold alone. Give it with the word beside it.")
    return words


async def withhold_from_notes(run: Run, notes: str) -> str:
    """The notes as the team may read them. The Host reads them first, for what is off the record."""
    state = run.state

    def check(secret: Secret) -> list[str]:
        try:
            return words_of_secret(secret, [notes])
        except BadInput as error:
            raise ValueError(str(error)) from None

    if run.has_host and notes.strip():
        host = await run.hire(Host)
        words = await host.secrets_in(notes, check)
        state.conversation.off_record.add(words)
        if words:
            run.emit(Event("note", f"Off the record, as your notes ask: {'; '.join(map(one_line, words))}"))
    return state.conversation.publishable(notes)


def _verbatim(words: str, texts: list[str]) -> str:
    """`words` as the author typed them."""
    for text in reversed(texts):
        found = pattern_of([words]).search(text)
        if found:
            return found[0]
    raise _not_said(words)


def _not_said(words: str) -> BadInput:
    return BadInput(f"The author did not say “{one_line(words)[:80]}”. Copy one stretch of their words exactly.")


async def _untranslated(queries: list[str]) -> list[str]:
    """A post is short enough for the checker to read whole, so no query needs translating."""
    return queries
