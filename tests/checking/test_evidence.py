"""What a strong judge is shown, and the receipts that come of it."""

from pathlib import Path

import pytest

from copydesk.domain.evidence import Heading, Source
from copydesk.domain.text import tokens_in
from copydesk.drafts.parsing import parse_post
from copydesk.sources.library import Library
from tests.answers.fact_checker import claims_in, evidence_in

RETENTION = "Tern keeps an unread message for 14 days."


def padding(topic, paragraphs=150):
    return "\n\n".join(
        f"Remark {n} on {topic} is here to take up room, and says little else." for n in range(paragraphs)
    )


def long_source(middle):
    return Source.of(f"{padding('gardens')}\n\n{middle}\n\n{padding('weather')}", "Manual", "manual.md")


def passage_with(words, source):
    return next(passage for passage in Library([source]).passages if words in passage.quote)


def test_a_section_is_one_call_and_shows_short_sources_whole(check, model):
    check(f"## Retention\n\n{RETENTION} It is tidy.\n\n## Other\n\nI think so.", f"{RETENTION}\n\nPetrels fly.")
    (prompt,) = [request.prompt for request in model.requests if "## Retention" in request.prompt]
    assert claims_in(prompt) == {"1": RETENTION, "2": "It is tidy."} and "Petrels fly." in prompt
    assert len(model.requests) == 2


def test_a_changed_sentence_is_shown_in_its_paragraph(check, model):
    earlier = check(f"{RETENTION} Then it is gone.", RETENTION)
    check(f"{RETENTION} Then it is deleted.", RETENTION, earlier=earlier)
    assert f"{RETENTION}\n[s1] Then it is deleted." in model.requests[-1].prompt


def test_a_cited_row_comes_with_its_heading_and_header_and_needs_no_translation(check, model):
    rows = "\n".join(f"| Allowance number {n} of the plan | {n} |" for n in range(100, 160))
    source = long_source(f"## Business plan\n\n| Feature | Limit |\n|---|---|\n{rows}")
    post = parse_post("这一项的上限是 150。我认为够用了。")
    post.sentences[0].cited = [passage_with("| 150 |", source)]
    check(post, source, answers=["s1 | | contradicted | no\ns2 | | opinion"])
    (request,) = model.requests
    assert all(words in request.prompt for words in ("Business plan", "| Feature | Limit |", "| 150 |"))
    assert "gardens" not in request.prompt


def test_the_notes_are_read_whole_beside_a_long_source(check, model):
    notes = Source.of(padding("my own laptop", 60), "Notes", "notes", kind="author")
    check(RETENTION, long_source(RETENTION), notes)
    assert model.requests[0].prompt.count("my own laptop") == 60


def test_another_source_is_shown_with_its_date(check, model):
    newer = Source.of(f"{padding('boats')}\n\nTern keeps an unread message for 30 days now.", "News", "news.md")
    newer.date = "2026"
    check(RETENTION, long_source("\n\n".join([RETENTION, padding("an unread message in Tern", 20)])), newer)
    assert "From “News” (2026):" in model.requests[0].prompt and "30 days now" in model.requests[0].prompt


def test_it_searches_again_with_the_judges_words(check, model):
    said = "No acknowledged delivery is lost if the broker dies."

    def point(prompt):
        return "s1 | e{} | inferred".format(*[n for n, text in evidence_in(prompt).items() if text == said])

    answers = ['s1 | | unsupported | {"reason": "nothing on crashes", "search": "acknowledged lost"}', point]
    (span,) = check("Whatever was confirmed survives a crash.", long_source(said), answers=answers).sentences
    assert said not in model.requests[0].prompt
    assert (span.basis, [receipt.quote for receipt in span.receipts]) == ("inferred", [said])


def test_receipts_are_whole_sentences_and_the_closest_comes_first(check):
    wrapped = "The log is flushed to disk at each commit by\nTern, which then answers the producer."
    source = f"Logs are old. Commits are common.\n\n{wrapped}"
    (span,) = check("Tern flushes the log at each commit.", source, answers=["s1 | e2 e3 | stated"]).sentences
    assert [receipt.quote for receipt in span.receipts] == [wrapped, "Commits are common."]


def test_every_prompt_fits_a_small_window(check, model):
    Path("small.toml").write_text("[roles.fact_checker]\ncontext = 12000\n")
    source, notes = long_source(RETENTION), Source.of(padding("my laptop", 900), "Notes", "notes", kind="author")
    passages = Library([source]).passages
    post = parse_post(" ".join(f"Remark {n} on gardens is not here to stay." for n in range(60)))
    for at, span in enumerate(post.sentences):
        span.cited = passages[at % 30 : at % 30 + 6]
    check(post, source, notes, config="small.toml")
    assert all(span.verdict for span in post.sentences)
    assert max(tokens_in(request.prompt) for request in model.requests) < 9000


def test_a_vouched_sentence_costs_no_call(check, model):
    (span,) = check("Tern is the best. <!-- copydesk: accept -->", RETENTION).sentences
    assert (span.verdict, model.requests) == ("vouched", [])


def test_a_verdict_outlives_an_edit_elsewhere_but_unsupported_does_not(check, model):
    draft = f"{RETENTION}\n\n## More\n\nPetrels nest underground."
    earlier = check(draft, long_source(RETENTION))
    calls = len(model.requests)
    check(draft, long_source(RETENTION), earlier=earlier)
    assert len(model.requests) == calls

    edited = Source.of(f"{long_source(RETENTION).text}\n\nSeabirds dig burrows.", "Manual", "manual.md")
    post = check(draft, edited, earlier=earlier)
    assert [claims_in(request.prompt) for request in model.requests[calls:]] == [{"1": "Petrels nest underground."}]
    assert post.sentences[0].receipts[0].source == edited.id


def test_a_newer_source_is_shown_even_if_it_shares_no_word_with_the_sentence(check, model):
    older = long_source("## Benchmarks\n\nOn the standard benchmark suite, measured on Linux, the overhead is 40%.")
    update = "The standard benchmark suite, measured on Linux, now runs only a tenth slower."
    newer = Source.of(f"{padding('boats')}\n\n## Since then\n\n{update}", "News", "news.md")
    older.date, newer.date = "May 2024", "2026-01-05"
    check("The overhead is 40%.", older, newer)
    assert update in model.requests[0].prompt


def test_the_judge_is_told_who_wrote_a_source(check, model):
    source = Source.of(RETENTION, "Handbook", "handbook.md")
    source.author, source.date = "Ada Park", "2024"
    check("Ada Park says that Tern keeps an unread message for 14 days.", source)
    assert "From “Handbook” (Ada Park; 2024):" in model.requests[0].prompt
    assert "Not in the evidence" not in model.requests[0].prompt


def run_of(command, output, title="Run: a trial"):
    text = f"This was run for the post.\n\n## Command\n\n```sh\n{command}\n```\n\n## Output\n\n```text\n{output}\n```\n"
    return Source.of(text, title, "work/writer", kind="run")


def citing(sentence, source, words):
    post = parse_post(sentence)
    post.sentences[0].cited = [passage_with(words, source)]
    return post


def pointing_at(*texts, finding="inferred"):
    def answer(prompt):
        numbers = [f"e{n}" for n, text in evidence_in(prompt).items() if any(words in text for words in texts)]
        return f"s1 | {' '.join(numbers)} | {finding}"

    return answer


def test_a_cited_run_is_shown_whole_and_its_output_is_the_receipt(check, model):
    rows = [f"round {n} took {n + 100} ms" for n in range(200)]
    run = run_of("python bench.py --threads 8", "\n".join([*rows, "# slowest: 912 ms", "[]"]))
    post = citing("With 8 threads the slowest round took 912 ms.", run, "round 0 ")
    (span,) = check(post, long_source(RETENTION), run, answers=[pointing_at("--threads", "slowest")]).sentences
    (request,) = model.requests
    assert "From a real run, made for this post:" in request.prompt
    assert {*rows, "[]"} <= set(evidence_in(request.prompt).values())
    assert [receipt.quote for receipt in span.receipts] == ["# slowest: 912 ms", "python bench.py --threads 8"]


@pytest.mark.parametrize("pointed_at", ["# batching", "done"])
def test_a_runs_command_and_title_prove_nothing(check, pointed_at):
    run = run_of("python bench.py  # batching is 40 times as fast", "done", title="Run: 40 times as fast")
    post = citing("Batching is 40 times as fast.", run, "done")
    assert check(post, run, answers=[pointing_at(pointed_at)]).sentences[0].verdict == "unsupported"


@pytest.mark.parametrize("document", [RETENTION, long_source(RETENTION)], ids=["short", "long"])
def test_runs_that_nobody_cited_do_not_crowd_out_a_document(check, model, document):
    sentence = "On a laptop Tern keeps an unread message for 14 days."
    runs = [
        run_of(f"python trial.py {n}", f"On a laptop Tern keeps an unread message: days {n}\n" * 9) for n in range(50)
    ]
    check(sentence, *runs, document, answers=[pointing_at(RETENTION)])
    (request,) = model.requests
    assert RETENTION in evidence_in(request.prompt).values() and request.prompt.count("From a real run") == 1


def test_cited_code_is_shown_as_typed_with_the_rest_of_its_function(check, model):
    steps = "".join(f"    step_{n}(queue, options)\n\n" for n in range(60))
    code = f"def push(queue):\n    if queue.full:\n        return None\n\n{steps}    return `last`\n\n"
    code += "def pop():\n    pass\n"
    source = Source.of(
        code, "queue.py", "queue.py", headings=[Heading(0, "push"), Heading(code.index("def pop"), "pop")]
    )
    source.is_code = True
    post = citing("A full queue drops the job without a word.", source, "queue.full")
    (span,) = check(post, source, long_source(RETENTION), answers=[pointing_at("queue.full", "None")]).sentences
    (request,) = model.requests
    assert (
        span.basis == "inferred" and "        return None" in request.prompt and "    return `last`" in request.prompt
    )
