"""Released functions that copydesk no longer uses itself, called as a program would call them."""

from pathlib import Path
from types import SimpleNamespace

from copydesk.pipelines.reviewing import scope_of
from pygments.formatters import HtmlFormatter

from copydesk import State
from copydesk.agents.fact_checker import Rulings
from copydesk.agents.outliner import Heading
from copydesk.agents.stylist import Rules
from copydesk.cli.reports import print_findings
from copydesk.exports.article import completed, front_matter, plain
from copydesk.exports.body import body, cited, filled, footnoted, references, to_html
from copydesk.pipelines.gate import Gate
from tests.exports.articles import MANUAL, REVIEW, article, awkward, head, soup


def test_a_programs_own_export():
    post = article()
    meta = completed(post, [])

    def numbers(span):
        return "".join(f"[{number}]" for number, _ in cited(span, post))

    html = filled(to_html(body(post, meta), HtmlFormatter(nowrap=True)), post, numbers)
    assert "It boils in 90 seconds.[1] It holds two litres.[2] It is silent. See" in soup(html).text
    assert "<h2>Use</h2>" in html and "⸠" not in html
    assert list(references(post)) == [MANUAL.id, REVIEW.id]
    assert head(front_matter(meta))["title"] == plain("The kettle's `boil` cycle") == "The kettle's boil cycle"
    assert "## References\n\n[^1]: " in footnoted(post, meta)


def test_its_body_runs_nothing():
    post = awkward()
    markdown = filled(body(post, completed(post, [])), post, lambda span: "")
    assert "<script" not in markdown and "javascript:" not in markdown


def test_findings_are_printed_and_counted():
    said = []
    terminal = SimpleNamespace(say=lambda text, style="": said.append(text))
    sentence = {"line": 3, "verdict": "unsupported", "text": "It is silent.", "reason": "No source.", "nearest": []}
    result = {"sources": [{"id": "a", "title": "A"}], "sentences": [sentence], "dead_links": []}
    assert print_findings(terminal, Path("post.md"), result) == 1
    assert said == ["post.md:3: unsupported: It is silent.", "    No source.", "1 unsupported, 0 dead links"]


def test_the_scope_leaves_out_sections_that_the_post_lacks():
    assert scope_of(State(topic="t", scope=[1, 7]), article().post) == [1]


def test_the_forms_of_answers():
    assert Rulings(rulings=[{"n": 1, "verdict": "supported"}]).rulings[0].evidence == []
    assert (Heading(heading="h", point="p").point, Rules(rules=["r"]).rules) == ("p", ["r"])


def test_a_command_that_a_program_adds_to_the_gate_is_obeyed(write, monkeypatch):
    monkeypatch.setattr(Gate, "do_shout", lambda gate, words: gate.say(words.upper()), raising=False)
    assert "HELLO THERE" in write(typed=["/shout hello there", "exit"]).out
