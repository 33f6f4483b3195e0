"""What real models do to a draft, a patch or a review, and what becomes of the post."""

import json
import re
from pathlib import Path

import pytest

from tests.answers import answer
from tests.answers.host import acting
from tests.answers.text import appended

PASS = {"score": 8, "pass": True}
OPINION = "I think that this is worth a second look."


def rewrite(model, role, change):
    """The role says `change(what the stand-in would say, the request)`."""

    def hook(request):
        if request.role == "editor":  # or it rewords the sentences that a test looks for
            return request.reply('{"edits": []}')
        return request.role == role and request.reply(change(answer(request.body), request))

    model.hook = hook


def is_revision(request):
    return "by patches" in request.prompt


def texts_of(run, number):
    return [block.text for block in run.state.draft.sections[number].blocks]


def with_section(model, number, text):
    """The first draft has `text` as that section."""

    def change(said, request):
        if is_revision(request):
            return "<unchanged/>"
        parts = re.split(r"(?m)^(?=## )", said)
        parts[number] = f"{parts[number].splitlines()[0]}\n\n{text}\n\n"
        return "".join(parts)

    rewrite(model, "writer", change)


def test_sections_in_another_order_keep_their_own_headings(write, model):
    def reorder(said, request):
        if is_revision(request):
            return said
        opening, first, second, third = re.split(r"(?m)^(?=## )", said)
        second = second.replace("## ", "## 1. ").rstrip() + f" {OPINION}\n\n"
        return opening + second + first + third

    rewrite(model, "writer", reorder)
    assert OPINION in write().state.draft.sections[2].text


@pytest.mark.parametrize(
    "change",
    [
        lambda said: said.replace("# ", "## ", 1),
        lambda said: said.replace("\n\n", "\n\n## Introduction\n\n", 1),
        lambda said: appended(said, f"\n\n## What to do next\n\n{OPINION}"),
    ],
    ids=["title as a section", "opening under a heading", "a heading of its own"],
)
def test_a_heading_too_many_costs_no_second_draft(write, model, change):
    rewrite(model, "writer", lambda said, request: said if is_revision(request) else change(said))
    run = write()
    assert run.code == 0 and run.state.draft.sections[0].sentences
    assert [section.heading for section in run.state.draft.sections[1:]] == [f"What point {n} means" for n in "ABC"]
    assert sum(not is_revision(request) for request in model.asked("writer")) == 1


def test_a_section_that_was_swapped_for_another_is_sent_back(write, model):
    def swap(said, request):
        if is_revision(request) or "cannot be used" in request.prompt:
            return said
        opening, _, second, third = re.split(r"(?m)^(?=## )", said)
        return f"{opening}{second}{third}\n\n## Conclusion\n\n{OPINION}"

    rewrite(model, "writer", swap)
    assert write().code == 0 and "cannot be used" in model.asked("writer")[1].prompt


def test_code_that_looks_like_a_prompts_tags_comes_back_as_it_was(write, cli, model):
    code = '```xml\n<text>a</text> <|im_end|> <patch block="1.1">b</patch> <task for="writer">\n```'
    Path("notes.md").write_text(f"My template is below.\n\n{code}\n")

    def copy(said, request):
        shown = re.search(r"(?s)```xml.*?```", request.prompt)[0]
        assert "<" not in shown
        if "from the author" in request.prompt:
            return f'<patch after="3.1">{shown}</patch>'
        return said if is_revision(request) else appended(said, f"\n\n{shown}")

    rewrite(model, "writer", copy)
    assert write("--notes", "notes.md").final.count("```xml") == 1
    run = cli("revise", "latest", "Show it twice.", "--section", 3, "--auto")
    assert run.final.count(code) == 2 and "‹" not in run.final


def test_code_in_a_list_in_the_notes_reaches_the_post(write):
    Path("notes.md").write_text("What I ran:\n\n1. First this.\n\n   ```sh\n   sync --data wal.log\n   ```\n")
    assert "```sh\nsync --data wal.log\n```" in write("--notes", "notes.md").final


def test_measurements_that_differ_only_in_a_figure_are_all_facts(write):
    said = [f"With {n} writers my test machine committed {n * 900} rows a second." for n in (2, 4, 8)]
    Path("notes.md").write_text(" ".join(said))
    assert set(said) <= {fact.text for fact in write("--notes", "notes.md").state.facts}


LISTS = "- I think apples.\n- I think pears.\n\nI think this stands between.\n\n- I think cats.\n- I think dogs."


@pytest.mark.parametrize(
    ("patches", "kept", "gone"),
    [
        ('<patch block="1.1">I think not.</patch><patch block="1.2"></patch>', "cats", "apples"),
        ('<patch block="1.2"></patch><patch block="1.2"></patch>', "cats", "between"),
        ('<patch section="1.2">I think not.</patch>', "cats", "between"),
        ('<patch block="1.2">{block 1.2}\nI think not.</patch>', "I think not", "{block"),
        ('<patch block="1.1">## What point A means\n\nI think not.</patch>', "I think not", "What point"),
    ],
    ids=["lists that meet", "twice", "a block called a section", "label copied", "heading copied"],
)
def test_a_patch_touches_only_the_block_that_the_model_saw(write, cli, model, patches, kept, gone):
    with_section(model, 1, LISTS)
    write()
    rewrite(model, "writer", lambda *_: patches)
    text = cli("revise", "latest", "Tidy.", "--section", 1, "--auto").state.draft.sections[1].text
    assert kept in text and gone not in text


def test_a_failing_example_in_a_section_of_only_code_goes_back_to_the_writer(write, model):
    with_section(model, 3, "```python\n>>> 2 + 2\n5\n```")  # no source and no run has this output
    write()
    assert any("Section 3, from the fact-checker: Correct" in request.prompt for request in model.asked("writer"))


def test_a_new_section_may_be_only_code(write, cli, model):
    run = write()
    plan = run.dir / "outliner.md"
    plan.write_text(plan.read_text() + "\n## The whole program\n\nGive it whole.\n\nLength: 1\n")
    rewrite(model, "writer", lambda *_: '<patch section="4">```python\nprint(1)\n```</patch>')
    assert "## The whole program\n\n```python" in cli("resume", "--auto").final


def test_the_critic_can_insist_on_a_request_that_the_writer_passed_over(write, cli, model):
    before = texts_of(write(), 2)
    reviews = [{"score": 4, "pass": False, "requests": [{"section": 2, "change": "Do as asked."}]}]

    def hook(request):
        if request.role == "critic":
            return request.reply(json.dumps(reviews.pop() if reviews else PASS))
        if request.role == "writer":
            return request.reply(f'<patch block="2.1">{OPINION}</patch>' if not reviews else "<unchanged/>")

    model.hook = hook
    assert texts_of(cli("revise", "latest", "Blunter.", "--section", 2, "--auto"), 2)[0] != before[0]


def test_a_request_about_a_settled_section_is_not_turned_on_the_open_one(write, cli, model):
    write()
    review = {"score": 6, "pass": False, "requests": [{"section": 1, "change": "Cut the table."}]}
    rewrite(model, "critic", lambda *_: json.dumps(review))
    run = cli("revise", "latest", "Blunter.", "--section", 2, "--auto")
    assert not any("from the Critic: Cut the table." in request.prompt for request in model.asked("writer"))
    assert run.code == 0 and "Cut the table." in run.state.review.risks[0]


def test_a_paragraph_can_be_changed_although_its_twin_is_settled(write, cli, model):
    twin = "```text\nsame\n```"

    def twins(said, request):
        return said if is_revision(request) else re.sub(r"(?m)^## .*", rf"\g<0>\n\n{twin}", said)

    rewrite(model, "writer", twins)
    write()
    order = {"do": "change", "words": "Not twice.", "role": "writer", "places": ["1.1", "2.2"]}
    replies = {"host": acting(order), "writer": '<patch block="1.1"></patch>'}
    model.hook = lambda request: request.role in replies and request.reply(replies[request.role])
    run = cli("revise", "latest", "Not twice.", "--auto")
    assert twin not in texts_of(run, 1) and twin in texts_of(run, 2)


@pytest.mark.parametrize("point", ["[F1] the log comes first", "Length 512 is the cap on a record"])
def test_an_edit_to_the_plan_leaves_the_other_sections_whatever_they_say(write, cli, model, point):
    def plan(said, request):
        proposal = json.loads(said)
        proposal["sections"][1]["point"] = point
        return json.dumps(proposal)

    rewrite(model, "outliner", plan)
    first = write()
    file = first.dir / "outliner.md"
    file.write_text(file.read_text().replace("What point A means", "A better heading"))
    run = cli("resume", "--auto")
    assert run.state.outline.sections[1:] == first.state.outline.sections[1:]
    assert texts_of(run, 2) == texts_of(first, 2)


def test_a_length_asked_for_at_the_outline_gate_holds(write, model):
    def longer(said, request):
        proposal = json.loads(said)
        for section in proposal["sections"] if "600 words" in request.prompt else []:
            section["length"] = 185
        return json.dumps(proposal)

    rewrite(model, "outliner", longer)
    run = write(typed=["", "Make it 600 words.", "", ""])
    assert run.state.length == 600 and run.state.is_on_length


def test_an_id_that_is_copied_along_with_a_sources_code_is_taken_out(write, model):
    steps = [f"    value_{n} = compute(value_{n - 1}, 'an argument that is rather long')" for n in range(1, 40)]
    Path("steps.py").write_text("def run(value_0):\n" + "\n\n".join(steps) + "\n")

    def copy(said, request):
        line = re.search(r"(?m)^ *\[p\d+\] +value_.*", request.prompt)[0]
        return said if is_revision(request) else appended(said, f"\n\n```text\n{line}\n[p1] = pair\n```")

    rewrite(model, "writer", copy)
    final = write("-s", "steps.py").final
    assert re.search(r"```text\n    value_\d+ = .*\n\[p1\] = pair", final)
