"""Quotes in the terminal read as their source did."""

from pathlib import Path

import pytest

from copydesk.exports.passages import as_seen
from tests.sources.made import source_of

MARKED_UP = "Tern keeps _an_ [unread message](https://tern.test/m) for <b>14</b> **days** &amp; no more."
SEEN = "Tern keeps an unread message for 14 days & no more."


@pytest.fixture
def draft(isolated):
    Path("tern.md").write_text(f"# Handbook\n\n{MARKED_UP}\n")
    Path("post.md").write_text("Tern keeps an unread message for 90 days.\n")


@pytest.mark.parametrize("style", ["text", "github"])
def test_check_prints_no_markup_and_its_json_stays_verbatim(cli, draft, style):
    assert f"Handbook, line 3: “{SEEN}”" in cli("check", "post.md", "-s", "tern.md", "--format", style).out
    [sentence] = cli("check", "post.md", "-s", "tern.md", "--json").json["sentences"]
    assert sentence["nearest"][0]["quote"] == MARKED_UP


def test_check_prints_code_with_its_signs(cli, draft):
    Path("tern.py").write_text("# Tern keeps an unread message for 14 days.\ndef __init__(self, **days): ...\n")
    assert "“# Tern keeps an unread message for 14 days." in cli("check", "post.md", "-s", "tern.py").out


def test_why_and_refresh_print_no_markup(cli, draft):
    asked = cli("adopt", "post.md", "-s", "tern.md", typed=["/why", "ok"]).out
    assert SEEN in asked.replace("\\", "")
    Path("tern.md").write_text(f"# Handbook\n\n{MARKED_UP.replace('14', '15')}\n")
    assert f"Was: {SEEN}" in cli("refresh", "latest", "--auto").out.replace("\\", "")


@pytest.mark.parametrize(
    ("name", "text", "seen"),
    [
        ("a.md", "| Plan | Days |\n|---|---|\n| `free` | 14 |", "Plan · Days / free · 14"),
        ("a.md", "> Use `Vec<T>` if a < b.", "Use Vec<T> if a < b."),
        ("a.md", "```python\nf(**options)  # _all_\n```", "f(**options) # _all_"),
        ("a.rst", "See :pep:`703` for more.", "See PEP 703 for more."),
        ("a.py", "# Sets up.\ndef __init__(self, **options): ...", "# Sets up. def __init__(self, **options): ..."),
    ],
)
def test_each_kind_of_passage(name, text, seen):
    source = source_of(name, text)
    assert as_seen(source.receipt(0, len(source.text)), source) == seen


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("SIZE = 2 ** 10", "SIZE = 2 ** 10"),
        ("y = x**2 + z**3", "y = x**2 + z**3"),
        ("f(**first, **second) or g(**third)", "f(**first, **second) or g(**third)"),
        ("It is **very *very* slow**, 而且**很贵**。", "It is very *very* slow, 而且很贵。"),
    ],
)
def test_a_judge_reads_operators_and_no_bold(text, read):
    assert source_of("a.md", text).receipt(0, len(text)).prose == read
