"""Carries a post's pictures and other files along with an export, or says what the author must upload."""

import html
import mimetypes
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from urllib.parse import quote, unquote

from copydesk.citations.references import escape
from copydesk.exports.article import Article, LinkedFile, Unavailable
from copydesk.exports.body import Body
from copydesk.exports.diagrams import NOT_DRAWN, alt_text_of, draw_svg, is_diagram, png_of
from copydesk.exports.metadata import DESCRIPTIONS
from copydesk.markdown import Inline, Splice, walk

PICTURES = (".apng", ".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp")
PAGES = ("", ".htm", ".html", ".markdown", ".md", ".mdx")
ATTRIBUTE = re.compile(r"""\b(?:src|href|poster)=(["'])?(?P<address>(?(1).*?|[^\s"'<>]+?))(?(1)\1|(?=\s|/?>))""")
REMOTE = re.compile(r"[A-Za-z][\w+.-]+:|//|#")  # a single letter before the colon is a drive
FILE_SCHEME = re.compile(r"^file://(?:/(?=[A-Za-z]:))?")
ESCAPE = re.compile(r"\\([_*()\[\]])")  # any other backslash is Windows' separator
# How a Jekyll post spells an address from the site's root.
FROM_ROOT = re.compile(r"""(?:\{\{\s*site\.(?:base)?url\s*\}\})+/?(.+)|\{\{\s*["']/?([^"']+)["']\s*\|[^{}]*\}\}""")
SUFFIX = "|".join(map(re.escape, PICTURES))
# A picture that is a whole value in front matter.
COVER = re.compile(
    rf"""(?: (?<=[:=,-][ ]) | (?<=["'\[]) )  # where a value starts
    (?!\s) (?: (?!:[ ]) [^\n"',\[\]{{}}] )+ (?:{SUFFIX})
    (?= ["',\]] | [ ]*(?:[#}}]|$) )  # where it ends""",
    re.M | re.I | re.X,
)
# A field of front matter whose words may end in a file's name.
PROSE_FIELD = re.compile(rf"\s*(?:title|subtitle|alt|caption|{'|'.join(DESCRIPTIONS)})\s*[:=]", re.I)
IMAGE_SOURCE = re.compile(r'(<img\b[^<>]*? src=")([^"]*)')  # in cleaned HTML


class Link(NamedTuple):
    """An address in a post that names a file, and where it stands."""

    start: int
    end: int
    path: str  # without its escapes, query or fragment
    is_authors: bool


class AssetFolder(NamedTuple):
    """Where a site keeps one post's files."""

    path: Path
    address: str  # what the post puts before a file's name
    static: Path | None = None  # the folder that the site serves at its root
    base: str = ""  # the path of the site's root, for an address that its generator does not complete
    base_for_pictures: str = ""

    def address_of(self, name: str) -> str:
        return (self.base_for_pictures if is_picture(name) else self.base) + quote(self.address + name)


class Assets:
    """The files of one export. With no `output`, the post goes to standard output, and no file can go with it."""

    def __init__(self, article: Article, output: Path | None, warnings: list[str]) -> None:
        self.article = article
        self.output = output
        self.warnings = warnings
        self.files: dict[Path, bytes] = {}

    def beside_the_post(self, body: Body) -> None:
        """Puts each file where the post's address for it leads, so that no address changes."""
        for link in [*self._links_to_carry(body), *self._covers_to_carry()]:
            file = None if PureWindowsPath(link.path).anchor else self._find(link.path, link.is_authors)
            if not file:
                continue
            if self.output and ".." not in PurePosixPath(link.path).parts:
                self.files[self.output.parent / link.path] = file.data
            elif not (self.output and (self.output.parent / link.path).is_file()):
                self._warn(f"Publish {file.path} with the post, at the address {link.path}.")

    def into(self, folder: AssetFolder, body: Body) -> list[Splice]:
        """Puts the files in a site's folder, and returns the changes that link them there."""
        changes = []
        for link in self._links_to_carry(body):
            address = self._carry(link.path, link.is_authors, folder)
            if address:
                changes.append(Splice(link.start, link.end, address))
        return changes

    def covers_into(self, folder: AssetFolder, front_matter: str) -> str:
        """Carries the pictures that the author's front matter names, and gives them their new addresses."""
        folder = folder._replace(base_for_pictures="")  # a theme adds the site's root to these

        def carried(found: re.Match[str]) -> str:
            path = _path_in(found[0])
            is_theirs = any(cover.path == path for cover in self._covers_to_carry())
            return (self._carry(path, True, folder) if is_theirs else None) or found[0]

        return COVER.sub(carried, front_matter)

    def diagrams_into(self, folder: AssetFolder, body: Body, authors_too: bool) -> list[Splice]:
        """Draws each Mermaid block as a file, and returns the changes that show it in the block's place."""
        changes = []
        for number, block in enumerate(filter(is_diagram, walk(body.blocks)), 1):
            start = block.start + block.text.index(block.marker)
            if body.is_authors(start) and not authors_too:
                continue
            svg = draw_svg(block.content)
            if svg is None:
                self._warn(NOT_DRAWN)
                continue
            address = self._add(folder, f"diagram-{number}.svg", svg.encode())
            changes.append(Splice(start, block.end, f"![{escape(alt_text_of(svg, self.article.lang))}]({address})"))
        return changes

    def to_upload(self, body: Body, platform: str, with_pictures: bool) -> None:
        """For a platform that takes only text. A drawing gets a PNG beside the post, since these take no SVG."""
        for link in [*links_in(body), *_covers_in(self.article)]:
            is_wanted = with_pictures or not is_picture(link.path)
            file = self._find(link.path, link.is_authors) if is_wanted else None
            if not file:
                continue
            path = file.path
            png = _as_png(file) if self.output and is_picture(link.path) and path.suffix == ".svg" else None
            if self.output and png:
                path = self.output.parent / f"{path.stem}.png"
                self.files[path] = png
            where = f"to {platform}" if is_picture(link.path) else "where readers can get it"
            self._warn(f"Upload {path} {where}, and give the post its address in place of {link.path}.")

    def embedded(self, page: str, body: Body, as_png: bool = False) -> str:
        """The HTML with each local picture inside it."""
        links = {link.path: link for link in links_in(body) if is_picture(link.path)}

        def with_data(image: re.Match[str]) -> str:
            link = links.get(_path_in(html.unescape(image[2])))
            file = self._find(link.path, link.is_authors) if link else None
            if not file:
                return image[0]
            png = _as_png(file) if as_png and file.path.suffix == ".svg" else None
            kind = "image/png" if png else mimetypes.guess_type(file.path.name)[0] or f"image/{file.path.suffix[1:]}"
            return f"{image[1]}data:{kind};base64,{b64encode(png or file.data).decode()}"

        return IMAGE_SOURCE.sub(with_data, page)

    def programs_beside_the_page(self, body: Body) -> None:
        """A page holds its pictures, but it can only link the team's program."""
        for link in links_in(body):
            file = None if is_picture(link.path) or link.is_authors else self._find(link.path, is_authors=False)
            if file and self.output and ".." not in PurePosixPath(link.path).parts:
                self.files[self.output.parent / link.path] = file.data

    def _find(self, path: str, is_authors: bool) -> LinkedFile | None:
        """Warns of a file that cannot be had. A link that names no file is taken for a page of the site."""
        try:
            file = self.article.find_file(path, is_authors)
        except Unavailable as refusal:
            self._warn(f"{path} is not exported, as {refusal}. Publish it yourself if readers should have it.")
            return None
        if not file and is_picture(path):
            self._warn(f"The picture {path} was not found. Publish it yourself, or the post will show a broken image.")
        return file

    def _links_to_carry(self, body: Body) -> list[Link]:
        return [link for link in links_in(body) if not self._still_works(body.text[link.start : link.end])]

    def _covers_to_carry(self) -> list[Link]:
        typed = self.article.post.front_matter
        return [cover for cover in _covers_in(self.article) if not self._still_works(typed[cover.start : cover.end])]

    def _still_works(self, address: str) -> bool:
        """In the folder that an adopted post came from, the addresses that its file has lead where they did.

        But a file in the folder with the post's name is served with that post alone.
        """
        original, output = self.article.file, self.output and self.output.resolve()
        if not (original and output and output.parent == original.parent and original.is_file()):
            return False
        is_in_own_folder = os.path.isfile(f"{original.with_suffix('')}/{_path_in(address)}")  # noqa: PTH113
        return address.encode() in original.read_bytes() and (output == original or not is_in_own_folder)

    def _carry(self, path: str, is_authors: bool, folder: AssetFolder) -> str | None:
        """The file's new address. None if the site serves it already, or it cannot be had."""
        if path.startswith("/") and folder.static and (folder.static / path.lstrip("/")).is_file():
            return None
        file = self._find(path, is_authors)
        return self._add(folder, file.path.name, file.data) if file else None

    def _add(self, folder: AssetFolder, name: str, data: bytes) -> str:
        """Two files of one name both go, the second with a number."""
        stem, suffix = re.sub(r"[^\w.-]+", "-", Path(name).stem).lstrip("._") or "file", Path(name).suffix
        for number in count(1):
            name = f"{stem}-{number}{suffix}" if number > 1 else stem + suffix
            if self.files.setdefault(folder.path / name, data) == data:
                break
        if not self.output:
            self._warn(f"{name} was not written, since the post went to standard output. Give -o a file.")
        return folder.address_of(name)

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def is_picture(path: str) -> bool:
    return path.lower().endswith(PICTURES)


def links_in(body: Body) -> Iterator[Link]:
    """Each local address of a file that is no page: in images, links, definitions, tags and shortcodes."""
    places = [place for inline in body.inlines for place in _addresses_in(inline)]
    for block in walk(body.blocks):
        if block.kind == "definition":
            typed = re.search(r"\]:\s*(<[^>]*>|\S+)", block.text)
            places += [(block.start + typed.start(1), block.start + typed.end(1))] if typed else []
        elif block.kind == "markup":
            places += _attributes_in(block.text, block.start)
    for start, end in sorted(set(places)):
        path = _path_in(body.text[start:end])
        if not REMOTE.match(path) and PurePosixPath(path).suffix.lower() not in PAGES:
            is_authors = body.is_authors(start) or (body.post.adopted and is_picture(path))
            yield Link(start, end, path, is_authors)


def _covers_in(article: Article) -> list[Link]:
    typed = article.post.front_matter
    covers = []
    for found in COVER.finditer(typed):
        path, line_start = _path_in(found[0]), typed.rfind("\n", 0, found.start()) + 1
        if is_picture(path) and not REMOTE.match(path) and not PROSE_FIELD.match(typed, line_start):
            covers.append(Link(*found.span(), path, is_authors=True))
    return covers


def _addresses_in(inline: Inline) -> list[tuple[int, int]]:
    if inline.kind in ("html", "shortcode"):
        return _attributes_in(inline.text, inline.start)
    if inline.kind not in ("image", "link") or inline.name or not inline.target:
        return []
    label_end = inline.text.index("[") + 1 + len(inline.label)
    at = inline.text.find(inline.target, label_end)
    if at < 0:
        return []
    has_brackets = inline.text[at - 1] == "<"
    return [(inline.start + at - has_brackets, inline.start + at + len(inline.target) + has_brackets)]


def _attributes_in(tag: str, offset: int) -> list[tuple[int, int]]:
    return [(offset + found.start("address"), offset + found.end("address")) for found in ATTRIBUTE.finditer(tag)]


def _path_in(address: str) -> str:
    address = unquote(re.split("[?#]", address.strip("<>"))[0])
    address = ESCAPE.sub(r"\1", FILE_SCHEME.sub("", address)).replace("\\", "/")
    from_root = FROM_ROOT.fullmatch(address)
    return f"/{from_root[1] or from_root[2]}" if from_root else address


def _as_png(file: LinkedFile) -> bytes | None:
    return png_of(file.data.decode(errors="replace"))
