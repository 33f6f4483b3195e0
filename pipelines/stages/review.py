"""The Reviewer's stage, for words that the Critic has not read for errors, and the step that offers the fixes."""

from agentscope.message import Msg

from copydesk.domain.errata import Erratum, with_fixes
from copydesk.domain.events import Event, ask_author, is_yes
from copydesk.domain.text import counted
from copydesk.edits.importing import with_edits
from copydesk.pipelines.outline_sync import set_draft
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.supervisor import open_gate
from copydesk.pipelines.verdicts import find_errata, has_reviewer

CHOICES = "Take the fix? Type y, or `wrong` if it is no error. Enter leaves it open."
DISMISSALS = ("wrong", "w", "不对")


class FindErrata(Stage):
    """It reads an adopted post, and any post that a refresh has patched."""

    name = "reviewer"

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post
        if not has_reviewer(self.run.settings):
            return ["a small model gives no such reading"]
        answers = {erratum.quote: erratum.answer for erratum in state.errata}
        # The Critic has held the team's post against the sources, so a refresh need not pay for reading them again.
        with_sources = state.is_adopted or bool(state.errata)
        state.errata = await find_errata(self.run, post.join(), post, with_sources)
        for erratum in state.errata:
            erratum.answer = answers.get(erratum.quote, "")
        proved = len(state.proved_errors)
        return [counted(proved, "proved error"), counted(len(state.open_errata) - proved, "doubt")]


class OfferFixes(Stage):
    """Before the last gate, asks an author at a terminal about each erratum, once. No model is called."""

    name = "fixes"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.can_ask = True

    @property
    def is_due(self) -> bool:
        return bool(self.can_ask and self.run.author and open_gate(self.state) == "post" and self._unanswered())

    async def __call__(self, x: Msg | None) -> Msg | None:
        """The hand-off passes through, as it does at a gate."""
        if not self.is_due:
            return x
        replies = await self._replies()  # nothing is noted before the last, so an interruption loses no fix
        self.run.import_edits()  # they may have edited the post meanwhile
        for erratum, line in replies:
            self.state.note_answer(erratum, "dismissed" if line.strip().lower() in DISMISSALS else "asked")
        self._apply([erratum for erratum, line in replies if is_yes(line)])
        self.run.save()
        return x

    def _unanswered(self) -> list[Erratum]:
        return [erratum for erratum in self.state.open_errata if not erratum.answer]

    async def _replies(self) -> list[tuple[Erratum, str]]:
        replies = []
        for erratum in self._unanswered():
            report = [f"{erratum.label.title()} in “{erratum.shown_quote}”: {erratum.problem}", *erratum.details]
            line = await ask_author(self.run.author, "\n  ".join(report) + f"\n{CHOICES}")
            if line is None:
                self.can_ask = False
                break
            replies.append((erratum, line))
        return replies

    def _apply(self, taken: list[Erratum]) -> None:
        """The fixes enter as the author's own edit would, and as one change that can be undone."""
        state, post = self.state, self.state.draft
        assert post
        fixes = [erratum for erratum in state.open_errata if any(map(erratum.is_same_as, taken))]
        if not fixes:
            return
        with self.run.undoable():
            markdown = post.join()
            set_draft(state, with_edits(post, markdown, with_fixes(markdown, fixes), state.sources or [], state.lang))
            state.history += [f"Author took the fix of “{erratum.shown_quote}”" for erratum in fixes]
        self.run.emit(Event("note", "The fixes are in the post. /undo takes them back."))
