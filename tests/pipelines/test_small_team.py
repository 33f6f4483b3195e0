"""The team for a small model."""

from pathlib import Path

import pytest

from copydesk.agents.small.writer import shorten
from copydesk.domain.post import Section
from copydesk.drafts.parsing import parse_spans
from tests.answers import answer, filler


@pytest.fixture(autouse=True)
def small(model):
    Path("copydesk.toml").write_text('profile = "small"')


def says(model, role, text):
    model.hook = lambda request: request.role == role and request.reply(text)


def test_the_small_profile_reaches_done_too(write):
    state = write().state
    assert state.status == "done" and state.draft.tally["supported"] >= 8


def test_a_small_model_restates_no_source_and_lists_nothing(write, model):
    says(model, "writer", "1. A log is a file.\n2. A checkpoint trims the log.")
    run = write()
    known = " ".join(" ".join(source.text for source in run.state.sources).split())
    assert all(fact.text in known for fact in run.state.facts)
    assert "A log is a file. A checkpoint trims the log." in (run.dir / "writer.1.md").read_text()


def test_a_small_editor_puts_back_the_fact_that_a_sentence_bent(write, model):
    model.hook = lambda r: r.role == "writer" and r.reply(answer(r.body).replace("in 1992", "in 1997"))
    run = write()
    assert "in 1997" in (run.dir / "writer.1.md").read_text()
    assert "at IBM in 1992" in run.final and not model.asked("mender") and run.state.revision_count == 0


def test_a_small_editor_cannot_swap_a_sentence_for_its_evidence(write, model):
    model.hook = lambda r: r.role == "writer" and r.reply(f"Penguins send records to standby servers. {answer(r.body)}")
    run = write()
    assert (
        model.asked("mender")
        and "Penguins send records to standby servers. → (cut)" in (run.dir / "editor.1.md").read_text()
    )


def test_sections_of_two_long_sentences_still_land_on_the_length(write, model):
    def wordy(request):
        if request.role == "writer":
            seed = request.prompt
            return request.reply(" ".join(filler("en", 16, f"{seed}{n}")[:-1] + " all day and night." for n in "ab"))

    model.hook = wordy
    state = write("--length", 100).state
    assert (state.status, state.revision_count, len(state.draft.sentences)) == ("done", 0, 5)


def test_a_closing_remark_is_cut_before_a_figure(write, model):
    figure = "ARIES was published in 1992."

    def wordy(request):
        if request.role == "writer":
            number = "1" if "On the first line" in request.prompt else "3" if "You should" in request.prompt else "2"
            opening, close = (filler("en", 16, number + n)[:-1] + " all day." for n in "ab")
            return request.reply(" ".join([opening, *[figure] * (number == "2"), close]))

    model.hook = wordy
    state = write("--length", 100).state
    assert state.is_on_length and figure in state.markdown and len(state.draft.sentences) == 6


@pytest.mark.parametrize(
    ("feedback", "sections"),
    [("Tighten sections 2-3.", 2), ("第一和第三节太长", 2), ("Cut section 2 to 50 words.", 1), ("Blunter.", 3)],
)
def test_feedback_reaches_the_sections_that_it_names(cli, write, model, feedback, sections):
    write()
    model.requests.clear()
    cli("revise", "latest", feedback, "--auto")
    assert len(model.asked("writer")) == sections


def test_a_list_or_a_table_is_cut_whole_or_kept_whole():
    steps = "1. Open the log.\n2. Write 4 records.\n3. Flush it.\n4. Close it."
    table = "| Mode | Cost |\n|---|---|\n| Sync | High |\n| Async | Low |"
    for length in range(5, 30):
        section = Section(spans=parse_spans(f"It opens here.\n\n{steps}\n\n{table}\n\nThat is all."))
        shorten(section, length)
        assert (steps in section.text) == ("records" in section.text or "Flush" in section.text)
        assert (table in section.text) == ("|" in section.text)
    assert steps in section.text
