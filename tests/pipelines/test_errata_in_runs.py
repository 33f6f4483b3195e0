"""Errata in an adopted post, and in one that the team writes."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from copydesk import Desk, exports
from copydesk.pipelines.export_article import article_of
from tests.answers import answer
from tests.cli.test_errata import POST, SUMS, TYPO, reporting


class Person:
    """An author at a terminal, who gives `lines` about the fixes in turn, and then approves."""

    def __init__(self, *lines):
        self.lines, self.questions = list(lines), []

    async def answer(self, question):
        if "Take the fix?" not in question:
            return ""
        self.questions.append(question)
        return self.lines.pop(0)

    async def ask(self, prompt):
        return ""


@pytest.fixture(autouse=True)
def post(model):
    Path("post.md").write_text(POST)


def test_unattended_an_error_is_an_open_point_and_no_word_changes(cli, model):
    reporting(model, SUMS, TYPO | {"proof": "none"})
    run = cli("adopt", "post.md", "--auto")
    assert run.code == 3 and "⚠ error: “36 jobs”" in run.out and "? doubt: “summ(sizes)”" in run.out
    lines = run.final.split("\n")
    errata = json.loads((run.dir / "evidence.json").read_text())["errata"]
    assert [erratum["quote"] in lines[erratum["line"] - 1] for erratum in errata] == [True, True]
    assert "Twice 12 is 24" in (run.dir / "reviewer.md").read_text()

    paid = len(model.requests)
    assert "Still wrong" in cli("export", "latest", "--to", "markdown", "-o", "out.md").err
    cli("export", "latest", "--to", "hugo", "-o", "hugo.md")
    cli("export", "latest", "--to", "html", "-o", "page.html")
    assert Path("out.md").read_text() == POST and "draft: true" in Path("hugo.md").read_text()
    assert "Twice 12 is 24." in Path("page.html").read_text() and len(model.requests) == paid


def test_piped_lines_never_take_a_fix(cli, model):
    reporting(model, SUMS)
    run = cli("adopt", "post.md", typed=["y"])
    assert run.code == 0 and "36 jobs" in run.final and "Take the fix" not in run.out


def test_accept_dismisses_an_error(cli, model):
    reporting(model, SUMS)
    run = cli("adopt", "post.md", typed=["/accept 1", "/auto"])
    assert (run.code, run.state.open_errata, run.state.draft.join()) == (0, [], POST)


def test_the_author_takes_or_skips_each_fix_and_can_undo_it(cli, model):
    reporting(model, SUMS, TYPO | {"proof": "none"})
    author = Person("", "y")
    state = asyncio.run(Desk(author).adopt("post.md"))
    assert state.draft.join() == POST.replace("36", "24") and len(author.questions) == 2
    assert [erratum.quote for erratum in state.open_errata] == ["summ(sizes)"]
    assert len(model.asked("reviewer")) == 2

    state = asyncio.run(Desk().undo())
    assert state.draft.join() == POST and state.status == "needs_human_review"
    asyncio.run(Desk(Person()).resume())  # they are not asked again


def test_an_erratum_that_the_author_calls_wrong_stays_dismissed(cli, model):
    reporting(model, SUMS)
    state = asyncio.run(Desk(Person("wrong")).adopt("post.md"))
    final = Path(state.run_dir) / "final.md"
    final.write_text(final.read_text().replace("Workers take", "I think workers take"))
    run = cli("resume", "--auto")
    assert (run.code, run.state.open_errata, len(model.asked("reviewer"))) == (0, [], 4)


def test_a_refresh_that_patches_the_post_has_it_read_again(cli, model):
    Path("manual.md").write_text("A batch holds 12 jobs.")
    cli("adopt", "post.md", "-s", "manual.md", "--auto")
    cli("refresh", "--auto")
    assert len(model.asked("reviewer")) == 1
    Path("manual.md").write_text("A batch holds 18 jobs.")
    assert "18 jobs" in cli("refresh", typed=["all", ""]).final
    assert len(model.asked("reviewer")) == 2


@pytest.mark.parametrize("private", ["notes", "off the record"])
def test_the_page_keeps_what_is_private_out_of_an_erratum(model, private):
    Path("manual.md").write_text("Our pager says that two batches are 24 jobs.")
    reporting(model, SUMS | {"proof": "source", "contradicted_by": "Our pager says that two batches are 24"})
    state = asyncio.run(Desk().adopt("post.md", ["manual.md"]))
    if private == "notes":
        state.sources[0].kind = "author"
    else:
        state.conversation.off_record.add(["pager"])
    page = exports.export(article_of(state), "html", None).text
    errata = page[page.index('class="failures errata"') :].partition("</section>")[0]
    assert "36 jobs" in errata and "pager" not in errata and "Twice" not in errata


def criticising(model, times):
    """The Critic's only objection, in its first `times` readings, is that two sentences disagree."""

    def hook(request):
        if request.role != "critic" or len(model.asked("critic")) > times:
            return False
        draft = request.prompt[request.prompt.index("<draft>") : request.prompt.index("</draft>")]
        once = [words for words in re.findall(r"\w+(?: \w+){5}", draft) if draft.count(words) == 1]
        error = {"quote": once[-1], "problem": "They disagree.", "fix": "it agrees", "proof": "post"}
        errors = [error | {"contradicted_by": once[-4]}]
        return request.reply(json.dumps(json.loads(answer(request.body)) | {"pass": False, "errors": errors}))

    model.hook = hook


def test_the_teams_own_post_is_read_by_the_critic_alone(write, model):
    assert write().code == 0 and not model.asked("reviewer")


def test_the_critics_error_goes_to_the_writer(write, model):
    criticising(model, times=1)
    run = write()
    assert run.state.revision_count == 1 and "They disagree. Write “it agrees”." in model.asked("writer")[-1].prompt


def test_an_error_that_no_revision_mends_gets_the_second_reading_and_stays_open(write, model):
    criticising(model, times=9)
    run = write("--max-revisions", 0)
    (second_reading,) = model.asked("reviewer")
    assert "<reports>" in second_reading.prompt and run.code == 3
    assert [point[:6] for point in run.state.open_points] == ["error:"]
