import json
import os
from pathlib import Path

import pytest

from copydesk.domain.errors import BadInput
from copydesk.sources import file_selection, files
from copydesk.sources.files import read_path, read_text
from copydesk.sources.formats import pdf as pdf_format
from tests import DATA
from tests.sources.made import PICTURE, pdf, read, typeset, word

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the shared data")


@needs_data
@pytest.mark.parametrize(
    ("name", "title", "phrase"),
    [
        ("two-column-paper.pdf", "LONGEVAL: Guidelines for Human", "Human judgments are considered the gold standard"),
        ("chinese-manual.pdf", "Debian 新维护者手册", "以上给出的简短描述仅仅是为了使你对这些工具有一个基本的印象"),
        ("table-footnotes.docx", "FedRAMP Tailored", "MEMORANDUM FOR CHIEF INFORMATION OFFICERS"),
        ("table-footnotes.docx", "FedRAMP Tailored", "| 1/30/2017 | Initial version for public comment |"),
        ("saved-article.html", "Outside the web", "Emscripten has always focused first and foremost on compiling to"),
        ("saved-article.html", "Outside the web", "with the SIDE_MODULE option"),
        ("gbk-page.html", "Boost.Python - FAQ", "一个方法是，在封装带虚函数的类时，劫持用于封装的机制"),
        ("notebook.ipynb", "fastcore: An", "I recently embarked on a journey to sharpen my python skills"),
        ("blog-post.md", "GitHub Actions: Providing", "which has mostly flown under the radar in the machine learning"),
    ],
)
def test_real_files_yield_their_phrases(name, title, phrase):
    [source], skipped = read_path(DATA / "files" / name)
    assert source.title.startswith(title)
    assert phrase in source.text
    assert "Edit this page" not in source.text
    assert skipped == []
    if name == "chinese-manual.pdf":
        assert source.receipt(source.text.index(phrase), len(source.text)).page == 10


@needs_data
@pytest.mark.slow
@pytest.mark.skipif(not pdf_format.ocr.is_installed(), reason="needs the ocr extra")
def test_a_real_scan_is_read():
    [source], skipped = read_path(DATA / "files/scanned-brochure.pdf")
    assert "Each of the 100 sequences contains 32 simultaneous, polyphonic tracks" in source.text
    assert "press RECORD and PLAY, then play your MIDI keyboard" in source.text  # down the left column
    assert "demonstration!\n\nAdditional Features\n\n• Simple" in source.text  # after both columns
    assert "Composition Without Compromise\n\nThe technology" in source.text
    assert source.title == "The LinnSequencer 32 Track MIDI Sequence Recorder"
    assert skipped == []


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(pdf_format.ocr, "is_installed", lambda: False)


@needs_data
def test_a_real_scan_is_named(without_ocr):
    sources, [skipped] = read_path(DATA / "files/scanned-brochure.pdf")
    assert sources == []
    assert skipped.location.endswith("scanned-brochure.pdf, page 1")
    assert 'pip install ".[ocr]"' in skipped.reason


@pytest.mark.parametrize(
    ("name", "content", "title", "text"),
    [
        ("a.md", "---\ntitle: 'Larks: a study'\n---\n\n# Intro\n\nText.", "Larks: a study", "# Intro\n\nText."),
        ("a.md", '+++\ntitle = "Larks"\n+++\nText.', "Larks", "Text."),
        ("a.md", "---\ntitle: a: b\n---\nText.", "a", "Text."),
        ("a.md", "---\n\nText.\n\n---\nMore.", "a", None),
        ("a.MD", "```\n# comment\n```\n\n# The `lark` [tool](x)", "The lark tool", None),
        ("a.mdx", "import {\n A\n} from 'a'\n\n<A\n b={c} />\nText.\n```\nimport 'x'\n```", "a",
         "Text.\n```\nimport 'x'\n```"),
        ("a.rst", ".. _label:\n\n*****\nLarks\n*****\n\nText.", "Larks", None),
        ("a.rst", "PEP: 9\nTitle: Larks and\n  owls\n\nAbstract\n========\n", "PEP 9: Larks and owls", None),
        ("notes.txt", "Red \x1b\u202etext.", "notes", "Red text."),
        ("tool.py", "# comment\nx = 1\n", "tool", None),
        ("a.html", "<title>Larks</title><nav>Menu</nav><p>A <b>b_c</b>&#27;.</p><p hidden>No</p><p>D.</p>", "Larks",
         "A b_c.\n\nD."),
    ],
)  # fmt: skip
def test_title_and_text(tmp_path, name, content, title, text):
    source, _ = read(tmp_path, name, content)
    assert (source.title, source.text) == (title, text or content)


@pytest.mark.parametrize(
    ("name", "content", "url"),
    [
        ("a.md", "---\ncanonical_url: https://blog.test/a\n---\nText.", "https://blog.test/a"),
        ("a.md", "---\nurl: /posts/a\n---\nText.", None),
        ("a.html", '<link rel="canonical" href="https://blog.test/a"><p>Text.</p>', "https://blog.test/a"),
    ],
)
def test_public_url(tmp_path, name, content, url):
    assert read(tmp_path, name, content)[0].url == url


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r"), ("gb18030", "\n")])
def test_encoding_and_line_ends_change_nothing(tmp_path, encoding, end):
    text = "# 链式提示\n\n为了提高大语言模型的性能，一个重要的技术是将任务分解为许多子任务。"
    source, _ = read(tmp_path, "a.md", text.replace("\n", end).encode(encoding))
    assert (source.title, source.text) == ("链式提示", text)


def test_a_notebook_keeps_prose_code_and_printed_results(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": ["# Timing\n", "\n", "It is fast."]},
        {"cell_type": "code", "source": "run()", "outputs": [{"text": ["\x1b[31m12 ms\n"]}]},
    ]
    source, _ = read(tmp_path, "a.ipynb", json.dumps({"cells": cells}))
    assert (source.title, source.text) == ("Timing", "# Timing\n\nIt is fast.\n\n```\nrun()\n```\n\n```\n12 ms\n```")


def test_a_pdf_has_paragraphs_and_pages_and_names_its_scans(tmp_path, without_ocr):
    wrapped = typeset("Larks sing while they fly over the open", "fields.", "Owls hunt at night in the old forest.")
    source, skipped = read(tmp_path, "a.pdf", pdf(wrapped, PICTURE, "", PICTURE + typeset("4"), typeset("The end.")))
    assert source.text.startswith("Larks sing while they fly over the open fields.\n\nOwls hunt")
    assert source.receipt(source.text.index("The end."), len(source.text)).page == 5
    assert [Path(scan.location).name for scan in skipped] == ["a.pdf, page 2", "a.pdf, page 4"]


def test_word(tmp_path):
    source, _ = read(tmp_path, "memo.docx", word("<w:p><w:r><w:t>Larks sing.</w:t></w:r></w:p>" * 2))
    assert (source.title, source.text) == ("memo", "Larks sing.\n\nLarks sing.")


LOCKED = pdf("", trailer=f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]")
UNREADABLE = {
    "empty.md": (" \n", "empty"),
    "frames.html": ("<frameset><frame src=a></frameset>", "empty"),
    "empty.pdf": ("", "empty"),
    "binary.txt": (bytes(range(256)) * 4, "binary"),
    "cut.pdf": ("%PDF-1.4\n", "damaged"),
    "cut.docx": ("PK", "damaged"),
    "cut.ipynb": ('{"cells": [', "damaged"),
    "locked.pdf": (LOCKED, "encrypted"),
    "locked.docx": (b"\xd0\xcf\x11\xe0\xa1\xb1", "encrypted"),
    "photo.png": ("x", "a picture"),
    "photo.heic": ("x", "not supported"),
    "shell.html": ("<div></div><script>go()</script>", "JavaScript"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_skipped_with_its_reason(tmp_path, name):
    source, [skipped] = read(tmp_path, name, UNREADABLE[name][0])
    assert (source, skipped.location) == (None, str(tmp_path / name))
    assert UNREADABLE[name][1] in skipped.reason


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf_format, "MAX_PAGES", 1)
    monkeypatch.setattr(file_selection, "MAX_FILES", 2)
    assert "2 pages" in read(tmp_path, "long.pdf", pdf("", ""))[1][0].reason
    assert "unpacks" in read(tmp_path, "bomb.docx", word(" " * 5_000_000))[1][0].reason
    (tmp_path / "big.txt").touch()
    os.truncate(tmp_path / "big.txt", files.MAX_FILE_BYTES + 1)
    assert "100 MB" in read_path(tmp_path / "big.txt")[1][0].reason
    with pytest.raises(BadInput, match="more than 2 files"):
        read_path(tmp_path)


def test_a_folder(tmp_path, monkeypatch):
    names = ["b.md", "a/c.md", ".git/d.md", "node_modules/e.md", "run/state.json", "run/journal.jsonl", "run/final.md"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"Words of {name}.")
    (tmp_path / "copy.txt").write_text("Words  of b.md.\n")
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "knot").symlink_to(tmp_path / "knot")
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.setenv("HOME", str(tmp_path))
    sources, skipped = read_path("~")
    assert [source.text for source in sources] == ["Words of a/c.md.", "Words of b.md."]
    assert [Path(entry.location).name for entry in skipped] == ["knot", "pipe"]


@pytest.mark.parametrize("path", ["missing.md", "", "~nobody-here/a", "x" * 5000], ids=range(4))
def test_a_missing_path(path):
    with pytest.raises(BadInput, match="no file or folder"):
        read_path(path)


def test_read_text_keeps_every_line(tmp_path):
    (tmp_path / "a.md").write_bytes(b"\r\n---\r\ntitle: A\r\n---\r\nText.\r\n")
    assert read_text(tmp_path / "a.md") == "\n---\ntitle: A\n---\nText.\n"


@pytest.mark.parametrize("name", ["empty.md", "binary.txt"])
def test_read_text_refuses_what_has_no_words(tmp_path, name):
    read(tmp_path, name, UNREADABLE[name][0])
    with pytest.raises(BadInput, match=f": {UNREADABLE[name][1]}"):
        read_text(tmp_path / name)
