"""Programs that subclass the released stages and roles, under their released names."""

from pathlib import Path

import pytest
from copydesk.pipelines.reviewing import Edit
from copydesk.pipelines.writing import Write

from copydesk import Stage, Writer, run_blog_team
from copydesk.domain.post import Span
from tests import SOURCES, TOPIC

MARK = "*Mine.*"


@pytest.fixture(params=["", "profile = 'small'"], ids=["strong", "small"])
def run(model, request):
    Path("copydesk.toml").write_text(f"[roles.writer]\n{request.param}")
    return lambda *stages: run_blog_team(TOPIC, [SOURCES], length=300, stages=stages)


def test_an_override_of_the_stages_write_is_called_for_each_section(run):
    class Marking(Write):
        async def write(self, post, outline, number, requests):
            await super().write(post, outline, number, requests)
            post.sections[number].add(Span(text=MARK, literal=True), near=0)

    state = run(Marking)
    assert state.status == "done" and all(MARK in section.text for section in state.draft.sections[1:])


def test_overrides_of_fit_and_keep_own_code_are_called(run):
    called = []

    class Fitting(Write):
        def keep_own_code(self, post, numbers):
            called.append("code")
            super().keep_own_code(post, numbers)

        async def fit(self, post, outline, numbers):
            called.append("fit")
            await self.extend(post, outline, 1, 60, 0)
            await self.resize(post, outline, 2)
            await super().fit(post, outline, numbers)

    assert run(Fitting).is_on_length and called[:2] == ["code", "fit"]


def test_a_stages_own_writer_is_called_and_prompted_for_its_model(run, model, request):
    sizes = set()

    class Own(Writer):
        async def write(self, outline, number, facts, old, requests, length):
            sizes.add(self.small)
            return await super().write(outline, number, facts, old, requests, length)

    class WithOwn(Write):
        writer = Own

    is_small = "small" in request.node.name
    assert run(WithOwn).status == "done" and sizes == {is_small}
    assert all(("<task for=" not in asked.prompt) == is_small for asked in model.asked("writer"))


def test_overrides_of_the_editors_steps_are_called(model):
    called = set()

    class Wary(Edit):
        def may_retitle(self, post, title):
            called.add("title")
            return False

        def settle(self, post, section, old, new):
            called.add("settle")
            super().settle(post, section, old, new)

    edits = '{"title": "Another", "edits": [{"n": 1, "text": "I think that logs deserve a look."}]}'
    model.hook = lambda request: request.role == "editor" and request.reply(edits)
    state = run_blog_team(TOPIC, [SOURCES], length=300, stages=[Wary])
    assert state.draft.title == TOPIC and called == {"title", "settle"}


def test_a_stage_that_sets_a_note_under_the_title_leaves_the_opening(model):
    class Note(Stage):
        name, after = "note", "editor"

        async def work(self):
            self.state.draft.sections[0].spans = [Span(text=MARK, literal=True)]
            return []

    state = run_blog_team(TOPIC, [SOURCES], length=300, stages=[Note])
    opening = state.draft.sections[0]
    assert opening.text.startswith(f"{MARK}\n\n") and opening.sentences and state.revision_count == 0
