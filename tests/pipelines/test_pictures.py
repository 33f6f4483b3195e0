import json
import struct
import zlib
from base64 import b64decode
from pathlib import Path

import pytest

from copydesk.sources.pictures import open_picture
from tests import SOURCES
from tests.answers import answer
from tests.answers.text import appended

WHERE = b"GPS 51.5N"
SEEN = "The dashboard shows a queue of 812 waiting jobs."


def png(*extra):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0\x80")) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunk(*each) for each in extra) + pixels


@pytest.fixture
def shot(model):
    """A screenshot with metadata, and a Writer that shows any picture which the dossier offers."""
    Path("shot.png").write_bytes(png((b"eXIf", WHERE), (b"tEXt", WHERE)) + WHERE)
    model.on_picture = lambda request: False

    def hook(request):
        if request.role == "picture_reader":
            return model.on_picture(request)
        offered = request.prompt.partition("with the Markdown below.)")[2].partition("========")[0]
        if request.role == "writer" and offered:
            image = offered[offered.index("![") : offered.index(".png)") + 5]
            said = f" {SEEN}" if SEEN in offered else ""
            return request.reply(appended(answer(request.body), f"{said}\n\n{image}"))

    model.hook = hook
    return "shot.png"


def test_a_named_picture_is_read_once_and_published_without_its_metadata(write, cli, model, shot):
    run = write("-s", shot)
    [asset] = run.state.linked_assets
    assert f"![A dashboard with one rising line.]({asset.path})" in run.final
    assert (run.dir / asset.path).read_bytes() == png()
    [request] = model.asked("picture_reader")
    assert b64decode(request.images[0].partition(",")[2]) == png()
    assert sum(bool(request.images) for request in model.requests) == 1

    page = cli("export", "latest", "--to", "html", "-o", "-").out
    assert "A model&#39;s description of the picture shot.png" in page and 'src="data:image/png' in page
    assert "shot.png" not in cli("refresh", "latest", "--auto").err
    translation = cli("translate", "latest", "--lang", "zh")
    assert (translation.dir / asset.path).read_bytes() == png() and len(model.asked("picture_reader")) == 1


def test_a_picture_in_a_folder_or_a_source_is_sent_nowhere(cli, model):
    Path("docs").mkdir()
    Path("docs/shot.png").write_bytes(png())
    Path("docs/queue.md").write_text(f"# Queue\n\n{SEEN}\n\n![The queue](shot.png)\n")
    run = cli("write", "Queues", "-s", "docs", "-s", SOURCES, "--length", 200, "--auto")
    assert run.final and not any(request.images for request in model.requests)


def test_the_author_hears_of_private_things_when_it_is_read_and_when_it_is_exported(write, cli, model, shot):
    seen = {"alt": "A dashboard.", "shows": SEEN, "private": ["an email address, top right"]}
    model.on_picture = lambda request: request.reply(json.dumps(seen))
    for result in (write("-s", shot), cli("export", "latest", "--to", "markdown", "-o", "out/post.md")):
        assert "private: an email address, top right" in " ".join((result.out + result.err).split())


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "content must be a string"),
        (404, "No endpoints found that support image input"),
        (500, "image input is not supported"),
        (413, "Request too large"),
        (200, '{"is_visible": false}'),
    ],
)
def test_a_model_that_cannot_see_gets_the_caption_from_the_notes(write, model, shot, status, said):
    error = {"error": {"message": said}}
    model.on_picture = lambda request: request.reply(said) if status == 200 else request.send(status, error)
    Path("notes.md").write_text("I think it stalled.\n\n![The queue at noon](shot.png)\n")
    run = write("-s", shot, "--notes", "notes.md")
    assert "![The queue at noon](assets/" in run.final and len(model.asked("picture_reader")) == 1
    assert "The author's caption for the picture shot.png" in [source.title for source in run.state.sources]


def test_a_markdown_source_may_give_the_caption_and_without_one_it_is_skipped(write, model, shot):
    model.on_picture = lambda request: request.send(400, {"error": {"message": "no images"}})
    [skipped] = write("-s", shot).state.skipped
    assert "![what it shows](shot.png)" in skipped.reason
    Path("story.md").write_text("# Story\n\nThe queue stalled at noon on that day.\n\n![The stall](./shot.png)\n")
    assert "![The stall](assets/" in write("-s", shot, "-s", "story.md").final


@pytest.mark.parametrize("data", [b"", b"GIF89a", png()[:-20], b"\xff\xd8\xff\xe0\0\x10JFIF"])
def test_what_is_no_whole_picture_is_skipped(cli, model, data):
    Path("shot.png").write_bytes(data)
    run = cli("write", "Queues", "-s", "shot.png", "--auto")
    assert (run.code, "save" in run.err, model.requests) == (2, True, [])


def test_a_photograph_keeps_only_which_way_is_up():
    def segment(kind, content):
        return bytes([0xFF, kind]) + struct.pack(">H", len(content) + 2) + content

    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0) + WHERE
    pixels = segment(0xDB, b"tables") + segment(0xDA, b"scan") + b"\x01\xff\x00\xff\xd0\x02\xff\xd9"
    Path("photo.jpg").write_bytes(b"\xff\xd8" + segment(0xE1, exif) + segment(0xFE, WHERE) + pixels + WHERE)
    upright = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    assert open_picture("photo.jpg").data == b"\xff\xd8" + segment(0xE1, upright) + pixels


def test_a_webp_loses_its_metadata():
    def webp(flags, *chunks):
        chunks = [(b"VP8X", bytes([flags]) + bytes(9)), (b"VP8L", b"pixels"), *chunks]
        body = b"".join(name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for name, data in chunks)
        return b"RIFF" + struct.pack("<I", len(body) + 4) + b"WEBP" + body

    Path("shot.webp").write_bytes(webp(0b11100, (b"EXIF", WHERE), (b"XMP ", WHERE)))
    assert open_picture("shot.webp").data == webp(0b10000)


def test_an_author_who_is_there_is_asked_for_the_caption(cli, model, shot, monkeypatch):
    async def answer(_, question):
        return "The queue at noon" if "cannot see shot.png" in question else ""

    monkeypatch.setattr("copydesk.cli.terminal.Terminal.answer", answer)
    model.on_picture = lambda request: request.send(400, {"error": {"message": "no images"}})
    Path("post.md").write_text("# Queues\n\nI think queues stall.\n")
    [source] = cli("adopt", "post.md", "-s", shot, "--gates").state.sources
    assert source.text.startswith("![The queue at noon](assets/") and source.title.startswith("The author's caption")
