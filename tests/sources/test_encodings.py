import json
from pathlib import Path

import pytest

from copydesk.domain.encoding import decode
from copydesk.exports.markdown import encoded_like
from copydesk.sources.terms import terms_of
from tests.sources.made import source_of

WESTERN = ["It costs £120.", "Muñoz wrote it.", "It takes 50 µs at 20 °C."]
SAID = "was read as Windows-1252"


def saved(name, text):
    Path(name).write_bytes(text.encode("cp1252"))
    return name


def told(result):
    return " ".join(f"{result.out} {result.err}".split())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in [*WESTERN, "£120", "Muñoz", "It’s “done” — €5…"]),
        pytest.param("Plain words. " * 20_000 + "Muñoz paid £120.", "cp1252", id="late"),
        ("数据库日志", "gbk"),
        ("我認為這篇文章沒有標題，也沒有小節。", "big5"),
        ('<meta charset="shift_jis"><p>これは日本語です。</p>', "shift_jis"),
        ('Write `<meta charset="iso-8859-1">`, and é is garbled.', "utf-8"),
        ("MZ opens each program.", "ascii"),
    ],
)
def test_text_is_read_as_typed(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_an_accent_saved_apart_from_its_letter_is_the_same_word():
    assert terms_of("Mun\u0303oz") == terms_of("Muñoz")


def test_a_log_in_colour_is_text():
    assert source_of("a.log", "\x1b[32mok\x1b[0m\n" * 50).text == "ok\n" * 50


@pytest.mark.parametrize("text", WESTERN)
def test_a_source_and_notes_in_windows_1252(write, text):
    run = write("-s", saved("prices.txt", f"Prices\n\n{text}"), "--notes", saved("mine.md", text))
    [source] = [source for source in run.state.sources if source.title == "prices"]
    assert (source.text, source.encoding, run.state.notes) == (f"Prices\n\n{text}", "cp1252", text)
    assert told(run).count(SAID) == told(run).count("is not Unicode") == 2


def test_topics_in_windows_1252(cli):
    result = cli("batch", saved("topics.txt", "Muñoz and the £120 log\r\n"))
    assert result.state.topic == "Muñoz and the £120 log"
    assert SAID in told(result)


def test_a_checked_post_in_windows_1252(cli):
    Path("prices.txt").write_text("It costs £120.")
    result = cli("check", saved("post.md", "It costs £120."), "-s", "prices.txt")
    assert result.code == 0 and SAID in told(result)


@pytest.mark.parametrize("text", WESTERN)
def test_an_adopted_post_keeps_its_encoding(cli, text):
    run = cli("adopt", saved("post.md", f"# Notes\n\n{text}\n"), "--auto", "--no-links")
    assert text in run.final and SAID in told(run)
    (run.dir / "final.md").write_text(f"{run.final}\nI think it is naïve.\n")
    cli("export", "latest", "--to", "markdown", "-o", "out.md")
    assert Path("out.md").read_bytes() == f"# Notes\n\n{text}\n\nI think it is naïve.\n".encode("cp1252")


def test_a_post_adopted_in_format_2_keeps_the_encoding_that_was_guessed_then(cli):
    Path("post.md").write_text("# Notes\n\nI think Ł120 is dear.\n")
    run = cli("adopt", "post.md", "--auto", "--no-links")
    original = "# Notes\n\nI think £120 is dear.\n".encode("cp1252")
    (run.dir / "original.md").write_bytes(original)
    state = json.loads((run.dir / "state.json").read_text())
    del state["original_encoding"]
    (run.dir / "state.json").write_text(json.dumps(state | {"format_version": 2}))
    cli("export", "latest", "--to", "markdown", "-o", "out.md")
    assert Path("out.md").read_bytes() == original


@pytest.mark.parametrize(("codec", "found"), [("utf-16-be", "utf-16"), ("utf-32-le", "utf-32")])
def test_an_export_keeps_the_byte_order(codec, found):
    assert encoded_like("A\nC\n", "\ufeffA\nB\n".encode(codec), found) == "\ufeffA\nC\n".encode(codec)
