"""The Reviewer's errata: what code confirms of them, and where they show."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.answers.tools import call, results

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
POST = """\
# Batches

A batch holds 12 jobs. Workers take one batch each.

```python
total = summ(sizes)
```

So two batches hold 36 jobs.
"""
SUMS = {
    "line": 9,
    "quote": "36 jobs",
    "problem": "Twice 12 is 24.",
    "fix": "24 jobs",
    "proof": "post",
    "contradicted_by": "A batch holds 12 jobs.",
}
TYPO = {"line": 6, "quote": "summ(sizes)", "problem": "There is no summ.", "fix": "sum(sizes)", "proof": "ran"}
FAILS, PASSES = (f"python -c 'sizes = [1]; total = {name}(sizes)'" for name in ("summ", "sum"))


@pytest.fixture(autouse=True)
def post(isolated):
    Path("post.md").write_text(POST)


def reporting(model, *errors, commands=(), verdict="stands"):
    """The Reviewer runs `commands`, and reports `errors` with the ids of the first two runs."""

    def hook(request):
        if request.role != "reviewer":
            return False
        if "<reports>" in request.prompt:
            opinions = [{"report": number, "verdict": verdict} for number in range(1, 20)]
            return request.reply(json.dumps({"opinions": opinions}))
        done = results(request.body)
        if len(done) < len(commands):
            return request.give(call("run", command=commands[len(done)]))
        ids = [re.search(r"r\d+", result)[0] for result in done]
        runs = dict(zip(["failing_run", "passing_run"], ids, strict=False))
        return request.reply(json.dumps({"errors": [runs | error for error in errors]}))

    model.hook = hook


def proofs(run):
    return [(erratum["line"], erratum["proof"]) for erratum in run.json["errata"]]


def test_a_sound_draft_with_no_sources_costs_one_call_and_passes(cli, model):
    for _ in range(2):
        run = cli("check", "post.md")
        assert (run.code, len(model.requests)) == (0, 1) and "held against nothing" in run.out


def test_a_proved_error_fails_and_is_not_paid_for_twice(cli, model):
    reporting(model, SUMS | {"line": 2})
    for _ in range(2):
        run = cli("check", "post.md", "--json")
        assert (run.code, proofs(run), len(model.requests)) == (1, [(9, "post")], 2)
    assert "post.md:9: error: 36 jobs" in run.err and "Line 3: “A batch holds 12 jobs.”" in run.err


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"quote": "48 jobs"}, []),
        ({"quote": " "}, []),
        ({"quote": "batch", "line": 3}, []),
        ({"contradicted_by": "A batch holds 13 jobs."}, [(9, "none")]),
        ({"contradicted_by": "two batches hold 36 jobs"}, [(9, "none")]),
        ({"proof": "source"}, [(9, "none")]),
        ({"proof": "ran", "failing_run": "r1234", "passing_run": "r4321"}, [(9, "none")]),
    ],
)
def test_a_report_that_code_cannot_confirm_is_sent_back_once_and_fails_nothing(cli, model, change, found):
    reporting(model, SUMS | change)
    run = cli("check", "post.md", "--json")
    assert (run.code, proofs(run)) == (0, found)
    assert sum("That cannot be used" in request.prompt for request in model.requests) == 1


@pytest.mark.parametrize(("verdict", "found"), [("refuted", []), ("doubtful", [(9, "none")])])
def test_the_second_reading_can_refute_a_report_or_its_proof(cli, model, verdict, found):
    reporting(model, SUMS, verdict=verdict)
    run = cli("check", "post.md", "--json")
    assert (run.code, proofs(run)) == (0, found)


def test_a_source_proves_an_error_with_its_own_words(cli, model):
    Path("manual.md").write_text("# Manual\n\nTwo batches\nhold 24 jobs.\n")
    reporting(model, SUMS | {"proof": "source", "contradicted_by": "Two batches hold 24 jobs."})
    (erratum,) = cli("check", "post.md", "-s", "manual.md", "--json").json["errata"]
    assert (erratum["proof"], erratum["evidence"][0]["text"]) == ("source", "Two batches\nhold 24 jobs.")


@needs_sandbox
@pytest.mark.parametrize(
    ("commands", "proof"),
    [
        ([FAILS, PASSES], "ran"),
        ([f"{FAILS} || true", PASSES], "none"),
        ([FAILS, f"{PASSES} && false"], "none"),
        (["false", PASSES], "none"),
        ([FAILS, "true"], "none"),
    ],
)
def test_runs_prove_an_error_only_if_the_quote_fails_and_the_fix_passes(cli, model, commands, proof):
    reporting(model, TYPO, commands=commands)
    run = cli("check", "post.md", "--run-code", "--json")
    assert proofs(run) == [(6, proof)] and run.json["sources"] == []
    if proof == "ran":
        paid = len(model.requests)
        assert "NameError" in run.err and proofs(cli("check", "post.md", "--run-code", "--json")) == [(6, "ran")]
        assert len(model.requests) == paid


def test_the_author_can_vouch_for_the_words_or_list_them_in_the_baseline(cli, model):
    reporting(model, SUMS)
    assert cli("check", "post.md", "--baseline", "known.json", "--update-baseline").code == 0
    Path("post.md").write_text(f"\n\n{POST}")
    assert cli("check", "post.md", "--baseline", "known.json").code == 0
    assert cli("check", "post.md").code == 1
    Path("post.md").write_text(POST.replace("36 jobs.", "36 jobs. <!-- copydesk: accept -->"))
    assert cli("check", "post.md").code == 0


def test_an_error_is_an_annotation_and_a_doubt_is_a_warning(cli, model):
    reporting(model, SUMS, TYPO | {"proof": "none"})
    lines = cli("check", "post.md", "--format", "github").out.splitlines()
    error, warning = [line for line in lines if line.startswith("::")]
    assert error.startswith("::error file=post.md,line=9,title=error::36 jobs%0ATwice 12 is 24.")
    assert warning.startswith("::warning file=post.md,line=6,title=doubt::")


def test_the_last_annotation_that_github_shows_counts_the_rest(cli):
    Path("post.md").write_text("\n\n".join(f"I like [this](gone{number}.md)." for number in range(13)))
    lines = [line for line in cli("check", "post.md", "--format", "github").out.splitlines() if line.startswith("::")]
    assert len(lines) == 13 and lines[9].endswith("has 3 more.") and "::post.md:25%0A" in lines[12]
    assert cli("check", "post.md", "--no-links").code == 0


@pytest.mark.parametrize(
    ("name", "encoding", "text"),
    [
        ("post.md", "utf-8", POST),
        ("my posts/文 章.md", "utf-8-sig", POST.replace("\n", "\r\n")),
        ("post.md", "cp1252", POST.replace("each", "each, at a café, for £3").rstrip()),
    ],
)
def test_git_applies_the_patch_and_no_other_byte_changes(cli, model, name, encoding, text):
    file = Path(name)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode(encoding))
    reporting(model, SUMS, TYPO | {"proof": "none"})
    assert cli("check", file, "--patch", "fixes.patch").code == 1
    assert file.read_bytes() == text.encode(encoding)
    subprocess.run(["git", "apply", "fixes.patch"], check=True)
    assert file.read_bytes() == text.replace("36", "24").encode(encoding)


def test_of_two_fixes_that_overlap_the_patch_has_the_first_and_loses_no_words(cli, model):
    reporting(model, SUMS | {"quote": "hold 36", "fix": "hold 24"}, SUMS)
    cli("check", "post.md", "--patch", "fixes.patch")
    subprocess.run(["git", "apply", "fixes.patch"], check=True)
    assert Path("post.md").read_text() == POST.replace("36", "24")


def test_the_patch_never_replaces_a_post(cli, model):
    run = cli("check", "post.md", "--patch", "post.md", "--force")
    assert (run.code, model.requests, Path("post.md").read_text()) == (2, [], POST)


def test_a_key_in_an_example_does_not_reach_the_reviewer(cli, model):
    Path("post.md").write_text(POST.replace("summ(sizes)", f"login('ghp_{'aB3dE9' * 6}')"))
    cli("check", "post.md")
    assert "login(" in model.requests[0].prompt and "aB3dE9" not in model.requests[0].prompt


@pytest.mark.parametrize(
    ("tag", "code", "quote", "fix", "proof"),
    [
        ("js", "cosnt x = 1", "cosnt", "const", "ran"),
        ("js", "const o = {a: 1 b: [2}", "1 b: [2}", "1, b: [2]}", "ran"),
        ("js", "const o = {a: 1 b: [2}", "1 b", "1, b", "none"),
        ("python", "if x\n  y()", "if x", "if x:", "ran"),
        ("python", "if x:\n  y()", "y()", "z()", "none"),
        ("bash", "for n in a b; do\n  echo $n", "echo $n", "echo $n\ndone", "ran"),
        ("go", "func main() {\n\tif true {\n\t\tf()\n}", "\t\tf()", "\t\tf()\n\t}", "ran"),
    ],
)
def test_a_parser_proves_a_slip_without_leave_to_run_code(cli, model, tag, code, quote, fix, proof):
    Path("post.md").write_text(f"# Title\n\n```{tag}\n{code}\n```\n")
    reporting(model, {"quote": quote, "problem": "It does not parse.", "fix": fix})
    run = cli("check", "post.md", "--json")
    assert (run.code, run.json["errata"][0]["proof"]) == (int(proof == "ran"), proof)
