"""The Host's stage: one turn of the conversation. The author's line is stored first, so a crash cannot lose it."""

import re
from typing import Any

from agentscope.message import Msg

from copydesk.agents.host import Host, Reply, messages_of
from copydesk.citations.footnotes import Citations
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event, ask_author, is_person, is_yes
from copydesk.domain.post import Post
from copydesk.drafts.patches import labelled
from copydesk.pipelines import changes
from copydesk.pipelines.actions import Actions
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.stages.check_facts import tally_of
from copydesk.sources.dossier import Dossier
from copydesk.state.conversation import GateName, Turn
from copydesk.state.stage_files import stage_views
from copydesk.store import house_style

TRIES = 3
MOST_QUESTIONS = 8  # in an interview
STEPS_SHOWN = 30
TO_DO = re.compile(r"\b(TODO|TBD|FIXME|TK)\b|待补充|待写|待完善")
OPENING = "the author has just come to this gate. If you have a question for them, ask it. If not, answer <nothing/>."


class Converse(Stage):
    name = "host"

    async def __call__(self, x: Msg | None) -> Msg | None:
        """A turn is no step of the post, so the hand-off passes through."""
        unanswered = self.state.conversation.unanswered
        if unanswered and self.run.has_host:
            await self.take_turn(unanswered.gate, unanswered.unpin)
        elif unanswered:
            self.take_as_feedback(unanswered.gate, unanswered.unpin)
        return x

    def take_as_feedback(self, gate: GateName, unpin: bool) -> None:
        """A small model cannot hold a conversation, so every line is an order."""
        with self.run.undoable():
            changes.add_feedback(self.state, changes.STAGE_AT[gate], self.state.conversation.turns[-1].text)
            if unpin:
                changes.unpin(self.state)
        self.state.conversation.unanswered = None
        self.run.save()

    async def open(self, gate: GateName) -> None:
        """Lets the Host speak first, once in a run: to begin the interview, or to offer to finish a draft."""
        state = self.state
        has_cause = gate == "research" and state.kind == "post" or bool(self.gaps)
        if has_cause and self.run.has_host and is_person(self.run.author) and not state.conversation.has_opened:
            reply = await self.reply(await self.host(OPENING), gate, may_pass=True)
            state.conversation.has_opened = True
            await self.say(Turn(speaker="host", text=reply.text))  # the author has asked for nothing yet
        elif self.gaps and not state.conversation.turns:
            self.run.emit(Event("note", "The draft has bullet points or TODOs. Ask, and the team will finish them."))

    async def take_turn(self, gate: GateName, unpin: bool) -> None:
        host = await self.host()
        for _ in range(TRIES):
            reply = await self.reply(host, gate)
            actions, turn = Actions(self.run, gate, reply.actions), reply.turn
            try:
                await actions.check(host)
                turn.done = self.carry_out(actions, unpin)
            except BadInput as error:
                refusal = error
                await host.remember([turn])
                await host.hear(f"none of that was done, and the author has not seen it. {refusal} Answer again.")
                continue
            await self.say(turn, actions)
            return await self.offer_house_style(actions.house_rules)
        await self.say(Turn(speaker="host", text=f"I could not do that, and nothing has changed. {refusal}"))

    def carry_out(self, actions: Actions, unpin: bool) -> list[str]:
        """All of them or none, as one change that the author can undo."""
        if not actions.is_a_change:
            return actions.carry_out()
        with self.run.undoable():
            done = actions.carry_out()
            if unpin:
                changes.unpin(self.state)
            if self.state.draft:
                self.state.reopen("post")
        return done

    async def host(self, remark: str = "") -> Host:
        host = await self.run.hire(Host)
        await host.hear("the conversation begins here.")
        await host.remember(self.state.conversation.turns)
        if remark:
            await host.hear(remark)
        return host

    async def reply(self, host: Host, gate: GateName, may_pass: bool = False) -> Reply:
        self.run.emit(Event("started", "Host"))
        cited = [receipt for fact in self.state.facts for receipt in fact.receipts]
        asked = self.run.library.search(" ".join(self.state.conversation.new_lines), 5)
        dossier = Dossier(self.run.library).favouring(asked + cited)
        view = self.view(gate, await self.run.gateway.window(host.role))
        return await host.answer(dossier, lambda words: self.run.emit(Event("speaking", words)), may_pass, **view)

    def view(self, gate: GateName, window: int) -> dict[str, Any]:
        """All that the Host is told of the run."""
        state, views = self.state, stage_views(self.state)
        post = state.draft or Post(title="", sections=[])
        numbers = range(len(post.sections))
        sections = labelled(post, numbers, numbers)
        blocks = sum(len(section.blocks) for section in sections)
        is_long = len(post.join()) > 2 * window  # characters: it would fill half of the window
        return {
            "gate": gate,
            "state": state,
            "research": views["researcher"],
            "plan": "" if state.is_adopted else views["outliner"],
            "review": views["critic"],
            "sections": sections,
            "longest": max(40, window // (blocks + 1)) if is_long else 2 * window,
            "footnotes": Citations(post, state.sources or [], state.lang).notes_in(state.markdown),
            "tally": tally_of(post),
            "points": changes.numbered_failures(state),
            "pinned": [] if state.is_adopted else [span.text for span in post.sentences if span.pinned],
            "steps": state.history[-STEPS_SHOWN:],
            "runs": [source.title for source in state.sources or [] if source.kind == "run"],
            "house_style": house_style.read(self.run.folder.path.parent),
            "gaps": self.gaps,
            "questions_asked": sum(bool(turn.question) for turn in state.conversation.turns),
            "most_questions": MOST_QUESTIONS,
        }

    @property
    def gaps(self) -> list[str]:
        """The places in the author's own draft that are unfinished: a TODO, or a section that has only bullets."""
        if self.state.kind != "adopted" or not self.state.draft:
            return []
        gaps = []
        for number, section in enumerate(self.state.draft.sections):
            blocks = [block for block in section.blocks if block.kind != "code"]
            has_only_bullets = {block.kind for block in section.blocks} == {"list"}
            if has_only_bullets or any(TO_DO.search(block.text) for block in blocks):
                gaps.append(f"section {number}")
        return gaps

    async def say(self, turn: Turn, actions: Actions | None = None) -> None:
        """Stores the turn and shows it. The author's line counts as answered only once all is done."""
        conversation = self.state.conversation
        if turn.text or turn.done:
            conversation.turns.append(turn)
            await self.run.user.observe(messages_of(turn)[0])
        conversation.unanswered = None
        if turn.question and self.state.draft and is_person(self.run.author):
            self.state.reopen("post")  # or `revise` would end before they could answer
        for effect in actions.afterwards if actions else []:
            effect()
        self.run.save()
        for line in turn.done:
            self.run.emit(Event("note", line))
        self.run.emit(Event("said", turn.text))  # last, so that a question stands above the prompt

    async def offer_house_style(self, rules: list[str]) -> None:
        runs_dir = self.run.folder.path.parent
        for rule in rules:
            answer = await ask_author(self.run.author, f"Keep “{rule}” for every post? [y/N]")
            if is_yes(answer):
                house_style.add(runs_dir, rule)
                self.run.emit(Event("note", f"It is in {house_style.file_in(runs_dir)}, yours to edit."))
            elif answer is None:
                self.run.emit(Event("note", f"To keep it for every post, add it to {house_style.file_in(runs_dir)}."))
